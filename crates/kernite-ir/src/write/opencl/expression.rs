//! Writes expressions, steering clear of each place where C differs from Rust.

use super::types::{literal, stored_type, type_name};
use super::writer::{Declared, Form, Writer};
use crate::write::hazards;
use crate::{
    Address, Atomic, Binary, Compare, Definition, Expr, Id, Math, Scalar, Soft, Unary, Value,
    evaluate,
};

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
        if may_negate && ty.size() == 2
            || self.options.has_ptx && hazards::is_negation(self.program, value)
        {
            return narrow(*ty, format!("{text} | {}", self.opaque_zero()));
        }
        text
    }

    /// A zero that the compiler cannot know.
    pub fn opaque_zero(&mut self) -> String {
        let zero = match () {
            // Mesa compiles a copy of each kernel for launches without an offset.
            () if self.options.for_mesa => "get_num_groups(0) == 0 ? get_num_groups(1) : 0",
            // No launch has an odd offset, and only a part of one has any.
            () if self.options.is_split => "-(get_global_offset(0) & 1)",
            () => "get_global_offset(0)",
        };
        self.function("int", "opaque_zero", "void", zero) + "()"
    }

    fn plain_expression(&mut self, value: Value) -> String {
        let (ty, name) = (self.program[value].ty, type_name(self.program[value].ty));
        let hides_zeroes = self.options.for_mesa && !self.program.fast_math;
        match self.program[value].expr {
            // Mesa takes `x + 0.0` for `x`, and `x * 0.0` for zero.
            Expr::Constant(bits) if ty.is_float() && ty.float(bits) == 0.0 && hides_zeroes => {
                format!("as_{name}({} | {})", literal(ty.unsigned(), bits), self.opaque_zero())
            }
            Expr::Constant(bits) => literal(ty, bits),
            Expr::Id(Id::Global(dim)) => format!("(ulong)get_global_id({dim})"),
            Expr::Id(Id::Local(dim)) => format!("(ulong)get_local_id({dim})"),
            Expr::Id(Id::Group(dim)) if self.options.is_split => format!(
                "(ulong)(get_group_id({dim}) + get_global_offset({dim}) / get_local_size({dim}))"
            ),
            Expr::Id(Id::Group(dim)) => format!("(ulong)get_group_id({dim})"),
            Expr::Id(Id::Pass) => "pass".into(),
            Expr::Input(_) | Expr::Merge => unreachable!("inputs and merged values have variables"),
            Expr::Unary(op, a) => self.unary(op, ty, a),
            expr if self.options.has_ptx
                && let Some(x) = hazards::magnitude(self.program, expr) =>
            {
                format!("(int)abs({})", self.text(x))
            }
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
            // Its `fma` may give the product's zero, whatever the sign of the one that is added.
            Expr::MulAdd(a, b, c) if ty == Scalar::F32 && hides_zeroes => {
                let result =
                    "(as_uint(a) << 1 == 0u || as_uint(b) << 1 == 0u) ? a * b + c : fma(a, b, c)";
                let function = self.function(name, "mul_add", "float a, float b, float c", result);
                self.call(&function, &[a, b, c])
            }
            Expr::MulAdd(a, b, c) => self.call("fma", &[a, b, c]),
            Expr::Soft(soft) => {
                self.globals.entry("soft".into()).or_insert_with(|| include_str!("soft.cl").into());
                match soft {
                    Soft::Binary(op, a, b) => {
                        self.call(&format!("soft_{op:?}").to_lowercase(), &[a, b])
                    }
                    Soft::MulAdd(a, b, c) => self.call("soft_fma", &[a, b, c]),
                    Soft::Sqrt(a) => self.call("soft_sqrt", &[a]),
                }
            }
            Expr::Select(test, a, b) => narrow(
                ty,
                format!("{} ? {} : {}", self.operand(test), self.operand(a), self.operand(b)),
            ),
            Expr::Cast(a) if self.program[a].ty.is_float() && ty.is_integer() => {
                // `convert_T_sat` gives the least integer for a NaN on some devices.
                let (from, result) = (
                    type_name(self.program[a].ty),
                    format!("isnan(x) ? 0 : convert_{name}_sat(x)"),
                );
                let function = self.function(
                    name,
                    &format!("{from}_as_{name}"),
                    &format!("{from} x"),
                    &result,
                );
                self.call(&function, &[a])
            }
            // NVIDIA's compiler can take the bits of a `true` that is cast to a float to be 1.
            Expr::Cast(a) if self.program[a].ty == Scalar::Bool && ty.is_float() => {
                let one = literal(ty, evaluate::cast(Scalar::Bool, ty, 1));
                format!("{} ? {one} : {}", self.operand(a), literal(ty, 0))
            }
            Expr::Cast(a) | Expr::Widen(a) => {
                let is_ambient = self.program[a].expr.is_ambient();
                let a = self.operand(a);
                format!(
                    "({name}){}",
                    a.strip_prefix("(ulong)").filter(|_| is_ambient).unwrap_or(&a)
                )
            }
            Expr::Bitcast(a) if self.options.has_ptx && hazards::has_odd_nans(self.program, a) => {
                let result = "as_uint(x) == 0x7fffffffu ? 0x7fc00000u : as_uint(x)";
                let function = self.function("uint", "bits_of_result", "float x", result);
                format!("as_{name}({})", self.call(&function, &[a]))
            }
            Expr::Bitcast(a) => self.call(&format!("as_{name}"), &[a]),
            Expr::Load(at) => {
                let racy = hazards::is_racy(self.program, &self.usage, &self.steering, value);
                let place = self.place(at, ty, if racy { "volatile " } else { "" });
                if ty == Scalar::Bool { format!("{place} != 0") } else { place }
            }
            // OpenCL's atomic load writes, which a `const` pointer forbids.
            Expr::Atomic(Atomic::Load, at, _) if !self.usage.access(at.memory).written => {
                self.place(at, ty, "")
            }
            // In PTX a volatile access is a relaxed atomic one.
            Expr::Atomic(Atomic::Load, at, _) if self.options.has_ptx => {
                self.place(at, ty, "volatile ")
            }
            Expr::Atomic(Atomic::Swap, at, new)
                if self.options.has_ptx && self.uses[value.index()] == 0 =>
            {
                format!("{} = {}", self.place(at, ty, "volatile "), self.text(new))
            }
            Expr::Atomic(Atomic::Update(Binary::Add), at, term) if ty.is_float() => {
                self.atomic_sum(at, term)
            }
            Expr::Atomic(op, at, operand) => {
                let (verb, operands) = match op {
                    Atomic::Update(op) => (format!("{op:?}").to_lowercase(), self.text(operand)),
                    Atomic::Swap => ("xchg".into(), self.text(operand)),
                    Atomic::Load => ("add".into(), literal(ty, 0)),
                    Atomic::CompareExchange(current) => (
                        "cmpxchg".into(),
                        format!("{}, {}", self.text(current), self.text(operand)),
                    ),
                };
                let family = if ty.size() == 8 { "atom" } else { "atomic" };
                format!("{family}_{verb}(&{}, {operands})", self.place(at, ty, ""))
            }
            Expr::Collective(how, operand, _) => self.collective(how, operand),
        }
    }

    /// The place of the scalar of type `ty` at `at`.
    pub fn place(&mut self, at: Address, ty: Scalar, qualifier: &str) -> String {
        let (index, ty) = (self.text(at.index), stored_type(ty));
        let Declared { name, address_space, form } = &self.memories[at.memory.index()];
        // A compiler may assume that accesses of two types are never to the same bytes.
        let is_punned =
            self.usage.access(at.memory).written && self.program[at.memory].element.overlaps();
        let qualifier = if is_punned { "volatile " } else { qualifier };
        let needs_cast =
            ty != stored_type(self.program[at.memory].element.unit()) || !qualifier.is_empty();
        let constness = if self.usage.access(at.memory).written { "" } else { "const " };
        match form {
            Form::Scalar => name.clone(),
            Form::Union => format!("{name}.{ty}s[{index}]"),
            Form::Array if needs_cast => {
                format!("(({qualifier}{address_space} {constness}{ty} *){name})[{index}]")
            }
            Form::Array => format!("{name}[{index}]"),
        }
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
            _ if hazards::is_misassembled(self.program, op, b) => {
                let (a, b, zero) = (self.operand(a), self.operand(b), self.opaque_zero());
                return format!("({name})((ulong){a} {} (ulong)({b} | {zero}))", operator(op));
            }
            Binary::Min if ty.is_float() => "fmin",
            Binary::Max if ty.is_float() => "fmax",
            Binary::Rem if ty.is_float() => "fmod",
            Binary::Min | Binary::Max => {
                let [a, b] = [a, b].map(|operand| {
                    match self.options.has_ptx
                        && hazards::may_become_negation(self.program, operand)
                    {
                        true => format!("{} | {}", self.operand(operand), self.opaque_zero()),
                        false => self.text(operand),
                    }
                });
                return format!("{}({a}, {b})", if op == Binary::Min { "min" } else { "max" });
            }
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
