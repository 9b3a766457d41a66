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
}

impl PartialEq for Gang {
    fn eq(&self, other: &Self) -> bool {
        let key = |gang: &Self| (gang.target.name, gang.lanes, gang.full, gang.grouped);
        key(self) == key(other)
    }
}
