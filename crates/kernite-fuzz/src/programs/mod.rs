//! Random programs in the IR, which need no rustc. The interpreter says what each should give.

mod control;
mod data;
mod generator;
mod memory;
mod values;

use crate::case::{Call, Case, Outcome};
use crate::shrink::Omitted;
use generator::{BARRIER, Generator};
use kernite_cpu::testing::check_races;
use kernite_ir::{Fault, Program};

/// The program of one seed.
pub struct Generated {
    seed: u64,
    omitted: Omitted,
    /// The statements that shrinking may omit.
    pub parts: Vec<u64>,
    program: Program,
    calls: Vec<Call>,
    misses_barriers: bool,
}

impl Generated {
    pub fn new(seed: u64, omitted: &Omitted) -> Self {
        let mut generator = Generator::new(seed, omitted);
        generator.kernel(None);
        let (parts, style) = (std::mem::take(&mut generator.parts), generator.style);
        let program = generator.finish();
        let (calls, omitted) = (data::calls(&program, &style, seed), omitted.clone());
        Self { seed, omitted, parts, program, calls, misses_barriers: style.misses_barriers }
    }
}

impl Case for Generated {
    fn program(&self) -> &Program {
        &self.program
    }

    fn calls(&self) -> &[Call] {
        &self.calls
    }

    fn expected(&self, call: &Call) -> Outcome {
        check_races(&self.program, &call.launch(&self.program), &call.fields)
    }

    fn allows(&self, call: &Call, fault: &Fault) -> bool {
        let mut generator = Generator::new(self.seed, &self.omitted);
        generator.kernel(Some(fault.item));
        let alone = generator.finish();
        let Some(own) = check_races(&alone, &call.launch(&alone), &call.fields).fault else {
            return false;
        };
        // A group stops at its first fault, which need not be that of the same item everywhere.
        let is_at_barrier = |fault: &Fault| fault.cause.starts_with(BARRIER);
        let alike = self.misses_barriers || is_at_barrier(&own) == is_at_barrier(fault);
        own == *fault || self.program.uses_groups && alike && !fault.cause.contains("race")
    }
}
