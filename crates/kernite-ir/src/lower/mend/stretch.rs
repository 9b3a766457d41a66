//! Finds the runs of statements that can be done twice, and writes each in its two forms.

use super::fast::Fast;
use super::{Mend, Software, needs_stretch};
use crate::rewrite::Copier;
use crate::{Expr, Label, Program, Statement, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The first stretch of `body`. It starts and ends with arithmetic.
pub(super) fn next(program: &Program, body: &[Statement]) -> Option<Range<usize>> {
    let can_repeat = |statement| can_repeat(program, statement, &mut Vec::new());
    let start = body.iter().position(|it| needs_stretch(program, it) && can_repeat(it))?;
    let run = &body[start..start + body[start..].iter().take_while(|it| can_repeat(it)).count()];
    Some(start..start + 1 + run.iter().rposition(|it| needs_stretch(program, it))?)
}

/// Whether an item that gets past `statement` has had no effect in it. The blocks of the stretch
/// around it are `open`.
fn can_repeat(program: &Program, statement: &Statement, open: &mut Vec<Label>) -> bool {
    match statement {
        &Statement::Let(value) => !program[value].expr.has_effect(),
        Statement::Jump(..) | Statement::Note(_) => true,
        Statement::If(_, body) => {
            body.iter().all(|inner| can_repeat(program, inner, open))
                || is_departure(program, statement, open)
        }
        Statement::Loop { body, .. } => body.iter().all(|inner| can_repeat(program, inner, open)),
        Statement::Block { label, body, .. } => {
            open.push(*label);
            let can = body.iter().all(|inner| can_repeat(program, inner, open));
            open.pop();
            can
        }
        _ => false,
    }
}

/// Whether an item that enters this `If` leaves the stretch, with no more arithmetic on its way. It
/// may then have any effect, as reporting a fault is.
pub(super) fn is_departure(program: &Program, branch: &Statement, open: &[Label]) -> bool {
    branch.exits().iter().all(|exit| !open.contains(exit))
        && !needs_stretch(program, branch)
        && !branch.contains(&|inner| program.is_barrier(inner))
}

pub(super) fn emit(mend: &mut Mend, copy: &mut Copier, stretch: &[Statement]) {
    let program = copy.source;
    let (ahead, stretch) = divide(program, stretch);
    copy.body(mend, &ahead);
    if !copy.builder.is_reachable() {
        return;
    }
    let results = results(program, &mend.uses, &stretch);
    let leave = |copy: &mut Copier, done| {
        let is_reachable = copy.builder.is_reachable();
        let results = copy.values(results.iter().copied().filter(|_| is_reachable));
        copy.builder.jump(done, results);
    };
    let (done, again) = (copy.builder.begin_block(), copy.builder.begin_block());
    let mut fast = Fast::new(&mut copy.builder, mend.flaws, &mend.usage, again);
    copy.body(&mut fast, &stretch);
    fast.give_up_if_tiny(&mut copy.builder);
    leave(copy, done);
    if copy.builder.end_block().is_some() {
        copy.body(&mut Software(mend.flaws), &stretch);
        leave(copy, done);
    }
    if let Some(new) = copy.builder.end_block() {
        copy.bind_all(results.into_iter(), &new);
    }
}

/// Takes out the loads and indices that need nothing of the stretch. They are then not done twice,
/// and a driver still sees which accesses are neighbours.
fn divide(program: &Program, stretch: &[Statement]) -> (Vec<Statement>, Vec<Statement>) {
    let (mut own, mut may_have_left) = (BTreeSet::<Value>::new(), false);
    stretch.iter().cloned().partition(|statement| {
        let mut is_free = matches!(*statement, Statement::Let(value)
            if program.is_total(value) || !may_have_left && matches!(program[value].expr, Expr::Load(_)));
        is_free &= !needs_stretch(program, statement);
        statement.operands(program, |operand| is_free &= !own.contains(&operand));
        if !is_free {
            own.extend(statement.defined());
            may_have_left |= !statement.body().is_empty();
        }
        is_free
    })
}

/// The values of `stretch` that are used after it.
fn results(program: &Program, uses: &[u32], stretch: &[Statement]) -> Vec<Value> {
    let defined = stretch.iter().flat_map(Statement::defined);
    let mut left = BTreeMap::from_iter(defined.map(|&value| (value, uses[value.index()])));
    Statement::walk(stretch, &mut |statement| {
        statement
            .operands(program, |operand| _ = left.entry(operand).and_modify(|uses| *uses -= 1));
    });
    left.into_iter().filter(|&(_, uses)| uses > 0).map(|(value, _)| value).collect()
}
