//! Lowers an expression by its kind, type and variability.

use super::lowering::Lowering;
use crate::machine::{General, Lanewise, Op, Reg};
use kernite_ir::{Binary, Compare, Expr, Scalar, Unary, Value, Variability};

impl Lowering<'_> {
    /// The registers of `value`, which a `Let` defines.
    pub(super) fn expression(&mut self, value: Value) -> Vec<Reg> {
        let (ty, expr) = (self.ty(value), self.program[value].expr);
        let mut on_integers = !ty.is_float();
        expr.operands(|operand| on_integers &= !self.ty(operand).is_float());
        if on_integers && expr.is_pure() && self.divergence.get(value) != Variability::Varying {
            return vec![self.in_general_registers(value)];
        }
        let vectors = match expr {
            Expr::Load(at) => return self.load(value, at),
            Expr::Collective(op, a, place) => return self.collective(value, op, a, place),
            Expr::Atomic(op, at, a) => return self.atomic(value, op, at, a),
            Expr::Compare(op, a, b) => return vec![self.comparison(value, op, a, b)],
            _ if ty == Scalar::Bool => return vec![self.on_masks(expr)],
            Expr::Unary(op, a) if ty.is_float() => self.float_unary(value, op, a),
            Expr::Binary(op, a, b) if ty.is_float() => self.float_binary(value, op, a, b),
            Expr::Unary(op, a) => {
                let a = self.vectors(a);
                Some(self.map(&a, |this, a| this.integer_unary(op, ty, a)))
            }
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
                Some(self.integer_binary(value, op, a, b))
            }
            Expr::MulAdd(a, b, c) => {
                let operands = [a, b, c].map(|operand| self.vectors(operand));
                Some(self.mul_add(ty, operands))
            }
            Expr::Select(test, a, b) => Some(self.select(test, a, b)),
            Expr::Cast(a) | Expr::Widen(a) => Some(self.cast(value, a)),
            Expr::Bitcast(a) => Some(self.vectors(a)),
            _ => None,
        };
        let vectors = vectors.unwrap_or_else(|| self.evaluate_in_rust(value, self.mask));
        self.settle(value, vectors)
    }

    /// A uniform integer or `bool`, or lane 0 of a linear integer.
    fn in_general_registers(&mut self, value: Value) -> Reg {
        let (ty, expr) = (self.ty(value), self.program[value].expr);
        let raw = match expr {
            Expr::Unary(op, a) => {
                let a = self.register(a);
                return self.scalar_unary(op, ty, a);
            }
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
                let exact =
                    matches!(expr, Expr::Exact(..)) && self.is_uniform(a) && self.is_uniform(b);
                let (a, b) = (self.register(a), self.register(b));
                let raw = self.scalar_binary(op, ty, a, b);
                use Binary::{And, Max, Min, Or, Rem, Shr, Xor};
                if exact || matches!(op, And | Or | Xor | Shr | Min | Max | Rem) {
                    return raw;
                }
                raw
            }
            Expr::Compare(op, a, b) => {
                let operands = [a, b].map(|operand| self.register(operand));
                return self.code.pure(Op::Test(op, self.ty(a)), &operands);
            }
            Expr::Select(test, a, b) => {
                let [test, a, b] = [test, a, b].map(|operand| self.register(operand));
                return self.code.choose(test, a, b);
            }
            // The bits of a wider type are then canonical already.
            Expr::Cast(a)
                if self.ty(a).range().0 >= ty.range().0 && self.ty(a).range().1 <= ty.range().1 =>
            {
                return self.register(a);
            }
            Expr::Cast(a) | Expr::Widen(a) | Expr::Bitcast(a) => self.register(a),
            _ => unreachable!("{expr:?} is not pure, or has no `Let`"),
        };
        self.code.pure(Op::Extend(ty), &[raw])
    }

    fn scalar_unary(&mut self, op: Unary, ty: Scalar, a: Reg) -> Reg {
        let unsigned = self.code.pure(Op::Extend(ty.unsigned()), &[a]);
        match op {
            Unary::Not => self.code.general_by(General::Xor, a, ty.wrap(u64::MAX)),
            Unary::Neg => {
                let zero = self.code.immediate(0);
                let raw = self.code.general(General::Sub, zero, a);
                self.code.pure(Op::Extend(ty), &[raw])
            }
            Unary::CountOnes => self.code.pure(Op::CountOnes, &[unsigned]),
            Unary::LeadingZeros => {
                let zeros = self.code.pure(Op::LeadingZeros, &[unsigned]);
                self.code.general_by(General::Sub, zeros, (64 - ty.bits()).into())
            }
            _ => unreachable!("{op:?} takes a float"),
        }
    }

    /// `a op b`, whose bits beyond those of `ty` may be wrong.
    pub(super) fn scalar_binary(&mut self, op: Binary, ty: Scalar, a: Reg, mut b: Reg) -> Reg {
        let signed = ty.is_signed();
        let op = match op {
            Binary::Add => General::Add,
            Binary::Sub => General::Sub,
            Binary::Mul => General::Mul,
            Binary::Div => General::Div { signed },
            Binary::Rem => General::Rem { signed },
            Binary::And => General::And,
            Binary::Or => General::Or,
            Binary::Xor => General::Xor,
            Binary::MulHigh if ty.size() == 8 => General::MulHigh { signed },
            Binary::MulHigh => {
                let product = self.code.general(General::Mul, a, b);
                return self.code.general_by(General::Shr { signed }, product, ty.bits().into());
            }
            Binary::Shl | Binary::Shr => {
                b = self.code.general_by(General::And, b, (ty.bits() - 1).into());
                if op == Binary::Shl { General::Shl } else { General::Shr { signed } }
            }
            Binary::Min | Binary::Max => {
                let operands = if op == Binary::Min { [a, b, a, b] } else { [a, b, b, a] };
                return self.code.pure(Op::Choose(Compare::Lt, ty), &operands);
            }
            _ => unreachable!("{op:?} takes floats"),
        };
        self.code.general(op, a, b)
    }

    fn comparison(&mut self, value: Value, op: Compare, a: Value, b: Value) -> Reg {
        let ty = self.ty(a);
        if ty == Scalar::Bool {
            let differences = self.on_masks(Expr::Binary(Binary::Xor, a, b));
            let flip = if op == Compare::Eq { self.all_lanes() } else { 0 };
            return self.code.general_by(General::Xor, differences, flip);
        }
        let (a, b) = (self.vectors(a), self.vectors(b));
        if !self.is_uniform(value) {
            return self.compare(op, ty, &a, &b);
        }
        let mask = self.compare(op, ty, &a[..1], &b[..1]);
        self.code.general_by(General::And, mask, 1)
    }

    fn on_masks(&mut self, expr: Expr) -> Reg {
        match expr {
            Expr::Unary(Unary::Not, a) => {
                let a = self.as_mask(a);
                self.code.general_by(General::Xor, a, self.all_lanes())
            }
            Expr::Binary(op @ (Binary::And | Binary::Or | Binary::Xor), a, b) => {
                let (a, b) = (self.as_mask(a), self.as_mask(b));
                self.scalar_binary(op, Scalar::U64, a, b)
            }
            Expr::Select(test, a, b) => {
                let [test, a, b] = [test, a, b].map(|operand| self.as_mask(operand));
                self.blend_masks(test, a, b)
            }
            _ => unreachable!("{expr:?} gives no `bool`"),
        }
    }

    fn select(&mut self, test: Value, x: Value, y: Value) -> Vec<Reg> {
        let ty = self.ty(x);
        let (x, y) = (self.vectors(x), self.vectors(y));
        match self.program[test].expr {
            // Comparing again is cheaper than the trip through a general register.
            Expr::Compare(op, a, b)
                if self.ty(a) != Scalar::Bool && self.width(self.ty(a)) == self.width(ty) =>
            {
                let (compared, a, b) = (self.ty(a), self.vectors(a), self.vectors(b));
                (0..x.len()).map(|i| self.pick(op, compared, [a[i], b[i], x[i], y[i]])).collect()
            }
            _ => {
                let mask = self.as_mask(test);
                self.blend(ty, mask, &x, &y)
            }
        }
    }

    pub(super) fn mul_add(&mut self, ty: Scalar, [a, b, c]: [Vec<Reg>; 3]) -> Vec<Reg> {
        (0..a.len()).map(|i| self.code.pure(Op::MulAdd(ty), &[a[i], b[i], c[i]])).collect()
    }

    pub(super) fn lanewise(&mut self, op: Lanewise, ty: Scalar, a: &[Reg], b: &[Reg]) -> Vec<Reg> {
        self.zip(a, b, |this, a, b| this.code.lanewise(op, ty, a, b))
    }

    pub(super) fn lanewise_by(&mut self, op: Lanewise, ty: Scalar, a: &[Reg], b: u64) -> Vec<Reg> {
        self.map(a, |this, a| this.code.lanewise_by(op, ty, a, b))
    }
}
