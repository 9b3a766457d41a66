//! Writes expressions, steering clear of each place where PTX differs from Rust.

use super::code::{comparison, define, held, literal, untyped};
use super::writer::Writer;
use crate::formulas::{Function, bits};
use crate::write::hazards;
use crate::{Binary, Collective, Compare, Expr, InWarp, Scalar, Unary, Value};
use Scalar::{Bool, F32, U32};

impl Writer<'_> {
    /// Writes the definition of `value`, and gives its register.
    pub fn expression(&mut self, value: Value) -> String {
        let register = self.plain_expression(value);
        match hazards::is_negation(self.program, value) {
            true => self.hide(U32, &register),
            false => register,
        }
    }

    /// `operand`, after an operation that the assembler cannot see through.
    fn hide(&mut self, ty: Scalar, operand: &str) -> String {
        let zero = self.read(ty, "param", "[zero]");
        define!(self.code, ty, "or.{} {operand}, {zero}", untyped(ty))
    }

    fn plain_expression(&mut self, value: Value) -> String {
        let ty = self.program[value].ty;
        match self.program[value].expr {
            expr if let Some(x) = hazards::magnitude(self.program, expr) => {
                let x = self.operand(x);
                define!(self.code, ty, "abs.s32 {x}")
            }
            Expr::Unary(op, a) => self.unary(op, a),
            Expr::Binary(op, a, b) if ty.is_float() => self.float_binary(op, a, b),
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => self.binary(op, a, b),
            Expr::Compare(op, a, b) => self.compare(op, a, b),
            Expr::MulAdd(a, b, c) => {
                let [a, b, c] = [a, b, c].map(|it| self.operand(it));
                define!(self.code, ty, "fma.rn.{} {a}, {b}, {c}", held(ty))
            }
            Expr::Select(test, a, b) => self.select(test, a, b),
            Expr::Cast(a) | Expr::Widen(a) => self.cast(a, ty),
            Expr::Bitcast(a) => self.reinterpret(a, ty),
            Expr::Load(at) => self.load(value, at),
            Expr::Atomic(op, at, operand) => self.atomic(value, op, at, operand),
            Expr::Collective(Collective::Warp(InWarp::Shuffle(lane)), word, _) => {
                let [word, lane] = [word, lane].map(|it| self.operand(it));
                define!(self.code, ty, "shfl.sync.idx.b32 {word}, {lane}, 31, -1")
            }
            Expr::Collective(Collective::Warp(InWarp::Ballot), vote, _) => {
                let vote = self.operand(vote);
                define!(self.code, ty, "vote.sync.ballot.b32 {vote}, -1")
            }
            expr => unreachable!("{expr:?} has been lowered, or needs no statement"),
        }
    }

    pub fn unary(&mut self, op: Unary, value: Value) -> String {
        let (ty, a) = (self.program[value].ty, self.operand(value));
        let name = held(ty);
        let opcode = match op {
            Unary::Neg if ty.is_float() => format!("neg.{name}"),
            Unary::Neg => format!("neg.{}", held(ty.signed())),
            Unary::Not => format!("not.{}", untyped(ty)),
            Unary::CountOnes | Unary::LeadingZeros => return self.count(op, value),
            Unary::Abs => format!("abs.{name}"),
            Unary::Sqrt if self.is_loose(ty) => "sqrt.approx.ftz.f32".into(),
            Unary::Sqrt => format!("sqrt.rn.{name}"),
            Unary::Floor => format!("cvt.rmi.{name}.{name}"),
            Unary::Ceil => format!("cvt.rpi.{name}.{name}"),
            Unary::Trunc => format!("cvt.rzi.{name}.{name}"),
            Unary::RoundEven => format!("cvt.rni.{name}.{name}"),
            Unary::Round => {
                // Rounded towards zero, the sum cannot carry the float just below a half up to one.
                let half =
                    define!(self.code, ty, "copysign.{name} {a}, {}", literal(ty, bits(ty, 0.5)));
                let nudged = define!(self.code, ty, "add.rz.{name} {a}, {half}");
                return define!(self.code, ty, "cvt.rzi.{name}.{name} {nudged}");
            }
            Unary::Math(function) => return self.function(Function::Unary(function), [value; 2]),
        };
        define!(self.code, ty, "{opcode} {a}")
    }

    fn count(&mut self, op: Unary, value: Value) -> String {
        let (ty, a) = (self.program[value].ty, self.operand(value));
        let opcode = if op == Unary::CountOnes { "popc" } else { "clz" };
        let count = define!(self.code, U32, "{opcode}.{} {a}", untyped(ty));
        if ty.size() == 8 { define!(self.code, ty, "cvt.u64.u32 {count}") } else { count }
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> String {
        let (ty, mut a, mut b) = (self.program[left].ty, self.operand(left), self.operand(right));
        let (name, bits) = (held(ty), untyped(ty));
        if matches!(op, Binary::Shl | Binary::Shr) {
            b = self.amount(right);
        }
        if hazards::is_misassembled(self.program, op, right) {
            b = self.hide(if op == Binary::Shl { U32 } else { ty }, &b);
        }
        for (operand, text) in [(left, &mut a), (right, &mut b)] {
            if matches!(op, Binary::Min | Binary::Max)
                && hazards::may_become_negation(self.program, operand)
            {
                *text = self.hide(ty, text);
            }
        }
        match op {
            Binary::Mul => define!(self.code, ty, "mul.lo.{name} {a}, {b}"),
            Binary::MulHigh => define!(self.code, ty, "mul.hi.{name} {a}, {b}"),
            Binary::And | Binary::Or | Binary::Xor | Binary::Shl => {
                define!(self.code, ty, "{}.{bits} {a}, {b}", mnemonic(op))
            }
            _ => define!(self.code, ty, "{}.{name} {a}, {b}", mnemonic(op)),
        }
    }

    /// The amount of a shift, modulo the bits of its type. PTX would clamp it.
    fn amount(&mut self, by: Value) -> String {
        let bits = self.program[by].ty.bits();
        if let Some(amount) = self.program.constant(by) {
            return (amount % u64::from(bits)).to_string();
        }
        let amount = self.cast(by, U32);
        define!(self.code, U32, "and.b32 {amount}, {}", bits - 1)
    }

    fn float_binary(&mut self, op: Binary, left: Value, right: Value) -> String {
        let (program, ty) = (self.program, self.program[left].ty);
        let (name, a, b) = (held(ty), self.operand(left), self.operand(right));
        // The assembler fuses only what names no rounding.
        let rounding = if program.has_strict_math() { ".rn" } else { "" };
        let is = |value, number| program.constant(value) == Some(bits(ty, number));
        match op {
            Binary::Add | Binary::Sub | Binary::Mul => {
                define!(self.code, ty, "{}{rounding}.{name} {a}, {b}", mnemonic(op))
            }
            Binary::Div if let Some(factor) = program.reciprocal(right) => {
                define!(self.code, ty, "mul{rounding}.{name} {a}, {}", literal(ty, factor))
            }
            Binary::Div if program.fast_math && ty == F32 => {
                let reciprocal = match program[right].expr {
                    Expr::Unary(Unary::Sqrt, square) => {
                        let square = self.operand(square);
                        define!(self.code, ty, "rsqrt.approx.ftz.f32 {square}")
                    }
                    _ => define!(self.code, ty, "rcp.approx.ftz.f32 {b}"),
                };
                if is(left, 1.0) {
                    reciprocal
                } else {
                    define!(self.code, ty, "mul.f32 {a}, {reciprocal}")
                }
            }
            Binary::Div if self.is_loose(ty) => define!(self.code, ty, "div.full.ftz.f32 {a}, {b}"),
            Binary::Div if is(left, 1.0) => define!(self.code, ty, "rcp.rn.{name} {b}"),
            Binary::Div => define!(self.code, ty, "div.rn.{name} {a}, {b}"),
            Binary::Min | Binary::Max => define!(self.code, ty, "{}.{name} {a}, {b}", mnemonic(op)),
            Binary::Copysign => define!(self.code, ty, "copysign.{name} {b}, {a}"),
            Binary::Pow if is(right, 2.0) => define!(self.code, ty, "mul.rn.{name} {a}, {a}"),
            _ => self.function(Function::Binary(op), [left, right]),
        }
    }

    /// Whether quotients and roots of this type need only be within OpenCL's bounds.
    fn is_loose(&self, ty: Scalar) -> bool {
        ty == F32 && !self.program.has_strict_math()
    }

    fn compare(&mut self, op: Compare, left: Value, right: Value) -> String {
        let (ty, a, b) = (self.program[left].ty, self.operand(left), self.operand(right));
        if ty != Bool {
            return define!(self.code, Bool, "{} {a}, {b}", comparison(op, ty));
        }
        let differ = define!(self.code, Bool, "xor.pred {a}, {b}");
        if op == Compare::Ne { differ } else { define!(self.code, Bool, "not.pred {differ}") }
    }

    fn select(&mut self, test: Value, yes: Value, no: Value) -> String {
        let (ty, [test, a, b]) = (self.program[yes].ty, [test, yes, no].map(|it| self.operand(it)));
        if ty != Bool {
            return define!(self.code, ty, "selp.{} {a}, {b}, {test}", held(ty));
        }
        let differ = define!(self.code, Bool, "xor.pred {a}, {b}");
        let flips = define!(self.code, Bool, "and.pred {differ}, {test}");
        define!(self.code, Bool, "xor.pred {b}, {flips}")
    }
}

fn mnemonic(op: Binary) -> String {
    format!("{op:?}").to_lowercase()
}
