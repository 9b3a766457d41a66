//! The operations on values. [`crate::evaluate`] defines what each one gives.

use crate::{Scalar, Value};

/// An operation whose result has its operand's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Negation of a number; integers wrap.
    Neg,
    /// Complement of an integer or `bool`.
    Not,
    /// The number of ones in an integer.
    CountOnes,
    /// The number of zeros above an integer's highest one.
    LeadingZeros,
    /// The magnitude of a float.
    Abs,
    /// The correctly rounded square root of a float.
    Sqrt,
    /// A float rounded down.
    Floor,
    /// A float rounded up.
    Ceil,
    /// A float rounded towards zero.
    Trunc,
    /// A float rounded to the nearest integer, ties away from zero.
    Round,
    /// A float rounded to the nearest integer, ties to even.
    RoundEven,
    /// A function of a float on which devices agree only within OpenCL's ulp bounds.
    Math(Math),
}

impl Unary {
    /// Every one.
    pub fn all() -> impl Iterator<Item = Self> {
        use Unary::*;
        [Neg, Not, CountOnes, LeadingZeros, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundEven]
            .into_iter()
            .chain(self::Math::ALL.map(Math))
    }

    /// Whether values of type `ty` have this operation.
    pub fn takes(self, ty: Scalar) -> bool {
        match self {
            Self::Neg => ty != Scalar::Bool,
            Self::Not => !ty.is_float(),
            Self::CountOnes | Self::LeadingZeros => ty.is_integer(),
            _ => ty.is_float(),
        }
    }
}

/// A transcendental function of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is std's method of its name")]
pub enum Math {
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Ln1p,
    Cbrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}

impl Math {
    /// Every one.
    pub const ALL: [Self; 20] = {
        use Math::*;
        [
            Exp, Exp2, ExpM1, Ln, Log2, Log10, Ln1p, Cbrt, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
            Cosh, Tanh, Asinh, Acosh, Atanh,
        ]
    };
}

/// An operation whose two operands and result share one type. Integers wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// The product.
    Mul,
    /// The quotient. Earlier statements keep items from integer division by zero or overflow.
    Div,
    /// The remainder of [`Self::Div`], with the dividend's sign; of floats too.
    Rem,
    /// The high half of the full product of two integers.
    MulHigh,
    /// Conjunction of integers or `bool`s.
    And,
    /// Disjunction of integers or `bool`s.
    Or,
    /// Exclusive or of integers or `bool`s.
    Xor,
    /// Left shift, by the amount modulo the type's bits.
    Shl,
    /// Right shift, by the amount modulo the type's bits; arithmetic for signed types.
    Shr,
    /// The lesser number; a NaN is passed over.
    Min,
    /// The greater number; a NaN is passed over.
    Max,
    /// The first float with the sign of the second.
    Copysign,
    /// `powf`, within OpenCL's ulp bound.
    Pow,
    /// `atan2`, within OpenCL's ulp bound.
    Atan2,
    /// `hypot`, within OpenCL's ulp bound.
    Hypot,
}

impl Binary {
    /// Every one.
    pub const ALL: [Self; 17] = {
        use Binary::*;
        [
            Add, Sub, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max, Copysign, Pow,
            Atan2, Hypot,
        ]
    };

    /// Whether values of type `ty` have this operation.
    pub fn takes(self, ty: Scalar) -> bool {
        match self {
            Self::And | Self::Or | Self::Xor => !ty.is_float(),
            Self::MulHigh | Self::Shl | Self::Shr => ty.is_integer(),
            Self::Copysign | Self::Pow | Self::Atan2 | Self::Hypot => ty.is_float(),
            _ => ty != Scalar::Bool,
        }
    }
}

/// A comparison of two values of one type. Only `Ne` holds of a NaN. `bool`s take `Eq` and `Ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
}

impl Compare {
    /// Every one.
    pub const ALL: [Self; 4] = [Self::Eq, Self::Ne, Self::Lt, Self::Le];
}

/// An indivisible access, with no ordering, to a 32- or 64-bit number. It gives the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// Stores `old op operand`, for `Add`, `Sub`, `Min`, `Max`, `And`, `Or` or `Xor`.
    Update(Binary),
    /// Stores the operand.
    Swap,
    /// Stores the operand if the old value has the bits of this one.
    CompareExchange(Value),
    /// Stores nothing, and ignores the operand.
    Load,
}

/// A combination of one number from each of the `n` items of a group, `a[0]` to `a[n - 1]` in the
/// order of their local ids, dimension 0 fastest. Every device follows these trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// For `step` from half of `n.next_power_of_two()`, halving down to 1: each `i < step` with
    /// `i + step < n` takes `a[i] = a[i] op a[i + step]`. Every item gets `a[0]`.
    /// `op` is `Add`, `Min` or `Max`.
    Reduce(Binary),
    /// For `step` from 1, doubling while below `n`: all `i >= step` at once take
    /// `a[i] = a[i - step] + a[i]`. Item `i` gets `a[i - 1]`, and item 0 gets zero.
    PrefixSum,
    /// Only the [`crate::WARP`] items of one warp meet, and no access is ordered.
    Warp(InWarp),
}

/// A combination of one value from each lane of a warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InWarp {
    /// As [`Collective::Reduce`].
    Reduce(Binary),
    /// As [`Collective::PrefixSum`].
    PrefixSum,
    /// Of `Bool`s: the `U32` whose bit `k` is that of lane `k`.
    Ballot,
    /// The `U32` of the lane that this other `U32` names, modulo the number of lanes.
    Shuffle(Value),
}

/// The items that wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    /// All of a group.
    Group,
    /// [`crate::WARP`] consecutive ones, which users know as a sub-group.
    Warp,
}
