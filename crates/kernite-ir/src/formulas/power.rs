//! `x^y`, as `e^(y ln |x|)`.
//!
//! The exponential magnifies an error in its argument several hundred times, so numbers on the way
//! are sums of a high and a low term. The last rounding outweighs the others, which makes a result
//! exact if the type can hold it.

use super::Partial;
use super::exponential::{EXP, LN_2_TERMS, Reduced};
use super::format::Polynomial;
use super::number::Number;
use std::f64::consts::LN_2;

/// `(2 atanh(t/2) - t - t^3/12) / t^5` in `t^2`, for `|t|` up to 0.3432.
const LN_TAIL: Polynomial = Polynomial {
    single: &[0.00045751428, 0.0022302219, 0.012500049],
    double: &[
        1.007157513181449e-6,
        4.045493820896111e-6,
        1.87826937265097e-5,
        8.877824102236596e-5,
        0.0004340277837433487,
        0.00223214285703516,
        0.012500000000000743,
    ],
};

impl<'a> Number<'a> {
    /// Infinite and NaN operands are outside the domain, as are two huge ones.
    pub fn powf(self, y: Self) -> Partial<'a> {
        let (x, is_zero) = (self.abs(), self.equals(0.0));
        // Zero would underflow on its way through, which is slow on some processors.
        let (high, low) = is_zero.pick(1.0, x).precise_ln();
        let product = y * high;
        let power = product.precise_exp(y.mul_add(low, y.mul_add(high, -product)));

        // What depends on `y` alone is computed once if that is uniform.
        let of_zero = y.below(0.0).pick(f64::INFINITY, y.equals(0.0).pick(1.0, 0.0));
        let least_base = y.trunc().equals(y).pick(f64::NEG_INFINITY, 0.0);

        let signed = is_zero.pick(of_zero, power) ^ (self & y.sign_if_odd());
        self.below(least_base).pick(f64::NAN, signed).only_if((x + y.abs()).below(f64::INFINITY))
    }

    /// [`Self::powf`] outside its domain, where a power is zero, one, infinite or NaN.
    pub fn extreme_power(self, y: Self) -> Self {
        let (x, sum) = (self.abs(), self.abs() + y.abs());
        let size = x.below(1.0).pick(-y, y).below(0.0).pick(0.0, f64::INFINITY);
        let signed = x.equals(1.0).pick(1.0, size) ^ (self & y.sign_if_odd());
        y.equals(0.0).pick(1.0, self.equals(1.0).pick(1.0, sum.equals(sum).pick(signed, sum)))
    }

    fn sign_if_odd(self) -> Self {
        (self * 0.5).trunc().mul_add(-2.0, self).abs().equals(1.0).pick(-0.0, 0.0)
    }

    /// Two terms of the logarithm of a positive number.
    fn precise_ln(self) -> (Self, Self) {
        let format = self.format();
        let (e, f) = self.decompose();

        // ln(1 + f) = 2 atanh(t/2), with t = f / (1 + f/2).
        let inverse = 1.0 / f.mul_add(0.5, 1.0);
        let t = f * inverse;
        let t_low = t.mul_add(f * -0.5, f - t) * inverse;
        let square = t * t;
        let cube = square * t;
        let cube_low = t.mul_add(t, -square).mul_add(t, square.mul_add(t, -cube));

        let [twelfth, twelfth_low] = format.terms([1.0 / 12.0, 4.625929269271485e-18]);
        let series = cube.mul_add(twelfth, t);
        let slope = square.horner(&[0.0625, 0.25, 1.0]);
        let low =
            cube_low.mul_add(twelfth, t_low.mul_add(slope, cube.mul_add(twelfth, t - series)));

        let [ln_2, ln_2_low] = format.terms(LN_2_TERMS);
        let high = e.mul_add(ln_2, series);
        let low = e.mul_add(ln_2_low, low + (e.mul_add(ln_2, -high) + series));
        let low = cube.mul_add(LN_TAIL.at(square).mul_add(square, twelfth_low), low);
        let sum = high + low;
        (sum, high - sum + low)
    }

    /// `e^(self + low)`, where `low` is about as small as a rounding error of `self`.
    fn precise_exp(self, low: Self) -> Self {
        let x = self.clamp_magnitude(self.exponent_limit() * LN_2);
        // Where `x` was clamped, `low` may be anything, NaN included.
        let low = self.equals(x).pick(low, 0.0);
        let Reduced { biased_n, high: r, low: r_low, .. } = x.reduce_by_ln_2();
        let linear = r + 1.0;
        let rest = EXP.at(r).mul_add(r * r, 1.0 - linear + r);
        (linear + (linear + rest).mul_add(r_low + low, rest)).scale(biased_n)
    }
}
