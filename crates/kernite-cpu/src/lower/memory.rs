//! Lowers loads and stores.
//!
//! Private arrays are laid out by index and then by lane, so that a uniform index is one vector.
//! Varying indices are cut to 32 bits: a launch with a memory too large for that gets one lane.

use super::bundle::without_constant;
use super::gang::Gang;
use super::lowering::Lowering;
use super::table::TableEntry;
use super::values::lane_type;
use crate::machine::{Class, General, Lanewise, Op, Reg, Scope, Word};
use kernite_ir::Scalar::I32;
use kernite_ir::{Address, Compare, Expr, Memory, MemoryId, SHORT_STRIDE, Scalar, Space, Value};

/// A pointer and a displacement.
pub(super) type Start = (Reg, i32);

/// The type as which `memory` holds a `ty`. Private arrays of short integers take whole lanes.
pub(super) fn stored_type(memory: &Memory, ty: Scalar, gang: Gang) -> Scalar {
    let is_widened =
        matches!(memory.space, Space::Private) && memory.element.only_scalar().is_some();
    if is_widened && gang.lanes > 1 { lane_type(ty) } else { ty }
}

/// Where the lanes of an access lie.
enum Pattern {
    /// At this index.
    Same(Start, Reg),
    Consecutive(Start),
    /// At these `I32` indices. If lanes may be idle, the pointer is the memory's own.
    Scattered(Start, Vec<Reg>),
    /// Scattered, unless the indices turn out to be consecutive.
    Unknown(Start, Vec<Reg>),
}

impl Lowering<'_> {
    pub(super) fn load(&mut self, value: Value, at: Address) -> Vec<Reg> {
        let ty = stored_type(&self.program[at.memory], self.ty(value), self.gang);
        let vectors = match self.pattern(at, ty) {
            Pattern::Same(start, index) => {
                let scalar = self.load_uniform(ty, start, index)[0];
                if self.is_uniform(value) {
                    return vec![scalar];
                }
                // An atomic load counts as varying.
                let spread = Op::Broadcast(lane_type(ty));
                let vector = if ty.is_float() { scalar } else { self.code.pure(spread, &[scalar]) };
                vec![vector; self.count(ty)]
            }
            Pattern::Consecutive(start) => {
                if self.gang.grouped && matches!(self.program[at.memory].space, Space::Field(_)) {
                    self.prefetch(ty, start);
                }
                self.load_active(at.memory, ty, start)
            }
            Pattern::Scattered(start, indices) => self.gather_unmasked(ty, start, &indices),
            Pattern::Unknown(start, indices) => {
                let variables: Vec<_> =
                    (0..self.count(ty)).map(|_| self.code.variable(Class::Vector)).collect();
                self.either_way(ty, start, &indices, |this, consecutive| {
                    let vectors = match consecutive {
                        Some(start) => this.load_active(at.memory, ty, start),
                        None => this.gather_unmasked(ty, start, &indices),
                    };
                    for (&variable, vector) in variables.iter().zip(vectors) {
                        this.code.assign(variable, Op::Move, &[vector]);
                    }
                });
                variables
            }
        };
        self.settle(value, vectors)
    }

    /// A group reads in one burst and then computes, during which the processor's own prefetcher
    /// rests. So wide gangs fetch what a later group is likely to read.
    fn prefetch(&mut self, ty: Scalar, (pointer, offset): Start) {
        const LINE: i32 = 64;
        const AHEAD: i32 = 2048;
        let lines = (self.gang.lanes * ty.size()) as i32 / LINE;
        for line in (0..lines).filter(|_| lines > 1) {
            self.code.effect(Op::Prefetch(offset + AHEAD + line * LINE), &[pointer]);
        }
    }

    pub(super) fn load_uniform(
        &mut self,
        ty: Scalar,
        (pointer, offset): Start,
        index: Reg,
    ) -> Vec<Reg> {
        let load = if ty.is_float() { Op::LoadBroadcast } else { Op::Load };
        vec![self.code.read(load(ty, offset), &[pointer, index])]
    }

    pub(super) fn store(&mut self, at: Address, value: Value) {
        let (ty, vectors) =
            (stored_type(&self.program[at.memory], self.ty(value), self.gang), self.vectors(value));
        match self.pattern(at, ty) {
            Pattern::Same((pointer, offset), index) if ty.is_float() && self.is_uniform(value) => {
                self.code.effect(Op::StoreFirst(ty, offset), &[pointer, index, vectors[0]]);
            }
            Pattern::Same((pointer, offset), index) => {
                let bits = self.of_an_active_lane(value);
                self.code.effect(Op::Store(ty, offset), &[pointer, index, bits]);
            }
            Pattern::Consecutive(start) => self.store_active(at.memory, ty, start, &vectors),
            Pattern::Scattered(start, indices) => self.scatter(ty, start, &indices, &vectors),
            Pattern::Unknown(start, indices) => {
                self.either_way(ty, start, &indices, |this, consecutive| match consecutive {
                    Some(start) => this.store_active(at.memory, ty, start, &vectors),
                    None => this.scatter(ty, start, &indices, &vectors),
                });
            }
        }
    }

    /// Whether an access may take idle lanes along, since masks are slow and no other thread minds.
    fn ignores_mask(&self, memory: MemoryId) -> bool {
        let is_owned = matches!(self.program[memory].space, Space::Private | Space::Group(_));
        is_owned && !self.gang.target.has_masks && !self.is_full()
    }

    fn load_active(&mut self, memory: MemoryId, ty: Scalar, start: Start) -> Vec<Reg> {
        let mask =
            if self.ignores_mask(memory) { self.code.immediate(u64::MAX) } else { self.mask };
        self.load_lanes(ty, start, mask)
    }

    fn store_active(&mut self, memory: MemoryId, ty: Scalar, start: Start, vectors: &[Reg]) {
        if !self.ignores_mask(memory) {
            return self.store_lanes(ty, start, self.mask, vectors);
        }
        let (old, all) = (self.load_active(memory, ty, start), self.code.immediate(u64::MAX));
        let new = self.blend(ty, self.mask, vectors, &old);
        self.store_lanes(ty, start, all, &new);
    }

    /// If several lanes are active, their items race, and any of their values will do.
    fn of_an_active_lane(&mut self, value: Value) -> Reg {
        if self.is_uniform(value) {
            return self.scalar(value);
        }
        self.leave_operands(&[value], false);
        let (row, lane) =
            (self.word(Word::Operands), self.code.pure(Op::TrailingZeros, &[self.mask]));
        self.code.read(Op::Load(Scalar::U64, 0), &[row, lane])
    }

    fn pattern(&mut self, at: Address, ty: Scalar) -> Pattern {
        let (index, offset) = without_constant(self.program, at.index);
        let offset = offset * ty.size() as i32;
        if let Space::Private = self.program[at.memory].space {
            return self.private_pattern(Address { index, ..at }, ty, offset);
        }
        let base = self.entry(TableEntry::Address(at.memory), Scalar::U64);
        match self.divergence.get(index).stride().filter(|s| s.unsigned_abs() <= SHORT_STRIDE) {
            Some(stride) => {
                let first = self.register(index);
                let start = (self.code.pure(Op::Offset(ty), &[base, first]), offset);
                match stride {
                    0 => Pattern::Same((base, offset), first),
                    1 => Pattern::Consecutive(start),
                    _ if self.is_full() => Pattern::Scattered(start, self.ramps(I32, stride)),
                    _ => Pattern::Scattered((base, offset), self.indices(index)),
                }
            }
            None if self.divergence.may_count_up(index) => {
                Pattern::Unknown((base, offset), self.indices(index))
            }
            None => Pattern::Scattered((base, offset), self.indices(index)),
        }
    }

    fn private_pattern(&mut self, at: Address, ty: Scalar, offset: i32) -> Pattern {
        let (arrays, lanes) = (self.word(Word::Private), self.gang.lanes);
        let offset = offset * lanes as i32 + self.private_offsets[at.memory.index()] as i32;
        if self.is_uniform(at.index) {
            let index = self.register(at.index);
            let row = self.code.general_by(General::Shl, index, lanes.ilog2().into());
            let start = (self.code.pure(Op::Offset(ty), &[arrays, row]), offset);
            return if lanes == 1 {
                Pattern::Same((arrays, offset), index)
            } else {
                Pattern::Consecutive(start)
            };
        }
        let (indices, lane_numbers) = (self.indices(at.index), self.ramps(I32, 1));
        let rows = self.map(&indices, |this, index| this.shift_left(I32, index, lanes.ilog2()));
        Pattern::Scattered(
            (arrays, offset),
            self.lanewise(Lanewise::Add, I32, &rows, &lane_numbers),
        )
    }

    /// The low 32 bits of an index.
    pub(super) fn indices(&mut self, index: Value) -> Vec<Reg> {
        let source = match self.program[index].expr {
            Expr::Cast(a) | Expr::Widen(a)
                if self.ty(index).size() == 8 && self.ty(a).is_integer() =>
            {
                a
            }
            _ => index,
        };
        let vectors = self.vectors(source);
        self.resize(self.ty(source), I32, &vectors)
    }

    /// Emits an access twice: for active lanes that are consecutive from a start, and for others.
    fn either_way(
        &mut self,
        ty: Scalar,
        (base, offset): Start,
        indices: &[Reg],
        emit: impl Fn(&mut Self, Option<Start>),
    ) {
        let (scattered, done) = (self.code.label(), self.code.label());
        let first = self.first_lane(I32, indices[0]);
        let expected = self.spread(I32, first, 1);
        let astray = self.compare(Compare::Ne, I32, indices, &expected);
        let (astray, pointer) =
            (self.active(astray), self.code.pure(Op::Offset(ty), &[base, first]));
        self.code.branch_if(astray, true, scattered);
        self.code.open(Scope::Plain);
        emit(self, Some((pointer, offset)));
        self.code.close();
        self.code.effect(Op::Jump(done), &[]);
        self.code.effect(Op::Label(scattered), &[]);
        self.code.open(Scope::Plain);
        emit(self, None);
        self.code.close();
        self.code.effect(Op::Label(done), &[]);
    }

    /// The mask and the displacement of each vector of a consecutive access.
    fn runs(&mut self, ty: Scalar, offset: i32, mask: Reg) -> Vec<(Reg, i32)> {
        let offsets = (offset..).step_by(self.width(ty) * ty.size());
        self.split(ty, mask).into_iter().zip(offsets).collect()
    }

    pub(super) fn load_lanes(
        &mut self,
        ty: Scalar,
        (pointer, offset): Start,
        mask: Reg,
    ) -> Vec<Reg> {
        let runs = self.runs(ty, offset, mask).into_iter();
        runs.map(|(mask, at)| self.code.read(Op::LoadLanes(ty, at), &[pointer, mask])).collect()
    }

    pub(super) fn store_lanes(&mut self, ty: Scalar, start: Start, mask: Reg, vectors: &[Reg]) {
        for ((mask, at), &vector) in self.runs(ty, start.1, mask).into_iter().zip(vectors) {
            self.code.effect(Op::StoreLanes(ty, at), &[start.0, mask, vector]);
        }
    }

    /// The mask and the indices of each vector of a scattered access.
    fn scatterings(&mut self, ty: Scalar, indices: &[Reg]) -> Vec<(Reg, Reg)> {
        let indices = match ty.size() {
            8 => indices.iter().flat_map(|&a| [a, self.code.pure(Op::HighHalf, &[a])]).collect(),
            _ => indices.to_vec(),
        };
        self.split(ty, self.mask).into_iter().zip(indices).collect()
    }

    /// Lets idle lanes read the memory's first scalar, since a gather of all lanes is faster.
    fn gather_unmasked(&mut self, ty: Scalar, start: Start, indices: &[Reg]) -> Vec<Reg> {
        if self.is_full() {
            return self.gather(ty, start, indices);
        }
        let first = vec![self.code.splat(I32, (-start.1 / ty.size() as i32) as u64); indices.len()];
        let (safe, active) = (self.blend(I32, self.mask, indices, &first), self.mask);
        self.mask = self.code.immediate(self.all_lanes());
        let vectors = self.gather(ty, start, &safe);
        self.mask = active;
        vectors
    }

    pub(super) fn gather(
        &mut self,
        ty: Scalar,
        (pointer, offset): Start,
        indices: &[Reg],
    ) -> Vec<Reg> {
        if ty.size() < 4 {
            let start = self.code.general_by(General::Add, pointer, i64::from(offset) as u64);
            return self.gather_parts(ty, start, indices);
        }
        let parts = self.scatterings(ty, indices).into_iter();
        parts
            .map(|(mask, at)| self.code.read(Op::Gather(ty, offset), &[pointer, mask, at]))
            .collect()
    }

    pub(super) fn scatter(
        &mut self,
        ty: Scalar,
        (pointer, offset): Start,
        indices: &[Reg],
        vectors: &[Reg],
    ) {
        for ((mask, at), &vector) in self.scatterings(ty, indices).into_iter().zip(vectors) {
            self.code.effect(Op::Scatter(ty, offset), &[pointer, mask, vector, at]);
        }
    }
}
