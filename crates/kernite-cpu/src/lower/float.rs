//! Float operations on vectors. Those that floats lack give `None`.

use super::lowering::Lowering;
use crate::machine::Lanewise::{Add, And, Div, Max, Min, Mul, Or, Sub, Xor};
use crate::machine::{Op, Reg, Rounding};
use kernite_ir::formulas::{Function, bits, sign_bit};
use kernite_ir::{Binary, Compare, Expr, Scalar, Unary, Value};

impl Lowering<'_> {
    pub(super) fn float_unary(&mut self, value: Value, op: Unary, a: Value) -> Option<Vec<Reg>> {
        let (ty, a) = (self.ty(a), self.vectors(a));
        Some(match op {
            Unary::Neg => self.lanewise_by(Xor, ty, &a, sign_bit(ty)),
            Unary::Abs => self.map(&a, |this, a| this.abs(ty, a)),
            Unary::Sqrt => self.map(&a, |this, a| this.code.pure(Op::Sqrt(ty), &[a])),
            Unary::Floor => self.round(Rounding::Down, ty, &a),
            Unary::Ceil => self.round(Rounding::Up, ty, &a),
            Unary::Trunc => self.round(Rounding::Zero, ty, &a),
            Unary::RoundEven => self.round(Rounding::Even, ty, &a),
            Unary::Round => {
                // A whole half would carry the float just below it up to one.
                let almost_half = self.code.splat(ty, bits(ty, 0.5) - 1);
                let nudges = self.map(&a, |this, a| this.copysign(ty, almost_half, a));
                let nudged = self.lanewise(Add, ty, &a, &nudges);
                self.round(Rounding::Zero, ty, &nudged)
            }
            Unary::Math(function) => self.math(value, Function::Unary(function), &a, &a),
            Unary::Not | Unary::CountOnes | Unary::LeadingZeros => return None,
        })
    }

    pub(super) fn float_binary(
        &mut self,
        value: Value,
        op: Binary,
        a: Value,
        b: Value,
    ) -> Option<Vec<Reg>> {
        let ty = self.ty(value);
        if let Some(fused) = self.fuse(op, a, b) {
            return Some(fused);
        }
        let is_number = |a| self.program.constant(a).is_some_and(|bits| !ty.float(bits).is_nan());
        let (a_is_number, b_is_number) = (is_number(a), is_number(b));
        let b_is_two = self.program.constant(b) == Some(bits(ty, 2.0));
        let reciprocal = self.program.reciprocal(b);
        let (a, b) = (self.vectors(a), self.vectors(b));
        let lesser_or_greater = if op == Binary::Min { Min } else { Max };
        Some(match op {
            Binary::Mul => self.lanewise(Mul, ty, &a, &b),
            Binary::Div => match reciprocal {
                Some(factor) => self.lanewise_by(Mul, ty, &a, factor),
                None => self.lanewise(Div, ty, &a, &b),
            },
            // The instructions give their second operand if either is NaN.
            Binary::Min | Binary::Max if b_is_number => {
                self.lanewise(lesser_or_greater, ty, &a, &b)
            }
            Binary::Min | Binary::Max if a_is_number => {
                self.lanewise(lesser_or_greater, ty, &b, &a)
            }
            Binary::Add | Binary::Sub | Binary::Min | Binary::Max => {
                self.zip(&a, &b, |this, a, b| this.on_float_lanes(op, ty, a, b))
            }
            Binary::Copysign => self.zip(&a, &b, |this, a, b| this.copysign(ty, a, b)),
            Binary::Pow if b_is_two => self.lanewise(Mul, ty, &a, &a),
            Binary::Pow | Binary::Atan2 | Binary::Hypot | Binary::Rem => {
                self.math(value, Function::Binary(op), &a, &b)
            }
            _ => return None,
        })
    }

    /// A sum, a difference, a minimum or a maximum.
    pub(super) fn on_float_lanes(&mut self, op: Binary, ty: Scalar, a: Reg, b: Reg) -> Reg {
        if let Binary::Add | Binary::Sub = op {
            return self.code.lanewise(if op == Binary::Add { Add } else { Sub }, ty, a, b);
        }
        let extreme = self.code.lanewise(if op == Binary::Min { Min } else { Max }, ty, a, b);
        self.pick(Compare::Eq, ty, [b, b, extreme, a])
    }

    /// A sum or difference with a product in it, rounded once, if the kernel allows that.
    fn fuse(&mut self, op: Binary, a: Value, b: Value) -> Option<Vec<Reg>> {
        let (program, ty) = (self.program, self.ty(a));
        let factors = |value: Value| match program[value].expr {
            Expr::Binary(Binary::Mul, x, y) if !program.has_strict_math() => Some([x, y]),
            _ => None,
        };
        let (operands, negated) = match (op, factors(a), factors(b)) {
            (Binary::Add, _, Some([x, y])) => ([x, y, a], None),
            (Binary::Add, Some([x, y]), _) => ([x, y, b], None),
            (Binary::Sub, _, Some([x, y])) => ([x, y, a], Some(0)),
            (Binary::Sub, Some([x, y]), _) => ([x, y, b], Some(2)),
            _ => return None,
        };
        let mut operands = operands.map(|operand| self.vectors(operand));
        if let Some(negated) = negated {
            operands[negated] = self.lanewise_by(Xor, ty, &operands[negated], sign_bit(ty));
        }
        Some(self.mul_add(ty, operands))
    }

    pub(super) fn abs(&mut self, ty: Scalar, a: Reg) -> Reg {
        self.code.lanewise_by(And, ty, a, !sign_bit(ty))
    }

    fn copysign(&mut self, ty: Scalar, magnitude: Reg, sign: Reg) -> Reg {
        let magnitude = self.abs(ty, magnitude);
        let sign = self.code.lanewise_by(And, ty, sign, sign_bit(ty));
        self.code.lanewise(Or, ty, magnitude, sign)
    }
}
