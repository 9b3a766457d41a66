//! Moves the constant terms of narrow sums outwards: `(x + 1) * 4 + row` is `(x * 4 + row) + 4`.
//! Neighbouring accesses then share an index, and a backend can see that they are neighbours.

use crate::rewrite::{Copier, Pass};
use crate::{Binary, Builder, Expr, Program, Scalar, Statement, Value};

/// What is left of a narrow integer without so small a term cannot overflow.
const MAX_TERM: i64 = 1 << 14;

pub(crate) fn reassociate(program: &Program) -> Program {
    Copier::new(program).run(&mut Reassociate)
}

struct Reassociate;

impl Pass for Reassociate {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        if let Statement::Let(value) = *statement
            && let Expr::Exact(op, x, y) = copy.source[value].expr.map(|a| copy.value(a))
            && let Some(new) = regroup(&mut copy.builder, op, x, y)
        {
            copy.bind(value, new);
        } else {
            copy.statement(self, statement);
        }
    }
}

fn regroup(b: &mut Builder, op: Binary, x: Value, y: Value) -> Option<Value> {
    let ((x, left), (y, right)) = (split(b.program(), x), split(b.program(), y));
    let term = match (op, y) {
        (Binary::Add, _) => left + right,
        (Binary::Sub, _) => left - right,
        (_, None) => left * right,
        (_, Some(_)) => return None,
    };
    let x = x.filter(|_| term.abs() < MAX_TERM)?;
    let factor = (op == Binary::Mul).then(|| b.constant(Scalar::I32, right as u64));
    let (rest, term) =
        (y.or(factor).map_or(x, |y| b.exact(op, x, y)), b.constant(Scalar::I32, term as u64));
    Some(b.exact(Binary::Add, rest, term))
}

/// `value` as another, unless it is a constant, plus a constant.
fn split(program: &Program, value: Value) -> (Option<Value>, i64) {
    match program[value].expr {
        Expr::Constant(bits) => (None, bits as i64),
        Expr::Exact(Binary::Add, rest, term)
            if let Some(term) =
                program.constant(term).filter(|&it| (it as i64).abs() < MAX_TERM) =>
        {
            (Some(rest), term as i64)
        }
        _ => (Some(value), 0),
    }
}
