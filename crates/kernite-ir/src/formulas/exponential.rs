//! Powers of e and of two. With `x = n ln 2 + r`, `e^x` is `2^n * e^r`.

use super::format::Polynomial;
use super::number::Number;
use std::f64::consts::{LN_2, LOG2_E};

pub(super) const LN_2_TERMS: [f64; 2] = [LN_2, 2.3190468138462996e-17];

/// `(e^r - 1 - r) / r^2`, for `|r|` up to half of ln 2.
pub(super) const EXP: Polynomial = Polynomial {
    single: &[0.00019742471, 0.0013933695, 0.0083335675, 0.041666478, 0.16666666, 0.5],
    double: &[
        2.0886619015909205e-9,
        2.5109141152171734e-8,
        2.755736188966298e-7,
        2.755724388131672e-6,
        2.4801587227585323e-5,
        0.00019841269886493394,
        0.001388888888892833,
        0.00833333333332146,
        0.0416666666666666,
        0.16666666666666677,
        0.5,
    ],
};

/// `n ln 2 + high + low`
pub(super) struct Reduced<'a> {
    /// `n`, in the low bits.
    pub biased_n: Number<'a>,
    /// What is left after the first term of ln 2, which is exact.
    pub high: Number<'a>,
    pub low: Number<'a>,
    /// `high + low`, rounded.
    pub r: Number<'a>,
}

impl<'a> Number<'a> {
    /// Beyond this, 2^x is zero or infinite.
    pub fn exponent_limit(self) -> f64 {
        self.format().choose(152.0, 1080.0)
    }

    pub fn clamp_magnitude(self, limit: f64) -> Self {
        self.at_least(-limit).at_most(limit)
    }

    pub fn reduce_by_ln_2(self) -> Reduced<'a> {
        let [first, second] = self.format().terms(LN_2_TERMS);
        let (biased_n, n) = self.nearest(LOG2_E);
        let high = n.mul_add(-first, self);
        Reduced { biased_n, high, low: n * -second, r: n.mul_add(-second, high) }
    }

    fn reduced_exp(self) -> Self {
        EXP.at(self).mul_add(self, 1.0).mul_add(self, 1.0)
    }

    pub fn exp(self) -> Self {
        let x = self.clamp_magnitude(self.exponent_limit() * LN_2);
        let Reduced { biased_n, r, .. } = x.reduce_by_ln_2();
        r.reduced_exp().scale(biased_n)
    }

    pub fn exp2(self) -> Self {
        let x = self.clamp_magnitude(self.exponent_limit());
        let (biased_n, n) = x.nearest(1.0);
        ((x - n) * LN_2).reduced_exp().scale(biased_n)
    }

    pub fn exp_m1(self) -> Self {
        let format = self.format();
        // Half of 2^n is finite up to here, where the result is not.
        let limit = (format.exponent_bias() as f64 + 1.25) * LN_2;
        let half = self.at_least(-60.0).at_most(limit).scaled_exp_m1(-1);
        // Halving loses a subnormal number's last bit, and the sum a zero's sign.
        self.abs().below(0.25 / format.whole()).pick(self, half + half)
    }

    /// `2^offset * (e^x - 1)`, without cancellation, if `2^(n + offset)` is normal.
    pub fn scaled_exp_m1(self, offset: i32) -> Self {
        let Reduced { biased_n, high, low, r } = self.reduce_by_ln_2();
        let power = biased_n.power_of_two(offset.into());
        let linear = power.mul_add(high, power - 2f64.powi(offset));
        power.mul_add(EXP.at(r).mul_add(r * r, low), linear)
    }
}
