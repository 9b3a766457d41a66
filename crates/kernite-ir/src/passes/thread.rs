//! Jump threading: a test of a block's result moves to the jumps that give the result.
//!
//! `i > 0 && a[i - 1] > x` and a function that gives an `Option` are blocks, some of whose jumps
//! settle the test that follows. Those then go straight on, and what held where they jumped is
//! still known where they land. Likewise, a jump that makes a variant of an enum goes straight to
//! its arm of the `match` that follows.

use crate::rewrite::{Copier, Pass};
use crate::{Compare, Expr, Label, Program, Statement, Unary, Value};
use std::collections::HashMap;

/// The most statements that the copies of a `match` have, before they lose their other arms.
const MAX_COPIED: usize = 256;

pub(crate) fn thread_jumps(program: &Program) -> Program {
    Copier::new(program).run(&mut Threading { tests: HashMap::new(), uses: program.uses() })
}

struct Threading {
    /// For each open block that is threaded, its results and the statements that test them.
    tests: HashMap<Label, (Vec<Value>, Vec<Statement>)>,
    uses: Vec<u32>,
}

impl Threading {
    /// Has each jump out of `block` go through `test` first.
    fn thread(&mut self, block: &Statement, test: &[Statement]) {
        if let (Statement::Block { label, results, .. }, [_, ..]) = (block, test) {
            self.tests.insert(*label, (results.clone(), test.to_vec()));
        }
    }
}

impl Pass for Threading {
    fn body(&mut self, copy: &mut Copier, mut body: &[Statement]) {
        while let [first, rest @ ..] = body {
            let matched = match_after(copy.source, &self.uses, first, rest);
            let (last, rest) = matched.unwrap_or((first, rest));
            let test = test_after(copy.source, last, rest).unwrap_or_default();
            body = &rest[test.len()..];
            self.thread(last, test);
            match (matched, last) {
                (Some(_), Statement::Block { label, results, body: arms })
                    if copy.builder.is_reachable() =>
                {
                    self.thread(first, arms);
                    copy.open(*label);
                    copy.body(self, std::slice::from_ref(first));
                    let new = copy.builder.end_block().unwrap_or_default();
                    copy.bind_all(results.iter().copied(), &new);
                }
                _ => copy.body(self, std::slice::from_ref(last)),
            }
            copy.body(self, &test[..test.len().saturating_sub(1)]);
        }
    }

    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Jump(label, arguments) = statement else {
            return copy.statement(self, statement);
        };
        let arguments = copy.values(arguments.iter().copied());
        if let Some((results, test)) = self.tests.remove(label) {
            copy.bind_all(results.iter().copied(), &arguments);
            copy.body(self, &test);
            self.tests.insert(*label, (results, test));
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
    let given = constants(program, *label, body, position)?;
    let takers = given.iter().filter(|given| given.is_none_or(|given| given == taken_on));
    let is_cheap = takers.count() <= 1 || matches!(then[..], [Statement::Jump(..)]);
    (given.iter().any(Option::is_some) && is_cheap && !waits(program, then)).then(|| &rest[..len])
}

/// The block at the start of `rest` and what follows it, if that one picks an arm by a tag that
/// every jump out of `block` settles, and nothing else needs the results.
fn match_after<'s>(
    program: &Program,
    uses: &[u32],
    block: &Statement,
    rest: &'s [Statement],
) -> Option<(&'s Statement, &'s [Statement])> {
    let Statement::Block { label, results, body } = block else { return None };
    let [next @ Statement::Block { body: arms, .. }, rest @ ..] = rest else { return None };
    let [Statement::Let(test), ..] = arms[..] else { return None };
    let Expr::Compare(Compare::Eq, tag, _) = program[test].expr else { return None };
    let given = constants(program, *label, body, results.iter().position(|&it| it == tag)?)?;
    let (mut len, mut inside) = (0, 0);
    Statement::walk(arms, &mut |statement| {
        len += 1;
        statement.operands(program, |operand| inside += u32::from(results.contains(&operand)));
    });
    let is_alone = inside == results.iter().map(|result| uses[result.index()]).sum();
    let is_cheap = given.iter().all(Option::is_some) && given.len() * len <= MAX_COPIED;
    (is_alone && is_cheap && !waits(program, arms)).then_some((next, rest))
}

/// What each jump to `label` in `body` gives at `position`, where that is a constant. `None` if
/// nothing should move to those jumps.
fn constants(
    program: &Program,
    label: Label,
    body: &[Statement],
    position: usize,
) -> Option<Vec<Option<u64>>> {
    let (mut given, mut is_in_loop) = (Vec::new(), false);
    Statement::walk(body, &mut |statement| match statement {
        Statement::Jump(to, arguments) if *to == label => {
            given.push(program.constant(arguments[position]));
        }
        // Items leave a loop at different times, and should go on together.
        Statement::Loop { .. } => is_in_loop |= statement.exits().contains(&label),
        _ => {}
    });
    (!is_in_loop && !waits(program, body)).then_some(given)
}

fn waits(program: &Program, body: &[Statement]) -> bool {
    Statement::any(body, &|statement| program.is_barrier(statement))
}
