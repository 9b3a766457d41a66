//! The stubs of the methods that the language itself has. `translate::methods` gives their meaning.
//!
//! A type has a stub only if it has the method, and the stub takes `self` as the method does.

use super::callee::{Builtin, Producing, Resolution, stubs};
use super::lookup::Inherent;
use super::stand_in::Construct;
use crate::number::{float_methods, integer_methods};
use crate::{Element, Float, Integer, Local, LocalSlice, Number, Subgroup, WorkItem};
use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{self, SliceIndex};

/// Writes the stubs of methods that take a `$receiver` by value and need no type.
macro_rules! by_value {
    ($receiver:ty: $($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        stubs!($(fn $name(self, $(_: $ty),*) -> Resolution<$result, Builtin, $receiver>;)*);
    };
}

/// The same, for the methods of the number `T`.
macro_rules! of_number {
    ($($methods:tt)*) => {
        by_value!(T: $($methods)*);
    };
}

/// Implements a trait of stubs for these numbers alone: no bound gives generic code the methods.
macro_rules! only_for {
    ($methods:ident: $($ty:ty)*) => {$(
        impl $methods<$ty> for $ty {}
        impl $methods<$ty> for Inherent<$ty> {}
    )*};
}

/// The methods of [`Float`].
pub trait FloatMethods<T>: Sized {
    float_methods!(of_number, T);
}

impl<T: Float> FloatMethods<T> for T {}
impl<T: Float> FloatMethods<T> for Inherent<T> {}

/// The methods of [`Integer`].
pub trait IntegerMethods<T>: Sized {
    integer_methods!(of_number, T);
}

impl<T: Integer> IntegerMethods<T> for T {}
impl<T: Integer> IntegerMethods<T> for Inherent<T> {}

/// The conversions between numbers and bytes.
pub trait ByteMethods<T: Number>: Sized {
    stubs! {
        fn from_le_bytes(_: T::__Bytes) -> Resolution<T, Producing<T>>;
        fn from_be_bytes(_: T::__Bytes) -> Resolution<T, Producing<T>>;
        fn from_ne_bytes(_: T::__Bytes) -> Resolution<T, Producing<T>>;
    }
    of_number! {
        to_le_bytes() -> T::__Bytes; to_be_bytes() -> T::__Bytes; to_ne_bytes() -> T::__Bytes;
    }
}

only_for!(ByteMethods: i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

/// The conversions between floats and bits.
pub trait FloatBitMethods<T: Float>: Sized {
    stubs! {
        fn from_bits(_: T::__Unsigned) -> Resolution<T, Producing<T>>;
        fn total_cmp(&self, _: &T) -> Resolution<Ordering, Builtin, &T>;
        fn to_bits(self) -> Resolution<T::__Unsigned, Builtin, T>;
    }
}

only_for!(FloatBitMethods: f32 f64);

/// The methods of all integers that [`Integer`] lacks.
pub trait PlainIntegerMethods<T: Integer>: Sized {
    stubs! {
        fn from_be(_: T) -> Resolution<T, Builtin>;
        fn from_le(_: T) -> Resolution<T, Builtin>;
        fn abs_diff(self, _: T) -> Resolution<T::__Unsigned, Builtin, T>;
    }
}

only_for!(PlainIntegerMethods: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// The methods of signed integers.
pub trait SignedMethods<T: Integer>: Sized {
    of_number! {
        abs() -> T; wrapping_abs() -> T; saturating_abs() -> T; checked_abs() -> Option<T>;
        saturating_neg() -> T; unsigned_abs() -> T::__Unsigned; signum() -> T;
        is_negative() -> bool; is_positive() -> bool; cast_unsigned() -> T::__Unsigned;
        wrapping_add_unsigned(rhs: T::__Unsigned) -> T; wrapping_sub_unsigned(rhs: T::__Unsigned) -> T;
    }
}

only_for!(SignedMethods: i8 i16 i32 i64 isize);

/// The methods of unsigned integers.
pub trait UnsignedMethods<T: Integer>: Sized {
    of_number! {
        div_ceil(rhs: T) -> T; next_multiple_of(rhs: T) -> T; is_multiple_of(rhs: T) -> bool;
        is_power_of_two() -> bool; next_power_of_two() -> T; checked_next_power_of_two() -> Option<T>;
        cast_signed() -> T::__Signed; wrapping_add_signed(rhs: T::__Signed) -> T;
        saturating_add_signed(rhs: T::__Signed) -> T; checked_add_signed(rhs: T::__Signed) -> Option<T>;
    }
}

only_for!(UnsignedMethods: u8 u16 u32 u64 usize);

/// The methods of 128-bit integers.
pub trait WideMethods<T>: Sized {
    of_number! {
        wrapping_add(rhs: T) -> T; wrapping_sub(rhs: T) -> T; wrapping_mul(rhs: T) -> T;
        wrapping_div(rhs: T) -> T; wrapping_rem(rhs: T) -> T; wrapping_neg() -> T;
        wrapping_shl(rhs: u32) -> T; wrapping_shr(rhs: u32) -> T;
        count_ones() -> u32; leading_zeros() -> u32; trailing_zeros() -> u32;
    }
}

only_for!(WideMethods: i128 u128);

/// The constructor of `Option<T>`.
pub trait OptionVariants<T>: Sized {
    stubs! {
        // The variant takes the enum's type argument too, as in `Option::Some::<T>`.
        fn Some[U](_: U) -> Resolution<Option<U>, Construct<Option<U>>> where [Self: OptionVariants<U>];
    }
}

impl<T> OptionVariants<T> for Option<T> {}

/// The constructors of `Result<T, E>`.
pub trait ResultVariants<T, E>: Sized {
    stubs! {
        fn Ok(_: T) -> Resolution<Self, Construct<Self>>;
        fn Err(_: E) -> Resolution<Self, Construct<Self>>;
    }
}

impl<T, E> ResultVariants<T, E> for Result<T, E> {}

/// The methods of slices, and of what a kernel indexes like one.
pub trait SliceMethods<T> {
    stubs! {
        fn len(&self) -> Resolution<usize, Builtin, &[T]>;
        fn is_empty(&self) -> Resolution<bool, Builtin, &[T]>;
        fn get[I: SliceIndex<[T]>](&self, _: I) -> Resolution<Option<&I::Output>, Builtin, &[T]>;
        fn first(&self) -> Resolution<Option<&T>, Builtin, &[T]>;
        fn last(&self) -> Resolution<Option<&T>, Builtin, &[T]>;
        fn split_at(&self, _: usize) -> Resolution<(&[T], &[T]), Builtin, &[T]>;
        fn iter(&self) -> Resolution<slice::Iter<'_, T>, Builtin, &[T]>;
        fn iter_mut(&mut self) -> Resolution<slice::IterMut<'_, T>, Builtin, &mut [T], true>;
        fn get_mut[I: SliceIndex<[T]>](&mut self, _: I) -> Resolution<Option<&mut I::Output>, Builtin, &mut [T], true>;
        fn first_mut(&mut self) -> Resolution<Option<&mut T>, Builtin, &mut [T], true>;
        fn last_mut(&mut self) -> Resolution<Option<&mut T>, Builtin, &mut [T], true>;
        fn split_at_mut(&mut self, _: usize) -> Resolution<(&mut [T], &mut [T]), Builtin, &mut [T], true>;
        fn swap(&mut self, _: usize, _: usize) -> Resolution<(), Builtin, &mut [T], true>;
        fn fill(&mut self, _: T) -> Resolution<(), Builtin, &mut [T], true>;
        fn copy_from_slice(&mut self, _: &[T]) -> Resolution<(), Builtin, &mut [T], true>;
    }
}

impl<T> SliceMethods<T> for [T] {}
impl<T> SliceMethods<T> for Inherent<[T]> {}
impl<T> SliceMethods<T> for Inherent<&[T]> {}

/// The methods that a buffer or a `Vec` has itself; the rest are those of a slice of it.
pub trait BufferMethods {
    stubs! {
        fn len(&self) -> Resolution<usize, Builtin, &Self>;
        fn is_empty(&self) -> Resolution<bool, Builtin, &Self>;
    }
}

impl<T> BufferMethods for Vec<T> {}

/// The methods of ranges of `T`.
pub trait RangeMethods<T> {
    stubs! {
        fn contains(&self, _: &T) -> Resolution<bool, Builtin, &Self>;
    }
}

impl<T> RangeMethods<T> for Range<T> {}
impl<T> RangeMethods<T> for RangeInclusive<T> {}
impl<T> RangeMethods<T> for RangeFrom<T> {}
impl<T> RangeMethods<T> for RangeTo<T> {}
impl<T> RangeMethods<T> for RangeToInclusive<T> {}

/// The methods of ranges with two ends.
pub trait BoundedRangeMethods {
    stubs! {
        fn is_empty(&self) -> Resolution<bool, Builtin, &Self>;
    }
}

impl<T> BoundedRangeMethods for Range<T> {}
impl<T> BoundedRangeMethods for RangeInclusive<T> {}

/// The methods of `a..=b`.
pub trait InclusiveRangeMethods<T> {
    stubs! {
        fn start(&self) -> Resolution<&T, Builtin, &Self>;
        fn end(&self) -> Resolution<&T, Builtin, &Self>;
    }
}

impl<T> InclusiveRangeMethods<T> for RangeInclusive<T> {}

/// The methods of a work-item.
pub trait WorkItemMethods: Sized {
    by_value! { WorkItem:
        global_id(dim: usize) -> usize; global_size(dim: usize) -> usize;
        local_id(dim: usize) -> usize; group_size(dim: usize) -> usize;
        group_id(dim: usize) -> usize; group_count(dim: usize) -> usize;
        pass() -> usize; barrier() -> (); subgroup() -> Subgroup;
    }
    stubs! {
        fn index[const D: usize](self) -> Resolution<[usize; D], Producing<[usize; D]>, WorkItem>;
        fn local[T: Element, const N: usize](self) -> Resolution<Local<T, N>, Producing<[T; N]>, WorkItem>;
        fn local_slice[T: Element](self, _: usize) -> Resolution<LocalSlice<T>, Producing<T>, WorkItem>;
        fn group_sum[T: Number](self, _: T) -> Resolution<T, Builtin, WorkItem>;
        fn group_min[T: Number](self, _: T) -> Resolution<T, Builtin, WorkItem>;
        fn group_max[T: Number](self, _: T) -> Resolution<T, Builtin, WorkItem>;
        fn group_prefix_sum[T: Number](self, _: T) -> Resolution<T, Builtin, WorkItem>;
    }
}

impl WorkItemMethods for WorkItem {}

/// The methods of a sub-group.
pub trait SubgroupMethods: Sized {
    by_value! { Subgroup: id() -> usize; lane() -> usize; ballot(vote: bool) -> u32; barrier() -> (); }
    stubs! {
        fn shuffle[T: Element](self, _: T, _: usize) -> Resolution<T, Builtin, Subgroup>;
        fn sum[T: Number](self, _: T) -> Resolution<T, Builtin, Subgroup>;
        fn min[T: Number](self, _: T) -> Resolution<T, Builtin, Subgroup>;
        fn max[T: Number](self, _: T) -> Resolution<T, Builtin, Subgroup>;
        fn prefix_sum[T: Number](self, _: T) -> Resolution<T, Builtin, Subgroup>;
    }
}

impl SubgroupMethods for Subgroup {}
