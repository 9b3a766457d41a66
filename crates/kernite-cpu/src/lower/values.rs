//! Gives a value in the form that its user needs.

use super::lowering::Lowering;
use super::table::TableEntry;
use crate::machine::{Class, General, Lanes, Lanewise, Op, Reg, Word};
use kernite_ir::{Compare, Expr, Id, Scalar, Value, Variability};

/// The type of the lanes that hold a `ty`.
pub(super) fn lane_type(ty: Scalar) -> Scalar {
    match ty.size() {
        4 | 8 => ty,
        _ if ty.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    }
}

impl Lowering<'_> {
    pub(super) fn ty(&self, value: Value) -> Scalar {
        self.program[value].ty
    }

    pub(super) fn is_uniform(&self, value: Value) -> bool {
        self.divergence.get(value) == Variability::Uniform
    }

    /// The lanes of one vector that holds `ty`s.
    pub(super) fn width(&self, ty: Scalar) -> usize {
        self.gang.target.vector_bytes() / lane_type(ty).size()
    }

    /// The vectors of a varying `ty`.
    pub(super) fn count(&self, ty: Scalar) -> usize {
        self.gang.lanes.max(self.width(Scalar::I32)) / self.width(ty)
    }

    /// The classes of the registers of `value`.
    pub(super) fn classes(&self, value: Value) -> Vec<Class> {
        match (self.ty(value), self.divergence.get(value)) {
            (Scalar::Bool, _) => vec![Class::General],
            (ty, Variability::Varying) => vec![Class::Vector; self.count(ty)],
            (ty, _) if ty.is_float() => vec![Class::Vector],
            _ => vec![Class::General],
        }
    }

    /// The one register of a value that is not varying, or of a `bool`.
    pub(super) fn register(&mut self, value: Value) -> Reg {
        let ty = self.ty(value);
        match self.program[value].expr {
            Expr::Constant(bits) if ty.is_float() => self.code.splat(ty, bits),
            Expr::Constant(bits) => self.code.immediate(bits),
            Expr::Input(input) => self.entry(TableEntry::Input(input), ty),
            Expr::Id(id) => self.id(id),
            _ => self.registers[value.index()][0],
        }
    }

    pub(super) fn entry(&mut self, entry: TableEntry, ty: Scalar) -> Reg {
        let (table, offset) = (self.word(Word::Table), entry.offset(self.program));
        let load = if ty.is_float() { Op::LoadBroadcast } else { Op::Load };
        self.code.pure(load(ty, offset), &[table])
    }

    fn id(&mut self, id: Id) -> Reg {
        match id {
            Id::Pass => self.entry(TableEntry::Pass, Scalar::U64),
            Id::Group(dim) => self.entry(TableEntry::Group(dim.into()), Scalar::U64),
            Id::Global(dim) if self.gang.grouped => {
                let origin = self.entry(TableEntry::Origin(dim.into()), Scalar::U64);
                let local = self.id(Id::Local(dim));
                self.code.general(General::Add, origin, local)
            }
            Id::Global(0) | Id::Local(0) => self.x,
            Id::Global(dim) | Id::Local(dim) => self.word(Word::POSITION[usize::from(dim)]),
        }
    }

    /// The canonical bits of a uniform value, in a general register.
    pub(super) fn scalar(&mut self, value: Value) -> Reg {
        let (ty, register) = (self.ty(value), self.register(value));
        if ty.is_float() { self.first_lane(ty, register) } else { register }
    }

    pub(super) fn first_lane(&mut self, ty: Scalar, vector: Reg) -> Reg {
        let bits = self.code.pure(Op::First, &[vector]);
        self.code.pure(Op::Extend(ty), &[bits])
    }

    /// Any value, as vectors. A `bool` is 0 or 1.
    pub(super) fn vectors(&mut self, value: Value) -> Vec<Reg> {
        let (ty, lane) = (self.ty(value), lane_type(self.ty(value)));
        match self.divergence.get(value) {
            Variability::Uniform => {
                let mut vector = self.register(value);
                if !ty.is_float() {
                    vector = self.code.pure(Op::Broadcast(lane), &[vector]);
                }
                vec![vector; self.count(ty)]
            }
            Variability::Linear(stride) => {
                let first = self.register(value);
                self.spread(lane, first, stride)
            }
            Variability::Varying if ty == Scalar::Bool => {
                let mask = self.register(value);
                let [one, zero] =
                    [1, 0].map(|bits| vec![self.code.splat(ty, bits); self.count(ty)]);
                self.blend(ty, mask, &one, &zero)
            }
            Variability::Varying => self.registers[value.index()].clone(),
        }
    }

    /// The vectors whose lane `i` is `first + i * stride`.
    pub(super) fn spread(&mut self, ty: Scalar, first: Reg, stride: i64) -> Vec<Reg> {
        let first = self.code.pure(Op::Broadcast(ty), &[first]);
        let ramps = self.ramps(ty, stride);
        self.map(&ramps, |this, ramp| this.code.lanewise(Lanewise::Add, ty, first, ramp))
    }

    /// The constant vectors whose lane `i` is `i * stride`.
    pub(super) fn ramps(&mut self, ty: Scalar, stride: i64) -> Vec<Reg> {
        let (width, stride) = (self.width(ty) as u64, stride as u64);
        let parts = 0..self.count(ty) as u64;
        parts.map(|part| self.code.ramp(ty, stride.wrapping_mul(part * width), stride)).collect()
    }

    /// Any `bool`, as a mask.
    pub(super) fn as_mask(&mut self, value: Value) -> Reg {
        let register = self.register(value);
        if !self.is_uniform(value) {
            return register;
        }
        // A uniform vector is blended whole, even in a gang of one lane.
        let lanes = self.gang.lanes.max(self.width(Scalar::I32));
        let [all, none] = [u64::MAX >> (64 - lanes), 0].map(|bits| self.code.immediate(bits));
        self.code.choose(register, all, none)
    }

    /// The registers of `value` in the variability of `merge`, which is at least as general.
    pub(super) fn as_merged(&mut self, value: Value, merge: Value) -> Vec<Reg> {
        match (self.ty(merge), self.divergence.get(merge)) {
            (Scalar::Bool, Variability::Varying) => vec![self.as_mask(value)],
            (_, Variability::Varying) => self.vectors(value),
            _ => vec![self.register(value)],
        }
    }

    /// The registers of `value`, whose lanes are these vectors.
    pub(super) fn settle(&mut self, value: Value, vectors: Vec<Reg>) -> Vec<Reg> {
        match (self.ty(value), self.is_uniform(value)) {
            (ty, true) if ty.is_float() => vec![vectors[0]],
            (ty, true) => vec![self.first_lane(ty, vectors[0])],
            (ty @ Scalar::Bool, false) => vec![self.compare_with(Compare::Ne, ty, &vectors, 0)],
            (_, false) => vectors,
        }
    }

    /// The active lanes of a mask.
    pub(super) fn active(&mut self, mask: Reg) -> Reg {
        match self.code.known(self.mask) {
            Some(_) => mask,
            None => self.code.general(General::And, self.mask, mask),
        }
    }

    /// For each vector of `ty`s, a mask that starts with its lanes.
    pub(super) fn split(&mut self, ty: Scalar, mask: Reg) -> Vec<Reg> {
        let starts = (0..self.count(ty) * self.width(ty)).step_by(self.width(ty));
        let shift = General::Shr { signed: false };
        starts.map(|start| self.code.general_by(shift, mask, start as u64)).collect()
    }

    pub(super) fn blend(&mut self, ty: Scalar, mask: Reg, x: &[Reg], y: &[Reg]) -> Vec<Reg> {
        let parts = self.split(ty, mask).into_iter().zip(x).zip(y);
        let blend = |((mask, &x), &y)| {
            let mask = self.for_blend(ty, mask);
            self.code.pure(Op::Blend(ty), &[mask, x, y])
        };
        parts.map(blend).collect()
    }

    /// Writes the lanes of one vector's `mask` to a variable.
    pub(super) fn blend_into(&mut self, ty: Scalar, variable: Reg, mask: Reg, value: Reg) {
        let mask = self.for_blend(ty, mask);
        self.code.assign(variable, Op::Blend(ty), &[mask, value, variable]);
    }

    fn for_blend(&mut self, ty: Scalar, mask: Reg) -> Reg {
        let lanes = Lanes { ty: lane_type(ty).unsigned(), width: self.width(ty) as u64 };
        if self.gang.target.has_masks { mask } else { self.code.spread(lanes, mask) }
    }

    pub(super) fn blend_masks(&mut self, mask: Reg, x: Reg, y: Reg) -> Reg {
        let differences = self.code.general(General::Xor, x, y);
        let changes = self.code.general(General::And, differences, mask);
        self.code.general(General::Xor, y, changes)
    }

    /// Rewrites the operands of a comparison of lanes for a target without unsigned ones.
    fn comparable(&mut self, op: Compare, ty: Scalar, pair: [Reg; 2]) -> (Scalar, [Reg; 2]) {
        let (lane, ordered) = (lane_type(ty), matches!(op, Compare::Lt | Compare::Le));
        if lane.is_float() || lane.is_signed() || !ordered || self.gang.target.full_integers {
            return (lane, pair);
        }
        let sign = 1 << (lane.bits() - 1);
        (lane.signed(), pair.map(|a| self.code.lanewise_by(Lanewise::Xor, lane, a, sign)))
    }

    /// `x` in the lanes in which `a op b`, else `y`; all have lanes of one size.
    pub(super) fn pick(&mut self, op: Compare, ty: Scalar, [a, b, x, y]: [Reg; 4]) -> Reg {
        let (lane, [a, b]) = self.comparable(op, ty, [a, b]);
        self.code.pure(Op::Pick(op, lane), &[a, b, x, y])
    }

    /// The mask of the lanes in which `a op b`.
    pub(super) fn compare(&mut self, op: Compare, ty: Scalar, a: &[Reg], b: &[Reg]) -> Reg {
        let mut mask = self.code.immediate(0);
        for (part, (&a, &b)) in a.iter().zip(b).enumerate() {
            let (lane, operands) = self.comparable(op, ty, [a, b]);
            let bits = self.code.pure(Op::Compare(op, lane), &operands);
            if !self.gang.target.has_masks {
                self.code.compare_lanes(op, lane, operands);
            }
            let bits = self.code.general_by(General::Shl, bits, (part * self.width(ty)) as u64);
            mask = self.code.general(General::Or, bits, mask);
        }
        mask
    }

    pub(super) fn compare_with(&mut self, op: Compare, ty: Scalar, a: &[Reg], bits: u64) -> Reg {
        let b = vec![self.code.splat(ty, bits); a.len()];
        self.compare(op, ty, a, &b)
    }

    pub(super) fn map(&mut self, a: &[Reg], mut f: impl FnMut(&mut Self, Reg) -> Reg) -> Vec<Reg> {
        a.iter().map(|&a| f(self, a)).collect()
    }

    pub(super) fn zip(
        &mut self,
        a: &[Reg],
        b: &[Reg],
        mut f: impl FnMut(&mut Self, Reg, Reg) -> Reg,
    ) -> Vec<Reg> {
        a.iter().zip(b).map(|(&a, &b)| f(self, a, b)).collect()
    }
}
