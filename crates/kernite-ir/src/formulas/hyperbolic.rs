//! Hyperbolic functions and their inverses, by way of exponentials and logarithms.

use super::exponential::{EXP, Reduced};
use super::format::bits;
use super::number::Number;
use std::f64::consts::LN_2;

impl Number<'_> {
    pub fn sinh(self) -> Self {
        self.abs().hyperbolic(false) ^ self.sign()
    }

    pub fn cosh(self) -> Self {
        self.abs().hyperbolic(true)
    }

    /// The addition theorem for `n ln 2 + r`, which needs no division.
    fn hyperbolic(self, cosine: bool) -> Self {
        let format = self.format();
        let x = self.at_most(self.exponent_limit() * LN_2);
        let Reduced { biased_n, high, low, r } = x.reduce_by_ln_2();

        // Beyond this, 2^-n is negligible; the rest of `n` comes last, when it may overflow.
        let capped = biased_n.at_most(format.rounder() + 60.0);
        let excess = (biased_n.bits() - capped).power_of_two(0);
        let up = capped.power_of_two(-1);
        let down = (up.bits().like(2 * bits(format.ty, 0.5)) - up).floats();
        let (even, odd) = if cosine { (up + down, up - down) } else { (up - down, up + down) };

        // Alternate terms of the exponential give `cosh r - 1` and `sinh r - r`.
        let (coefficients, square) = (EXP.coefficients(format), r * r);
        let [cosh, sinh] = [0, 1].map(|first| {
            let terms = coefficients.iter().rev().skip(first).step_by(2).rev();
            square.horner(&terms.copied().collect::<Vec<_>>()) * square
        });
        (odd.mul_add(high, even) + odd.mul_add(sinh.mul_add(r, low), even * cosh)) * excess
    }

    pub fn tanh(self) -> Self {
        let x = self.abs().at_most(30.0);
        let m = (x + x).scaled_exp_m1(0);
        (m / (m + 2.0)) ^ self.sign()
    }

    /// `ln(x + sqrt(x^2 + 1))`, with the roundings of the root and of the sum made good.
    pub fn asinh(self) -> Self {
        let x = self.abs();
        let root = x.mul_add(x, 1.0).sqrt();
        let sum = root + x;
        let shortfall = x.mul_add(x, root.mul_add(-root, 1.0));
        let lost = shortfall.mul_add(0.5, (root - sum + x) * root);
        x.ln_of_sum(sum, lost / (root * sum)) ^ self.sign()
    }

    /// `ln(x + sqrt(x^2 - 1))`, with the rounding of the sum made good.
    pub fn acosh(self) -> Self {
        let root = self.mul_add(self, -1.0).sqrt();
        let sum = self + root;
        self.below(1.0).pick(f64::NAN, self.ln_of_sum(sum, (self - sum + root) / sum))
    }

    /// `ln sum + small`, or `ln 2x` where that is the same and `sum` may have overflowed.
    fn ln_of_sum(self, sum: Self, small: Self) -> Self {
        let moderate = self.below(self.format().whole());
        let logarithm = moderate.pick(sum, self).ln_plus(moderate.pick(small, LN_2));
        self.below(f64::INFINITY).pick(logarithm, self)
    }

    pub fn atanh(self) -> Self {
        let x = self.abs();
        (((x + x) / (1.0 - x)).ln_1p() * 0.5) ^ self.sign()
    }
}
