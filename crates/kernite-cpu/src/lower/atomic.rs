//! Lowers the atomics on integers that need no call: additions and subtractions anywhere, and all
//! others in group memory, which only one thread touches. Lanes take their turns in order.

use super::lowering::Lowering;
use super::site::OPERAND_BYTES;
use super::table::TableEntry;
use crate::machine::{General, Op, Reg, Scope, Word};
use kernite_ir::Scalar::{self, U64};
use kernite_ir::{Address, Atomic, Binary, Compare, Space, Value};

impl Lowering<'_> {
    /// The registers of `value`, or `None` if it is left to Rust code.
    pub(super) fn atomic(
        &mut self,
        value: Value,
        op: Atomic,
        at: Address,
        operand: Value,
    ) -> Option<Vec<Reg>> {
        let (ty, is_owned) =
            (self.ty(value), matches!(self.program[at.memory].space, Space::Group(_)));
        let is_sum = matches!(op, Atomic::Update(Binary::Add | Binary::Sub));
        if ty.is_float() || !is_owned && !is_sum {
            return None;
        }
        let memory = self.entry(TableEntry::Address(at.memory), U64);
        let current = if let Atomic::CompareExchange(current) = op { current } else { operand };
        let apply = |this: &mut Self, [index, operand, current]: [Reg; 3]| {
            let pointer = this.code.pure(Op::Offset(ty), &[memory, index]);
            if is_owned {
                return this.update(op, ty, pointer, operand, current);
            }
            let amount = this.signed_amount(op, operand);
            this.code.keep(Op::FetchAdd(ty), &[pointer, amount])
        };
        let operands = [at.index, operand, current];
        if self.gang.lanes == 1 {
            let operands = operands.map(|operand| self.register(operand));
            return Some(vec![apply(self, operands)]);
        }
        if !(is_sum && self.is_uniform(at.index)) {
            return Some(self.each_lane(ty, operands, apply));
        }
        // One access serves all lanes, and each gets what those before it have left.
        let zero = self.code.immediate(0);
        let total = self.code.loop_variable(zero);
        let before = self.each_lane(ty, operands, |this, [_, operand, _]| {
            let amount = this.signed_amount(op, total);
            let before = this.code.read(Op::Move, &[amount]);
            this.code.assign(total, Op::General(General::Add), &[total, operand]);
            before
        });
        let (index, total) = (self.register(at.index), self.code.read(Op::Move, &[total]));
        let old = apply(self, [index, total, total]);
        let old = self.code.pure(Op::Broadcast(ty), &[old]);
        Some(self.map(&before, |this, before| this.on_lanes(Binary::Add, ty, old, before)))
    }

    /// What a sum or a difference adds.
    fn signed_amount(&mut self, op: Atomic, operand: Reg) -> Reg {
        if op == Atomic::Update(Binary::Add) {
            return operand;
        }
        let zero = self.code.immediate(0);
        self.code.read(Op::General(General::Sub), &[zero, operand])
    }

    /// Applies `op` with plain accesses, and gives the old value.
    fn update(&mut self, op: Atomic, ty: Scalar, pointer: Reg, operand: Reg, current: Reg) -> Reg {
        let old = self.code.read(Op::Load(ty, 0), &[pointer]);
        let new = match op {
            Atomic::Load => return old,
            Atomic::Swap => operand,
            Atomic::Update(op) => self.scalar_binary(op, ty, old, operand),
            Atomic::CompareExchange(_) => {
                let matches = self.code.pure(Op::Test(Compare::Eq, ty), &[old, current]);
                self.code.pure(Op::Choose, &[matches, operand, old])
            }
        };
        self.code.effect(Op::Store(ty, 0), &[pointer, new]);
        old
    }

    /// Emits a loop over the active lanes, and gives the vectors of what `body` gives in each.
    fn each_lane(
        &mut self,
        ty: Scalar,
        operands: [Value; 3],
        body: impl FnOnce(&mut Self, [Reg; 3]) -> Reg,
    ) -> Vec<Reg> {
        let mut varying: Vec<_> = operands.into_iter().filter(|&a| !self.is_uniform(a)).collect();
        varying.dedup();
        self.leave_operands(&varying, false);
        let (rows, again) = (self.word(Word::Operands), self.code.label());
        let left = self.code.loop_variable(self.mask);
        self.code.open(Scope::Loop);
        self.code.effect(Op::Label(again), &[]);
        let lane = self.code.pure(Op::TrailingZeros, &[left]);
        let own = self.code.pure(Op::Offset(U64), &[rows, lane]);
        let operands = operands.map(|operand| match varying.iter().position(|&a| a == operand) {
            Some(row) => self.code.read(Op::Load(U64, (row * OPERAND_BYTES) as i32), &[own]),
            None => self.register(operand),
        });
        let result = body(self, operands);
        self.code.effect(Op::Store(U64, 0), &[own, result]);
        let below = self.code.general_by(General::Sub, left, 1);
        self.code.assign(left, Op::General(General::And), &[left, below]);
        self.code.branch_if(left, true, again);
        self.code.close();
        let all = self.code.immediate(u64::MAX);
        let wide = self.load_lanes(U64, (rows, 0), all);
        self.resize(U64, ty, &wide)
    }
}
