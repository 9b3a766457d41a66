//! Writes float functions: by the shared formulas, or by the card's own approximations.
//!
//! A formula stands in place, and calls a function for the operands that it leaves.

use super::code::{Code, comparison, define, emit, held, literal, register, untyped};
use super::writer::Writer;
use crate::formulas::{self, Emit, Formula, Function, Register, Step, bits};
use crate::{Binary, Compare, Math, Scalar, Value};
use Scalar::{Bool, F32, F64, U32};
use std::f64::consts::{LN_2, LOG2_E, LOG10_2};

impl Writer<'_> {
    /// A function of one float ignores the second operand.
    pub fn function(&mut self, function: Function, operands: [Value; 2]) -> String {
        let (ty, [x, y]) = (self.program[operands[0]].ty, operands.map(|it| self.operand(it)));
        if let (Function::Unary(function), F32) = (function, ty)
            && let Some(result) = approximate(&mut self.code, function, &x, self.program.fast_math)
        {
            return result;
        }
        let operands = [x, y].map(|operand| hold(&mut self.code, ty, &operand));
        let Formula { result, domain } = function.emit(&mut self.code, ty, operands);
        let name = |Register(number)| register(ty, number);
        let Some((op, a, b)) = domain else { return name(result) };

        let (done, rare) = (self.code.label("usual"), self.rare(function, ty));
        let is_usual = define!(self.code, Bool, "{} {}, {}", comparison(op, ty), name(a), name(b));
        let ([x, y], result) = (operands.map(name), name(result));
        emit!(self.code, "@{is_usual} bra {done}");
        emit!(self.code, "call ({result}), {rare}, ({x}, {y})");
        self.code.place(&done);
        result
    }

    /// Puts the definition of `name` ahead of the kernels, unless it is there.
    pub fn require(&mut self, name: &str, define: impl FnOnce(&mut Self) -> String) {
        if self.functions.iter().all(|(known, _)| known != name) {
            let definition = define(self);
            self.functions.push((name.into(), definition));
        }
    }

    /// The name of the function for what the formula leaves.
    fn rare(&mut self, function: Function, ty: Scalar) -> String {
        let name = match function {
            Function::Unary(function) => format!("rare_{function:?}_{ty:?}"),
            Function::Binary(function) => format!("rare_{function:?}_{ty:?}"),
        };
        let name = name.to_lowercase();
        self.require(&name, |this| {
            let mut code = Code::default();
            let operands = ["x", "y"].map(|operand| hold(&mut code, ty, operand));
            let Register(result) = match function {
                Function::Unary(circular) => {
                    this.require("reduce_angle", |_| include_str!("reduce_angle.ptx").into());
                    of_huge_angle(&mut code, circular, ty, operands[0])
                }
                Function::Binary(Binary::Rem) => long_remainder(&mut code, ty),
                Function::Binary(_) => function.emit_rare(&mut code, ty, operands),
            };
            code.copy(ty, "result", &register(ty, result));
            let reg = format!(".reg .{}", untyped(ty));
            code.finish(&format!(".func ({reg} result) {name}({reg} x, {reg} y)"))
        });
        name
    }
}

fn hold(code: &mut Code, ty: Scalar, operand: &str) -> Register {
    let number = code.number(ty);
    code.copy(ty, &register(ty, number), operand);
    Register(number)
}

fn of_huge_angle(code: &mut Code, function: Math, ty: Scalar, x: Register) -> Register {
    let wide = if ty == F32 { define!(code, F64, "cvt.f64.f32 x") } else { "x".into() };
    let (mut n, mut r) = (code.register(U32), code.register(F64));
    emit!(code, "call ({n}, {r}), reduce_angle, ({wide})");
    match ty {
        F32 => r = define!(code, F32, "cvt.rn.f32.f64 {r}"),
        _ => n = define!(code, F64, "cvt.u64.u32 {n}"),
    }
    let [n, r] = [n, r].map(|part| hold(code, ty, &part));
    formulas::emit_reduced(function, code, ty, [x, n, r])
}

/// `x % y`, by taking off the divisor times each power of two in turn. Every step is exact.
fn long_remainder(code: &mut Code, ty: Scalar) -> Register {
    let (name, number) = (held(ty), |it| literal(ty, bits(ty, it)));
    let (rest, divisor) = (define!(code, ty, "abs.{name} x"), define!(code, ty, "abs.{name} y"));
    let (step, result) = (define!(code, ty, "abs.{name} y"), hold(code, ty, &number(f64::NAN)));
    let [grow, shrink, found, done] = ["grow", "shrink", "found", "done"].map(|it| code.label(it));
    let unless_below = |code: &mut Code, a: &str, b: &str, label: &str| {
        let is_below = define!(code, Bool, "setp.lt.{name} {a}, {b}");
        emit!(code, "@!{is_below} bra {label}");
    };
    unless_below(code, &rest, &number(f64::INFINITY), &done);
    unless_below(code, &number(0.0), &divisor, &done);

    code.place(&grow);
    let doubled = define!(code, ty, "add.rn.{name} {step}, {step}");
    let fits = define!(code, Bool, "setp.le.{name} {doubled}, {rest}");
    emit!(code, "selp.{name} {step}, {doubled}, {step}, {fits}");
    emit!(code, "@{fits} bra {grow}");

    code.place(&shrink);
    let fits = define!(code, Bool, "setp.le.{name} {step}, {rest}");
    emit!(code, "@{fits} sub.rn.{name} {rest}, {rest}, {step}");
    unless_below(code, &divisor, &step, &found);
    emit!(code, "mul.rn.{name} {step}, {step}, {}", number(0.5));
    emit!(code, "bra {shrink}");

    code.place(&found);
    emit!(code, "copysign.{name} {}, x, {rest}", register(ty, result.0));
    code.place(&done);
    result
}

/// A function of an `f32` by the card's own instructions. Those for powers are within OpenCL's
/// bounds, and the rest are for `fast_math`.
fn approximate(code: &mut Code, function: Math, x: &str, is_fast: bool) -> Option<String> {
    let number = |it| literal(F32, bits(F32, it));
    let mut apply = |opcode, x: &str, factor: Option<f64>| match factor {
        Some(factor) => define!(code, F32, "{opcode}.f32 {x}, {}", number(factor)),
        None => define!(code, F32, "{opcode}.approx.ftz.f32 {x}"),
    };
    Some(match function {
        Math::Exp2 if !is_fast => define!(code, F32, "ex2.approx.f32 {x}"),
        Math::Exp if !is_fast => exp(code, x),
        _ if !is_fast => return None,
        Math::Exp2 => apply("ex2", x, None),
        Math::Exp => {
            let exponent = apply("mul", x, Some(LOG2_E));
            apply("ex2", &exponent, None)
        }
        Math::Log2 => apply("lg2", x, None),
        Math::Ln | Math::Log10 => {
            let log2 = apply("lg2", x, None);
            apply("mul", &log2, Some(if function == Math::Ln { LN_2 } else { LOG10_2 }))
        }
        Math::Sin => apply("sin", x, None),
        Math::Cos => apply("cos", x, None),
        _ => return None,
    })
}

/// `2^r * 2^n`, where `n` is the exponent of a normal number, and `r` is small unless the result
/// is none.
fn exp(code: &mut Code, x: &str) -> String {
    let number = |it| literal(F32, bits(F32, it));
    let [high, low] = [LOG2_E, LOG2_E - f64::from(LOG2_E as f32)].map(number);
    // Adding this leaves the biased exponent in the low bits.
    let rounder = 1.5 * f64::from(1 << 23) + 127.0;
    let biased = define!(code, F32, "fma.rn.f32 {x}, {high}, {}", number(rounder));
    let biased = define!(code, F32, "max.f32 {biased}, {}", number(rounder - 126.0));
    let biased = define!(code, F32, "min.f32 {biased}, {}", number(rounder + 127.0));
    let minus_n = define!(code, F32, "sub.rn.f32 {}, {biased}", number(rounder));
    let r = define!(code, F32, "fma.rn.f32 {x}, {high}, {minus_n}");
    let r = define!(code, F32, "fma.rn.f32 {x}, {low}, {r}");
    let (small, large) =
        (define!(code, F32, "ex2.approx.ftz.f32 {r}"), define!(code, F32, "shl.b32 {biased}, 23"));
    define!(code, F32, "mul.rn.f32 {small}, {large}")
}

impl Emit for Code {
    fn emit(&mut self, step: Step, ty: Scalar, operands: &[Register]) -> Register {
        let names = Vec::from_iter(operands.iter().map(|operand| register(ty, operand.0)));
        let (list, name, bits) = (names.join(", "), held(ty), untyped(ty));
        let rounding = if ty.is_float() { ".rn" } else { "" };
        let mut pick = |op, [a, b, x, y]: [usize; 4]| {
            let holds = define!(self, Bool, "{} {}, {}", comparison(op, ty), names[a], names[b]);
            format!("selp.{bits} {}, {}, {holds}", names[x], names[y])
        };
        let instruction = match step {
            Step::Constant(raw) => format!("mov.{bits} {:#x}", ty.unsigned().wrap(raw)),
            Step::Add => format!("add{rounding}.{name} {list}"),
            Step::Sub => format!("sub{rounding}.{name} {list}"),
            Step::Mul => format!("mul.rn.{name} {list}"),
            Step::Div => format!("div.rn.{name} {list}"),
            Step::MulAdd => format!("fma.rn.{name} {list}"),
            Step::Sqrt => format!("sqrt.rn.{name} {list}"),
            Step::Trunc => format!("cvt.rzi.{name}.{name} {list}"),
            Step::Min => pick(Compare::Lt, [0, 1, 0, 1]),
            Step::Max => pick(Compare::Lt, [1, 0, 0, 1]),
            Step::And => format!("and.{bits} {list}"),
            Step::Xor => format!("xor.{bits} {list}"),
            Step::ShiftLeft(amount) => format!("shl.{bits} {list}, {amount}"),
            Step::ShiftRight(amount) => format!("shr.{} {list}, {amount}", held(ty.unsigned())),
            Step::Pick(op) => pick(op, [0, 1, 2, 3]),
        };
        let result = self.number(ty);
        self.assign(&register(ty, result), format_args!("{instruction}"));
        Register(result)
    }
}
