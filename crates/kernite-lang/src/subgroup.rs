//! The items of a group that can exchange values without the others.

use crate::item::needs_translation;
use crate::{Element, Number};

/// 32 consecutive items of a group, counted with dimension 0 fastest, as one of them sees it: a
/// *warp*, to CUDA. It comes from [`WorkItem::subgroup`](crate::WorkItem::subgroup).
///
/// [`id`](Self::id) and [`lane`](Self::lane) may stand anywhere. The other methods may stand in any
/// loop or branch that the whole sub-group takes alike, whatever the rest of the group does. A call
/// that only some lanes reach is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subgroup {
    /// That of the item in its group.
    pub(crate) position: usize,
}

impl Subgroup {
    /// The number of items in a sub-group, on every device.
    pub const SIZE: usize = kernite_ir::WARP;

    /// The sub-group's position in its group.
    #[inline]
    pub fn id(self) -> usize {
        self.position / Self::SIZE
    }

    /// The item's position in the sub-group.
    #[inline]
    pub fn lane(self) -> usize {
        self.position % Self::SIZE
    }

    /// The `value` that `lane` gives, taken modulo [`Self::SIZE`]. Each item may name another lane.
    #[track_caller]
    pub fn shuffle<T: Element>(self, value: T, lane: usize) -> T {
        let _ = (value, lane);
        needs_translation("shuffle")
    }

    /// The votes of the sub-group: bit `k` is that of lane `k`.
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        let _ = vote;
        needs_translation("ballot")
    }

    /// The sum of the lanes' values, added as [`WorkItem::group_sum`](crate::WorkItem::group_sum)
    /// adds those of a group of this size.
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("sum")
    }

    /// The least of the lanes' values.
    #[track_caller]
    pub fn min<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("min")
    }

    /// The greatest of the lanes' values.
    #[track_caller]
    pub fn max<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("max")
    }

    /// The sum of the values of the lanes before this one.
    #[track_caller]
    pub fn prefix_sum<T: Number>(self, value: T) -> T {
        let _ = value;
        needs_translation("prefix_sum")
    }

    /// Waits until the whole sub-group is here, and orders its own accesses to group memory and to
    /// fields. None of the other methods orders any.
    #[track_caller]
    pub fn barrier(self) {
        needs_translation("barrier")
    }
}
