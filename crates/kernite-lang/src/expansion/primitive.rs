//! What the kernels of kernite's primitives need beyond the language.

use super::intrinsic::intrinsics;
use crate::{Number, WorkItem};

intrinsics! {
    "primitive";

    /// What `work` makes of the item `id` of a range of `size`, which has no groups. A fault in it
    /// names that item.
    pub fn as_item[F, R](id: [usize; 3], size: [usize; 3], work: F) -> R where [F: FnOnce(WorkItem) -> R] {
        work(WorkItem::__new(id, size, [1; 3], 0))
    }

    /// `a + b`, which wraps for integers in every build.
    pub fn wrapping_sum[T: Number](a: T, b: T) -> T {
        match T::__SCALAR.is_float() {
            true => a + b,
            false => T::__from_canonical(a.__canonical().wrapping_add(b.__canonical())),
        }
    }

    /// The bits of `number`, with zeroes above them.
    pub fn bits_of[T: Number](number: T) -> u64 {
        const { T::__SCALAR.unsigned() }.wrap(number.__canonical())
    }
}
