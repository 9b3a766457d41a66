//! Writes out a long inner loop that reads the same row of its item in each round of the outer one,
//! as a search for the nearest of some points does. Its loads can then leave the outer loop.

use super::overlap::weight;
use super::plan::constant_rounds;
use crate::passes::unroll::{MAX_ROUNDS, write_out};
use crate::rewrite::{Copier, Pass};
use crate::{Carried, Expr, Program, Statement, Usage, Value};

/// What is read stays in registers, and takes half of those that a thread can have.
const MAX_BYTES: usize = 512;
/// The most statements that such a loop may grow to.
const MAX_STATEMENTS: usize = 2048;

pub(crate) fn unroll_rereads(program: &Program) -> Program {
    Copier::new(program).run(&mut Rereads { usage: Usage::of(program), is_in_loop: false })
}

/// Whether [`unroll_rereads`] changes anything.
pub(crate) fn has_rereads(program: &Program) -> bool {
    let usage = Usage::of(program);
    let rereads = |inner: &Statement| rounds(program, &usage, inner).is_some();
    Statement::any(
        &program.body,
        &|outer| matches!(outer, Statement::Loop { body, .. } if Statement::any(body, &rereads)),
    )
}

struct Rereads {
    usage: Usage,
    is_in_loop: bool,
}

impl Pass for Rereads {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Loop { carried, body } = statement else {
            return copy.statement(self, statement);
        };
        let is_inner = std::mem::replace(&mut self.is_in_loop, true);
        match rounds(copy.source, &self.usage, statement).filter(|_| is_inner) {
            // The body is entered once more, to find that the loop is over.
            Some(rounds) => write_out(self, copy, rounds + 1, carried, body),
            None => copy.statement(self, statement),
        }
        self.is_in_loop = is_inner;
    }
}

/// Those of a loop that is worth it. The threads of a kernel's own group have fewer registers.
fn rounds(program: &Program, usage: &Usage, statement: &Statement) -> Option<usize> {
    let Statement::Loop { carried, body } = statement else { return None };
    let is_plain = |s: &Statement| matches!(s.body(), [] | [Statement::Jump(..)]);
    let calls = |s: &Statement| matches!(s, Statement::Call(_));
    if program.uses_groups || !body.iter().all(|s| is_plain(s) && !calls(s)) {
        return None;
    }
    let rounds = usize::try_from(constant_rounds(program, usage, carried, body)?).ok()?;
    let size = weight(program, body).max(body.len());
    if rounds <= MAX_ROUNDS || rounds.saturating_mul(size) > MAX_STATEMENTS {
        return None;
    }
    let accesses = body.iter().filter_map(|statement| program.access(statement));
    let own = accesses.filter(|(at, _)| {
        !usage.access(at.memory).written && is_in_own_row(program, carried, at.index)
    });
    let bytes = own.map(|(_, ty)| rounds * ty.size().max(4)).sum();
    (1..=MAX_BYTES).contains(&bytes).then_some(rounds)
}

/// Whether `index` depends on the item and on the loop that has `carried`, but on no other.
fn is_in_own_row(program: &Program, carried: &[Carried], index: Value) -> bool {
    let sources = program.with_operands(index);
    let merged = Vec::from_iter(sources.iter().filter(|&&it| program[it].expr == Expr::Merge));
    sources.iter().any(|&it| matches!(program[it].expr, Expr::Id(id) if id.is_of_item()))
        && !merged.is_empty()
        && merged.iter().all(|&&value| carried.iter().any(|it| it.value == value))
}
