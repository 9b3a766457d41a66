//! Serves ranges that do not start at zero.

use crate::rewrite::{Copier, Pass};
use crate::{Binary, Expr, Id, Input, Program, Statement, Value};

/// `program` with [`Input::Origin`] added to each global id.
pub(crate) fn shift(program: &Program) -> Program {
    let mut copy = Copier::new(program);
    let is_routine = |statement: &Statement| matches!(statement, Statement::Routine(..));
    let (routines, main): (Vec<_>, Vec<_>) = program.body.iter().cloned().partition(is_routine);
    copy.body(&mut Shift, &routines);
    Shift.body(&mut copy, &main);
    copy.builder.finish()
}

/// A routine sees no value from outside, so each works the ids out for itself.
struct Shift;

impl Pass for Shift {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        shift_ids(copy);
        copy.body(&mut (), body);
    }
}

fn shift_ids(copy: &mut Copier) {
    let program = copy.source;
    for (value, definition) in (0..).map(Value).zip(&program.values) {
        if let Expr::Id(id @ Id::Global(dim)) = definition.expr {
            let (id, origin) = (copy.builder.id(id), copy.builder.input(Input::Origin(dim)));
            let shifted = copy.builder.binary(Binary::Add, id, origin);
            copy.bind(value, shifted);
        }
    }
}
