//! The traits that bound generic numeric code, and the tables of their methods.

use crate::Element;
use crate::expansion::callee::{Producing, Resolution, stubs};
use kernite_ir::{Scalar, evaluate};
use std::fmt::{Debug, Display};
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

/// Hands `$apply!` the methods that `f32` and `f64` share, as those of `$T`.
macro_rules! float_methods {
    ($apply:ident, $T:ty) => {
        $apply! {
            abs() -> $T; signum() -> $T; copysign(sign: $T) -> $T; recip() -> $T;
            floor() -> $T; ceil() -> $T; round() -> $T; round_ties_even() -> $T;
            trunc() -> $T; fract() -> $T; sqrt() -> $T; cbrt() -> $T;
            min(other: $T) -> $T; max(other: $T) -> $T; clamp(min: $T, max: $T) -> $T;
            mul_add(a: $T, b: $T) -> $T; div_euclid(rhs: $T) -> $T; rem_euclid(rhs: $T) -> $T;
            powi(n: i32) -> $T; powf(n: $T) -> $T; hypot(other: $T) -> $T;
            exp() -> $T; exp2() -> $T; exp_m1() -> $T;
            ln() -> $T; ln_1p() -> $T; log(base: $T) -> $T; log2() -> $T; log10() -> $T;
            sin() -> $T; cos() -> $T; tan() -> $T; sin_cos() -> ($T, $T);
            asin() -> $T; acos() -> $T; atan() -> $T; atan2(other: $T) -> $T;
            sinh() -> $T; cosh() -> $T; tanh() -> $T; asinh() -> $T; acosh() -> $T; atanh() -> $T;
            to_degrees() -> $T; to_radians() -> $T;
            is_nan() -> bool; is_finite() -> bool; is_infinite() -> bool; is_normal() -> bool;
            is_sign_negative() -> bool; is_sign_positive() -> bool;
        }
    };
}

/// Hands `$apply!` the methods that signed and unsigned integers share, as those of `$T`.
macro_rules! integer_methods {
    ($apply:ident, $T:ty) => {
        $apply! {
            wrapping_add(rhs: $T) -> $T; wrapping_sub(rhs: $T) -> $T; wrapping_mul(rhs: $T) -> $T;
            wrapping_div(rhs: $T) -> $T; wrapping_rem(rhs: $T) -> $T; wrapping_neg() -> $T;
            wrapping_shl(rhs: u32) -> $T; wrapping_shr(rhs: u32) -> $T; wrapping_pow(exp: u32) -> $T;
            wrapping_div_euclid(rhs: $T) -> $T; wrapping_rem_euclid(rhs: $T) -> $T;
            saturating_add(rhs: $T) -> $T; saturating_sub(rhs: $T) -> $T;
            saturating_mul(rhs: $T) -> $T; saturating_div(rhs: $T) -> $T; saturating_pow(exp: u32) -> $T;
            checked_add(rhs: $T) -> Option<$T>; checked_sub(rhs: $T) -> Option<$T>;
            checked_mul(rhs: $T) -> Option<$T>; checked_div(rhs: $T) -> Option<$T>;
            checked_rem(rhs: $T) -> Option<$T>; checked_neg() -> Option<$T>;
            checked_shl(rhs: u32) -> Option<$T>; checked_shr(rhs: u32) -> Option<$T>;
            checked_pow(exp: u32) -> Option<$T>; checked_ilog2() -> Option<u32>;
            checked_div_euclid(rhs: $T) -> Option<$T>; checked_rem_euclid(rhs: $T) -> Option<$T>;
            overflowing_add(rhs: $T) -> ($T, bool); overflowing_sub(rhs: $T) -> ($T, bool);
            overflowing_mul(rhs: $T) -> ($T, bool); overflowing_neg() -> ($T, bool);
            pow(exp: u32) -> $T; isqrt() -> $T; ilog2() -> u32; ilog10() -> u32; midpoint(rhs: $T) -> $T;
            div_euclid(rhs: $T) -> $T; rem_euclid(rhs: $T) -> $T;
            count_ones() -> u32; count_zeros() -> u32; leading_zeros() -> u32; leading_ones() -> u32;
            trailing_zeros() -> u32; trailing_ones() -> u32;
            rotate_left(n: u32) -> $T; rotate_right(n: u32) -> $T;
            swap_bytes() -> $T; reverse_bits() -> $T; to_be() -> $T; to_le() -> $T;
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
    const __EMPTY_SUM: Self;
    /// The numbers that `min` and `max` pass over for any other.
    const __EMPTY_EXTREMES: [Self; 2];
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

    // Here, the stub is in scope exactly where the method is.
    stubs! {
        fn cast[U: Number](self) -> Resolution<U, Producing<U>, Self>;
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

    float_methods!(declare, Self);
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

    integer_methods!(declare, Self);
}

macro_rules! number {
    ($ty:ty, $scalar:ident, $signed:ty, $unsigned:ty, $to:expr, $from:expr) => {
        impl Sealed for $ty {
            const __SCALAR: Scalar = Scalar::$scalar;
            const __EMPTY_SUM: Self = -0.0_f32 as $ty;
            #[allow(clippy::cast_nan_to_int, reason = "integers take the other arm")]
            const __EMPTY_EXTREMES: [Self; 2] = match Scalar::$scalar.is_float() {
                true => [f32::NAN as $ty; 2],
                false => [<$ty>::MAX, <$ty>::MIN],
            };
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

            float_methods!(forward, Self);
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

            integer_methods!(forward, Self);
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
