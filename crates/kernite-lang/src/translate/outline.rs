//! Decides which calls stay calls.
//!
//! Inlining gives the best code, but a tree of calls can be exponentially larger than its source.
//! So a translation that outgrows its budget starts again, and then each large function that comes
//! up a second time becomes a routine. Sizes count the user's evaluated expressions.

use super::value::{Place, Value};
use kernite_ir::{Layout, MemoryId, Routine, Scalar};
use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A translation of up to this size is inlined whole.
const BUDGET: usize = 1 << 14;
/// A function below this size is always inlined: a call would save little, and cost proofs.
const MIN_ROUTINE_SIZE: usize = 1 << 8;

#[derive(Default)]
pub(super) struct Outlines {
    /// The size of the translation so far.
    pub size: usize,
    /// Whether an earlier attempt outgrew the budget.
    pub is_over_budget: bool,
    /// What is known of each function that has been inlined.
    pub functions: HashMap<TypeId, History>,
    /// The functions whose routines are being built.
    pub open: Vec<TypeId>,
    /// The functions that have turned out not to fit a routine.
    pub unfit: HashSet<TypeId>,
}

#[derive(Default)]
pub(super) struct History {
    /// The greatest size that it has had.
    pub size: usize,
    pub gives_references: bool,
    pub outlines: Vec<Rc<Outline>>,
}

/// A function as a routine, for the calls whose arguments are passed in one way.
pub(super) struct Outline {
    pub signature: Vec<Passing>,
    /// For each part of the signature that is `Copied`, the memory that it is copied to.
    pub copies: Vec<Option<Place>>,
    pub routine: Routine,
    /// The result inside the routine. That of a call has the same form, and other scalars.
    pub result: Value,
}

/// How one leaf of a value gets into a routine or out of it.
#[derive(PartialEq)]
pub(super) enum Passing {
    Scalar(Scalar),
    Absent,
    /// The work-item, or the struct of arguments at this address. Routines can see those anyway.
    Ambient(Option<*const ()>),
    /// As the position of something in one of these memories.
    InPlace(Vec<MemoryId>, Contents),
    /// By a copy in memory of the routine's own, so that one routine serves every variable.
    Copied(Contents),
}

/// What an array holds, or a reference points to.
#[derive(PartialEq)]
pub(super) struct Contents {
    pub layout: Layout,
    pub is_slice: bool,
    pub is_borrowed: bool,
}

impl Outlines {
    pub fn prefers_routine(&self, function: TypeId) -> bool {
        let size = self.functions.get(&function).map_or(0, |history| history.size);
        let is_over_budget = self.is_over_budget || self.size + size > BUDGET;
        is_over_budget && size >= MIN_ROUTINE_SIZE && !self.unfit.contains(&function)
    }

    pub fn for_next_attempt(self) -> Self {
        Self { is_over_budget: self.is_over_budget, unfit: self.unfit, ..Self::default() }
    }
}
