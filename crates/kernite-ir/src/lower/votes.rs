//! Lets an item fault ahead of a barrier without leaving its group waiting there.
//!
//! The item reports its fault, sets a flag in group memory and skips to the end of its *run*: the
//! statements up to the next barrier, or the next branch that the whole group takes. After a barrier
//! there, all read the flag and leave together. So nothing runs on what a failed item left undone,
//! and a check costs the group one load. Two flags take turns, so that none is set while it is read.
//!
//! Where warps meet by themselves, each first votes in the same way, by a ballot, and faults as one.

use super::faults::{Faults, reporting};
use crate::analysis::Convergence;
use crate::builder::scope::Variable;
use crate::rewrite::{Copier, Pass};
use crate::{Address, Atomic, Binary, Builder, Collective, Compare, Expr, InWarp, Layout, Memory};
use crate::{MemoryId, Party, Program, Scalar, Space, Statement, Value};
use std::collections::HashSet;

fn faults(statement: &Statement) -> bool {
    statement.contains(&|s| matches!(s, Statement::Fault(..)))
}

fn waits(among: &Convergence, statement: &Statement) -> bool {
    statement.contains(&|s| among.waits_at(s))
}

/// For each statement of `body`, whether a barrier may come after it.
fn precede_barriers(
    among: &Convergence,
    body: &[Statement],
    is_followed: bool,
) -> impl Iterator<Item = bool> + use<> {
    let last = body.iter().rposition(|statement| waits(among, statement));
    (0..body.len()).map(move |position| is_followed || last.is_some_and(|last| position < last))
}

/// Whether the group is together at the end of each run, given that it is at each barrier.
pub(super) fn are_possible(among: &Convergence, body: &[Statement], is_followed: bool) -> bool {
    let waiting = body.iter().zip(precede_barriers(among, body, is_followed));
    waiting.filter(|(statement, _)| waits(among, statement) && faults(statement)).all(
        |(statement, is_followed)| {
            let parts = matches!(*statement, Statement::Block { label, .. } if among.uniformity().is_divergent(label));
            let repeats = matches!(statement, Statement::Loop { .. });
            !(parts && is_followed) && are_possible(among, statement.body(), is_followed || repeats)
        },
    )
}

pub(super) struct Votes<'p> {
    convergence: Convergence<'p>,
    /// Whether a barrier may come after the body that is being copied.
    is_followed: bool,
    /// `None` for a warp.
    group: Option<Flags>,
}

#[derive(Clone, Copy)]
struct Flags {
    memory: MemoryId,
    /// The number of the one whose turn it is.
    turn: Variable,
    /// For a fault that no other item could wait for.
    plain: Faults,
}

impl<'p> Votes<'p> {
    pub fn of_group(copy: &mut Copier, convergence: Convergence<'p>, plain: Faults) -> Self {
        let b = &mut copy.builder;
        let (element, space) =
            (Layout::Scalar(Scalar::U32), Space::Group(b.constant(Scalar::U64, 2)));
        let memory = b.memory(Memory { name: "failed".into(), element, space });
        let turn = b.variable("turn", Scalar::I32);
        super::resume::set(b, turn, 0);
        Self { convergence, is_followed: false, group: Some(Flags { memory, turn, plain }) }
    }

    pub fn of_warp(program: &'p Program) -> Self {
        Self {
            convergence: Convergence::within(Party::Warp, program),
            is_followed: false,
            group: None,
        }
    }

    /// Whether all that can fault in a run are checks that the whole group fails at once.
    fn fails_together(&self, run: &[Statement]) -> bool {
        run.iter().filter(|statement| faults(statement)).all(|statement| match *statement {
            Statement::If(test, ref body) => {
                self.convergence.uniformity().is_uniform(test) && Statement::always_faults(body)
            }
            _ => matches!(statement, Statement::Fault(..)),
        })
    }

    /// Copies `run`, and then `barrier` or one of its own.
    fn vote(flags: Flags, copy: &mut Copier, run: &[Statement], barrier: Option<&Statement>) {
        let flag = Address { memory: flags.memory, index: copy.builder.read(flags.turn) };
        let raise = |b: &mut Builder| {
            let set = b.constant(Scalar::U32, 1);
            b.emit(Scalar::U32, Expr::Atomic(Atomic::Swap, flag, set));
        };
        if attempt(copy, run, raise).is_none() {
            return;
        }
        let own = || Statement::Barrier(copy.builder.certain_barrier());
        let barrier = barrier.cloned().unwrap_or_else(own);
        copy.body(&mut (), &[barrier]);
        let b = &mut copy.builder;
        let (failed, next) =
            (b.emit(Scalar::U32, Expr::Load(flag)), b.binary_with(Binary::Xor, flag.index, 1));
        let failed = b.compare_with(Compare::Ne, failed, 0);
        b.jump_if(failed, flags.plain.end);
        b.write(flags.turn, next);
        if matches!(run.last(), Some(last) if !falls_through(last)) {
            b.jump(flags.plain.end, Vec::new());
        }
    }

    /// Copies `run`. The lane that failed in it has reported that, so the warp's fault is not shown.
    fn vote_in_warp(copy: &mut Copier, run: &[Statement]) {
        let Some(has_failed) = attempt(copy, run, |_| ()) else { return };
        let (b, ballot) = (&mut copy.builder, Collective::Warp(InWarp::Ballot));
        let place = b.certain_barrier();
        let failures = b.emit(Scalar::U32, Expr::Collective(ballot, has_failed, place));
        let mut any = b.compare_with(Compare::Ne, failures, 0);
        if matches!(run.last(), Some(last) if !falls_through(last)) {
            any = b.constant(Scalar::Bool, 1);
        }
        b.begin_if(any);
        b.fault(place, Vec::new());
        b.end_if();
    }
}

/// Copies `run`, to whose end an item that faults skips by way of `failed`. Gives whether it has.
fn attempt(
    copy: &mut Copier,
    run: &[Statement],
    failed: impl FnOnce(&mut Builder),
) -> Option<Value> {
    let program = copy.source;
    // What cannot fail stays outside, where a compiler still sees what it is.
    let (mut inside, mut hidden) = (Vec::new(), HashSet::<Value>::new());
    for statement in run {
        let mut is_free = matches!(*statement, Statement::Let(value) if program.is_total(value));
        statement.operands(program, |operand| is_free &= !hidden.contains(&operand));
        if is_free {
            copy.body(&mut (), std::slice::from_ref(statement));
        } else {
            hidden.extend(statement.defined());
            inside.push(statement.clone());
        }
    }
    let results = Vec::from_iter(inside.iter().flat_map(Statement::defined).copied());
    let end = copy.builder.begin_block();
    reporting(copy, |copy, mut faults| {
        copy.body(&mut faults, &inside);
        if copy.builder.is_reachable() {
            let mut values = copy.values(results.iter().copied());
            values.push(copy.builder.constant(Scalar::Bool, 0));
            copy.builder.jump(end, values);
        }
    });
    let b = &mut copy.builder;
    failed(b);
    let mut unused = Vec::from_iter(results.iter().map(|&it| b.constant(program[it].ty, 0)));
    unused.push(b.constant(Scalar::Bool, 1));
    b.jump(end, unused);
    let mut new = b.end_block()?;
    let has_failed = new.pop();
    copy.bind_all(results.into_iter(), &new);
    has_failed
}

/// Whether the statement after this one, which has no exits, is reachable.
fn falls_through(statement: &Statement) -> bool {
    match *statement {
        Statement::Block { label, .. } => {
            statement.contains(&|s| matches!(*s, Statement::Jump(to, _) if to == label))
        }
        _ => !matches!(statement, Statement::Fault(..) | Statement::Loop { .. }),
    }
}

impl Pass for Votes<'_> {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        let outer = self.is_followed;
        let followed = Vec::from_iter(precede_barriers(&self.convergence, body, outer));
        let mut start = 0;
        while start < body.len() && copy.builder.is_reachable() {
            let among = &self.convergence;
            let ends_run = |&at: &usize| waits(among, &body[at]) || !body[at].exits().is_empty();
            let end = (start..body.len()).find(ends_run).unwrap_or(body.len());
            let (run, mut next) = (&body[start..end], body.get(end));
            let is_plain = run.is_empty() || !followed[start] || self.fails_together(run);
            match self.group {
                Some(mut flags) if is_plain => copy.body(&mut flags.plain, run),
                None if is_plain => copy.body(&mut (), run),
                Some(flags) => Self::vote(flags, copy, run, next.take_if(|it| among.waits_at(it))),
                None => Self::vote_in_warp(copy, run),
            }
            if let Some(next) = next {
                self.is_followed =
                    followed[end] || matches!(next, Statement::Loop { .. }) && waits(among, next);
                copy.body(self, std::slice::from_ref(next));
            }
            start = end + 1;
        }
        self.is_followed = outer;
    }
}
