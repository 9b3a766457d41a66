//! How small an `f32` can be without being zero.

use crate::{Binary, Expr, Program, Scalar, Unary, Value};

/// The exponent of the least normal number.
pub(super) const NORMAL: i32 = -126;
/// The digits of an `f32` after its first.
pub(super) const FRACTION: i32 = 23;

/// What is known of a number that is finite and not zero, as powers of two.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    /// Its size is at least this.
    pub floor: i32,
    /// It is a multiple of this.
    pub grain: i32,
}

impl Bound {
    pub const UNKNOWN: Self = Self::multiple_of(NORMAL - FRACTION);
    /// Of zero, and of what is not finite.
    const NONE: Self = Self::multiple_of(128);

    pub const fn multiple_of(grain: i32) -> Self {
        Self { floor: grain, grain }
    }

    pub fn at_least(floor: i32) -> Self {
        Self { floor, grain: (floor - FRACTION).max(Self::UNKNOWN.grain) }
    }

    /// [`Self::UNKNOWN`] unless `value` is a constant.
    pub fn of_constant(program: &Program, value: Value) -> Self {
        let Some(bits) = program.constant(value).map(|bits| bits as u32) else {
            return Self::UNKNOWN;
        };
        match (bits >> FRACTION & 0xff) as i32 {
            _ if bits << 1 == 0 => Self::NONE,
            0 => Self::UNKNOWN,
            0xff => Self::NONE,
            biased => {
                let (floor, zeroes) =
                    (biased + NORMAL - 1, (bits | 1 << FRACTION).trailing_zeros());
                Self { floor, grain: floor - FRACTION + zeroes as i32 }
            }
        }
    }

    /// Of the exact result of `expr`, given the bounds of its operands.
    pub fn of(program: &Program, expr: Expr, of: impl Fn(Value) -> Self) -> Self {
        use Unary::{Abs, Ceil, Floor, Neg, Round, RoundEven, Sqrt, Trunc};
        match expr {
            Expr::Unary(Neg | Abs, a) | Expr::Binary(Binary::Copysign, a, _) => of(a),
            Expr::Unary(Floor | Ceil | Trunc | Round | RoundEven, _) => Self::multiple_of(0),
            Expr::Cast(a) if program[a].ty != Scalar::F64 => Self::multiple_of(0),
            Expr::Unary(Sqrt, a) => Self::at_least(of(a).floor.div_euclid(2)),
            Expr::Select(_, a, b) | Expr::Binary(Binary::Min | Binary::Max, a, b) => {
                of(a).or(of(b))
            }
            Expr::Binary(Binary::Add | Binary::Sub | Binary::Rem, a, b) => {
                Self::multiple_of(of(a).or(of(b)).grain)
            }
            Expr::Binary(Binary::Mul, a, b) => {
                let exact = of(a).times(of(b));
                exact.and(Self::at_least(exact.floor))
            }
            Expr::MulAdd(a, b, c) => Self::multiple_of(of(a).times(of(b)).or(of(c)).grain),
            _ => Self::UNKNOWN,
        }
        .and(Self::UNKNOWN)
    }

    pub fn is_normal(self) -> bool {
        self.floor >= NORMAL
    }

    /// Of a product before it is rounded.
    pub fn times(self, other: Self) -> Self {
        let sum = |a: i32, b: i32| (a + b).min(Self::NONE.grain);
        Self { floor: sum(self.floor, other.floor), grain: sum(self.grain, other.grain) }
    }

    /// Of a number that has one bound or the other.
    pub fn or(self, other: Self) -> Self {
        Self { floor: self.floor.min(other.floor), grain: self.grain.min(other.grain) }
    }

    /// Of a number that has both.
    pub fn and(self, other: Self) -> Self {
        Self { floor: self.floor.max(other.floor), grain: self.grain.max(other.grain) }
    }
}
