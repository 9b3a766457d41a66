//! Logarithms. With `x = 2^e * (1 + f)`, `ln x` is `e ln 2 + f` and a small correction.

use super::exponential::LN_2_TERMS;
use super::format::Polynomial;
use super::number::Number;
use crate::Scalar;
use std::f64::consts::{LOG2_E, LOG10_2, LOG10_E};

/// For an `f32`, `(ln(1 + f) - f) / f^2`. An `f64` would need too many terms of that, so it has
/// `(2 atanh s - 2s) / s^3` in `s^2`, with `s = f / (2 + f)`. Both are for the `f` of `decompose`.
const LN: Polynomial = Polynomial {
    single: &[
        -0.07479352,
        0.12827516,
        -0.1326361,
        0.14195393,
        -0.16608179,
        0.20001237,
        -0.250016,
        0.33333337,
        -0.49999988,
    ],
    double: &[
        0.14797582483749622,
        0.15313876171678634,
        0.18183571721190672,
        0.22222198415578567,
        0.2857142874413959,
        0.3999999999940528,
        0.6666666666666736,
    ],
};

impl Number<'_> {
    /// `ln(1 + f) - f`
    fn ln_correction(self) -> Self {
        let f = self;
        if f.format().ty == Scalar::F32 {
            return LN.at(f) * (f * f);
        }
        // The logarithm is 2 atanh s, and 2s = f - sf.
        let s = f / (f + 2.0);
        s * LN.at(s * s).mul_add(s * s, -f)
    }

    /// `e ln 2 + f + correction`
    fn sum_ln(e: Self, f: Self, correction: Self) -> Self {
        let [high, low] = f.format().terms(LN_2_TERMS);
        e.mul_add(high, f + e.mul_add(low, correction))
    }

    /// `logarithm` where `self` is positive and finite, else what all logarithms give.
    fn or_special_logarithm(self, logarithm: Self) -> Self {
        let result = self.below(f64::INFINITY).pick(logarithm, self);
        self.equals(0.0).pick(f64::NEG_INFINITY, self.below(0.0).pick(f64::NAN, result))
    }

    pub fn ln(self) -> Self {
        let (e, f) = self.decompose();
        self.or_special_logarithm(Self::sum_ln(e, f, f.ln_correction()))
    }

    /// `ln x + small`, with little more than one rounding, for a positive normal `x`.
    pub fn ln_plus(self, small: Self) -> Self {
        let (e, f) = self.decompose_normal();
        Self::sum_ln(e, f, f.ln_correction() + small)
    }

    pub fn ln_1p(self) -> Self {
        let sum = self + 1.0;
        let lost = self - (sum - 1.0);
        self.equals(0.0).pick(self, sum.or_special_logarithm(sum.ln_plus(lost / sum)))
    }

    /// Exact for a power of two, whose `f` is zero.
    pub fn log2(self) -> Self {
        let [high, low] = self.format().terms([LOG2_E, 2.0355273740931033e-17]);
        let (e, f) = self.decompose();
        self.or_special_logarithm(e + f.mul_add(high, f.ln_correction().mul_add(high, f * low)))
    }

    /// Exact for a power of ten, as all roundings but the last are of far smaller terms.
    pub fn log10(self) -> Self {
        let [high, low] = self.format().terms([LOG10_E, 1.098319650216765e-17]);
        let [two_high, two_low] = self.format().terms([LOG10_2, -2.8037281277851704e-18]);
        let (e, f) = self.decompose();
        let small = f.ln_correction().mul_add(high, f.mul_add(low, e * two_low));
        self.or_special_logarithm(e.mul_add(two_high, f.mul_add(high, small)))
    }
}
