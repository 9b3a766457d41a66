//! The cube root, the hypotenuse and the remainder.

use super::Partial;
use super::number::Number;
use crate::Scalar;

/// `(1 + f)^(-1/3)` to 17 bits, for the `f` of `decompose`.
const INVERSE_CBRT: [f64; 6] =
    [-0.10549809, 0.15958543, -0.17611088, 0.22167762, -0.33325356, 1.0000031];
/// The parabola through `2^(-j/3)` at -1, 0 and 1, and that through `2^j`.
const INVERSE_CBRT_OF_POWER: [f64; 3] = [0.026810788, -0.23311026, 1.0];
const POWER: [f64; 3] = [0.25, 0.75, 1.0];

impl<'a> Number<'a> {
    /// Newton's method, on the inverse of the root so as not to divide. Exact for a cube.
    pub fn cbrt(self) -> Self {
        let x = self.abs();
        let (e, f) = x.decompose();
        let (biased_n, n) = e.nearest(1.0 / 3.0);
        let j = n.mul_add(-3.0, e);
        let minus_cube = (-1.0 - f) * j.horner(&POWER);
        let mut inverse = f.horner(&INVERSE_CBRT) * j.horner(&INVERSE_CBRT_OF_POWER);
        if x.format().ty == Scalar::F64 {
            let error = (inverse * inverse).mul_add(inverse * minus_cube, 1.0);
            inverse = error.mul_add(inverse * (1.0 / 3.0), inverse);
        }
        let square = inverse * inverse;
        let minus_root = minus_cube * square;
        let error = (minus_root * minus_root).mul_add(-minus_root, minus_cube);
        let minus_root = error.mul_add(square * (1.0 / 3.0), minus_root);
        let root = minus_root * (biased_n.power_of_two(0) ^ (-self).sign());
        // All but zero, infinity and NaN, which are their own roots, grow when doubled.
        x.below(x + x).pick(root, self)
    }

    /// Sides whose squares overflow or underflow are outside the domain, but not two zeroes.
    pub fn hypot(self, other: Self) -> Partial<'a> {
        // In order of size, so that the operands commute. A NaN comes through as one of them.
        let (long, short) = (self.abs().at_least(other.abs()), other.abs().at_most(self.abs()));
        let sum = long.mul_add(long, short * short);
        // This is below `long` if that is tiny, and NaN if the sum is infinite.
        let probe = sum.mul_add(self.format().choose(1e15, 1e145), -sum);
        sum.sqrt().only_if(long.not_above(probe))
    }

    /// [`Self::hypot`] outside its domain.
    pub fn scaled_hypot(self, other: Self) -> Self {
        let (x, y, up) = (self.abs(), other.abs(), 2_f64.powi(self.format().choose(100, 600)));
        let is_tiny = (x + y).below(1.0);
        let (scale, back) = (is_tiny.pick(up, 1.0 / up), is_tiny.pick(1.0 / up, up));
        let length = (x * scale).hypot(y * scale).result * back;
        x.equals(f64::INFINITY).pick(x, y.equals(f64::INFINITY).pick(y, length))
    }

    /// `%`, which is exact while the type can hold the whole part of the quotient.
    pub fn remainder(self, divisor: Self) -> Partial<'a> {
        let (format, a, b) = (self.format(), self.abs(), divisor.abs());
        let quotient = a / b;
        // Zero times an infinite divisor would be NaN.
        let rest = quotient.trunc().mul_add(-b.at_most(format.greatest), a);
        // The quotient may have been rounded up to an integer.
        let rest = rest.below(0.0).pick(rest + b, rest);
        (rest ^ self.sign()).only_if(quotient.below(2.0 * format.whole()))
    }
}
