//! What holds of a program's integers in every item of one launch.

use crate::Value;

bitflags::bitflags! {
    /// Statements about a value, each of which is true of every item of a launch or not known.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Fact: u8 {
        /// It is within [`crate::NARROW`]. If it has 32 bits, its operation did not wrap.
        const NARROW = 1;
        /// No `If` with this condition is entered.
        const NEVER_TAKEN = 1 << 1;
        /// No `If` with this condition is passed.
        const ALWAYS_TAKEN = 1 << 2;
        /// The comparison holds.
        const TRUE = 1 << 3;
        /// The comparison does not hold.
        const FALSE = 1 << 4;
        /// The minimum, maximum or remainder is its first operand.
        const LEFT = 1 << 5;
        /// The minimum or maximum is its second operand.
        const RIGHT = 1 << 6;
        /// It fits a `u32`.
        const UNSIGNED = 1 << 7;
    }
}

/// What was proved of each value.
pub(crate) struct Facts {
    /// Every fact holds of a value that no item evaluates.
    holds: Vec<Fact>,
    /// The facts that were put to the test.
    tested: Vec<Fact>,
}

impl Facts {
    pub(super) fn untested(values: usize) -> Self {
        Self { holds: vec![Fact::all(); values], tested: vec![Fact::empty(); values] }
    }

    pub fn holds(&self, value: Value) -> Fact {
        self.holds[value.index()]
    }

    /// What holds of `value`, and not merely because no item evaluates it.
    pub fn shown(&self, value: Value) -> Fact {
        self.holds[value.index()] & self.tested[value.index()]
    }

    pub(super) fn record(&mut self, value: Value, fact: Fact, holds: bool) {
        self.tested[value.index()] |= fact;
        if !holds {
            self.holds[value.index()].remove(fact);
        }
    }
}
