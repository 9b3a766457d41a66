//! Tells the conditions that cut a box out of the range, which is all that intervals can describe,
//! from those that leave a triangle or a pattern.

use crate::{Binary, Compare, Expr, Id, Program, Scalar, Value};

/// How far an expression is followed.
const DEPTH: u8 = 8;

/// What a number moves with.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    None,
    /// The counters of loops.
    Counter,
    /// This dimension of the range, and perhaps counters.
    Dimension(u8),
}

/// Whether the items in which `test` holds, and those in which it does not, are told by their bounds.
pub(super) fn is_box(program: &Program, test: Value) -> bool {
    is_box_within(program, test, DEPTH)
}

fn is_box_within(program: &Program, test: Value, depth: u8) -> bool {
    let of = |test| depth > 0 && is_box_within(program, test, depth - 1);
    match program[test].expr {
        // Nearly all items take one side.
        Expr::Compare(Compare::Eq | Compare::Ne, ..) => true,
        Expr::Compare(_, a, b) => matches!(
            [a, b].map(|it| axis(program, it, DEPTH)),
            [Some(Axis::None), Some(_)] | [Some(_), Some(Axis::None)]
        ),
        Expr::Unary(_, a) => of(a),
        Expr::Binary(_, a, b) if program[a].ty == Scalar::Bool => of(a) && of(b),
        _ => axis(program, test, depth) == Some(Axis::None),
    }
}

/// `None` unless `value` is linear along one axis.
fn axis(program: &Program, value: Value, depth: u8) -> Option<Axis> {
    let of = |operand| axis(program, operand, depth.checked_sub(1)?);
    match program[value].expr.wrapping() {
        Expr::Id(Id::Global(dimension) | Id::Local(dimension) | Id::Group(dimension)) => {
            Some(Axis::Dimension(dimension))
        }
        Expr::Merge => Some(Axis::Counter),
        Expr::Cast(a) => of(a),
        Expr::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl), a, b) => {
            match (of(a)?, of(b)?) {
                (Axis::None, other) | (other, Axis::None) => Some(other),
                _ if op != Binary::Add => None,
                (Axis::Counter, other) | (other, Axis::Counter) => Some(other),
                (a, b) => (a == b).then_some(a),
            }
        }
        expr => {
            let mut is_fixed = true;
            expr.operands(|operand| is_fixed &= of(operand) == Some(Axis::None));
            is_fixed.then_some(Axis::None)
        }
    }
}
