//! Local simplifications. None changes a result's bits, so floats fold only when constant.

mod difference;

use crate::{Binary, Compare, Expr, Program, Scalar, Space, Unary, Value, evaluate};

/// A simpler form of an expression.
pub(crate) enum Folded {
    Value(Value),
    Expr(Expr),
}

/// The bits of a pure `expr` of type `ty`, if `known` gives those of its operands.
pub(crate) fn constant(
    program: &Program,
    ty: Scalar,
    expr: Expr,
    known: impl Fn(Value) -> Option<u64>,
) -> Option<u64> {
    Some(match expr {
        Expr::Constant(bits) => bits,
        Expr::Unary(op, a) => evaluate::unary(op, ty, known(a)?),
        Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
            evaluate::binary(op, ty, known(a)?, known(b)?)
        }
        Expr::Compare(op, a, b) => {
            evaluate::compare(op, program[a].ty, known(a)?, known(b)?).into()
        }
        Expr::MulAdd(a, b, c) => evaluate::mul_add(ty, known(a)?, known(b)?, known(c)?),
        Expr::Soft(soft) => return constant(program, ty, soft.plain(), known),
        Expr::Select(test, a, b) => known(if known(test)? != 0 { a } else { b })?,
        Expr::Cast(a) | Expr::Widen(a) => evaluate::cast(program[a].ty, ty, known(a)?),
        Expr::Bitcast(a) => ty.wrap(known(a)?),
        _ => return None,
    })
}

/// The comparison that holds exactly when `expr` does not.
pub(crate) fn opposite(program: &Program, expr: Expr) -> Option<Expr> {
    let Expr::Compare(op, a, b) = expr else { return None };
    match op {
        Compare::Eq => Some(Expr::Compare(Compare::Ne, a, b)),
        Compare::Ne => Some(Expr::Compare(Compare::Eq, a, b)),
        _ if program[a].ty.is_float() => None,
        Compare::Lt => Some(Expr::Compare(Compare::Le, b, a)),
        Compare::Le => Some(Expr::Compare(Compare::Lt, b, a)),
    }
}

/// One step towards the simplest form of `expr`.
pub(crate) fn step(program: &Program, ty: Scalar, expr: Expr) -> Option<Folded> {
    if let Expr::Input(input) = expr {
        return program.fixed(program.inputs[input]).map(|bits| Folded::Expr(Expr::Constant(bits)));
    }
    if expr.is_ambient() {
        return None;
    }
    if let Some(bits) = constant(program, ty, expr, |a| program.constant(a)) {
        return Some(Folded::Expr(Expr::Constant(bits)));
    }
    match expr {
        Expr::Unary(Unary::Not, a) => match program[a].expr {
            Expr::Unary(Unary::Not, inner) => Some(Folded::Value(inner)),
            inner => opposite(program, inner).map(Folded::Expr),
        },
        Expr::Binary(op, a, b) if !ty.is_float() => arithmetic(program, op, a, b, Expr::Binary),
        Expr::Exact(op, a, b) => arithmetic(program, op, a, b, Expr::Exact),
        Expr::Compare(op, a, b) if !program[a].ty.is_float() => comparison(program, op, a, b),
        Expr::Select(test, a, b) => selection(program, test, a, b),
        Expr::Cast(a) => conversion(program, ty, a),
        Expr::Load(at) => {
            let Space::Constant(table) = &program[at.memory].space else { return None };
            let start = (program.constant(at.index)? as usize).checked_mul(ty.size())?;
            Some(Folded::Expr(Expr::Constant(ty.read(table.get(start..)?.get(..ty.size())?))))
        }
        Expr::Bitcast(a) => match program[a].expr {
            Expr::Bitcast(inner) if program[inner].ty == ty => Some(Folded::Value(inner)),
            _ => None,
        },
        _ => None,
    }
}

fn arithmetic(
    program: &Program,
    op: Binary,
    a: Value,
    b: Value,
    make: fn(Binary, Value, Value) -> Expr,
) -> Option<Folded> {
    use Binary::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
    if matches!(op, Add | Mul | And | Or | Xor | Min | Max) && program.constant(a).is_some() {
        return Some(Folded::Expr(make(op, b, a)));
    }
    let ty = program[a].ty;
    let ones = ty.wrap(u64::MAX);
    let (least, greatest) = (ty.range().0 as u64, ty.range().1 as u64);
    Some(match (op, program.constant(b)) {
        (Add | Sub | Or | Xor | Shl | Shr, Some(0)) | (Mul | Div, Some(1)) => Folded::Value(a),
        (Mul | And, Some(0)) => Folded::Value(b),
        (Rem, Some(1)) => Folded::Expr(Expr::Constant(0)),
        (And, Some(bits)) if bits == ones => Folded::Value(a),
        (Or, Some(bits)) if bits == ones => Folded::Value(b),
        (Max, Some(bits)) if bits == least => Folded::Value(a),
        (Min, Some(bits)) if bits == greatest => Folded::Value(a),
        (And | Or | Min | Max, _) if a == b => Folded::Value(a),
        (Sub | Xor, _) if a == b => Folded::Expr(Expr::Constant(0)),
        (Add, _) => {
            return dividend(program, a, b).or_else(|| dividend(program, b, a)).map(Folded::Value);
        }
        (Sub, None) => return difference::cancel(program, a, b),
        _ => return None,
    })
}

/// The `i` of `i / width * width` and `i % width`, whose sum is how a row and a column index a grid.
fn dividend(program: &Program, row_start: Value, column: Value) -> Option<Value> {
    let (Expr::Binary(Binary::Mul, a, b), Expr::Binary(Binary::Rem, i, width)) =
        (program[row_start].expr, program[column].expr)
    else {
        return None;
    };
    let is_row = |row: Value| program[row].expr == Expr::Binary(Binary::Div, i, width);
    (b == width && is_row(a) || a == width && is_row(b)).then_some(i)
}

fn comparison(program: &Program, op: Compare, a: Value, b: Value) -> Option<Folded> {
    let ty = program[a].ty;
    let bound = |value: Value, bound: i128| program.constant(value) == Some(bound as u64);
    let (least, greatest) = ty.range();
    let holds = match op {
        _ if a == b => matches!(op, Compare::Eq | Compare::Le),
        Compare::Eq if ty == Scalar::Bool && bound(b, 1) => return Some(Folded::Value(a)),
        Compare::Le if bound(a, least) || bound(b, greatest) => true,
        Compare::Lt if bound(b, least) || bound(a, greatest) => false,
        _ => return None,
    };
    Some(Folded::Expr(Expr::Constant(holds.into())))
}

fn selection(program: &Program, test: Value, a: Value, b: Value) -> Option<Folded> {
    if let Some(bits) = program.constant(test) {
        return Some(Folded::Value(if bits != 0 { a } else { b }));
    }
    if a == b {
        return Some(Folded::Value(a));
    }
    match (program[a].ty, program.constant(a), program.constant(b)) {
        (Scalar::Bool, _, Some(0)) => Some(Folded::Expr(Expr::Binary(Binary::And, test, a))),
        (Scalar::Bool, Some(1), _) => Some(Folded::Expr(Expr::Binary(Binary::Or, test, b))),
        _ => None,
    }
}

fn conversion(program: &Program, to: Scalar, a: Value) -> Option<Folded> {
    let through = program[a].ty;
    if through == to {
        return Some(Folded::Value(a));
    }
    let (Expr::Cast(inner) | Expr::Widen(inner)) = program[a].expr else { return None };
    let from = program[inner].ty;
    if from.is_float() || through.is_float() {
        return None;
    }
    let lossless = through.range().0 <= from.range().0 && from.range().1 <= through.range().1;
    let truncates = to.is_integer() && to.size() <= through.size();
    match program[a].expr {
        Expr::Widen(_) if to.is_integer() && to.size() == 8 => {
            Some(Folded::Expr(Expr::Widen(inner)))
        }
        _ if lossless || truncates => Some(Folded::Expr(Expr::Cast(inner))),
        _ => None,
    }
}
