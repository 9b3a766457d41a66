//! Tests the counter only once in several rounds of a loop that may also end early, as a search or
//! an iteration to convergence does. An assembler leaves such a loop as it is.

use super::overlap::{MAX_WEIGHT, weight};
use super::plan::Plan;
use crate::rewrite::{Copier, Pass};
use crate::{Carried, Program, Statement, Usage};

const MAX_BATCH: u64 = 16;

pub(crate) fn batch_rounds(program: &Program) -> Program {
    Copier::new(program).run(&mut Batch { usage: Usage::of(program) })
}

struct Batch {
    usage: Usage,
}

impl Batch {
    /// The position of the counter's exit, and a number of rounds that divides that of them all.
    fn plan(
        &self,
        program: &Program,
        carried: &[Carried],
        body: &[Statement],
    ) -> Option<(usize, u64)> {
        let plan = Plan::of(program, &self.usage, carried, body);
        let count = plan.count.filter(|count| plan.is_small && count.step == 1)?;
        let rounds = count.rounds(program)?;
        let most = MAX_BATCH.min((MAX_WEIGHT / weight(program, body).max(1)) as u64);
        let batch = (2..=most).rfind(|&batch| rounds.is_multiple_of(batch))?;
        let ends_early = body[count.exit + 1..].iter().any(|it| !it.exits().is_empty());
        ends_early.then_some((count.exit, batch))
    }
}

impl Pass for Batch {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let (program, Statement::Loop { carried, body }) = (copy.source, statement) else {
            return copy.statement(self, statement);
        };
        let Some((exit, batch)) = self.plan(program, carried, body) else {
            return copy.statement(self, statement);
        };
        let first = copy.values(carried.iter().map(|c| c.first));
        let mut state = copy.builder.begin_loop(&first);
        for round in 0..batch {
            copy.bind_all(carried.iter().map(|c| c.value), &state);
            copy.body(&mut (), &body[..exit + usize::from(round == 0)]);
            copy.body(&mut (), &body[exit + 1..]);
            state = copy.next(carried);
        }
        copy.builder.end_loop(&state);
    }
}
