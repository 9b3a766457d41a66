//! A work-item's view of the range and of its group.

use crate::{Element, Number, Subgroup};
use std::ops::{Deref, DerefMut};

/// One point of the range, as `run` sees it.
///
/// `dim` is 0, 1 or 2, and 0 varies fastest. A dimension that the range lacks has size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WorkItem {
    id: [usize; 3],
    origin: [usize; 3],
    size: [usize; 3],
    group: [usize; 3],
    pass: usize,
}

impl WorkItem {
    /// The item `id` of a range of `size` in groups of `group`, for a body that runs as written.
    #[doc(hidden)]
    #[inline]
    pub fn __new(id: [usize; 3], size: [usize; 3], group: [usize; 3], pass: usize) -> Self {
        Self { id, origin: [0; 3], size, group, pass }
    }

    /// The same in a range with this offset.
    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn __shifted(self, origin: [usize; 3]) -> Self {
        Self { origin, ..self }
    }

    /// The item's position in the range, plus any offset that the range has.
    #[inline]
    #[track_caller]
    pub fn global_id(self, dim: usize) -> usize {
        self.origin[dim] + self.id[dim]
    }

    /// Its position with the fastest dimension last, as a view is indexed: `[x]`, `[y, x]` or
    /// `[z, y, x]`.
    #[inline]
    pub fn index<const D: usize>(self) -> [usize; D] {
        const { assert!(D <= 3, "a range has at most three dimensions") };
        std::array::from_fn(|axis| self.global_id(D - 1 - axis))
    }

    /// The size of the range.
    #[inline]
    #[track_caller]
    pub fn global_size(self, dim: usize) -> usize {
        self.size[dim]
    }

    /// The item's position in its group.
    #[inline]
    #[track_caller]
    pub fn local_id(self, dim: usize) -> usize {
        self.id[dim] % self.group[dim]
    }

    /// The size of a group.
    #[inline]
    #[track_caller]
    pub fn group_size(self, dim: usize) -> usize {
        self.group[dim]
    }

    /// The position of the item's group.
    #[inline]
    #[track_caller]
    pub fn group_id(self, dim: usize) -> usize {
        self.id[dim] / self.group[dim]
    }

    /// The number of groups.
    #[inline]
    #[track_caller]
    pub fn group_count(self, dim: usize) -> usize {
        self.size[dim] / self.group[dim]
    }

    /// The number of passes before this one.
    #[inline]
    pub fn pass(self) -> usize {
        self.pass
    }

    /// The item's sub-group. The size of the group must then be a multiple of [`Subgroup::SIZE`].
    #[inline]
    pub fn subgroup(self) -> Subgroup {
        let [x, y, z] = [0, 1, 2].map(|dim| self.local_id(dim));
        Subgroup { position: x + self.group[0] * (y + self.group[1] * z) }
    }

    /// Declares `N` elements that the group shares, which start as zeroes. Call it outside loops
    /// and branches.
    #[track_caller]
    pub fn local<T: Element, const N: usize>(self) -> Local<T, N> {
        needs_translation("local")
    }

    /// Like [`local`](Self::local), with a length that comes from by-value fields, constants and
    /// the sizes of the range and the group.
    #[track_caller]
    pub fn local_slice<T: Element>(self, len: usize) -> LocalSlice<T> {
        panic!(
            "`local_slice({len})` cannot run as written; it takes a `#[kernel] impl Kernel` and a \
             length that is integer arithmetic on by-value fields, constants and sizes"
        )
    }

    /// Waits until the whole group is here, and orders its accesses to group memory and to fields.
    /// A barrier that only some of the group reach is a fault.
    #[track_caller]
    pub fn barrier(self) {
        needs_translation("barrier")
    }

    /// The sum of the group's values, added in the same order on every device. It is a barrier.
    #[track_caller]
    pub fn group_sum<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("group_sum")
    }

    /// The least of the group's values. It is a barrier.
    #[track_caller]
    pub fn group_min<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("group_min")
    }

    /// The greatest of the group's values. It is a barrier.
    #[track_caller]
    pub fn group_max<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("group_max")
    }

    /// The sum of the values of the items before this one in its group. It is a barrier.
    #[track_caller]
    pub fn group_prefix_sum<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("group_prefix_sum")
    }
}

/// Items that run as written run one after the other, so none can wait for its group.
#[track_caller]
pub(crate) fn needs_translation(operation: &str) -> ! {
    panic!("`{operation}` is a group operation, which needs #[kernel] on the `impl Kernel`")
}

/// An array in group memory, from [`WorkItem::local`].
#[derive(Debug)]
pub struct Local<T, const N: usize>(Box<[T; N]>);

/// A slice in group memory, from [`WorkItem::local_slice`].
#[derive(Debug)]
pub struct LocalSlice<T>(Box<[T]>);

impl<T, const N: usize> Deref for Local<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for Local<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.0
    }
}

impl<T> Deref for LocalSlice<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for LocalSlice<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}
