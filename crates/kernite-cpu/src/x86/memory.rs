//! Instructions that move vectors to and from memory.
//!
//! None touches a scalar outside its mask: another thread may own it, or it may not exist.

use super::assembler::{MaskReg, NO_SOURCE, Operand, Simd};
use super::emitter::Emitter;
use super::general::{extension, truncation};
use super::opcodes::*;
use super::registers::{K1, RAX, RCX, RDX, RSP, V0, V1, V2, vector_place};
use crate::machine::{GeneralReg, Location, Op, Ramp, Register, VectorReg};
use kernite_ir::Scalar;

/// The scalars that an instruction moves.
#[derive(Clone, Copy)]
struct Access {
    ty: Scalar,
    base: GeneralReg,
    displacement: i32,
    /// `None` stands for all lanes.
    mask: Option<Location>,
}

impl Access {
    fn start(self) -> Operand {
        Operand::At(self.base, self.displacement)
    }

    fn indexed(self, index: impl Register) -> Operand {
        Operand::indexed(self.base, index, self.ty.size(), self.displacement)
    }
}

/// The store of one `ty` from a vector.
fn extraction(ty: Scalar) -> Opcode {
    [VPEXTRB, VPEXTRW, VPEXTRD, VPEXTRQ][ty.size().ilog2() as usize]
}

/// A lane in the place of `vector` on the stack.
fn lane_of(vector: VectorReg, lane: usize, ty: Scalar) -> Operand {
    Operand::At(RSP, 64 * i32::from(vector.0) + (lane * ty.size()) as i32)
}

impl Emitter {
    /// Gives the register in which it has left what it loads: `out`, unless it needs another.
    pub(super) fn access(
        &mut self,
        op: Op,
        out: VectorReg,
        [pointer, mask, c, d]: [Location; 4],
    ) -> VectorReg {
        let (ty, displacement, value, indices) = match op {
            Op::LoadLanes(ty, displacement) => (ty, displacement, None, None),
            Op::Gather(ty, displacement) => (ty, displacement, None, Some(c)),
            Op::StoreLanes(ty, displacement) => (ty, displacement, Some(c), None),
            Op::Scatter(ty, displacement) => (ty, displacement, Some(c), Some(d)),
            _ => return self.at_one_address(op, out, [pointer, mask, c]),
        };
        let base = self.in_general(pointer, RAX);
        let all = self.all_lanes(ty) as u64;
        let is_full = matches!(mask, Location::Immediate(bits) if bits & all == all);
        let access = Access { ty, base, displacement, mask: (!is_full).then_some(mask) };
        match (indices, value) {
            (None, _) => self.consecutive(access, out, value),
            (Some(indices), None) => {
                match is_full {
                    true => self.load_and_insert(access, indices),
                    false => self.scattered(access, indices, None, mask),
                }
                return V0;
            }
            (Some(indices), Some(value)) => match self.is_avx512() {
                true if ty.size() >= 4 => self.scattered(access, indices, Some(value), mask),
                false if is_full => self.extract_and_store(access, indices, value),
                _ => self.store_each_active(access, indices, value, mask),
            },
        }
        out
    }

    fn at_one_address(
        &mut self,
        op: Op,
        out: VectorReg,
        [pointer, index, vector]: [Location; 3],
    ) -> VectorReg {
        let (Op::LoadBroadcast(ty, at)
        | Op::StoreFirst(ty, at)
        | Op::LoadRow(ty, _, at)
        | Op::StoreRow(ty, _, at)) = op
        else {
            unreachable!("{op:?} is no access")
        };
        let address = self.address(pointer, index, ty, at);
        let instruction = match op {
            Op::LoadBroadcast(..) => Simd::new(sized(VPBROADCAST, ty), out, NO_SOURCE, address),
            Op::LoadRow(_, 0, _) => Simd::new(VMOVUP[0], out, NO_SOURCE, address).short(),
            Op::LoadRow(_, row, _) => {
                Simd::new(VINSERTI128, out, self.in_vector(vector, V1), address).with(row)
            }
            Op::StoreRow(_, 0, _) => {
                Simd::new(VMOVUP_STORE[0], self.in_vector(vector, V1), NO_SOURCE, address).short()
            }
            Op::StoreRow(_, row, _) => {
                Simd::new(VEXTRACTI128, self.in_vector(vector, V1), NO_SOURCE, address).with(row)
            }
            _ => Simd::new(sized(VMOVS_STORE, ty), self.in_vector(vector, V1), NO_SOURCE, address)
                .short(),
        };
        self.asm.simd(instruction);
        out
    }

    fn consecutive(&mut self, access: Access, out: VectorReg, value: Option<Location>) {
        let Access { ty, mask, .. } = access;
        let Some(mask) = mask else { return self.whole(access, out, value, None) };
        if self.is_avx512() {
            self.load_mask(ty, mask);
            return self.whole(access, out, value, Some(K1));
        }
        // The masked moves of AVX2 are slow or missing, and most masks are full.
        let (partial, done) = (self.asm.label(), self.asm.label());
        self.load_general(RCX, mask);
        self.asm.extended_with(OR.1, Operand::of(RCX), !self.all_lanes(ty));
        self.asm.extended_with(CMP.1, Operand::of(RCX), -1);
        self.asm.jump_if(Condition::NotEqual, partial);
        self.whole(access, out, value, None);
        self.asm.jump(done);
        self.asm.bind(partial);
        if ty.size() < 4 {
            self.lane_by_lane(access, out, value);
        } else {
            self.load_mask(ty, mask);
            let (pair, register) = match value {
                Some(value) => (VPMASKMOV_STORE, self.in_vector(value, V0)),
                None => (VPMASKMOV, out),
            };
            self.simd(sized(pair, ty), register, V2, access.start());
        }
        self.asm.bind(done);
    }

    /// Moves consecutive scalars with one instruction, under a mask register if one is given.
    fn whole(
        &mut self,
        access: Access,
        out: VectorReg,
        value: Option<Location>,
        mask: Option<MaskReg>,
    ) {
        let ty = access.ty;
        let Some(value) = value else {
            let opcode = match (ty.size(), ty.is_signed()) {
                (1, true) => VPMOVSXBD,
                (1, false) => VPMOVZXBD,
                (2, true) => VPMOVSXWD,
                (2, false) => VPMOVZXWD,
                _ => sized(VMOVUP, ty),
            };
            let load = Simd::new(opcode, out, NO_SOURCE, access.start());
            return self.asm.simd(load.zeroing_outside(mask));
        };
        let value = self.in_vector(value, V0);
        let opcode = match ty.size() {
            1 | 2 if !self.is_avx512() => return self.pack_and_store(access, value),
            1 => VPMOVDB,
            2 => VPMOVDW,
            _ => sized(VMOVUP_STORE, ty),
        };
        self.asm.simd(Simd::new(opcode, value, NO_SOURCE, access.start()).under(mask));
    }

    fn pack_and_store(&mut self, access: Access, value: VectorReg) {
        let low_bits = Ramp { size: 4, first: access.ty.unsigned().wrap(!0), step: 0 };
        let low_bits = self.asm.constant(low_bits);
        self.simd(VPAND[0], V0, value, low_bits);
        self.asm.simd(Simd::new(VEXTRACTI128, V0, NO_SOURCE, Operand::of(V1)).with(1));
        self.asm.simd(Simd::new(VPACKUSDW, V0, V0, Operand::of(V1)).short());
        if access.ty.size() == 1 {
            self.asm.simd(Simd::new(VPACKUSWB, V0, V0, Operand::of(V0)).short());
            self.asm.simd(Simd::new(VMOVQ_STORE, V0, NO_SOURCE, access.start()).short());
        } else {
            self.asm.simd(Simd::new(VMOVUP_STORE[0], V0, NO_SOURCE, access.start()).short());
        }
    }

    /// Scatters `value`, or gathers into the first vector, with one instruction.
    fn scattered(
        &mut self,
        access: Access,
        indices: Location,
        value: Option<Location>,
        mask: Location,
    ) {
        self.load_mask(access.ty, mask);
        let address = access.indexed(self.in_vector(indices, V1));
        let (pair, register) = match value {
            Some(value) => (VPSCATTERD, self.in_vector(value, V0)),
            None => {
                // A gather merges into its result, and would wait for the old one.
                self.simd(VPXOR[0], V0, V0, Operand::of(V0));
                (VPGATHERD, V0)
            }
        };
        let (mask, signs) = if self.is_avx512() { (Some(K1), NO_SOURCE) } else { (None, V2) };
        self.asm.simd(Simd::new(sized(pair, access.ty), register, signs, address).under(mask));
    }

    /// Gathers all lanes into the first vector. The instruction for that takes several times as
    /// long on AMD's processors, and on those of Intel that are guarded against "Downfall".
    fn load_and_insert(&mut self, access: Access, indices: Location) {
        let (ty, per_row) = (access.ty, 16 / access.ty.size());
        // A short stride from the pointer needs no indices.
        let is_short = |bits: u64| (bits as i32).unsigned_abs() < 1 << 16;
        let ramp = match indices {
            Location::Constant(ramp) if is_short(ramp.first) && is_short(ramp.step) => Some(ramp),
            _ => None,
        };
        if ramp.is_none() {
            let indices = self.in_vector(indices, V1);
            self.simd(VMOVUP_STORE[0], indices, NO_SOURCE, vector_place(V1));
        }
        for row in 0..self.asm.vector_bytes / 16 {
            let part = if row == 0 { V0 } else { V2 };
            for place in 0..per_row {
                let lane = row * per_row + place;
                let address = if let Some(Ramp { first, step, .. }) = ramp {
                    let index = (first + lane as u64 * step) as i32;
                    Operand::At(access.base, access.displacement + index * ty.size() as i32)
                } else {
                    self.asm.general(MOVSXD, RDX, lane_of(V1, lane, Scalar::I32));
                    access.indexed(RDX)
                };
                let load = match place {
                    0 => Simd::new(sized(VPBROADCAST, ty), part, NO_SOURCE, address),
                    _ => Simd::new(sized(VPINSR, ty), part, part, address).with(place as u8),
                };
                self.asm.vex(load.short());
            }
            if row > 0 {
                self.asm.simd(Simd::new(VINSERTI128, V0, V0, Operand::of(V2)).with(row as u8));
            }
        }
    }

    /// Scatters in a loop over the bits of `mask`, which is easier to predict than a test of each.
    fn store_each_active(
        &mut self,
        access: Access,
        indices: Location,
        value: Location,
        mask: Location,
    ) {
        let (ty, again, done) = (access.ty, self.asm.label(), self.asm.label());
        for (vector, scratch) in [(value, V0), (indices, V1)] {
            let register = self.in_vector(vector, scratch);
            self.simd(VMOVUP_STORE[0], register, NO_SOURCE, vector_place(scratch));
        }
        self.load_general(RCX, mask);
        self.asm.extended_with(AND.1, Operand::of(RCX), self.all_lanes(ty));
        self.asm.jump_if(Condition::Equal, done);
        self.asm.bind(again);
        self.asm.general(TZCNT, RDX, Operand::of(RCX));
        let own = Operand::indexed(RSP, RDX, ty.size().max(4), 64 * i32::from(V0.0));
        self.asm.vex(Simd::new(sized(VPBROADCAST, ty), V0, NO_SOURCE, own).short());
        self.asm.general(MOVSXD, RDX, Operand::indexed(RSP, RDX, 4, 64 * i32::from(V1.0)));
        let store = Simd::new(extraction(ty), V0, NO_SOURCE, access.indexed(RDX));
        self.asm.vex(store.short().with(0));
        self.asm.general(LEA, RDX, Operand::At(RCX, -1));
        self.asm.general(AND.0, RCX, Operand::of(RDX));
        self.asm.jump_if(Condition::NotEqual, again);
        self.asm.bind(done);
    }

    /// Scatters all lanes with AVX2. Stores to the stack would take places in the queue from those
    /// that wait for memory.
    fn extract_and_store(&mut self, access: Access, indices: Location, value: Location) {
        let (size, lane_size) = (access.ty.size(), access.ty.size().max(4));
        let (mut value, mut indices) = (self.in_vector(value, V0), self.in_vector(indices, V1));
        for lane in 0..32 / lane_size {
            let halves = [(&mut value, V0, lane * lane_size), (&mut indices, V1, lane * 4)];
            for (vector, scratch, _) in halves.into_iter().filter(|&(.., byte)| byte == 16) {
                let whole = std::mem::replace(vector, scratch);
                self.asm
                    .simd(Simd::new(VEXTRACTI128, whole, NO_SOURCE, Operand::of(scratch)).with(1));
            }
            let index = Simd::new(VPEXTRD, indices, NO_SOURCE, Operand::of(RDX));
            self.asm.simd(index.short().with(lane as u8 % 4));
            self.asm.general(MOVSXD, RDX, Operand::of(RDX));
            let store = Simd::new(extraction(access.ty), value, NO_SOURCE, access.indexed(RDX));
            self.asm.simd(store.short().with((lane * lane_size % 16 / size) as u8));
        }
    }

    /// Moves the short scalars of the mask in `rcx` one at a time, by way of the stack.
    fn lane_by_lane(&mut self, access: Access, out: VectorReg, value: Option<Location>) {
        let ty = access.ty;
        if let Some(value) = value {
            let register = self.in_vector(value, V0);
            self.simd(VMOVUP_STORE[0], register, NO_SOURCE, vector_place(V0));
        }
        for lane in 0..self.all_lanes(ty).count_ones() as usize {
            let skip = self.asm.label();
            self.asm.extended_with(TEST_IMM32, Operand::of(RCX), 1 << lane);
            self.asm.jump_if(Condition::Equal, skip);
            let address = Operand::At(access.base, access.displacement + (lane * ty.size()) as i32);
            let in_vector = (Scalar::U32, lane_of(V0, lane, Scalar::U32));
            let (from, to) = match value {
                Some(_) => (in_vector, (ty, address)),
                None => ((ty, address), in_vector),
            };
            self.asm.general(extension(from.0), RDX, from.1);
            self.asm.general(truncation(to.0), RDX, to.1);
            self.asm.bind(skip);
        }
        if value.is_none() {
            self.simd(VMOVUP[0], out, NO_SOURCE, vector_place(V0));
        }
    }
}
