//! Computes integers of 8 and 16 bits in 32, extended as their types say. They keep their own types
//! only on the way to and from memory.
//!
//! PTX has no arithmetic on bytes, and Mesa's compiler crashes on it.

use crate::rewrite::{Copier, Pass};
use crate::{Address, Binary, Builder, Expr, Program, Scalar, Statement, Unary, Value};
use Binary::{Add, And, Max, Min, Mul, MulHigh, Shl, Shr, Sub};

pub(crate) fn widen(program: &Program) -> Program {
    let mut copy = Copier::new(program);
    for (value, definition) in (0..).map(Value).zip(&program.values) {
        if let Some(wide) = wide(definition.ty).filter(|_| definition.expr.is_ambient()) {
            let narrow = copy.value(value);
            let widened = copy.builder.cast(narrow, wide);
            copy.bind(value, widened);
        }
    }
    copy.run(&mut Widen)
}

/// The type that stands for a narrow one.
fn wide(ty: Scalar) -> Option<Scalar> {
    let wide = if ty.is_signed() { Scalar::I32 } else { Scalar::U32 };
    (ty.is_integer() && ty.size() < 4).then_some(wide)
}

struct Widen;

impl Pass for Widen {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        match *statement {
            Statement::Let(value) if let Some(wide) = wide(program[value].ty) => {
                let expr = program[value].expr.map(|operand| copy.value(operand));
                let new = compute(&mut copy.builder, program[value].ty, wide, expr);
                copy.bind(value, new);
            }
            Statement::Store(at, value, _) => {
                let (index, wide) = (copy.value(at.index), copy.value(value));
                let narrow = copy.builder.cast(wide, program[value].ty);
                copy.builder.store(Address { index, ..at }, narrow);
            }
            _ => copy.statement(self, statement),
        }
    }
}

/// What `expr` gives as a `ty`, though its operands are wide.
fn compute(b: &mut Builder, ty: Scalar, wide: Scalar, expr: Expr) -> Value {
    let (bits, (low, high)) = (u64::from(ty.bits()), ty.range());
    let unwrapped = match expr {
        Expr::Load(_) => {
            let narrow = b.emit(ty, expr);
            return b.cast(narrow, wide);
        }
        Expr::Unary(op @ (Unary::CountOnes | Unary::LeadingZeros), a) => {
            let own = b.binary_with(And, a, (1 << bits) - 1);
            let count = b.unary(op, own);
            return b.binary_with(Sub, count, if op == Unary::CountOnes { 0 } else { 32 - bits });
        }
        Expr::Binary(MulHigh, x, y) => {
            let product = b.binary(Mul, x, y);
            return b.binary_with(Shr, product, bits);
        }
        Expr::Binary(op @ (Shl | Shr), x, y) => {
            let amount = b.binary_with(And, y, bits - 1);
            b.binary(op, x, amount)
        }
        Expr::Cast(a) if b.ty(a).is_float() => {
            let integer = b.cast(a, wide);
            let integer = b.binary_with(Max, integer, low as u64);
            return b.binary_with(Min, integer, high as u64);
        }
        Expr::Unary(..) | Expr::Cast(_) | Expr::Binary(Add | Sub | Mul, ..) => b.emit(wide, expr),
        _ => return b.emit(wide, expr),
    };
    if ty.is_signed() {
        let at_top = b.binary_with(Shl, unwrapped, 32 - bits);
        b.binary_with(Shr, at_top, 32 - bits)
    } else {
        b.binary_with(And, unwrapped, high as u64)
    }
}
