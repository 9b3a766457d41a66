//! The sizes and features that differ between devices.

/// What a device can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most work-items in a group. A demanding kernel may get fewer.
    pub max_group_size: usize,
    /// The most bytes of group memory.
    pub local_memory: usize,
    /// The most bytes in one field.
    pub max_allocation: usize,
    /// Whether it computes with `f64`.
    pub f64: bool,
    /// Whether it has 64-bit atomics.
    pub atomics_64: bool,
}
