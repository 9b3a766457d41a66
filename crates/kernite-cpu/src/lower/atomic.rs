//! Lowers atomics. Lanes take their turns in order.
//!
//! Only one thread touches group memory and its own copy of a field that is combined, so those take
//! plain accesses. An aligned load or store is atomic as it is.

use super::lowering::Lowering;
use super::site::OPERAND_BYTES;
use super::table::TableEntry;
use crate::machine::{General, Op, Reg, Scope, Word};
use kernite_ir::Scalar::{self, I32, U64};
use kernite_ir::{Address, Atomic, Binary, Compare, Place, Space, Value};

/// An access to one scalar, all of whose operands are bits in general registers.
#[derive(Clone, Copy)]
struct Access {
    op: Atomic,
    ty: Scalar,
    memory: Reg,
    is_owned: bool,
}

impl Lowering<'_> {
    /// The registers of `value`, if anything uses it.
    pub(super) fn atomic(
        &mut self,
        value: Value,
        op: Atomic,
        at: Address,
        operand: Value,
    ) -> Vec<Reg> {
        let (ty, is_used) = (self.ty(value), self.uses[value.index()] > 0);
        let is_owned = match self.program[at.memory].space {
            Space::Field(field) => self.gang.combines(field),
            _ => true,
        };
        let access =
            Access { op, ty, memory: self.entry(TableEntry::Address(at.memory), U64), is_owned };
        let current = if let Atomic::CompareExchange(current) = op { current } else { operand };
        match op {
            Atomic::Load => return self.load(value, at),
            Atomic::Swap if !is_used => self.store(at, operand),
            _ if self.gang.lanes == 1 => {
                let operands = [at.index, operand, current].map(|operand| self.scalar(operand));
                let old = self.perform(access, operands);
                return vec![if ty.is_float() {
                    self.code.pure(Op::Broadcast(ty), &[old])
                } else {
                    old
                }];
            }
            Atomic::Update(op) if self.is_uniform(at.index) && !is_used => {
                let (index, total) = (self.register(at.index), self.total(op, operand));
                self.perform(access, [index, total, total]);
            }
            Atomic::Update(Binary::Add | Binary::Sub)
                if self.is_uniform(at.index) && ty.is_integer() =>
            {
                return self.shared_sum(access, at.index, operand);
            }
            _ => {
                let operands = [at.index, operand, current];
                return self.each_lane(ty, operands, is_used || !is_owned, |this, operands| {
                    this.perform(access, operands)
                });
            }
        }
        Vec::new()
    }

    /// The bits of the combination of the active lanes of `operand`.
    fn total(&mut self, update: Binary, operand: Value) -> Reg {
        let Place { op, ty, identity, .. } = Place::new(self.program, 0, self.ty(operand), update);
        let mut vectors = self.vectors(operand);
        if !self.is_full() {
            let identities = vec![self.code.splat(ty, identity); vectors.len()];
            vectors = self.blend(ty, self.mask, &vectors, &identities);
        }
        while let [a, b, ..] = vectors[..] {
            vectors.drain(..2);
            vectors.push(self.combine(op, ty, a, b));
        }
        let (mut total, mut words) = (vectors[0], self.width(I32) as u8);
        while usize::from(words) * 4 > ty.size() {
            words /= 2;
            let upper = std::array::from_fn(|word| (word as u8 ^ words) % self.width(I32) as u8);
            let upper = self.code.pure(Op::Shuffle(upper), &[total, total]);
            total = self.combine(op, ty, total, upper);
        }
        self.first_lane(ty, total)
    }

    fn combine(&mut self, op: Binary, ty: Scalar, a: Reg, b: Reg) -> Reg {
        if ty.is_float() { self.on_float_lanes(op, ty, a, b) } else { self.on_lanes(op, ty, a, b) }
    }

    /// One access serves all lanes, and each gets what those before it have left.
    fn shared_sum(&mut self, access: Access, index: Value, operand: Value) -> Vec<Reg> {
        let (ty, zero) = (access.ty, self.code.immediate(0));
        let total = self.code.loop_variable(zero);
        let before =
            self.each_lane(ty, [index, operand, operand], true, |this, [_, operand, _]| {
                let amount = this.signed_amount(access.op, total);
                let before = this.code.read(Op::Move, &[amount]);
                this.code.assign(total, Op::General(General::Add), &[total, operand]);
                before
            });
        let (index, total) = (self.register(index), self.code.read(Op::Move, &[total]));
        let old = self.perform(access, [index, total, total]);
        let old = self.code.pure(Op::Broadcast(ty), &[old]);
        self.map(&before, |this, before| this.on_lanes(Binary::Add, ty, old, before))
    }

    /// What a sum or a difference adds.
    fn signed_amount(&mut self, op: Atomic, operand: Reg) -> Reg {
        if op == Atomic::Update(Binary::Add) {
            return operand;
        }
        let zero = self.code.immediate(0);
        self.code.read(Op::General(General::Sub), &[zero, operand])
    }

    /// Makes the access, and gives the old value.
    fn perform(&mut self, access: Access, [index, operand, current]: [Reg; 3]) -> Reg {
        let Access { op, ty, memory, is_owned } = access;
        if let (Atomic::Update(op), true) = (op, is_owned && ty.is_float()) {
            let old = self.code.read(Op::LoadBroadcast(ty, 0), &[memory, index]);
            let operand = self.code.pure(Op::Broadcast(ty), &[operand]);
            let new = self.on_float_lanes(op, ty, old, operand);
            self.code.effect(Op::StoreFirst(ty, 0), &[memory, index, new]);
            return self.code.pure(Op::First, &[old]);
        } else if is_owned {
            let old = self.code.read(Op::Load(ty, 0), &[memory, index]);
            let new = self.updated(access, old, [operand, current]);
            self.code.effect(Op::Store(ty, 0), &[memory, index, new]);
            return old;
        }
        let pointer = self.code.pure(Op::Offset(ty), &[memory, index]);
        match op {
            Atomic::Update(Binary::Add | Binary::Sub) if ty.is_integer() => {
                let amount = self.signed_amount(op, operand);
                self.code.keep(Op::FetchAdd(ty), &[pointer, amount])
            }
            Atomic::CompareExchange(_) => {
                self.code.keep(Op::CompareExchange(ty), &[pointer, current, operand])
            }
            _ => {
                let first = self.code.read(Op::Load(ty, 0), &[pointer]);
                let (old, again, done) =
                    (self.code.loop_variable(first), self.code.label(), self.code.label());
                self.code.open(Scope::Loop);
                self.code.effect(Op::Label(again), &[]);
                let new = self.updated(access, old, [operand, current]);
                let new = self.code.pure(Op::Extend(ty), &[new]);
                // Leaving out a store that changes nothing keeps the cache line shared.
                self.code.effect(Op::Branch(Compare::Eq, U64, done), &[new, old]);
                let seen = self.code.keep(Op::CompareExchange(ty), &[pointer, old, new]);
                self.code.effect(Op::Branch(Compare::Eq, U64, done), &[seen, old]);
                self.code.assign(old, Op::Move, &[seen]);
                self.code.effect(Op::Jump(again), &[]);
                self.code.close();
                self.code.effect(Op::Label(done), &[]);
                self.code.read(Op::Move, &[old])
            }
        }
    }

    /// What the access makes of `old`.
    fn updated(
        &mut self,
        Access { op, ty, .. }: Access,
        old: Reg,
        [operand, current]: [Reg; 2],
    ) -> Reg {
        match op {
            Atomic::Load => old,
            Atomic::Swap => operand,
            Atomic::Update(op) if ty.is_float() => {
                let [a, b] = [old, operand].map(|bits| self.code.pure(Op::Broadcast(ty), &[bits]));
                let new = self.on_float_lanes(op, ty, a, b);
                self.code.pure(Op::First, &[new])
            }
            Atomic::Update(op) => self.scalar_binary(op, ty, old, operand),
            Atomic::CompareExchange(_) => {
                self.code.pure(Op::Choose(Compare::Eq, U64), &[old, current, operand, old])
            }
        }
    }

    /// Emits `body` for each active lane, with its index and operands. If it is `bulky` that is a
    /// loop, which gives the vectors of what `body` gives in each.
    fn each_lane(
        &mut self,
        ty: Scalar,
        operands: [Value; 3],
        is_bulky: bool,
        mut body: impl FnMut(&mut Self, [Reg; 3]) -> Reg,
    ) -> Vec<Reg> {
        let (rows, all, types) =
            (self.word(Word::Operands), self.code.immediate(u64::MAX), [I32, ty, ty]);
        let start = |row: usize| (row * OPERAND_BYTES) as i32;
        let row_of_each = [0, 1, if operands[2] == operands[1] { 1 } else { 2 }];
        for row in 0..=row_of_each[2] {
            if !self.is_uniform(operands[row]) {
                let vectors =
                    if row == 0 { self.indices(operands[0]) } else { self.vectors(operands[row]) };
                self.store_lanes(types[row], (rows, start(row)), all, &vectors);
            }
        }
        let of_lane = |this: &mut Self, lane: Reg| {
            row_of_each.map(|row| match this.is_uniform(operands[row]) {
                true => this.scalar(operands[row]),
                false => this.code.read(Op::Load(types[row], start(row)), &[rows, lane]),
            })
        };
        if !is_bulky && self.is_full() {
            for lane in 0..self.gang.lanes as u64 {
                let lane = self.code.immediate(lane);
                let operands = of_lane(self, lane);
                body(self, operands);
            }
            return Vec::new();
        }
        let (left, again) = (self.code.loop_variable(self.mask), self.code.label());
        self.code.open(Scope::Loop);
        self.code.effect(Op::Label(again), &[]);
        let lane = self.code.pure(Op::TrailingZeros, &[left]);
        let operands = of_lane(self, lane);
        let result = body(self, operands);
        self.code.effect(Op::Store(ty, start(1)), &[rows, lane, result]);
        let below = self.code.general_by(General::Sub, left, 1);
        self.code.assign(left, Op::General(General::And), &[left, below]);
        self.code.branch_if(left, true, again);
        self.code.close();
        self.load_lanes(ty, (rows, start(1)), all)
    }
}
