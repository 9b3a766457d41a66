//! What is known of the contents of variables: all that has been stored in them so far.

use crate::types::{PointeeId, Type};
use kernite_ir::MemoryId;
use std::collections::{BTreeSet, HashMap};

/// The pointee of each [`Type::Reference`].
#[derive(Default)]
pub(super) struct References {
    pub pointees: Vec<Pointee>,
    /// For each pointee that has become one with another, that other.
    pub merged: HashMap<usize, PointeeId>,
    /// Each reference that has been read, in order.
    pub loads: Vec<PointeeId>,
    /// Each one that has been written.
    pub stores: Vec<PointeeId>,
    /// For the memory of each [`Type::Apart`], that of the variable that it is a member of.
    pub owners: HashMap<MemoryId, usize>,
}

#[derive(Clone)]
pub(super) struct Pointee {
    /// The type of what it points to, or of each element.
    pub ty: Type,
    /// Whether it points to arrays or slices.
    pub has_len: bool,
    pub targets: Option<Targets>,
    /// The position of the memory of the variable that holds it.
    pub owner: usize,
    /// The number of loads up to its last one.
    pub read_at: usize,
}

#[derive(Clone, PartialEq)]
pub(super) struct Targets {
    pub memories: BTreeSet<MemoryId>,
    /// Its offset in bytes, if that is always the same.
    pub offset: Option<usize>,
    /// Its length, if that is always the same.
    pub len: Option<usize>,
    /// Whether it always points to an array, and not to a slice.
    pub is_array: bool,
}

/// The memory of a [`Type::Apart`].
#[derive(Clone)]
pub(super) struct Apart {
    /// The position of the memory of the variable that it is a member of.
    pub owner: usize,
    /// The bytes of that variable, and of each element of the innermost array that it is in.
    pub spacing: Option<(usize, usize)>,
    /// The memory and the type of each instance, once something has been stored.
    pub contents: Option<(MemoryId, Type)>,
}

/// A loop that is being translated.
pub(super) struct Loop {
    /// The number of memories before it.
    pub memories: usize,
    /// The number of loads before it.
    pub loads: usize,
    /// Whether a later round could see what the first was not translated for.
    pub is_stale: bool,
    /// The memories that older variables have gained in it.
    pub gained: Vec<(MemoryId, Type)>,
}

impl References {
    /// The identity under which a pointee is kept.
    pub fn find(&self, mut id: PointeeId) -> PointeeId {
        while let Some(&other) = self.merged.get(&id.0) {
            id = other;
        }
        id
    }

    pub fn get(&self, id: PointeeId) -> &Pointee {
        &self.pointees[self.find(id).0]
    }

    pub fn get_mut(&mut self, id: PointeeId) -> &mut Pointee {
        let id = self.find(id);
        &mut self.pointees[id.0]
    }

    /// The position of the memory of the variable that `memory` belongs to.
    pub fn owner(&self, memory: MemoryId) -> usize {
        self.owners.get(&memory).copied().unwrap_or(memory.index())
    }

    /// How many references a value of this type leads through.
    pub fn depth(&self, ty: Option<&Type>) -> usize {
        let Some(&Type::Reference(id)) = ty else { return 0 };
        let pointee = self.get(id);
        1 + self.depth((!pointee.has_len).then_some(&pointee.ty))
    }
}

impl Targets {
    pub fn join(&self, other: &Self) -> Self {
        let len = self.len.filter(|_| self.len == other.len);
        Self {
            memories: &self.memories | &other.memories,
            offset: self.offset.filter(|_| self.offset == other.offset),
            len,
            is_array: self.is_array && other.is_array && len.is_some(),
        }
    }
}
