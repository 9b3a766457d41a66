//! The relation between threads and work-items in a coarse program.

/// How the work-items of a range are dealt to fewer threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coarsening {
    /// The dimension in which the range, and any group, shrink.
    pub dim: usize,
    /// The number of items of each thread.
    pub factor: usize,
    /// Whether the group shrinks too.
    pub(crate) uses_groups: bool,
    /// Whether a reduction decides which items a thread gets.
    pub(crate) reduces: bool,
}
