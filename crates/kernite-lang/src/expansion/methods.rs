//! The stubs of the methods that the language itself has. `translate::methods` gives their meaning.

use super::data::Data;
use super::operator::{self, Operator};
use super::probe::{Callee, Resolution, diverge};
use crate::facts::Target;
use crate::number::{float_methods, integer_methods};
use crate::{Element, Float, Integer, Local, LocalSlice, Number, WorkItem};
use std::marker::PhantomData;

/// The callee of a method whose name and arguments say it all.
#[derive(Debug)]
pub struct Builtin;

impl Callee for Builtin {
    fn target() -> Target {
        Target::Builtin(None)
    }
}

/// The callee of a method that also needs the type `T`.
pub struct Producing<T>(PhantomData<T>);

impl<T: Data> Callee for Producing<T> {
    fn target() -> Target {
        Target::Builtin(Some(T::ty()))
    }
}

/// The callee of a method of one of std's traits.
pub struct Mirrored<T, O, Rhs, M>(PhantomData<(T, O, Rhs, M)>);

impl<T: Operator<O, Rhs, M>, O, Rhs, M> Callee for Mirrored<T, O, Rhs, M> {
    fn target() -> Target {
        T::target()
    }
}

/// Writes stubs from signatures in which `Resolution` is spelled out.
macro_rules! stubs {
    ($(fn $name:ident $([$($generics:tt)*])? ($($parameters:tt)*) -> $result:ty;)*) => {
        pastey::paste! {$(
            #[doc(hidden)]
            #[allow(clippy::wrong_self_convention)]
            fn [<$name _marked_as_kernel>]$(<$($generics)*>)?($($parameters)*) -> $result {
                diverge()
            }
        )*}
    };
}

/// Writes the stubs of methods that take `self` and need no type.
macro_rules! simple {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        stubs!($(fn $name(self, $(_: $ty),*) -> Resolution<$result, Builtin>;)*);
    };
}

/// The methods that only some numbers have are here too: the body as written is what rejects the
/// others, and one trait for all numbers keeps a call on a literal unambiguous.
pub trait NumberMethods: Number {
    stubs! {
        fn cast[U: Number](self) -> Resolution<U, Producing<U>>;
        fn from_bits(_: Self::__Unsigned) -> Resolution<Self, Producing<Self>>;
        fn from_le_bytes(_: Self::__Bytes) -> Resolution<Self, Producing<Self>>;
        fn from_be_bytes(_: Self::__Bytes) -> Resolution<Self, Producing<Self>>;
        fn from_ne_bytes(_: Self::__Bytes) -> Resolution<Self, Producing<Self>>;
    }
    simple! {
        to_bits() -> Self::__Unsigned;
        to_le_bytes() -> Self::__Bytes; to_be_bytes() -> Self::__Bytes; to_ne_bytes() -> Self::__Bytes;
    }
}

impl<T: Number> NumberMethods for T {}

/// The methods of floats.
pub trait FloatMethods: Float {
    float_methods!(simple);
}

impl<T: Float> FloatMethods for T {}

/// The methods of integers, those of only the signed or the unsigned ones included.
pub trait IntegerMethods: Integer {
    integer_methods!(simple);
    simple! {
        min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
        from_be() -> Self; from_le() -> Self; abs_diff(other: Self) -> Self::__Unsigned;
        abs() -> Self; wrapping_abs() -> Self; saturating_abs() -> Self; checked_abs() -> Option<Self>;
        saturating_neg() -> Self; unsigned_abs() -> Self::__Unsigned; signum() -> Self;
        is_negative() -> bool; is_positive() -> bool;
        cast_signed() -> Self::__Signed; cast_unsigned() -> Self::__Unsigned;
        wrapping_add_signed(rhs: Self::__Signed) -> Self; saturating_add_signed(rhs: Self::__Signed) -> Self;
        checked_add_signed(rhs: Self::__Signed) -> Option<Self>;
        wrapping_add_unsigned(rhs: Self::__Unsigned) -> Self; wrapping_sub_unsigned(rhs: Self::__Unsigned) -> Self;
        div_ceil(rhs: Self) -> Self; next_multiple_of(rhs: Self) -> Self; is_multiple_of(rhs: Self) -> bool;
        is_power_of_two() -> bool; next_power_of_two() -> Self; checked_next_power_of_two() -> Option<Self>;
    }
}

impl<T: Integer> IntegerMethods for T {}

/// The methods of `From`, `Into` and `Default`.
pub trait ConversionMethods: Sized {
    stubs! {
        fn from[U, M](_: U) -> Resolution<Self, Mirrored<Self, operator::From, U, M>>;
        fn into[U, M](self) -> Resolution<U, Mirrored<U, operator::From, Self, M>>;
        fn default[M]() -> Resolution<Self, Mirrored<Self, operator::Default, (), M>>;
    }
}

impl<T> ConversionMethods for T {}

/// The methods of `bool`.
pub trait BoolMethods: Sized {
    stubs! {
        fn then_some[T](self, _: T) -> Resolution<Option<T>, Builtin>;
    }
}

impl BoolMethods for bool {}

/// The methods of `Option<T>`.
pub trait OptionMethods<T>: Sized {
    simple! {
        is_some() -> bool; is_none() -> bool; unwrap() -> T; expect(message: &str) -> T;
        unwrap_or(default: T) -> T; or(other: Self) -> Self;
    }
}

impl<T> OptionMethods<T> for Option<T> {}

/// The methods of `Option<&T>`.
pub trait OptionOfReferenceMethods<T>: Sized {
    simple! {
        copied() -> Option<T>;
    }
}

impl<T> OptionOfReferenceMethods<T> for Option<&T> {}

/// The methods of slices, and of what a kernel indexes like one.
pub trait SliceMethods<T> {
    stubs! {
        fn len(&self) -> Resolution<usize, Builtin>;
        fn is_empty(&self) -> Resolution<bool, Builtin>;
        fn get(&self, _: usize) -> Resolution<Option<&T>, Builtin>;
        fn first(&self) -> Resolution<Option<&T>, Builtin>;
        fn last(&self) -> Resolution<Option<&T>, Builtin>;
        fn split_at(&self, _: usize) -> Resolution<(&[T], &[T]), Builtin>;
        fn get_mut(&mut self, _: usize) -> Resolution<Option<&mut T>, Builtin, true>;
        fn split_at_mut(&mut self, _: usize) -> Resolution<(&mut [T], &mut [T]), Builtin, true>;
        fn swap(&mut self, _: usize, _: usize) -> Resolution<(), Builtin, true>;
        fn fill(&mut self, _: T) -> Resolution<(), Builtin, true>;
        fn copy_from_slice(&mut self, _: &[T]) -> Resolution<(), Builtin, true>;
    }
}

impl<T> SliceMethods<T> for [T] {}

/// The methods that a kernel may call on a buffer; it takes a slice of it for the rest.
pub trait BufferMethods {
    stubs! {
        fn len(&self) -> Resolution<usize, Builtin>;
        fn is_empty(&self) -> Resolution<bool, Builtin>;
    }
}

/// The methods of a work-item.
pub trait WorkItemMethods: Sized {
    simple! {
        global_id(dim: usize) -> usize; global_size(dim: usize) -> usize;
        local_id(dim: usize) -> usize; group_size(dim: usize) -> usize;
        group_id(dim: usize) -> usize; group_count(dim: usize) -> usize;
        pass() -> usize; barrier() -> ();
    }
    stubs! {
        fn local[T: Element, const N: usize](self) -> Resolution<Local<T, N>, Producing<[T; N]>>;
        fn local_slice[T: Element](self, _: usize) -> Resolution<LocalSlice<T>, Producing<T>>;
        fn group_sum[T: Number](self, _: T) -> Resolution<T, Builtin>;
        fn group_min[T: Number](self, _: T) -> Resolution<T, Builtin>;
        fn group_max[T: Number](self, _: T) -> Resolution<T, Builtin>;
        fn group_prefix_sum[T: Number](self, _: T) -> Resolution<T, Builtin>;
    }
}

impl WorkItemMethods for WorkItem {}

/// The traits that the copy of a body needs in scope.
pub mod in_scope {
    pub use super::{
        BoolMethods as _, BufferMethods as _, ConversionMethods as _, FloatMethods as _,
        IntegerMethods as _, NumberMethods as _, OptionMethods as _, OptionOfReferenceMethods as _,
        SliceMethods as _, WorkItemMethods as _,
    };
    pub use crate::expansion::Copied as _;
    pub use crate::expansion::operator::{Known as _, Unknown as _};
}

/// What no function without `#[kernel]` is.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on its definition; of std's functions, a kernel can call \
            `std::cmp::{{min, max}}` and `std::mem::{{swap, replace}}`, by those paths"
)]
pub trait Marked {}

/// The companion of a function that never calls itself. The name gives the remedy, because rustc's
/// error for a cycle takes no message.
pub trait UsesLoopsInsteadOfRecursion {}

impl UsesLoopsInsteadOfRecursion for Unmarked0 {}

macro_rules! unmarked {
    ($($name:ident($($argument:ident)*))*) => {$(
        /// Takes the place of a missing companion, to say what is missing.
        #[derive(Debug)]
        pub struct $name {}

        #[doc(hidden)]
        impl $name {
            #[allow(clippy::too_many_arguments)]
            pub fn marked_as_kernel<R, $($argument),*>($(_: $argument),*) -> Resolution<R, Builtin>
            where
                for<'a> &'a R: Marked,
            {
                diverge()
            }
        }
    )*};
}

unmarked! {
    Unmarked0() Unmarked1(A) Unmarked2(A B) Unmarked3(A B C) Unmarked4(A B C D) Unmarked5(A B C D E)
    Unmarked6(A B C D E F) Unmarked7(A B C D E F G) Unmarked8(A B C D E F G H)
}
