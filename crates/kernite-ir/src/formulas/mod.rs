//! Float functions for the backends that have none: mostly a reduction of the argument, then a
//! polynomial, in straight-line code.
//!
//! Each step rounds once, so a result is the same on every backend, but for the bits of a NaN. A
//! formula may leave rare arguments to slower code.
//!
//! Each polynomial is a least-squares fit at 80 Chebyshev nodes of the interval that it names,
//! weighted by the relative error of the function that uses it, and computed with 70 digits. Its
//! coefficients were rounded one by one from the lowest power, with the rest fitted anew each time.

mod algebraic;
mod arc;
mod exponential;
mod format;
mod hyperbolic;
mod logarithm;
mod number;
mod power;
mod trigonometric;

use crate::{Binary, Compare, Math, Scalar};
use number::{Condition, Number};
use std::cell::RefCell;

pub use format::{bits, sign_bit};
pub use number::{Emit, Register, Step};

/// A function that has a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// One of one float.
    Unary(Math),
    /// `Pow`, `Atan2`, `Hypot` or `Rem`.
    Binary(Binary),
}

/// What a formula has computed.
#[derive(Clone, Copy, Debug)]
pub struct Formula {
    /// The function's value.
    pub result: Register,
    /// A comparison of two floats that holds where that value is right, unless it always is.
    pub domain: Option<(Compare, Register, Register)>,
}

impl Function {
    /// Emits its formula for these floats, of which a function of one ignores the second.
    pub fn emit(self, code: &mut dyn Emit, ty: Scalar, operands: [Register; 2]) -> Formula {
        let code = RefCell::new(code);
        let [x, y] = operands.map(|register| Number::new(&code, ty, register));
        let Partial { result, domain } = match self {
            Self::Unary(Math::Exp) => x.exp().everywhere(),
            Self::Unary(Math::Exp2) => x.exp2().everywhere(),
            Self::Unary(Math::ExpM1) => x.exp_m1().everywhere(),
            Self::Unary(Math::Ln) => x.ln().everywhere(),
            Self::Unary(Math::Log2) => x.log2().everywhere(),
            Self::Unary(Math::Log10) => x.log10().everywhere(),
            Self::Unary(Math::Ln1p) => x.ln_1p().everywhere(),
            Self::Unary(Math::Cbrt) => x.cbrt().everywhere(),
            Self::Unary(circular @ (Math::Sin | Math::Cos | Math::Tan)) => x.circular(circular),
            Self::Unary(Math::Asin) => x.asin().everywhere(),
            Self::Unary(Math::Acos) => x.acos().everywhere(),
            Self::Unary(Math::Atan) => x.atan().everywhere(),
            Self::Unary(Math::Sinh) => x.sinh().everywhere(),
            Self::Unary(Math::Cosh) => x.cosh().everywhere(),
            Self::Unary(Math::Tanh) => x.tanh().everywhere(),
            Self::Unary(Math::Asinh) => x.asinh().everywhere(),
            Self::Unary(Math::Acosh) => x.acosh().everywhere(),
            Self::Unary(Math::Atanh) => x.atanh().everywhere(),
            Self::Binary(Binary::Pow) => x.powf(y),
            Self::Binary(Binary::Atan2) => x.atan2(y).everywhere(),
            Self::Binary(Binary::Hypot) => x.hypot(y),
            Self::Binary(Binary::Rem) => x.remainder(y),
            Self::Binary(op) => unreachable!("{op:?} needs no formula"),
        };
        let domain = domain.map(|Condition { op, a, b }| (op, a.register, b.register));
        Formula { result: result.register, domain }
    }

    /// Emits `Pow` or `Hypot` for the operands outside the formula's domain.
    pub(crate) fn emit_rare(
        self,
        code: &mut dyn Emit,
        ty: Scalar,
        operands: [Register; 2],
    ) -> Register {
        let code = RefCell::new(code);
        let [x, y] = operands.map(|register| Number::new(&code, ty, register));
        match self {
            Self::Binary(Binary::Pow) => x.extreme_power(y).register,
            Self::Binary(Binary::Hypot) => x.scaled_hypot(y).register,
            _ => unreachable!("{self:?} needs more than straight-line code"),
        }
    }
}

/// Emits `Sin`, `Cos` or `Tan` of `x`, given that its magnitude is `n pi/2 + r`.
pub(crate) fn emit_reduced(
    function: Math,
    code: &mut dyn Emit,
    ty: Scalar,
    x_n_r: [Register; 3],
) -> Register {
    let code = RefCell::new(code);
    let [x, n, r] = x_n_r.map(|register| Number::new(&code, ty, register));
    x.in_quadrant(function, n.bits(), r).register
}

/// A result, and where it is right, unless that is everywhere.
struct Partial<'a> {
    result: Number<'a>,
    domain: Option<Condition<'a>>,
}

impl<'a> Number<'a> {
    fn everywhere(self) -> Partial<'a> {
        Partial { result: self, domain: None }
    }

    fn only_if(self, domain: Condition<'a>) -> Partial<'a> {
        Partial { result: self, domain: Some(domain) }
    }
}
