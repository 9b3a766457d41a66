//! Lets an item fault ahead of a barrier without leaving its group waiting there.
//!
//! The item reports its fault, sets a flag in group memory and skips to the end of its *run*: the
//! statements up to the next barrier, or the next branch that the whole group takes. After a barrier
//! there, all read the flag and leave together. So nothing runs on what a failed item left undone,
//! and a check costs the group one load. Two flags take turns, so that none is set while it is read.

use super::faults::{Faults, reporting};
use crate::analysis::Convergence;
use crate::builder::scope::Variable;
use crate::rewrite::{Copier, Pass};
use crate::{Address, Atomic, Binary, Compare, Expr, Label, Layout, Memory, MemoryId, Program};
use crate::{Scalar, Space, Statement, Uniformity, Value};
use std::collections::HashSet;

fn faults(statement: &Statement) -> bool {
    statement.contains(&|s| matches!(s, Statement::Fault(..)))
}

fn waits(program: &Program, statement: &Statement) -> bool {
    statement.contains(&|s| program.is_barrier(s))
}

/// For each statement of `body`, whether a barrier may come after it.
fn precede_barriers(
    program: &Program,
    body: &[Statement],
    is_followed: bool,
) -> impl Iterator<Item = bool> + use<> {
    let last = body.iter().rposition(|statement| waits(program, statement));
    (0..body.len()).map(move |position| is_followed || last.is_some_and(|last| position < last))
}

/// Whether the group is together at the end of each run, given that it is at each barrier.
pub(super) fn are_possible(
    program: &Program,
    among: &Uniformity,
    body: &[Statement],
    is_followed: bool,
) -> bool {
    let waiting = body.iter().zip(precede_barriers(program, body, is_followed));
    waiting.filter(|(statement, _)| waits(program, statement) && faults(statement)).all(
        |(statement, is_followed)| {
            let parts =
                matches!(*statement, Statement::Block { label, .. } if among.is_divergent(label));
            let repeats = matches!(statement, Statement::Loop { .. });
            !(parts && is_followed)
                && are_possible(program, among, statement.body(), is_followed || repeats)
        },
    )
}

pub(super) struct Votes<'p> {
    convergence: Convergence<'p>,
    /// For a fault that no other item could wait for.
    plain: Faults,
    /// Whether a barrier may come after the body that is being copied.
    is_followed: bool,
    /// The flags, and the number of the one whose turn it is.
    flags: (MemoryId, Variable),
}

impl<'p> Votes<'p> {
    pub fn new(copy: &mut Copier<'p>, plain: Faults) -> Self {
        let b = &mut copy.builder;
        let (element, space) =
            (Layout::Scalar(Scalar::U32), Space::Group(b.constant(Scalar::U64, 2)));
        let (flags, turn) = (
            b.memory(Memory { name: "failed".into(), element, space }),
            b.variable("turn", Scalar::I32),
        );
        super::resume::set(b, turn, 0);
        Self {
            convergence: Convergence::of(copy.source),
            plain,
            is_followed: false,
            flags: (flags, turn),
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
    fn vote(&mut self, copy: &mut Copier, run: &[Statement], barrier: Option<&Statement>) {
        let (program, (memory, turn)) = (copy.source, self.flags);
        let flag = Address { memory, index: copy.builder.read(turn) };
        // What cannot fail stays outside, where a compiler still sees what it is.
        let (mut inside, mut hidden) = (Vec::new(), HashSet::<Value>::new());
        for statement in run {
            let mut is_free =
                matches!(*statement, Statement::Let(value) if program.is_total(value));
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
                let values = copy.values(results.iter().copied());
                copy.builder.jump(end, values);
            }
        });
        let b = &mut copy.builder;
        let set = b.constant(Scalar::U32, 1);
        b.emit(Scalar::U32, Expr::Atomic(Atomic::Swap, flag, set));
        let unused = results.iter().map(|&result| b.constant(program[result].ty, 0)).collect();
        b.jump(end, unused);
        let Some(new) = b.end_block() else { return };
        copy.bind_all(results.into_iter(), &new);

        let own = || Statement::Barrier(copy.builder.certain_barrier());
        let barrier = barrier.cloned().unwrap_or_else(own);
        copy.body(&mut (), &[barrier]);
        let b = &mut copy.builder;
        let (failed, next) =
            (b.emit(Scalar::U32, Expr::Load(flag)), b.binary_with(Binary::Xor, flag.index, 1));
        let failed = b.compare_with(Compare::Ne, failed, 0);
        b.jump_if(failed, self.done());
        b.write(turn, next);
        if matches!(run.last(), Some(last) if !falls_through(last)) {
            b.jump(self.done(), Vec::new());
        }
    }

    fn done(&self) -> Label {
        self.plain.end
    }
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
        let (program, outer) = (copy.source, self.is_followed);
        let followed = Vec::from_iter(precede_barriers(program, body, outer));
        let ends_run =
            |statement: &Statement| waits(program, statement) || !statement.exits().is_empty();
        let mut start = 0;
        while start < body.len() && copy.builder.is_reachable() {
            let end = (start..body.len())
                .find(|&position| ends_run(&body[position]))
                .unwrap_or(body.len());
            let (run, mut next) = (&body[start..end], body.get(end));
            if run.is_empty() || !followed[start] || self.fails_together(run) {
                copy.body(&mut { self.plain }, run);
            } else {
                self.vote(copy, run, next.take_if(|next| program.is_barrier(next)));
            }
            if let Some(next) = next {
                self.is_followed =
                    followed[end] || matches!(next, Statement::Loop { .. }) && waits(program, next);
                copy.body(self, std::slice::from_ref(next));
            }
            start = end + 1;
        }
        self.is_followed = outer;
    }
}
