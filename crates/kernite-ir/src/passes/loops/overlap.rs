//! Runs several rounds of a counted loop at once, so that their loads are in flight together.
//!
//! A GPU's compiler does this itself, but not past a check; a CPU can merge the loads. The *early* statements, which only read,
//! check and compute, run for all the rounds side by side, and the others then run round by round.
//! If an early check fails, or too few rounds are left, the precise loop takes over.
//!
//! A load follows all checks that precede it in its own round, but not those of earlier rounds:
//! see [`crate::Goal::Threads`].

use super::plan::{Plan, Role};
use crate::rewrite::Copier;
use crate::{Binary, Carried, Compare, Expr, Label, Program, Scalar, Statement, Uniformity, Value};
use std::collections::{HashMap, HashSet};

/// As many as a GPU's compiler takes together.
const CHECKED_ROUNDS: u64 = 4;
/// The part of a row that a CPU loads for one lane at once.
const ROW_BYTES: u64 = 16;
/// A longer body has loads enough of its own.
const MAX_STATEMENTS: usize = 80;

/// Of all the rounds together, beyond which they crowd the cache of instructions.
pub(super) const MAX_WEIGHT: usize = 320;

/// Whether each statement of a loop's body is early.
pub(super) struct Early(Vec<bool>);

impl Early {
    /// Nothing if the loop's rounds cannot overlap.
    pub fn of(
        program: &Program,
        plan: &Plan,
        carried: &[Carried],
        body: &[Statement],
    ) -> Option<Self> {
        let count = plan.count.filter(|_| plan.is_small && body.len() <= MAX_STATEMENTS)?;
        let others = carried.iter().map(|c| c.value).filter(|&value| value != count.counter.value);
        let (mut late, mut is_held_up) = (HashSet::<Value>::from_iter(others), false);
        let mut early = vec![false; body.len()];
        for (position, statement) in body.iter().enumerate() {
            if plan.roles[position] != Role::Variant || position == count.exit {
                continue;
            }
            let mut is_ready = true;
            statement.operands(program, |operand| is_ready &= !late.contains(&operand));
            early[position] = is_ready
                && match *statement {
                    Statement::Let(value) => match program[value].expr {
                        Expr::Load(at) => !is_held_up && !plan.writes(at.memory),
                        expr => program.is_total(value) || expr.is_pure() && !is_held_up,
                    },
                    Statement::If(_, ref inner) => !is_held_up && Statement::always_faults(inner),
                    _ => false,
                };
            if !statement.exits().is_empty() {
                return None;
            } else if !early[position] {
                late.extend(statement.defined());
                is_held_up |=
                    statement.contains(&|s| matches!(s, Statement::Fault(..) | Statement::Call(_)));
            }
        }
        Some(Self(early))
    }

    fn statements<'s>(&self, body: &'s [Statement]) -> impl Iterator<Item = &'s Statement> {
        body.iter().zip(&self.0).filter(|(_, is_early)| **is_early).map(|(statement, _)| statement)
    }

    pub fn rounds_for_checks(&self, body: &[Statement]) -> Option<u64> {
        self.statements(body).any(|s| matches!(s, Statement::If(..))).then_some(CHECKED_ROUNDS)
    }

    /// Only without checks, since a CPU's proofs may rest on those of earlier rounds.
    pub fn rounds_for_rows(
        &self,
        program: &Program,
        lanes: &Uniformity,
        plan: &Plan,
        body: &[Statement],
    ) -> Option<u64> {
        let count = plan.count.filter(|count| count.step == 1)?;
        let faults = |s: &Statement| matches!(s, Statement::Fault(..) | Statement::Call(_));
        let row = |statement| {
            let (at, ty) = program.access(statement)?;
            let Expr::Exact(Binary::Add, a, b) = program[at.index].expr else { return None };
            let is_along = [a, b].contains(&count.counter.value) && !lanes.is_uniform(at.index);
            is_along.then(|| ROW_BYTES / ty.size() as u64)
        };
        let rounds = self.statements(body).filter_map(row).min();
        rounds.filter(|_| lanes.is_uniform(count.counter.value) && !Statement::any(body, &faults))
    }

    pub fn emit(
        &self,
        copy: &mut Copier,
        plan: &Plan,
        rounds: u64,
        precise: Label,
        carried: &[Carried],
        body: &[Statement],
    ) {
        let (program, count) = (copy.source, plan.count.expect("only counted loops overlap"));
        let (first, bound) =
            (copy.values(carried.iter().map(|c| c.first)), copy.value(count.bound));
        let (b, own) =
            (&mut copy.builder, carried.iter().position(|c| c.value == count.counter.value));
        let state = b.begin_loop(&first);
        let (counter, ty) = (state[own.expect("the counter is carried")], b.ty(bound));
        let (is_over, left) =
            (b.compare(Compare::Le, bound, counter), b.binary(Binary::Sub, bound, counter));
        let left = b.cast(left, ty.unsigned());
        let is_short = b.compare_with(Compare::Le, left, (rounds - 1) * count.step);
        let stops = b.binary(Binary::Or, is_over, is_short);
        b.jump_with_if(stops, precise, &state);

        let mut rounds = Vec::from_iter((0..rounds).map(|round| {
            let offset = b.constant(ty, round * count.step);
            // The counter of each round is below the bound.
            let add = if ty == Scalar::I32 { Expr::Exact } else { Expr::Binary };
            HashMap::from([(count.counter.value, b.emit(ty, add(Binary::Add, counter, offset)))])
        }));
        for statement in self.statements(body) {
            let mut fails = copy.builder.constant(Scalar::Bool, 0);
            for values in &mut rounds {
                statement.operands(program, |a| {
                    values.get(&a).into_iter().for_each(|&new| copy.bind(a, new))
                });
                if let Statement::If(test, _) = *statement {
                    let test = copy.value(test);
                    fails = copy.builder.binary(Binary::Or, fails, test);
                } else {
                    copy.statement(&mut (), statement);
                    values.extend(
                        statement.defined().iter().map(|&value| (value, copy.value(value))),
                    );
                }
            }
            copy.builder.jump_with_if(fails, precise, &state);
        }

        let is_late = |&position: &usize| {
            !self.0[position] && plan.roles[position] == Role::Variant && position != count.exit
        };
        let late =
            Vec::from_iter((0..body.len()).filter(is_late).map(|position| body[position].clone()));
        let mut state = state;
        for values in rounds {
            copy.bind_all(carried.iter().map(|c| c.value), &state);
            values.into_iter().for_each(|(value, new)| copy.bind(value, new));
            copy.body(&mut (), &late);
            state = copy.next(carried);
        }
        copy.builder.end_loop(&state);
    }
}

/// The rounds that pay for themselves in a loop without checks.
pub(super) fn rounds(program: &Program, plan: &Plan, body: &[Statement]) -> Option<u64> {
    let (count, weight) = (plan.count?, weight(program, body));
    // Otherwise the loop may be short, and the rounds that are left over run alone.
    let is_long = program.constant(count.bound).is_some_and(|bound| bound >= 64 * count.step);
    let most = if is_long { 4 * CHECKED_ROUNDS } else { CHECKED_ROUNDS };
    Some(most.min(1 << (MAX_WEIGHT / weight.max(1)).checked_ilog2()?)).filter(|&rounds| rounds > 1)
}

/// About how many instructions `body` takes.
pub(super) fn weight(program: &Program, body: &[Statement]) -> usize {
    let mut weight = 0;
    Statement::walk(body, &mut |statement| {
        weight += statement.defined().iter().map(|&value| program.weight(value)).sum::<usize>();
    });
    weight
}
