//! Writes expressions, steering clear of each place where C differs from Rust.

use super::signature::{address_space, unit};
use super::writer::Writer;
use super::{helpers, stored_type, type_name};
use crate::{
    Address, Atomic, Binary, Compare, Definition, Expr, Id, Math, Scalar, Space, Unary, Value,
};

/// A constant of type `ty`, exactly.
pub(super) fn literal(ty: Scalar, bits: u64) -> String {
    let (name, integer) = (type_name(ty), ty.integer(bits));
    let suffix = match ty {
        Scalar::U32 => "u",
        Scalar::I64 => "l",
        Scalar::U64 => "ul",
        Scalar::F32 => "f",
        _ => "",
    };
    match ty {
        Scalar::Bool => (bits != 0).to_string(),
        _ if ty.is_float() => match ty.float(bits) {
            x if !x.is_finite() => format!("as_{name}({})", literal(ty.unsigned(), bits)),
            // Short decimals that are exact read best; for the rest, only hex is sure to be exact.
            x if x.abs() < 1e9 && (x * 1024.0).fract() == 0.0 => format!("{x:?}{suffix}"),
            x => format!("{}{suffix}", hex_float(x)),
        },
        _ if ty.size() < 4 => format!("({name}){integer}"),
        _ if ty.is_signed() && integer == ty.range().0 => format!("({}{suffix} - 1)", integer + 1),
        _ if integer > 0xff_ffff && !ty.is_signed() => format!("{integer:#x}{suffix}"),
        _ => format!("{integer}{suffix}"),
    }
}

fn hex_float(x: f64) -> String {
    let (exponent, fraction) = ((x.to_bits() >> 52 & 0x7ff) as i32, x.to_bits() & ((1 << 52) - 1));
    let (sign, digits) = (if x < 0.0 { "-" } else { "" }, format!("{fraction:013x}"));
    format!(
        "{sign}0x{}.{}p{}",
        exponent.min(1),
        digits.trim_end_matches('0'),
        exponent.max(1) - 1023
    )
}

/// Whether `text` binds at least as tightly as a cast.
fn is_tight(text: &str) -> bool {
    let mut depth = 0;
    !text.starts_with('-')
        && text.chars().all(|c| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            c != ' ' || depth > 0
        })
}

impl Writer<'_> {
    /// The text of `value`, for a place that takes any expression.
    pub fn text(&mut self, value: Value) -> String {
        self.texts[value.index()].clone().unwrap_or_else(|| self.expression(value))
    }

    /// The text of `value`, for use next to an operator.
    pub fn operand(&mut self, value: Value) -> String {
        let text = self.text(value);
        if is_tight(&text) { text } else { format!("({text})") }
    }

    /// The text of the definition of `value`.
    pub fn expression(&mut self, value: Value) -> String {
        let (Definition { ty, expr, .. }, text) =
            (&self.program[value], self.plain_expression(value));
        let may_negate = match *expr {
            Expr::Unary(Unary::Neg, _)
            | Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) => true,
            Expr::Cast(from) => self.program[from].ty.size() > 2,
            _ => false,
        };
        // NVIDIA's assembler widens a negation of 16 bits before it wraps, unless some operation
        // that it cannot see through comes between.
        if may_negate && ty.size() == 2 {
            return narrow(*ty, format!("{text} | {}()", self.helper(helpers::opaque_zero())));
        }
        text
    }

    fn plain_expression(&mut self, value: Value) -> String {
        let (ty, name) = (self.program[value].ty, type_name(self.program[value].ty));
        match self.program[value].expr {
            Expr::Constant(bits) => literal(ty, bits),
            Expr::Id(Id::Global(dim)) => format!("(ulong)get_global_id({dim})"),
            Expr::Id(Id::Local(dim)) => format!("(ulong)get_local_id({dim})"),
            Expr::Id(Id::Group(dim)) => format!("(ulong)get_group_id({dim})"),
            Expr::Id(Id::Pass) => "pass".into(),
            Expr::Input(_) | Expr::Merge => unreachable!("inputs and merged values have variables"),
            Expr::Unary(op, a) => self.unary(op, ty, a),
            Expr::Binary(op, a, b) => self.binary(op, ty, a, b),
            Expr::Exact(op, a, b) => self.infix(a, operator(op), b),
            Expr::Compare(op, a, b) => {
                let operator = match op {
                    Compare::Eq => "==",
                    Compare::Ne => "!=",
                    Compare::Lt => "<",
                    Compare::Le => "<=",
                };
                self.infix(a, operator, b)
            }
            Expr::MulAdd(a, b, c) => self.call("fma", &[a, b, c]),
            Expr::Select(test, a, b) => narrow(
                ty,
                format!("{} ? {} : {}", self.operand(test), self.operand(a), self.operand(b)),
            ),
            Expr::Cast(a) if self.program[a].ty.is_float() && ty.is_integer() => {
                let function = self.helper(helpers::saturate(self.program[a].ty, ty));
                self.call(&function, &[a])
            }
            Expr::Cast(a) | Expr::Widen(a) => {
                let is_id = matches!(self.program[a].expr, Expr::Id(_));
                let a = self.operand(a);
                format!("({name}){}", a.strip_prefix("(ulong)").filter(|_| is_id).unwrap_or(&a))
            }
            Expr::Bitcast(a) => self.call(&format!("as_{name}"), &[a]),
            Expr::Load(at) => {
                // Another item may write here, and C could then read it again after its check.
                let shared = !matches!(self.program[at.memory].space, Space::Private);
                let racy =
                    shared && self.usage.access(at.memory).written && self.steering[value.index()];
                let place = self.place(at, ty, if racy { "volatile " } else { "" });
                if ty == Scalar::Bool { format!("{place} != 0") } else { place }
            }
            // OpenCL's atomic load writes, which a `const` pointer forbids.
            Expr::Atomic(Atomic::Load, at, _) if !self.usage.access(at.memory).written => {
                self.place(at, ty, "")
            }
            Expr::Atomic(op, at, operand) => {
                let function =
                    self.helper(helpers::atomic(op, ty, address_space(self.program, at.memory)));
                let expected = match op {
                    Atomic::CompareExchange(current) => format!("{}, ", self.text(current)),
                    _ => String::new(),
                };
                format!("{function}(&{}, {expected}{})", self.place(at, ty, ""), self.text(operand))
            }
            Expr::Collective(op, a, _) => {
                self.helper(helpers::local_index());
                format!("{}(scratch, {})", self.helper(helpers::collective(op, ty)), self.text(a))
            }
        }
    }

    /// The place of the scalar of type `ty` at `at`.
    pub fn place(&mut self, at: Address, ty: Scalar, qualifier: &str) -> String {
        let (memory, index) = (&self.program[at.memory], self.text(at.index));
        let name = &self.memories[at.memory.index()];
        if stored_type(unit(&memory.element)) == stored_type(ty) && qualifier.is_empty() {
            return format!("{name}[{index}]");
        }
        let constness = if self.usage.access(at.memory).written { "" } else { "const " };
        format!(
            "(({qualifier}{} {constness}{} *){name})[{index}]",
            address_space(self.program, at.memory),
            stored_type(ty)
        )
    }

    fn unary(&mut self, op: Unary, ty: Scalar, a: Value) -> String {
        let function = match op {
            Unary::Neg if ty.is_float() => return format!("-{}", self.operand(a)),
            Unary::Neg => {
                return format!("({})-({}){}", type_name(ty), wrapping_type(ty), self.operand(a));
            }
            Unary::Not if ty == Scalar::Bool => return format!("!{}", self.operand(a)),
            Unary::Not => return narrow(ty, format!("~{}", self.operand(a))),
            Unary::CountOnes => "popcount",
            Unary::LeadingZeros => "clz",
            Unary::Abs => "fabs",
            Unary::Sqrt => "sqrt",
            Unary::Floor => "floor",
            Unary::Ceil => "ceil",
            Unary::Trunc => "trunc",
            Unary::Round => "round",
            Unary::RoundEven => "rint",
            Unary::Math(Math::Ln) => "log",
            Unary::Math(Math::Ln1p) => "log1p",
            Unary::Math(function) => &format!("{function:?}").to_lowercase(),
        };
        self.call(function, &[a])
    }

    fn binary(&mut self, op: Binary, ty: Scalar, a: Value, b: Value) -> String {
        let (name, wrapping) = (type_name(ty), wrapping_type(ty));
        let function = match op {
            Binary::Min if ty.is_float() => "fmin",
            Binary::Max if ty.is_float() => "fmax",
            Binary::Rem if ty.is_float() => "fmod",
            Binary::Min => "min",
            Binary::Max => "max",
            Binary::MulHigh => "mul_hi",
            Binary::Copysign => "copysign",
            Binary::Pow => "pow",
            Binary::Atan2 => "atan2",
            Binary::Hypot => "hypot",
            Binary::And | Binary::Or if ty == Scalar::Bool => {
                return self.infix(a, &operator(op).repeat(2), b);
            }
            Binary::Shl | Binary::Shr => {
                let amount = match self.program.constant(b) {
                    Some(amount) => (amount % u64::from(ty.bits())).to_string(),
                    None => format!("({} & {})", self.operand(b), ty.bits() - 1),
                };
                return match op {
                    Binary::Shl if name != wrapping => {
                        format!("({name})(({wrapping}){} << {amount})", self.operand(a))
                    }
                    _ => narrow(ty, format!("{} {} {amount}", self.operand(a), operator(op))),
                };
            }
            Binary::Add | Binary::Sub | Binary::Mul if ty.is_integer() && name != wrapping => {
                let (a, b) = (self.operand(a), self.operand(b));
                return format!("({name})(({wrapping}){a} {} ({wrapping}){b})", operator(op));
            }
            _ => return narrow(ty, self.infix(a, operator(op), b)),
        };
        self.call(function, &[a, b])
    }

    fn infix(&mut self, a: Value, operator: &str, b: Value) -> String {
        format!("{} {operator} {}", self.operand(a), self.operand(b))
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> String {
        let arguments: Vec<_> = arguments.iter().map(|&a| self.text(a)).collect();
        format!("{function}({})", arguments.join(", "))
    }
}

/// Undoes C's promotion of narrow integers to `int`.
fn narrow(ty: Scalar, text: String) -> String {
    if ty.is_integer() && ty.size() < 4 { format!("({})({text})", type_name(ty)) } else { text }
}

/// The type in which C's arithmetic on `ty` wraps.
fn wrapping_type(ty: Scalar) -> &'static str {
    if ty.size() == 8 { "ulong" } else { "uint" }
}

fn operator(op: Binary) -> &'static str {
    match op {
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Div => "/",
        Binary::Rem => "%",
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        _ => unreachable!("{op:?} is a function"),
    }
}
