//! The layout of the numbers behind [`crate::machine::Word::Table`].

use kernite_ir::{MemoryId, Program};

/// A `u64` in the table.
#[derive(Clone, Copy)]
pub(crate) enum TableEntry {
    /// The address of what callouts work with. It comes first.
    Running,
    Pass,
    /// The id of the running group in a dimension.
    Group(usize),
    /// The global id of the running group's first item in a dimension.
    Origin(usize),
    /// The result of the group's last reduction.
    Reduced,
    Input(usize),
    /// Where a memory starts, unless it is private.
    Address(MemoryId),
    /// The bytes of a memory, unless it is private.
    Size(MemoryId),
}

impl TableEntry {
    const FIXED: usize = 9;

    pub fn count(program: &Program) -> usize {
        Self::FIXED + program.inputs.len() + 2 * program.memories.len()
    }

    #[inline]
    pub fn index(self, program: &Program) -> usize {
        let pair = |memory: MemoryId| Self::FIXED + program.inputs.len() + 2 * memory.index();
        match self {
            Self::Running => 0,
            Self::Pass => 8,
            Self::Group(dim) => 1 + dim,
            Self::Origin(dim) => 4 + dim,
            Self::Reduced => 7,
            Self::Input(input) => Self::FIXED + input,
            Self::Address(memory) => pair(memory),
            Self::Size(memory) => pair(memory) + 1,
        }
    }

    pub(super) fn offset(self, program: &Program) -> i32 {
        8 * self.index(program) as i32
    }
}
