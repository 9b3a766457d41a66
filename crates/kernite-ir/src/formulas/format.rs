//! What formulas need to know of a float type, and the steps that depend on its layout.

use super::number::Number;

use crate::{Scalar, evaluate};
use std::f64::consts::FRAC_1_SQRT_2;

/// The bits of the `ty` that is nearest to `number`.
pub fn bits(ty: Scalar, number: f64) -> u64 {
    evaluate::cast(Scalar::F64, ty, number.to_bits())
}

/// The highest bit of `ty`.
pub fn sign_bit(ty: Scalar) -> u64 {
    1 << (ty.bits() - 1)
}

pub(super) struct Format {
    pub ty: Scalar,
    pub mantissa_bits: u32,
    pub greatest: f64,
}

const SINGLE: Format = Format { ty: Scalar::F32, mantissa_bits: 23, greatest: f32::MAX as f64 };
const DOUBLE: Format = Format { ty: Scalar::F64, mantissa_bits: 52, greatest: f64::MAX };

impl Format {
    /// That of the floats which are as wide as `ty`.
    pub fn of(ty: Scalar) -> &'static Self {
        if ty.size() == 4 { &SINGLE } else { &DOUBLE }
    }

    pub fn choose<T>(&self, single: T, double: T) -> T {
        if self.ty == Scalar::F32 { single } else { double }
    }

    /// From this on, all floats are integers.
    pub fn whole(&self) -> f64 {
        (1u64 << self.mantissa_bits) as f64
    }

    /// Adding this rounds to an integer, and leaves that in the low bits.
    pub fn rounder(&self) -> f64 {
        1.5 * self.whole()
    }

    /// The exponent of the greatest finite power of two.
    pub fn exponent_bias(&self) -> u64 {
        bits(self.ty, 1.0) >> self.mantissa_bits
    }

    /// Splits a constant, given as ever smaller terms, into terms that are exact in the type.
    pub fn terms<const N: usize>(&self, exact: [f64; N]) -> [f64; N] {
        let mut rest = exact[0];
        let single = exact.map(|_| {
            let term = f64::from((rest + exact[1]) as f32);
            rest -= term;
            term
        });
        self.choose(single, exact)
    }
}

/// The coefficients for each type, from the highest power down.
pub(super) struct Polynomial {
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    pub fn coefficients(&self, format: &Format) -> Vec<f64> {
        format.choose(self.single.iter().map(|&c| c.into()).collect(), self.double.to_vec())
    }

    pub fn at<'a>(&self, x: Number<'a>) -> Number<'a> {
        x.horner(&self.coefficients(x.format()))
    }
}

impl Number<'_> {
    pub fn horner(self, coefficients: &[f64]) -> Self {
        coefficients[1..].iter().fold(self.like(coefficients[0]), |sum, &c| sum.mul_add(self, c))
    }

    /// The integer nearest to `self * factor`: plus [`Format::rounder`], and plain.
    pub fn nearest(self, factor: f64) -> (Self, Self) {
        let rounder = self.format().rounder();
        let biased = self.mul_add(factor, rounder);
        (biased, biased - rounder)
    }

    /// `2^(n + offset)`, which must be normal, for the `n` in the low bits.
    pub fn power_of_two(self, offset: i64) -> Self {
        let format = self.format();
        let exponent = self.bits() + format.exponent_bias().wrapping_add_signed(offset);
        (exponent << format.mantissa_bits).floats()
    }

    /// Multiplies by `2^n` in two steps, so that the result may be subnormal or infinite.
    pub fn scale(self, biased_n: Self) -> Self {
        let half = biased_n.bits() >> 1;
        self * half.power_of_two(0) * (biased_n.bits() - half).power_of_two(0)
    }

    /// `(e, f)` such that a positive number is `2^e * (1 + f)`, with `1 + f` between the square
    /// roots of a half and of two.
    pub fn decompose(self) -> (Self, Self) {
        let format = self.format();
        let shift = format.mantissa_bits;
        // The exponent of a subnormal number borrows from the sign bit.
        let boosted = (self * format.whole()).bits() - (u64::from(shift) << shift);
        self.below(1 << shift).pick(boosted, self).decompose_normal()
    }

    /// As [`Self::decompose`], for a number that is not subnormal.
    pub fn decompose_normal(self) -> (Self, Self) {
        let format = self.format();
        let (shift, lowest) = (format.mantissa_bits, bits(format.ty, FRAC_1_SQRT_2));
        // The sign bit keeps `e` positive, as AVX2 has no arithmetic shift of 64 bits.
        let (bias, whole) = (sign_bit(format.ty), format.whole());
        let offset = self.bits() + (bias - lowest);
        let e = ((offset >> shift) ^ whole).floats() - (whole + (bias >> shift) as f64);
        let mantissa = (offset & ((1 << shift) - 1)) + lowest;
        (e, mantissa.floats() - 1.0)
    }
}
