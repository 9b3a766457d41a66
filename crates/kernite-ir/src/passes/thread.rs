//! Jump threading: a test of a block's result moves to the jumps that give the result.
//!
//! `i > 0 && a[i - 1] > x` and a function that gives an `Option` are blocks, some of whose jumps
//! settle the test that follows. Those then go straight on, and what held where they jumped is
//! still known where they land.

use crate::rewrite::{Copier, Pass};
use crate::{Expr, Label, Program, Statement, Unary, Value};
use std::collections::HashMap;

pub(crate) fn thread_jumps(program: &Program) -> Program {
    Copier::new(program).run(&mut Threading::default())
}

/// For each open block that is threaded, its results and the statements that test them.
#[derive(Default)]
struct Threading(HashMap<Label, (Vec<Value>, Vec<Statement>)>);

impl Pass for Threading {
    fn body(&mut self, copy: &mut Copier, mut body: &[Statement]) {
        while let [statement, rest @ ..] = body {
            body = rest;
            let mut kept = &rest[..0];
            if let Statement::Block { label, results, .. } = statement
                && let Some(test) = test_after(copy.source, statement, rest)
            {
                self.0.insert(*label, (results.clone(), test.to_vec()));
                (kept, body) = (&test[..test.len() - 1], &rest[test.len()..]);
            }
            copy.body(self, std::slice::from_ref(statement));
            copy.body(self, kept);
        }
    }

    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Jump(label, arguments) = statement else {
            return copy.statement(self, statement);
        };
        let arguments = copy.values(arguments.iter().copied());
        if let Some((results, test)) = self.0.remove(label) {
            copy.bind_all(results.iter().copied(), &arguments);
            copy.body(self, &test);
            self.0.insert(*label, (results, test));
        }
        copy.jump(*label, arguments);
    }
}

/// The statements at the start of `rest` that test a result of `block`, if they should move into it.
fn test_after<'s>(
    program: &Program,
    block: &Statement,
    rest: &'s [Statement],
) -> Option<&'s [Statement]> {
    let Statement::Block { label, results, body } = block else { return None };
    let (len, tested, taken_on, then) = match *rest {
        [Statement::If(test, ref then), ..] => (1, test, 1, then),
        [Statement::Let(not), Statement::If(test, ref then), ..]
            if let Expr::Unary(Unary::Not, tested) = program[not].expr
                && test == not =>
        {
            (2, tested, 0, then)
        }
        _ => return None,
    };
    let position = results.iter().position(|&result| result == tested)?;
    let (mut settled, mut takers, mut is_in_loop) = (0, 0, false);
    Statement::walk(body, &mut |statement| match statement {
        Statement::Jump(to, arguments) if to == label => {
            let given = program.constant(arguments[position]);
            settled += usize::from(given.is_some());
            takers += usize::from(given.is_none_or(|given| given == taken_on));
        }
        // Items leave a loop at different times, and should go on together.
        Statement::Loop { .. } => is_in_loop |= statement.exits().contains(label),
        _ => {}
    });
    let waits = |body| Statement::any(body, &|statement| program.is_barrier(statement));
    let is_cheap = takers <= 1 || matches!(then[..], [Statement::Jump(..)]);
    (settled > 0 && is_cheap && !is_in_loop && !waits(then) && !waits(body)).then(|| &rest[..len])
}
