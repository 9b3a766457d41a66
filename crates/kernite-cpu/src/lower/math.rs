//! Float functions on vectors, by the [formulas](kernite_ir::formulas) that all backends share.

use super::lowering::Lowering;
use crate::machine::{Builder, General, Lanewise, Op, Reg, Rounding};
use kernite_ir::formulas::{Emit, Formula, Function, Register, Step};
use kernite_ir::{Scalar, Value};

impl Lowering<'_> {
    /// Emits the formula for each vector of the operands, and a call of Rust for the lanes it leaves.
    pub(super) fn math(
        &mut self,
        value: Value,
        function: Function,
        a: &[Reg],
        b: &[Reg],
    ) -> Vec<Reg> {
        let (ty, mut results) = (self.ty(value), Vec::new());
        let (mut comparison, mut left, mut right) = (None, Vec::new(), Vec::new());
        for (&a, &b) in a.iter().zip(b).take(self.count(ty)) {
            let Formula { result, domain } =
                function.emit(&mut self.code, ty, [a.into(), b.into()]);
            results.push(result.into());
            if let Some((op, a, b)) = domain {
                comparison = Some(op);
                left.push(a.into());
                right.push(b.into());
            }
        }
        let Some(op) = comparison else { return results };
        let usual = self.compare(op, ty, &left, &right);
        let rare = self.code.general_by(General::Xor, usual, self.all_lanes());
        self.except(rare, value, results)
    }
}

impl Emit for Builder {
    fn emit(&mut self, step: Step, ty: Scalar, operands: &[Register]) -> Register {
        let op = match step {
            Step::Constant(bits) => return self.splat(ty, bits).into(),
            Step::Add => Op::Lanewise(Lanewise::Add, ty),
            Step::Sub => Op::Lanewise(Lanewise::Sub, ty),
            Step::Mul => Op::Lanewise(Lanewise::Mul, ty),
            Step::Div => Op::Lanewise(Lanewise::Div, ty),
            Step::MulAdd => Op::MulAdd(ty),
            Step::Sqrt => Op::Sqrt(ty),
            Step::Trunc => Op::Round(Rounding::Zero, ty),
            Step::Min => Op::Lanewise(Lanewise::Min, ty),
            Step::Max => Op::Lanewise(Lanewise::Max, ty),
            Step::And => Op::Lanewise(Lanewise::And, ty),
            Step::Xor => Op::Lanewise(Lanewise::Xor, ty),
            Step::ShiftLeft(amount) => Op::ShiftLeft(ty.unsigned(), amount),
            Step::ShiftRight(amount) => Op::ShiftRight(ty.unsigned(), amount),
            Step::Pick(op) => Op::Pick(op, ty),
        };
        self.pure(op, &Vec::from_iter(operands.iter().map(|&register| register.into()))).into()
    }
}
