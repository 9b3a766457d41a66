//! The places where any writer must keep a driver from changing what a program means.

use crate::{Binary, Definition, Expr, Program, Scalar, Space, Unary, Usage, Value};

/// Whether `load` must be volatile. Another item may write there, and a compiler could then read it
/// again after its check. `steering` tells the values that some index or branch depends on.
pub(super) fn is_racy(program: &Program, usage: &Usage, steering: &[bool], load: Value) -> bool {
    let Expr::Load(at) = program[load].expr else { return false };
    let is_shared = match program[at.memory].space {
        Space::Field(field) => program.extra(field).is_none(),
        ref space => !matches!(space, Space::Private),
    };
    is_shared && usage.access(at.memory).written && steering[load.index()]
}

/// Whether `value` is an `f32` that NVIDIA's arithmetic may make a NaN with every bit of its payload
/// set. Rust rules that out on the host: code that rounds by adding to the bits would carry into
/// the sign.
pub(super) fn has_odd_nans(program: &Program, value: Value) -> bool {
    let Definition { ty, expr, .. } = &program[value];
    *ty == Scalar::F32
        && match *expr {
            Expr::Unary(Unary::Neg | Unary::Abs, of) | Expr::Binary(Binary::Copysign, of, _) => {
                has_odd_nans(program, of)
            }
            Expr::Unary(..) | Expr::Binary(..) | Expr::MulAdd(..) | Expr::Soft(_) => true,
            _ => false,
        }
}

/// Whether `op` with this second operand shifts 64 bits by 31. NVIDIA's assembler may turn that
/// into a product, by a factor that is negative.
pub(super) fn is_misassembled(program: &Program, op: Binary, by: Value) -> bool {
    matches!(program[by].ty, Scalar::I64 | Scalar::U64)
        && program.constant(by).is_some_and(|bits| match op {
            Binary::Shl => bits % 64 == 31,
            _ => op == Binary::Mul && (bits as i64).unsigned_abs() == 1 << 31,
        })
}

/// Whether `value` negates up to 32 bits. For Hopper and Blackwell, NVIDIA's assembler drops the sign when
/// it joins `max(max(a, -b), c)`, or the same of `min`, into one instruction.
pub(super) fn is_negation(program: &Program, value: Value) -> bool {
    let Definition { ty, expr, .. } = &program[value];
    let is = |operand, bits| program.constant(operand) == Some(ty.wrap(bits));
    ty.is_integer()
        && ty.size() <= 4
        && match expr.wrapping() {
            Expr::Unary(Unary::Neg, _) => true,
            Expr::Binary(Binary::Sub, from, _) => is(from, 0),
            Expr::Binary(Binary::Mul | Binary::Div, _, by) => is(by, u64::MAX),
            Expr::Binary(Binary::Add, of, one) => {
                is(one, 1) && matches!(program[of].expr, Expr::Unary(Unary::Not, _))
            }
            _ => false,
        }
}

/// Whether `operand` of a minimum or a maximum could turn out to be such a negation, as in the first
/// iteration of a loop that the driver unrolls.
pub(super) fn may_become_negation(program: &Program, operand: Value) -> bool {
    let is_variable = |value| program.constant(value).is_none();
    program[operand].ty == Scalar::I32
        && matches!(program[operand].expr.wrapping(),
            Expr::Binary(Binary::Sub | Binary::Mul, a, b) if is_variable(a) && is_variable(b))
}

/// The `x` of `max(x, -x)`, which as a magnitude needs no negation.
pub(super) fn magnitude(program: &Program, expr: Expr) -> Option<Value> {
    let Expr::Binary(Binary::Max, x, negated) = expr else { return None };
    (program[x].ty == Scalar::I32 && program[negated].expr == Expr::Unary(Unary::Neg, x))
        .then_some(x)
}
