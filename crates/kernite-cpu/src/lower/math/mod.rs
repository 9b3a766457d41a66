//! Float functions on vectors: mostly a reduction of the argument, then a polynomial.
//!
//! A lane's result never depends on its neighbours or on the instruction set, but for the bits of
//! a NaN. A formula may leave rare arguments to Rust code.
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
mod power;
mod trigonometric;
mod vector;

use super::lowering::Lowering;
use crate::machine::{General, Reg};
use kernite_ir::{Binary, Math, Value};
use std::cell::RefCell;
use vector::{Condition, Vector};

/// A result, and the lanes in which it is right, unless that is all of them.
struct Formula<'a> {
    result: Vector<'a>,
    domain: Option<Condition<'a>>,
}

impl<'a> Vector<'a> {
    fn everywhere(self) -> Formula<'a> {
        Formula { result: self, domain: None }
    }

    fn only_if(self, domain: Condition<'a>) -> Formula<'a> {
        Formula { result: self, domain: Some(domain) }
    }
}

impl Lowering<'_> {
    pub(super) fn unary_math(&mut self, value: Value, function: Math, a: &[Reg]) -> Vec<Reg> {
        self.apply(value, [a], |[x]| match function {
            Math::Exp => x.exp().everywhere(),
            Math::Exp2 => x.exp2().everywhere(),
            Math::ExpM1 => x.exp_m1().everywhere(),
            Math::Ln => x.ln().everywhere(),
            Math::Log2 => x.log2().everywhere(),
            Math::Log10 => x.log10().everywhere(),
            Math::Ln1p => x.ln_1p().everywhere(),
            Math::Cbrt => x.cbrt().everywhere(),
            Math::Sin => x.sin(),
            Math::Cos => x.cos(),
            Math::Tan => x.tan(),
            Math::Asin => x.asin().everywhere(),
            Math::Acos => x.acos().everywhere(),
            Math::Atan => x.atan().everywhere(),
            Math::Sinh => x.sinh().everywhere(),
            Math::Cosh => x.cosh().everywhere(),
            Math::Tanh => x.tanh().everywhere(),
            Math::Asinh => x.asinh().everywhere(),
            Math::Acosh => x.acosh().everywhere(),
            Math::Atanh => x.atanh().everywhere(),
        })
    }

    pub(super) fn binary_math(
        &mut self,
        value: Value,
        op: Binary,
        a: &[Reg],
        b: &[Reg],
    ) -> Vec<Reg> {
        self.apply(value, [a, b], |[a, b]| match op {
            Binary::Pow => a.powf(b),
            Binary::Atan2 => a.atan2(b).everywhere(),
            Binary::Hypot => a.hypot(b),
            Binary::Rem => a.remainder(b),
            _ => unreachable!("{op:?} needs no formula"),
        })
    }

    /// Emits `formula` for each vector of the operands, and a call of Rust for the lanes it leaves.
    fn apply<const N: usize>(
        &mut self,
        value: Value,
        operands: [&[Reg]; N],
        formula: impl Fn([Vector<'_>; N]) -> Formula<'_>,
    ) -> Vec<Reg> {
        let (ty, mut results) = (self.ty(value), Vec::new());
        let (mut comparison, mut left, mut right) = (None, Vec::new(), Vec::new());
        for part in 0..self.count(ty) {
            let code = RefCell::new(&mut self.code);
            let Formula { result, domain } =
                formula(operands.map(|operand| Vector::new(&code, ty, operand[part])));
            results.push(result.register);
            if let Some(Condition { op, a, b }) = domain {
                comparison = Some(op);
                left.push(a.register);
                right.push(b.register);
            }
        }
        let Some(op) = comparison else { return results };
        let usual = self.compare(op, ty, &left, &right);
        let rare = self.code.general_by(General::Xor, usual, self.all_lanes());
        self.except(rare, value, results)
    }
}
