//! Accesses that work-items may make to one place at the same time.
//!
//! They work on any place in a field or in group memory. Each is exact and indivisible, and they
//! happen in no set order; only a barrier orders other accesses. All but [`store`] give the value
//! from before. Integers wrap.
//!
//! ```
//! # use kernite_lang::atomic;
//! let mut bins = [0_u32; 4];
//! assert_eq!(atomic::add(&mut bins[2], 5), 0);
//! assert_eq!(atomic::load(&bins[2]), 5);
//! ```

use crate::Integer;
use crate::expansion::intrinsic::intrinsics;
use kernite_ir::{Binary, evaluate};

pub use crate::number::Atomic;

/// As written, a body has its data to itself, so a plain update is indivisible.
#[inline]
fn update<T: Atomic>(op: Binary, place: &mut T, value: T) -> T {
    swap(
        place,
        T::__from_canonical(evaluate::binary(
            op,
            T::__SCALAR,
            place.__canonical(),
            value.__canonical(),
        )),
    )
}

intrinsics! {
    "atomic";

    /// Adds `value`.
    pub fn add[T: Atomic](place: &mut T, value: T) -> T { update(Binary::Add, place, value) }
    /// Subtracts `value`.
    pub fn sub[T: Atomic](place: &mut T, value: T) -> T { update(Binary::Sub, place, value) }
    /// Keeps the lesser of the two; a NaN is passed over.
    pub fn min[T: Atomic](place: &mut T, value: T) -> T { update(Binary::Min, place, value) }
    /// Keeps the greater of the two; a NaN is passed over.
    pub fn max[T: Atomic](place: &mut T, value: T) -> T { update(Binary::Max, place, value) }
    /// Clears the bits that `value` lacks.
    pub fn and[T: Atomic + Integer](place: &mut T, value: T) -> T { update(Binary::And, place, value) }
    /// Sets the bits of `value`.
    pub fn or[T: Atomic + Integer](place: &mut T, value: T) -> T { update(Binary::Or, place, value) }
    /// Flips the bits of `value`.
    pub fn xor[T: Atomic + Integer](place: &mut T, value: T) -> T { update(Binary::Xor, place, value) }
    /// Writes `value`.
    pub fn swap[T: Atomic](place: &mut T, value: T) -> T { std::mem::replace(place, value) }
    /// Writes `new` if the place has the same bits as `current`.
    pub fn compare_exchange[T: Atomic](place: &mut T, current: T, new: T) -> T {
        swap(place, if place.__canonical() == current.__canonical() { new } else { *place })
    }
    /// Reads the place.
    pub fn load[T: Atomic](place: &T) -> T { *place }
    /// Writes `value`, and gives nothing.
    pub fn store[T: Atomic](place: &mut T, value: T) -> () { *place = value }
}
