//! Transcendental functions on vectors: a reduction of the argument, then a polynomial.
//!
//! The coefficients for `f32` are those of the Cephes library; `f64` uses Taylor series. A lane's
//! result never depends on its neighbours.

use super::float::{bits, sign_bit};
use super::lowering::Lowering;
use crate::machine::Lanewise::{Add, And, Div, Max, Min, Mul, Sub, Xor};
use crate::machine::{Op, Reg, Rounding};
use kernite_ir::Scalar::{F32, F64, I32};
use kernite_ir::{Compare, Math, Scalar, Value};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, LOG10_E, SQRT_2};

/// What the functions need to know of a float type. Polynomials start with the highest power.
struct Format {
    ty: Scalar,
    mantissa_bits: u32,
    /// Beyond this, 2^x is zero or infinite.
    exponent_limit: f64,
    /// Parts of ln 2 and of pi/2, each of which is exact in the type.
    ln_2: [f64; 2],
    half_pi: [f64; 3],
    /// The greatest argument that those parts of pi/2 reduce accurately.
    angle_limit: f64,
    /// `(e^r - 1) / r`
    exp: &'static [f64],
    /// `(sin r - r) / r^3` and `cos r`, in `r^2`.
    sin: &'static [f64],
    cos: &'static [f64],
}

/// `N` terms `sign^k / (first + k * step)!`, from the greatest `k` down.
const fn taylor<const N: usize>(first: usize, step: usize, first_sign: f64, sign: f64) -> [f64; N] {
    let (mut terms, mut k, mut n) = ([0.0; N], 0, 0);
    let (mut factorial, mut numerator) = (1.0, first_sign);
    while k < N {
        while n < first + k * step {
            n += 1;
            factorial *= n as f64;
        }
        terms[N - 1 - k] = numerator / factorial;
        numerator *= sign;
        k += 1;
    }
    terms
}

const SINGLE: Format = Format {
    ty: F32,
    mantissa_bits: 23,
    exponent_limit: 152.0,
    ln_2: [0.693359375, -2.1219444e-4],
    half_pi: [FRAC_PI_2 as f32 as f64, -4.371139e-8, -1.7151245e-15],
    angle_limit: 1e5,
    exp: &[1.9875691e-4, 1.3981999e-3, 8.333452e-3, 4.1665796e-2, 0.16666666, 0.5, 1.0],
    sin: &[-1.9515296e-4, 8.332161e-3, -0.16666655],
    cos: &[2.4433157e-5, -1.3887316e-3, 4.1666646e-2, -0.5, 1.0],
};

const DOUBLE: Format = Format {
    ty: F64,
    mantissa_bits: 52,
    exponent_limit: 1080.0,
    ln_2: [LN_2, 2.3190468138462996e-17],
    half_pi: [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
    angle_limit: 1e9,
    exp: &taylor::<13>(1, 1, 1.0, 1.0),
    sin: &taylor::<8>(3, 2, -1.0, -1.0),
    cos: &taylor::<9>(0, 2, 1.0, -1.0),
};

/// `(ln(1 + f) - f) / f^2` for an `f32`.
const LN_SINGLE: [f64; 10] = [
    7.0376836e-2,
    -0.1151461,
    0.116769984,
    -0.12420141,
    0.14249323,
    -0.16668057,
    0.20000714,
    -0.24999994,
    0.3333333,
    -0.5,
];

impl Format {
    /// Adding this rounds to an integer, and leaves that in the low bits.
    fn rounder(&self) -> f64 {
        (3u64 << (self.mantissa_bits - 1)) as f64
    }

    fn exponent_bias(&self) -> u64 {
        bits(self.ty, 1.0) >> self.mantissa_bits
    }
}

impl Lowering<'_> {
    pub(super) fn math(&mut self, value: Value, function: Math, a: &[Reg]) -> Option<Vec<Reg>> {
        let format = if self.ty(value) == F32 { &SINGLE } else { &DOUBLE };
        let ty = format.ty;
        Some(match function {
            Math::Exp => self.map(a, |this, x| this.exp(format, x)),
            Math::Exp2 => self.map(a, |this, x| this.exp2(format, x)),
            Math::Tanh => self.map(a, |this, x| this.tanh(format, x)),
            Math::Ln => self.map(a, |this, x| this.ln(format, x)),
            Math::Log2 | Math::Log10 => {
                let logarithms = self.map(a, |this, x| this.ln(format, x));
                let factor = if function == Math::Log2 { LOG2_E } else { LOG10_E };
                let scaled = self.lanewise_by(Mul, ty, &logarithms, bits(ty, factor));
                // People count on the logarithm of a power of the base being exact.
                let whole = self.round(Rounding::Even, ty, &scaled);
                let errors = self.lanewise(Sub, ty, &scaled, &whole);
                let errors = self.map(&errors, |this, error| this.abs(ty, error));
                let sizes = self.map(&whole, |this, whole| this.abs(ty, whole));
                let epsilon = 0.5f64.powi(format.mantissa_bits as i32 - 2);
                let slack = self.lanewise_by(Mul, ty, &sizes, bits(ty, epsilon));
                let nearly_whole = self.compare(Compare::Lt, ty, &errors, &slack);
                self.except(nearly_whole, value, scaled)
            }
            Math::Sin | Math::Cos => {
                let result = self.map(a, |this, x| this.sine(format, x, function == Math::Cos));
                let limit = vec![self.number(format, format.angle_limit); a.len()];
                let magnitudes = self.map(a, |this, x| this.abs(ty, x));
                let huge = self.compare(Compare::Lt, ty, &limit, &magnitudes);
                self.except(huge, value, result)
            }
            _ => return None,
        })
    }

    fn number(&mut self, format: &Format, number: f64) -> Reg {
        self.code.splat(format.ty, bits(format.ty, number))
    }

    fn fma(&mut self, format: &Format, a: Reg, b: Reg, c: Reg) -> Reg {
        self.code.pure(Op::MulAdd(format.ty), &[a, b, c])
    }

    fn polynomial(&mut self, format: &Format, x: Reg, coefficients: &[f64]) -> Reg {
        let highest = self.number(format, coefficients[0]);
        coefficients[1..].iter().fold(highest, |sum, &coefficient| {
            let coefficient = self.number(format, coefficient);
            self.fma(format, sum, x, coefficient)
        })
    }

    /// Clamps the magnitude of `x`, and keeps NaN.
    fn limit(&mut self, format: &Format, x: Reg, limit: f64) -> Reg {
        let [low, high] = [-limit, limit].map(|bound| self.number(format, bound));
        let raised = self.code.lanewise(Max, format.ty, low, x);
        self.code.lanewise(Min, format.ty, high, raised)
    }

    /// Takes the nearest multiple `n` of a period, given in parts, off `x`. Gives
    /// `n + format.rounder()` and the rest.
    fn reduce(&mut self, format: &Format, x: Reg, inverse: f64, period: &[f64]) -> (Reg, Reg) {
        let [inverse, rounder] = [inverse, format.rounder()].map(|c| self.number(format, c));
        let biased = self.fma(format, x, inverse, rounder);
        let n = self.code.lanewise(Sub, format.ty, biased, rounder);
        let rest = period.iter().fold(x, |rest, part| {
            let part = self.number(format, -part);
            self.fma(format, n, part, rest)
        });
        (biased, rest)
    }

    /// The power of two whose exponent is in the low bits of `n`.
    fn power_of_two(&mut self, format: &Format, n: Reg) -> Reg {
        let integer = format.ty.unsigned();
        let biased = self.code.lanewise_by(Add, integer, n, format.exponent_bias());
        self.shift_left(integer, biased, format.mantissa_bits)
    }

    /// `2^n * e^r`, in two steps so that the result may be subnormal or infinite.
    fn scaled_exp(&mut self, format: &Format, n: Reg, r: Reg) -> Reg {
        let (quotient, one) = (self.polynomial(format, r, format.exp), self.number(format, 1.0));
        let unscaled = self.fma(format, quotient, r, one);
        let half = self.shift_right(format.ty.unsigned(), n, 1);
        let rest = self.code.lanewise(Sub, format.ty.unsigned(), n, half);
        [half, rest].into_iter().fold(unscaled, |product, n| {
            let power = self.power_of_two(format, n);
            self.code.lanewise(Mul, format.ty, product, power)
        })
    }

    fn exp(&mut self, format: &Format, x: Reg) -> Reg {
        let x = self.limit(format, x, format.exponent_limit * LN_2);
        let (n, r) = self.reduce(format, x, LOG2_E, &format.ln_2);
        self.scaled_exp(format, n, r)
    }

    fn exp2(&mut self, format: &Format, x: Reg) -> Reg {
        let x = self.limit(format, x, format.exponent_limit);
        let (n, fraction) = self.reduce(format, x, 1.0, &[1.0]);
        let r = self.code.lanewise_by(Mul, format.ty, fraction, bits(format.ty, LN_2));
        self.scaled_exp(format, n, r)
    }

    /// `m / (m + 2)` with `m = e^2x - 1`, which is computed without cancellation.
    fn tanh(&mut self, format: &Format, x: Reg) -> Reg {
        let (ty, magnitude) = (format.ty, self.abs(format.ty, x));
        let doubled = self.code.lanewise(Add, ty, magnitude, magnitude);
        let doubled = self.limit(format, doubled, 60.0);
        let (n, r) = self.reduce(format, doubled, LOG2_E, &format.ln_2);
        let (quotient, power) =
            (self.polynomial(format, r, format.exp), self.power_of_two(format, n));
        let small = self.code.lanewise(Mul, ty, quotient, r);
        let less_one = self.code.lanewise_by(Sub, ty, power, bits(ty, 1.0));
        let m = self.fma(format, small, power, less_one);
        let denominator = self.code.lanewise_by(Add, ty, m, bits(ty, 2.0));
        let result = self.code.lanewise(Div, ty, m, denominator);
        self.copysign(ty, result, x)
    }

    fn ln(&mut self, format: &Format, x: Reg) -> Reg {
        let (ty, integer, shift) = (format.ty, format.ty.signed(), format.mantissa_bits);
        let [zero, infinity, minus_infinity, nan] =
            [0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|c| self.number(format, c));
        let (least_normal, boost) = (self.code.splat(ty, 1 << shift), u64::from(shift) << shift);
        let boosted = self.code.lanewise_by(Mul, ty, x, bits(ty, 1.0) + boost);
        let boosted = self.code.lanewise_by(Sub, integer, boosted, boost);
        let normal = self.pick(Compare::Lt, ty, [x, least_normal, boosted, x]);

        // x = 2^e * (1 + f), with 1 + f between the square roots of a half and of two.
        let lowest = bits(ty, SQRT_2 / 2.0);
        let offset = self.code.lanewise_by(Sub, integer, normal, lowest);
        let e = self.shift_right(integer, offset, shift);
        let e = if ty == F32 {
            self.code.pure(Op::Convert(I32, F32), &[e])
        } else {
            let biased = self.code.lanewise_by(Add, integer, e, bits(ty, format.rounder()));
            self.code.lanewise_by(Sub, ty, biased, bits(ty, format.rounder()))
        };
        let mantissa = self.code.lanewise_by(And, integer, offset, (1 << shift) - 1);
        let mantissa = self.code.lanewise_by(Add, integer, mantissa, lowest);
        let f = self.code.lanewise_by(Sub, ty, mantissa, bits(ty, 1.0));

        let [high, low] = format.ln_2.map(|part| self.number(format, part));
        let correction = self.ln_correction(format, f);
        let correction = self.fma(format, e, low, correction);
        let fraction = self.code.lanewise(Add, ty, f, correction);
        let result = self.fma(format, e, high, fraction);
        let result = self.pick(Compare::Lt, ty, [x, infinity, result, x]);
        let result = self.pick(Compare::Lt, ty, [x, zero, nan, result]);
        self.pick(Compare::Eq, ty, [x, zero, minus_infinity, result])
    }

    /// `ln(1 + f) - f`
    fn ln_correction(&mut self, format: &Format, f: Reg) -> Reg {
        let ty = format.ty;
        if ty == F32 {
            let (quotient, square) = (self.polynomial(format, f, &LN_SINGLE), self.square(ty, f));
            return self.code.lanewise(Mul, ty, quotient, square);
        }
        // With s = f / (2 + f), the logarithm is 2 atanh s, and 2s = f - sf.
        let denominator = self.code.lanewise_by(Add, ty, f, bits(ty, 2.0));
        let s = self.code.lanewise(Div, ty, f, denominator);
        let terms: [f64; 10] = std::array::from_fn(|k| 2.0 / (21 - 2 * k) as f64);
        let (square, minus_f) =
            (self.square(ty, s), self.code.lanewise_by(Xor, ty, f, sign_bit(ty)));
        let series = self.polynomial(format, square, &terms);
        let factor = self.fma(format, series, square, minus_f);
        self.code.lanewise(Mul, ty, s, factor)
    }

    fn square(&mut self, ty: Scalar, x: Reg) -> Reg {
        self.code.lanewise(Mul, ty, x, x)
    }

    /// The sine or the cosine, which is the sine a quadrant further on.
    fn sine(&mut self, format: &Format, x: Reg, cosine: bool) -> Reg {
        let (ty, integer, magnitude) = (format.ty, format.ty.unsigned(), self.abs(format.ty, x));
        let (n, r) = self.reduce(format, magnitude, FRAC_2_PI, &format.half_pi);
        let quadrant = self.code.lanewise_by(Add, integer, n, cosine.into());
        let square = self.square(ty, r);
        let [sin, cos] = [format.sin, format.cos].map(|c| self.polynomial(format, square, c));
        let cube = self.code.lanewise(Mul, ty, square, r);
        let sin = self.fma(format, sin, cube, r);
        let (odd, zero) =
            (self.code.lanewise_by(And, integer, quadrant, 1), self.code.splat(ty, 0));
        let unsigned = self.pick(Compare::Eq, integer, [odd, zero, sin, cos]);
        let mut sign = self.shift_left(integer, quadrant, ty.bits() - 2);
        if !cosine {
            sign = self.code.lanewise(Xor, ty, sign, x);
        }
        let sign = self.code.lanewise_by(And, ty, sign, sign_bit(ty));
        self.code.lanewise(Xor, ty, unsigned, sign)
    }
}
