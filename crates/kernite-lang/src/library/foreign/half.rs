//! `half::f16` and `half::bf16`. They compute in `f32`, which is wide enough to round only once.

use crate::expansion::operator::{self, Marked, Operator};
use crate::expansion::stand_in::twin;
use crate::expansion::{Accumulates, Described, Function, Target};
use crate::library::native::{Any, Items, assemble, disguise};
use crate::{Element, Float, Number};
use half::{bf16, f16};
use kernite_macros::library;
use std::cmp::Ordering;

/// A float of 16 bits.
pub trait Half: Element + Described {
    /// Whether it is the upper half of an `f32`.
    const IS_TRUNCATED: bool;
}

/// The size of the least normal `f16`, as the bits of an `f32`.
const LEAST_NORMAL: u32 = 113 << 23;
/// What an exponent gains from `f16` to `f32`.
const BIAS: u32 = 112 << 23;

/// `bits` without the last `count`, rounded to the nearest, and on a tie to an even number.
#[library]
fn shorten(bits: u32, count: u32) -> u32 {
    (bits + (1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

/// Only integers and normal floats take part, so a device that flushes subnormals agrees.
#[library]
fn widen(bits: u32) -> f32 {
    let (sign, size) = ((bits & 0x8000) << 16, bits & 0x7FFF);
    let size = match size {
        ..0x400 => (size as f32 * (0.5 * f32::EPSILON)).to_bits(),
        0x7C00.. => (size << 13) + 2 * BIAS,
        _ => (size << 13) + BIAS,
    };
    f32::from_bits(sign | size)
}

#[library]
fn narrow(bits: u32) -> u32 {
    let (sign, size) = (bits >> 16 & 0x8000, bits & 0x7FFF_FFFF);
    let size = match size {
        ..LEAST_NORMAL => shorten(size & 0x7F_FFFF | 0x80_0000, (126 - (size >> 23)).min(25)),
        0x7F80_0001.. => 0x7E00,
        _ => shorten(size - BIAS, 13).min(0x7C00),
    };
    sign | size
}

#[library]
fn nearest<H: Half>(value: f32) -> H {
    let bits = match value.to_bits() {
        bits if !H::IS_TRUNCATED => narrow(bits),
        bits if value.is_nan() => bits >> 16 | 0x40,
        bits => shorten(bits, 16),
    };
    assemble((bits as u16,))
}

#[library(HalfMethods)]
impl<H: Half> H {
    fn from_bits(bits: u16) -> H {
        assemble((bits,))
    }

    fn to_bits(self) -> u16 {
        let (bits,) = disguise(self);
        bits
    }

    fn from_f32(value: f32) -> H {
        nearest(value)
    }

    fn to_f32(self) -> f32 {
        let bits = u32::from(self.to_bits());
        if H::IS_TRUNCATED { f32::from_bits(bits << 16) } else { widen(bits) }
    }

    fn to_f64(self) -> f64 {
        self.to_f32().into()
    }

    fn is_nan(self) -> bool {
        self.to_f32().is_nan()
    }

    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    fn min(self, other: H) -> H {
        if self.is_nan() || other.to_f32() < self.to_f32() { other } else { self }
    }

    fn max(self, other: H) -> H {
        if self.is_nan() || other.to_f32() > self.to_f32() { other } else { self }
    }
}

macro_rules! arithmetic {
    ($($name:ident $sign:tt)*) => {$(
        #[library]
        fn $name<H: Half>(a: H, b: H) -> H {
            nearest(a.to_f32() $sign b.to_f32())
        }
    )*};
}

arithmetic!(add + sub - mul * div / rem %);

#[library]
fn neg<H: Half>(a: H) -> H {
    assemble((a.to_bits() ^ 0x8000,))
}

#[library]
fn eq<H: Half>(a: &H, b: &H) -> bool {
    a.to_f32() == b.to_f32()
}

#[library]
fn partial_cmp<H: Half>(a: &H, b: &H) -> Option<Ordering> {
    a.to_f32().partial_cmp(&b.to_f32())
}

#[library]
fn from_byte<H: Half>(byte: Any) -> H {
    nearest(disguise::<_, u8>(byte) as f32)
}

#[library]
fn to_float<H: Half, T: Float>(half: H) -> T {
    half.to_f32().cast()
}

#[library]
fn sum<H: Half>(items: Items) -> H {
    nearest(items.map(|item| disguise::<_, &H>(item).to_f32()).sum())
}

#[library]
fn product<H: Half>(items: Items) -> H {
    nearest(items.map(|item| disguise::<_, &H>(item).to_f32()).product())
}

macro_rules! halves {
    ($($ty:ident: $is_truncated:literal)*) => {$(
        impl Half for $ty {
            const IS_TRUNCATED: bool = $is_truncated;
        }

        elements!($ty { bits }: u16, derives Default, |it| [it.to_bits()], $ty::from_bits;);
        operators! { $ty, $ty:
            Add => twin!(add<$ty>), Sub => twin!(sub<$ty>), Mul => twin!(mul<$ty>),
            Div => twin!(div<$ty>), Rem => twin!(rem<$ty>), Neg => twin!(neg<$ty>),
            AddAssign => twin!(add<$ty>).assigned(), SubAssign => twin!(sub<$ty>).assigned(),
            MulAssign => twin!(mul<$ty>).assigned(), DivAssign => twin!(div<$ty>).assigned(),
            RemAssign => twin!(rem<$ty>).assigned()
        }
        halves!(@own PartialEq: $ty, $ty => eq<$ty>);
        halves!(@own PartialOrd: $ty, $ty => partial_cmp<$ty>);
        halves!(@own From: $ty, u8 => from_byte<$ty>);
        halves!(@own From: $ty, i8 => from_byte<$ty>);
        halves!(@own From: f32, $ty => to_float<$ty, f32>);
        halves!(@own From: f64, $ty => to_float<$ty, f64>);
        halves!(@total Sum: $ty => sum);
        halves!(@total Product: $ty => product);
    )*};
    (@own $name:ident: $left:ty, $right:ty => $($function:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl Operator<operator::$name, $right, Marked> for $left {
            fn target() -> Target {
                twin!($($function)*)
            }
        }
    };
    (@total $name:ident: $ty:ident => $function:ident) => {
        impl<A> Accumulates<operator::$name, A> for $ty {
            fn function<I: Iterator<Item = A>>() -> Function {
                pastey::paste!($function::<$ty>::[<$function _kernel_twin>]())
            }
        }
    };
}

halves!(f16: false bf16: true);
