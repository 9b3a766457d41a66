//! The inverses of the trigonometric functions.

use super::format::Polynomial;
use super::number::Number;
use super::trigonometric::HALF_PI_TERMS;
use std::f64::consts::{FRAC_PI_2, PI};

/// `(asin s - s) / s^3` in `s^2`, for `|s|` up to a half.
const ASIN: Polynomial = Polynomial {
    single: &[0.042108715, 0.024211599, 0.04546455, 0.07495334, 0.16666752],
    double: &[
        0.031810453403294824,
        -0.01607383790383481,
        0.01943131839174411,
        0.006563739590418124,
        0.012160885731621687,
        0.013886506972986382,
        0.017359576505477373,
        0.022371766438304318,
        0.030381958797878136,
        0.044642856836047275,
        0.0750000000032883,
        0.16666666666665433,
    ],
};

/// `(atan t - t) / t^3` in `t^2`, for `|t|` up to one.
const ATAN: Polynomial = Polynomial {
    single: &[
        0.002841484,
        -0.016049758,
        0.04269273,
        -0.07508143,
        0.10645326,
        -0.14205821,
        0.19993135,
        -0.33333126,
    ],
    double: &[
        1.2851805242397334e-5,
        -0.00014841831625624026,
        0.000813964717957847,
        -0.0028355190990207095,
        0.007099985521128468,
        -0.013763346705652345,
        0.021838074673802617,
        -0.02978335206593911,
        0.03656514353516968,
        -0.04215367849911121,
        0.047208494315127504,
        -0.052530783065543436,
        0.058804272191223445,
        -0.06666386806559987,
        0.07692277677819165,
        -0.09090906812665642,
        0.11111110995908832,
        -0.14285714282181675,
        0.19999999999944268,
        -0.3333333333333302,
    ],
};

impl Number<'_> {
    /// Two terms of `asin |x|` below a half, and else of half of `acos |x|`, which is
    /// `asin sqrt((1 - |x|) / 2)`.
    fn small_arc(self) -> (Self, Self) {
        let x = self.abs();
        let square = x.mul_add(-0.5, 0.5).at_most(x * x);
        let s = x.below(0.5).pick(x, square.sqrt());
        (s, ASIN.at(square) * (square * s))
    }

    pub fn asin(self) -> Self {
        let [high, low, _] = self.format().terms(HALF_PI_TERMS);
        let (s, rest) = self.small_arc();
        let steep = s.mul_add(-2.0, high) + rest.mul_add(-2.0, low);
        self.abs().below(0.5).pick(s + rest, steep) ^ self.sign()
    }

    pub fn acos(self) -> Self {
        let (s, rest) = self.small_arc();
        let arc = (s + rest) ^ self.sign();
        let steep = arc.mul_add(2.0, self.below(0.0).pick(PI, 0.0));
        self.abs().below(0.5).pick(FRAC_PI_2 - arc, steep)
    }

    /// The angle of a point in the first quadrant, given the lesser coordinate over the greater.
    fn angle(x: Self, y: Self, ratio: Self) -> Self {
        let square = ratio * ratio;
        let arc = ATAN.at(square).mul_add(square * ratio, ratio);
        x.below(y).pick(FRAC_PI_2 - arc, arc)
    }

    pub fn atan(self) -> Self {
        let y = self.abs();
        Self::angle(y.like(1.0), y, y.at_most(1.0) / y.at_least(1.0)) ^ self.sign()
    }

    pub fn atan2(self, other: Self) -> Self {
        let (y, x) = (self.abs(), other.abs());
        // Two zeroes or two infinities have no quotient. A NaN comes through on one side of it.
        let ratio = x.equals(y).pick(x.equals(0.0).pick(0.0, 1.0), y.at_most(x) / x.at_least(y));
        let angle = Self::angle(x, y, ratio);
        other.has_sign().pick(PI - angle, angle) ^ self.sign()
    }
}
