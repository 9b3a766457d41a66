//! The items that one piece of code runs side by side.

use crate::machine::Target;

/// The form of the gangs that a piece of code runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gang {
    pub target: &'static Target,
    /// One, or those of one, two or four vectors of 32-bit lanes.
    pub lanes: usize,
    /// Whether every lane has an item.
    pub full: bool,
    /// Whether the code runs one gang of a group, rather than a run of gangs along a row.
    pub grouped: bool,
    /// A bit for each field that the code accumulates into a copy of, which is its thread's own.
    pub combined: u64,
}

impl Gang {
    pub fn combines(self, field: usize) -> bool {
        field < 64 && self.combined >> field & 1 != 0
    }
}

impl PartialEq for Gang {
    fn eq(&self, other: &Self) -> bool {
        let key =
            |gang: &Self| (gang.target.name, gang.lanes, gang.full, gang.grouped, gang.combined);
        key(self) == key(other)
    }
}
