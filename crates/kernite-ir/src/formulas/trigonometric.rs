//! The sine, cosine and tangent. Huge angles are outside the domain.

use super::Partial;
use super::format::Polynomial;
use super::number::Number;
use crate::Math;
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

pub(super) const HALF_PI_TERMS: [f64; 3] =
    [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `(sin r - r) / r^3` in `r^2`, for `|r|` up to 0.79: the quadrant is chosen with some error.
const SIN: Polynomial = Polynomial {
    single: &[-0.00019509417, 0.008332114, -0.16666654],
    double: &[
        1.5894031655888497e-10,
        -2.5050709955113293e-8,
        2.7557313379632092e-6,
        -0.00019841269828886263,
        0.008333333333321218,
        -0.16666666666666627,
    ],
};

/// `(cos r - 1) / r^2`, likewise.
const COS: Polynomial = Polynomial {
    single: &[2.44312e-5, -0.0013887304, 0.041666646, -0.5],
    double: &[
        -1.1356512873959138e-11,
        2.0875660751125e-9,
        -2.755731387436486e-7,
        2.480158728774811e-5,
        -0.0013888888888871178,
        0.04166666666666658,
        -0.5,
    ],
};

/// `(tan r - r) / r^3`, likewise.
const TAN: Polynomial = Polynomial {
    single: &[0.009470068, 0.0029823242, 0.024512498, 0.053389084, 0.1333906, 0.33333147],
    double: &[
        2.1334147323196874e-5,
        -4.6826031862684876e-5,
        9.304701605184204e-5,
        -3.0278926638789474e-5,
        0.00013927412742584266,
        0.00022105154643000982,
        0.0005955134312554973,
        0.0014546516617179666,
        0.003592306542496248,
        0.008863217228773897,
        0.02186948974685613,
        0.05396825392085882,
        0.13333333333427072,
        0.3333333333333268,
    ],
};

impl<'a> Number<'a> {
    /// `(n, r)` such that the magnitude is `n pi/2 + r`, with `n` in the low bits of an integer.
    fn quadrant(self) -> (Self, Self) {
        let (biased_n, n) = self.abs().nearest(FRAC_2_PI);
        let terms = self.format().terms(HALF_PI_TERMS);
        (biased_n.bits(), terms.iter().fold(self.abs(), |rest, term| n.mul_add(-term, rest)))
    }

    /// The sine of `n pi/2 + r`.
    fn sine(n: Self, r: Self) -> Self {
        let square = r * r;
        let sin = SIN.at(square).mul_add(square * r, r);
        let cos = COS.at(square).mul_add(square, 1.0);
        (n & 1).equals(0).pick(sin, cos) ^ (n << (r.format().ty.bits() - 2)).sign()
    }

    /// `Sin`, `Cos` or `Tan`, for the angles that three terms of pi/2 reduce accurately.
    pub fn circular(self, function: Math) -> Partial<'a> {
        let (n, r) = self.quadrant();
        let is_reducible = self.abs().not_above(self.format().choose(1e5, 1e9));
        self.in_quadrant(function, n, r).only_if(is_reducible)
    }

    /// The same, given what [`Self::quadrant`] would.
    pub fn in_quadrant(self, function: Math, n: Self, r: Self) -> Self {
        match function {
            Math::Sin => Self::sine(n, r) ^ self.sign(),
            Math::Cos => Self::sine(n + 1, r),
            _ => {
                let square = r * r;
                let tan = TAN.at(square).mul_add(square * r, r);
                (n & 1).equals(0).pick(tan, -1.0 / tan) ^ self.sign()
            }
        }
    }
}
