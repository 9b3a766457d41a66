//! Which types each expression takes and gives.

use crate::{
    Address, Atomic, Binary, Collective, Compare, Expr, InWarp, Program, Scalar, Soft, Space, Value,
};

/// Whether `expr`, whose operands are values of `program`, can have the type `ty`.
pub(crate) fn is_sound(program: &Program, ty: Scalar, expr: Expr) -> bool {
    use Binary::{Add, And, Max, Min, Mul, Or, Sub, Xor};
    let of = |value: Value| program[value].ty;
    let all = |values: &[Value]| values.iter().all(|&value| of(value) == ty);
    match expr {
        Expr::Constant(bits) => ty.wrap(bits) == bits,
        Expr::Input(input) => program.inputs.get(input).is_some_and(|input| input.ty() == ty),
        Expr::Id(_) => ty == Scalar::U64,
        Expr::Merge => true,
        Expr::Unary(op, a) => op.takes(ty) && all(&[a]),
        Expr::Binary(op, a, b) => op.takes(ty) && all(&[a, b]),
        Expr::Exact(op, a, b) => matches!(op, Add | Sub | Mul) && ty == Scalar::I32 && all(&[a, b]),
        Expr::Compare(op, a, b) => {
            let applies = of(a) != Scalar::Bool || matches!(op, Compare::Eq | Compare::Ne);
            applies && ty == Scalar::Bool && of(a) == of(b)
        }
        Expr::MulAdd(a, b, c) => ty.is_float() && all(&[a, b, c]),
        Expr::Soft(soft) => {
            ty == Scalar::F32
                && Soft::of(soft.plain()).is_some()
                && is_sound(program, ty, soft.plain())
        }
        Expr::Select(test, a, b) => of(test) == Scalar::Bool && all(&[a, b]),
        Expr::Cast(a) => ty != Scalar::Bool || of(a) == ty,
        Expr::Widen(a) => of(a) == Scalar::I32 && ty.is_integer() && ty.size() == 8,
        Expr::Bitcast(a) => of(a).size() == ty.size() && of(a).is_float() != ty.is_float(),
        Expr::Load(at) => is_address(program, at),
        Expr::Atomic(op, at, a) => {
            let applies = match op {
                Atomic::Update(op) => {
                    matches!(op, Add | Sub | Min | Max | And | Or | Xor) && op.takes(ty)
                }
                Atomic::CompareExchange(current) => all(&[current]),
                Atomic::Swap | Atomic::Load => true,
            };
            let is_shared = is_address(program, at)
                && program.is_writable(at.memory)
                && !matches!(program[at.memory].space, Space::Private);
            applies && is_shared && ty.size() >= 4 && all(&[a])
        }
        Expr::Collective(op, a, _) => match op {
            Collective::Reduce(op) | Collective::Warp(InWarp::Reduce(op)) => {
                matches!(op, Add | Min | Max) && ty != Scalar::Bool && all(&[a])
            }
            Collective::PrefixSum | Collective::Warp(InWarp::PrefixSum) => {
                ty != Scalar::Bool && all(&[a])
            }
            Collective::Warp(InWarp::Ballot) => ty == Scalar::U32 && of(a) == Scalar::Bool,
            Collective::Warp(InWarp::Shuffle(lane)) => ty == Scalar::U32 && all(&[a, lane]),
        },
    }
}

/// Whether `at` names a memory of `program`, with an index of a type that one can have.
pub(crate) fn is_address(program: &Program, at: Address) -> bool {
    at.memory.index() < program.memories.len()
        && matches!(program[at.index].ty, Scalar::U64 | Scalar::I32)
}
