//! The traits that bound generic numeric code, and the tables of their methods.

use crate::Element;
use kernite_ir::{Scalar, evaluate};
use std::fmt::{Debug, Display};
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

/// Hands `$apply!` the methods that `f32` and `f64` share.
macro_rules! float_methods {
    ($apply:ident) => {
        $apply! {
            abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self; recip() -> Self;
            floor() -> Self; ceil() -> Self; round() -> Self; round_ties_even() -> Self;
            trunc() -> Self; fract() -> Self; sqrt() -> Self; cbrt() -> Self;
            min(other: Self) -> Self; max(other: Self) -> Self; clamp(min: Self, max: Self) -> Self;
            mul_add(a: Self, b: Self) -> Self; div_euclid(rhs: Self) -> Self; rem_euclid(rhs: Self) -> Self;
            powi(n: i32) -> Self; powf(n: Self) -> Self; hypot(other: Self) -> Self;
            exp() -> Self; exp2() -> Self; exp_m1() -> Self;
            ln() -> Self; ln_1p() -> Self; log(base: Self) -> Self; log2() -> Self; log10() -> Self;
            sin() -> Self; cos() -> Self; tan() -> Self; sin_cos() -> (Self, Self);
            asin() -> Self; acos() -> Self; atan() -> Self; atan2(other: Self) -> Self;
            sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
            to_degrees() -> Self; to_radians() -> Self;
            is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool; is_normal() -> bool;
            is_sign_negative() -> bool; is_sign_positive() -> bool;
        }
    };
}

/// Hands `$apply!` the methods that signed and unsigned integers share.
macro_rules! integer_methods {
    ($apply:ident) => {
        $apply! {
            wrapping_add(rhs: Self) -> Self; wrapping_sub(rhs: Self) -> Self; wrapping_mul(rhs: Self) -> Self;
            wrapping_div(rhs: Self) -> Self; wrapping_rem(rhs: Self) -> Self; wrapping_neg() -> Self;
            wrapping_shl(rhs: u32) -> Self; wrapping_shr(rhs: u32) -> Self; wrapping_pow(exp: u32) -> Self;
            wrapping_div_euclid(rhs: Self) -> Self; wrapping_rem_euclid(rhs: Self) -> Self;
            saturating_add(rhs: Self) -> Self; saturating_sub(rhs: Self) -> Self;
            saturating_mul(rhs: Self) -> Self; saturating_div(rhs: Self) -> Self; saturating_pow(exp: u32) -> Self;
            checked_add(rhs: Self) -> Option<Self>; checked_sub(rhs: Self) -> Option<Self>;
            checked_mul(rhs: Self) -> Option<Self>; checked_div(rhs: Self) -> Option<Self>;
            checked_rem(rhs: Self) -> Option<Self>; checked_neg() -> Option<Self>;
            checked_shl(rhs: u32) -> Option<Self>; checked_shr(rhs: u32) -> Option<Self>;
            checked_pow(exp: u32) -> Option<Self>; checked_ilog2() -> Option<u32>;
            checked_div_euclid(rhs: Self) -> Option<Self>; checked_rem_euclid(rhs: Self) -> Option<Self>;
            overflowing_add(rhs: Self) -> (Self, bool); overflowing_sub(rhs: Self) -> (Self, bool);
            overflowing_mul(rhs: Self) -> (Self, bool); overflowing_neg() -> (Self, bool);
            pow(exp: u32) -> Self; isqrt() -> Self; ilog2() -> u32; ilog10() -> u32; midpoint(rhs: Self) -> Self;
            div_euclid(rhs: Self) -> Self; rem_euclid(rhs: Self) -> Self;
            count_ones() -> u32; count_zeros() -> u32; leading_zeros() -> u32; leading_ones() -> u32;
            trailing_zeros() -> u32; trailing_ones() -> u32;
            rotate_left(n: u32) -> Self; rotate_right(n: u32) -> Self;
            swap_bytes() -> Self; reverse_bits() -> Self; to_be() -> Self; to_le() -> Self;
        }
    };
}

pub(crate) use {float_methods, integer_methods};

macro_rules! declare {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("The standard library's `", stringify!($name), "`.")]
        #[must_use]
        fn $name(self, $($argument: $ty),*) -> $result;
    )*};
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        #[track_caller]
        fn $name(self, $($argument: $ty),*) -> $result {
            self.$name($($argument),*)
        }
    )*};
}

/// Seals the traits, and ties each number to its scalar and its kin. Any `Number` bound brings
/// these items into scope, so their names keep out of users' way.
#[doc(hidden)]
pub trait Sealed: Sized {
    const __SCALAR: Scalar;
    type __Signed;
    type __Unsigned;
    type __Bytes;
    fn __canonical(self) -> u64;
    fn __from_canonical(bits: u64) -> Self;
}

/// An integer or a float, for generic kernel code.
///
/// ```
/// # use kernite_lang::Number;
/// fn mean<T: Number>(a: T, b: T) -> T {
///     (a + b) / 2.cast::<T>()
/// }
/// assert_eq!((mean(1, 4), mean(1.0, 4.0)), (2, 2.5));
/// ```
pub trait Number:
    Sealed
    + Element
    + PartialOrd
    + Default
    + Debug
    + Display
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0
    const ZERO: Self;
    /// 1
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `self as U`. On a literal it is folded, so `0.5.cast::<f32>()` needs no `f64` device.
    #[inline]
    fn cast<U: Number>(self) -> U {
        U::__from_canonical(evaluate::cast(Self::__SCALAR, U::__SCALAR, self.__canonical()))
    }
}

/// A number of 32 or 64 bits, which the functions of [`atomic`](crate::atomic) accept.
#[diagnostic::on_unimplemented(
    message = "there are no atomic operations on `{Self}`",
    note = "use an integer of 32 or 64 bits, `f32` or `f64`"
)]
pub trait Atomic: Number {}

impl Atomic for i32 {}
impl Atomic for u32 {}
impl Atomic for i64 {}
impl Atomic for u64 {}
impl Atomic for isize {}
impl Atomic for usize {}
impl Atomic for f32 {}
impl Atomic for f64 {}

/// `f32` or `f64`.
pub trait Float: Number + Atomic + Neg<Output = Self> {
    /// The gap between 1 and the next larger value.
    const EPSILON: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;

    float_methods!(declare);
}

/// An integer of up to 64 bits. `min`, `max` and `clamp` come from [`Ord`].
pub trait Integer:
    Number
    + Ord
    + std::hash::Hash
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The size in bits.
    const BITS: u32;

    integer_methods!(declare);
}

macro_rules! number {
    ($ty:ty, $scalar:ident, $signed:ty, $unsigned:ty, $to:expr, $from:expr) => {
        impl Sealed for $ty {
            const __SCALAR: Scalar = Scalar::$scalar;
            type __Signed = $signed;
            type __Unsigned = $unsigned;
            type __Bytes = [u8; size_of::<$ty>()];

            #[inline]
            fn __canonical(self) -> u64 {
                $to(self) as u64
            }

            #[inline]
            fn __from_canonical(bits: u64) -> Self {
                $from(bits as _)
            }
        }

        impl Number for $ty {
            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    };
}

macro_rules! floats {
    ($($ty:ty: $scalar:ident, $signed:ty, $unsigned:ty;)*) => {$(
        number!($ty, $scalar, $signed, $unsigned, <$ty>::to_bits, <$ty>::from_bits);

        impl Float for $ty {
            const EPSILON: Self = <$ty>::EPSILON;
            const INFINITY: Self = <$ty>::INFINITY;
            const NEG_INFINITY: Self = <$ty>::NEG_INFINITY;
            const NAN: Self = <$ty>::NAN;

            float_methods!(forward);
        }
    )*};
}

macro_rules! integers {
    ($($signed:ty: $as_signed:ident, $unsigned:ty: $as_unsigned:ident;)*) => {$(
        integers!(@one $signed, $as_signed, $signed, $unsigned);
        integers!(@one $unsigned, $as_unsigned, $signed, $unsigned);
    )*};
    (@one $ty:ty, $scalar:ident, $signed:ty, $unsigned:ty) => {
        number!($ty, $scalar, $signed, $unsigned, std::convert::identity, std::convert::identity);

        impl Integer for $ty {
            const BITS: u32 = <$ty>::BITS;

            integer_methods!(forward);
        }
    };
}

floats! {
    f32: F32, i32, u32;
    f64: F64, i64, u64;
}

integers! {
    i8: I8, u8: U8;
    i16: I16, u16: U16;
    i32: I32, u32: U32;
    i64: I64, u64: U64;
    isize: I64, usize: U64;
}
