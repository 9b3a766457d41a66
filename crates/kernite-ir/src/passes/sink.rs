//! Puts arithmetic off until after the checks and loads that follow it.
//!
//! A GPU's thread goes on after a load until it uses the value, and no compiler moves a load up
//! past a check. So `sum += a[i]; sum += a[j]` would wait for one load before it began the other.

use crate::rewrite::{Copier, Pass};
use crate::{Expr, Program, Statement, Value};
use std::collections::BTreeSet;

/// Each value that is put off may hold registers.
const MAX_PENDING: usize = 32;

pub(crate) fn sink(program: &Program) -> Program {
    Copier::new(program).run(&mut Sink)
}

struct Sink;

impl Pass for Sink {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        let is_check =
            |s: &Statement| matches!(s, Statement::If(_, body) if Statement::always_faults(body));
        let (program, checked) =
            (copy.source, body.iter().rposition(is_check).map_or(0, |last| last + 1));
        let mut pending = BTreeSet::new();
        for (position, statement) in body.iter().enumerate() {
            match *statement {
                Statement::Let(value) if position < checked && program[value].expr.is_pure() => {
                    if pending.len() == MAX_PENDING {
                        flush(copy, &mut pending);
                    }
                    pending.insert(value);
                    continue;
                }
                Statement::Let(value)
                    if matches!(program[value].expr, Expr::Load(_))
                        || program[value].expr.is_pure() => {}
                Statement::Store(..) | Statement::Note(_) => {}
                _ if is_check(statement) => {}
                _ => flush(copy, &mut pending),
            }
            let statement = std::slice::from_ref(statement);
            if !pending.is_empty() {
                Statement::walk(statement, &mut |inner| {
                    inner.operands(program, |operand| force(copy, &mut pending, operand));
                });
            }
            copy.body(self, statement);
        }
        flush(copy, &mut pending);
    }
}

fn force(copy: &mut Copier, pending: &mut BTreeSet<Value>, value: Value) {
    if pending.remove(&value) {
        copy.source[value].expr.operands(|operand| force(copy, pending, operand));
        copy.body(&mut (), &[Statement::Let(value)]);
    }
}

fn flush(copy: &mut Copier, pending: &mut BTreeSet<Value>) {
    while let Some(&first) = pending.first() {
        force(copy, pending, first);
    }
}
