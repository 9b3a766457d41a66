//! What the references in variables may point to, as far as it is known.

use crate::facts::{PointeeId, Type};
use kernite_ir::MemoryId;
use std::collections::BTreeSet;

/// The pointee of each [`Type::Reference`], and what earlier attempts learned about them.
#[derive(Default)]
pub(super) struct References {
    pub pointees: Vec<Pointee>,
    /// By the order in which pointees are made, which is the same in every attempt.
    pub learned: Vec<Targets>,
    /// Whether a pointee grew after it was read.
    pub stale: bool,
    /// The number of pointees and of memories at the start of each open loop.
    pub loops: Vec<(usize, usize)>,
    /// Each reference that has been read, in order.
    pub loads: Vec<PointeeId>,
    /// Each one that has been written.
    pub stores: Vec<PointeeId>,
}

pub(super) struct Pointee {
    /// The type of what it points to, or of each element.
    pub ty: Type,
    /// The length, if it points to an array or a slice.
    pub len: Option<usize>,
    pub targets: Targets,
    pub read: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Targets {
    pub memories: BTreeSet<MemoryId>,
    /// Whether its length is not always that of one type of array.
    pub sliced: bool,
}

impl References {
    pub fn are_stale(&self) -> bool {
        self.stale
    }

    pub fn for_next_attempt(self) -> Self {
        Self {
            learned: self.pointees.into_iter().map(|pointee| pointee.targets).collect(),
            ..Self::default()
        }
    }
}
