//! The relation between threads and work-items in a coarse program.

use crate::{Launch, NARROW};

/// The threads that a GPU runs in step, and whose accesses it merges.
pub const WARP: usize = 32;

/// How the work-items of a range are dealt to fewer threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coarsening {
    /// The dimension in which the range, and any group, shrink.
    pub dim: usize,
    /// The most items of each thread. In a serial program the host may choose fewer.
    pub factor: usize,
    /// Whether a thread's items lie apart, so that neighbouring threads have neighbouring items:
    /// a [`WARP`] apart, or spread evenly over a group.
    pub is_spread: bool,
    /// Whether a thread runs its items one after the other, as many as [`crate::Extra::Factor`]
    /// says. Such a program tests all its ids against the range itself.
    pub is_serial: bool,
    /// Whether the last threads may have fewer items than the others.
    pub(crate) is_ragged: bool,
    /// Whether the group shrinks too.
    pub(crate) uses_groups: bool,
    /// Whether a thread's items must be those that the first steps of a reduction combine.
    pub(crate) reduces: bool,
}

impl Coarsening {
    /// The way to run `group` with at most `threads` threads, if a thread needs only a few items.
    pub fn folding(group: [usize; 3], threads: usize) -> Option<Self> {
        const MAX_FACTOR: usize = 8;
        let factors = group.iter().product::<usize>().div_ceil(threads)..=MAX_FACTOR;
        let mut ways = factors.flat_map(|factor| [2, 1, 0].map(|dim| (dim, factor)));
        let (dim, factor) = ways.find(|&(dim, factor)| group[dim].is_multiple_of(factor))?;
        Some(Self {
            dim,
            factor,
            is_spread: factor.is_power_of_two(),
            is_serial: false,
            is_ragged: false,
            uses_groups: true,
            reduces: false,
        })
    }

    /// Whether the coarse program gives the results of `launch`.
    pub fn fits(self, launch: &Launch) -> bool {
        let (size, group) = (launch.size[self.dim], launch.group[self.dim]);
        let keeps_tree = group.is_power_of_two() && group == launch.group.iter().product();
        let dealt = if self.uses_groups { group } else { size };
        size as i128 <= NARROW
            && (self.is_ragged || dealt.is_multiple_of(self.factor * self.spacing()))
            && (keeps_tree || !self.reduces)
    }

    /// The number of threads that run `items` in its dimension.
    pub fn threads(self, items: usize) -> usize {
        items.div_ceil(self.factor * self.spacing()) * self.spacing()
    }

    /// The number of threads whose items interleave, unless those are a whole group's.
    pub(crate) fn spacing(self) -> usize {
        if self.is_spread && !self.uses_groups { WARP } else { 1 }
    }
}
