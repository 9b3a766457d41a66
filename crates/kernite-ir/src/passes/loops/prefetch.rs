//! Loads the next tile of a loop with barriers while the group works on this one.
//!
//! Such a loop stages data, waits and computes, and a GPU's compiler moves no load past a barrier.
//! So the loads of a round move to just after the first barrier of the round before. As in
//! [`super::overlap`], they then no longer follow the checks of that round.

use super::plan::{Count, Plan, may_stop};
use crate::rewrite::{Copier, Pass};
use crate::{Binary, Carried, Compare, Expr, Program, Space, Statement, Usage, Value};
use std::collections::HashSet;

/// Each value takes a register for the whole round.
const MAX_VALUES: usize = 32;

pub(crate) fn prefetch(program: &Program) -> Program {
    Copier::new(program).run(&mut Prefetch(Usage::of(program)))
}

struct Prefetch(Usage);

/// What a round reads ahead of its first barrier.
struct Fetch<'p> {
    count: Count,
    /// The position of that barrier.
    barrier: usize,
    /// The statements that depend on no earlier round: ahead of the loop's exit, and after it.
    statements: [Vec<&'p Statement>; 2],
    /// What the loading statements define.
    loaded: Vec<Value>,
}

impl Prefetch {
    fn fetch<'p>(
        &self,
        program: &Program,
        carried: &[Carried],
        body: &'p [Statement],
    ) -> Option<Fetch<'p>> {
        let barrier = body.iter().position(|statement| program.is_barrier(statement))?;
        let count = Plan::of(program, &self.0, carried, body).count?;
        if body.iter().filter(|statement| !statement.exits().is_empty()).count() > 1 {
            return None;
        }
        let others = carried.iter().map(|c| c.value).filter(|&value| value != count.counter.value);
        let mut late = HashSet::<Value>::from_iter(others);
        let mut fetch =
            Fetch { count, barrier, statements: Default::default(), loaded: Vec::new() };
        for (position, statement) in body[..barrier].iter().enumerate() {
            if position == count.exit {
                continue;
            } else if may_stop(statement) {
                break;
            }
            let is_late = |s: &Statement| {
                let mut is_late = !self.only_reads(program, s);
                s.operands(program, |operand| is_late |= late.contains(&operand));
                is_late
            };
            if statement.contains(&is_late) {
                late.extend(statement.defined());
                continue;
            }
            fetch.statements[usize::from(position > count.exit)].push(statement);
            if position > count.exit && statement.contains(&|s| program.access(s).is_some()) {
                fetch.loaded.extend(statement.defined());
            }
        }
        let is_useful = (1..=MAX_VALUES).contains(&fetch.loaded.len());
        (is_useful && !late.contains(&count.bound)).then_some(fetch)
    }

    /// Whether `statement` itself does no more than compute, or load from a field that is constant.
    fn only_reads(&self, program: &Program, statement: &Statement) -> bool {
        match *statement {
            Statement::Let(value) => match program[value].expr {
                Expr::Load(at) => {
                    matches!(program[at.memory].space, Space::Field(_))
                        && !self.0.access(at.memory).written
                }
                expr => expr.is_pure(),
            },
            Statement::If(..) | Statement::Block { .. } => true,
            _ => matches!(statement, Statement::Jump(..) | Statement::Note(_)),
        }
    }
}

impl Fetch<'_> {
    /// The loaded values of the round with this counter, or zeroes if there is no such round.
    fn emit(&self, copy: &mut Copier, counter: Value) -> Vec<Value> {
        let (program, mut values) = (copy.source, copy.bindings());
        copy.with_values(&mut values, |copy| {
            copy.bind(self.count.counter.value, counter);
            let [before, after] = &self.statements;
            before.iter().for_each(|statement| copy.statement(&mut (), statement));
            let (bound, b) = (copy.value(self.count.bound), &mut copy.builder);
            let zeroes = Vec::from_iter(self.loaded.iter().map(|&v| b.constant(program[v].ty, 0)));
            let (end, is_over) = (b.begin_block(), b.compare(Compare::Le, bound, counter));
            b.jump_with_if(is_over, end, &zeroes);
            if b.is_reachable() {
                after.iter().for_each(|statement| copy.statement(&mut (), statement));
                let loaded = copy.values(self.loaded.iter().copied());
                copy.builder.jump(end, loaded);
            }
            copy.builder.end_block().expect("every path leaves the block")
        })
    }
}

impl Pass for Prefetch {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Loop { carried, body } = statement else {
            return copy.statement(self, statement);
        };
        let Some(fetch) = self.fetch(copy.source, carried, body) else {
            return copy.statement(self, statement);
        };
        let Count { counter, step, .. } = fetch.count;
        let (mut first, start) =
            (copy.values(carried.iter().map(|c| c.first)), copy.value(counter.first));
        first.extend(fetch.emit(copy, start));
        let state = copy.builder.begin_loop(&first);
        copy.bind_all(carried.iter().map(|c| c.value).chain(fetch.loaded.clone()), &state);

        let (staging, work) = body.split_at(fetch.barrier + 1);
        let is_left = |s: &&Statement| !s.defined().iter().any(|v| fetch.loaded.contains(v));
        copy.body(self, &Vec::from_iter(staging.iter().filter(is_left).cloned()));
        let mut ahead = Vec::new();
        if copy.builder.is_reachable() {
            let now = copy.value(counter.value);
            let next = copy.builder.binary_with(Binary::Add, now, step);
            ahead = fetch.emit(copy, next);
        }
        copy.body(self, work);
        let next = [copy.next(carried), ahead].concat();
        copy.builder.end_loop(&next);
    }
}
