//! Writes out the rounds of short loops whose length is a constant.

use crate::rewrite::{Copier, Pass};
use crate::{Carried, Program, Space, Statement, Value, fold};
use std::collections::HashMap;

const MAX_ROUNDS: usize = 32;
/// The most statements that one loop, with the loops inside it, may grow to.
const MAX_STATEMENTS: usize = 640;

/// Unrolls every short loop without a barrier, for a backend with no compiler behind it.
pub(crate) fn unroll(program: &Program) -> Program {
    Copier::new(program).run(&mut Unroll { wanted: |_: &Statement| true })
}

/// Unrolls only the short loops that index private arrays, which may then become values.
pub(crate) fn unroll_over_private_arrays(program: &Program) -> Program {
    let wanted = |statement: &Statement| {
        program
            .access(statement)
            .is_some_and(|(at, _)| matches!(program[at.memory].space, Space::Private))
    };
    Copier::new(program).run(&mut Unroll { wanted })
}

struct Unroll<F> {
    /// Whether a statement is a reason to unroll the loops around it.
    wanted: F,
}

impl<F: Fn(&Statement) -> bool> Pass for Unroll<F> {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Loop { carried, body } = statement else {
            return copy.statement(self, statement);
        };
        let program = copy.source;
        let mut values = copy.values(carried.iter().map(|c| c.first));
        let first = carried.iter().zip(&values);
        let known =
            first.filter_map(|(c, &new)| Some((c.value, copy.builder.program().constant(new)?)));
        let rounds = rounds(program, carried, body, known.collect()).filter(|rounds| {
            rounds * size(program, body) <= MAX_STATEMENTS
                && Statement::any(body, &self.wanted)
                && !Statement::any(body, &|statement| program.is_barrier(statement))
        });
        let Some(rounds) = rounds else { return copy.statement(self, statement) };
        for _ in 0..=rounds {
            copy.bind_all(carried.iter().map(|c| c.value), &values);
            copy.body(self, body);
            values = copy.next(carried);
        }
        assert!(!copy.builder.is_reachable(), "the last round folds to its exit");
    }
}

/// How often the loop gets to the end of its body at most, if `known` first values settle that.
fn rounds(
    program: &Program,
    carried: &[Carried],
    body: &[Statement],
    mut known: HashMap<Value, u64>,
) -> Option<usize> {
    for round in 0..=MAX_ROUNDS {
        let bits =
            |known: &HashMap<_, _>, a| program.constant(a).or_else(|| known.get(&a).copied());
        for statement in body {
            match *statement {
                Statement::Let(value) => {
                    let (ty, expr) = (program[value].ty, program[value].expr);
                    let result = fold::constant(program, ty, expr, |a| bits(&known, a));
                    known.extend(result.map(|result| (value, result)));
                }
                Statement::If(test, _) if bits(&known, test) == Some(1) => return Some(round),
                _ => {}
            }
        }
        known = carried.iter().filter_map(|c| Some((c.value, bits(&known, c.next)?))).collect();
    }
    None
}

/// The number of statements in `body` once its own loops are unrolled. A loop that will stay counts
/// for much: unrolling around it gains little.
fn size(program: &Program, body: &[Statement]) -> usize {
    let size = |statement: &Statement| match statement {
        Statement::Loop { carried, body } => {
            let known = carried.iter().filter_map(|c| Some((c.value, program.constant(c.first)?)));
            let rounds = rounds(program, carried, body, known.collect());
            rounds.unwrap_or(MAX_ROUNDS / 4).max(1) * size(program, body)
        }
        Statement::If(_, body) if Statement::always_faults(body) => 0,
        other => 1 + size(program, other.body()),
    };
    body.iter().map(size).sum::<usize>().min(MAX_STATEMENTS + 1)
}
