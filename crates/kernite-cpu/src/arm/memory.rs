//! Instructions that move vectors to and from memory.
//!
//! None touches a scalar outside its mask: another thread may own it, or it may not exist. NEON has
//! no masked or scattered moves, so only consecutive scalars under a full mask move at once.

use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::{V0, V1, X13, X14, X15, X16, ZERO};
use crate::machine::{GeneralReg, Location, Op, VectorReg};
use kernite_ir::Scalar;

/// The scalars that an instruction moves.
#[derive(Clone, Copy)]
struct Access {
    ty: Scalar,
    base: GeneralReg,
    displacement: i32,
    /// The vector that is read or written.
    vector: VectorReg,
    stores: bool,
}

impl Access {
    fn lanes(self) -> u32 {
        if self.ty.size() == 8 { 2 } else { 4 }
    }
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
        let base = self.in_general(pointer, X13);
        let indices = indices.map(|indices| self.in_vector(indices, V1));
        let vector = match value {
            Some(value) => self.in_vector(value, V0),
            None if indices == Some(out) => V0,
            None => out,
        };
        let access = Access { ty, base, displacement, vector, stores: value.is_some() };
        let all = (1 << access.lanes()) - 1;
        let is_full = matches!(mask, Location::Immediate(bits) if bits & all == all);
        match ((!is_full).then(|| self.in_general(mask, X14)), indices) {
            (None, None) => self.whole(access),
            (Some(mask), None) => self.consecutive(access, mask),
            (mask, Some(_)) => self.lane_by_lane(access, mask, indices),
        }
        vector
    }

    /// A vector has just one row.
    fn at_one_address(
        &mut self,
        op: Op,
        out: VectorReg,
        [pointer, index, vector]: [Location; 3],
    ) -> VectorReg {
        let (ty, at, bytes, stored) = match op {
            Op::LoadBroadcast(ty, at) => (ty, at, ty.size(), None),
            Op::LoadRow(ty, _, at) => (ty, at, 16, None),
            Op::StoreFirst(ty, at) => (ty, at, ty.size(), Some(self.in_vector(vector, V0))),
            Op::StoreRow(ty, _, at) => (ty, at, 16, Some(self.in_vector(vector, V0))),
            _ => unreachable!("{op:?} is no access"),
        };
        let (base, transfer) = (
            self.address(pointer, index, ty),
            if stored.is_some() { str_vector } else { ldr_vector },
        );
        self.asm.transfer(transfer(bytes), stored.unwrap_or(out), base, at);
        if let Op::LoadBroadcast(..) = op {
            self.asm.unary(at_lane(DUP_LANE, ty, 0), out, out);
        }
        out
    }

    fn consecutive(&mut self, access: Access, mask: GeneralReg) {
        let (partial, done, lanes) = (self.asm.label(), self.asm.label(), access.lanes());
        self.asm.unary(bitfield(UBFM, 0, lanes - 1), X15, mask);
        self.asm.with_immediate(SUBS_IMM, ZERO, X15, (1 << lanes) - 1);
        self.asm.jump_if(Condition::NotEqual, partial);
        self.whole(access);
        self.asm.jump(done);
        self.asm.bind(partial);
        self.lane_by_lane(access, Some(mask), None);
        self.asm.bind(done);
    }

    fn whole(&mut self, access: Access) {
        let Access { ty, base, displacement, mut vector, stores } = access;
        let bytes = access.lanes() as usize * ty.size();
        let narrow_sizes = [1, 2].into_iter().filter(|&size| size >= ty.size());
        if stores {
            for size in narrow_sizes.rev() {
                self.asm.unary(xtn(size), V1, std::mem::replace(&mut vector, V1));
            }
            self.asm.transfer(str_vector(bytes), vector, base, displacement);
        } else {
            self.asm.transfer(ldr_vector(bytes), vector, base, displacement);
            narrow_sizes.for_each(|size| self.asm.unary(xtl(ty.is_signed(), size), vector, vector));
        }
    }

    /// Moves one scalar at a time, by way of a general register.
    fn lane_by_lane(
        &mut self,
        access: Access,
        mask: Option<GeneralReg>,
        indices: Option<VectorReg>,
    ) {
        let Access { ty, mut base, displacement, vector, stores } = access;
        if displacement != 0 {
            self.asm.add(X13, base, displacement.into());
            base = X13;
        }
        let transfer = if stores { str(ty) } else { ldr(ty) };
        for lane in 0..access.lanes() {
            let skip = self.asm.label();
            mask.into_iter().for_each(|mask| self.asm.skip_unless(mask, lane, skip));
            if stores {
                self.asm.unary(at_lane(UMOV, ty, lane), X16, vector);
            }
            if let Some(indices) = indices {
                self.asm.unary(at_lane(SMOV, Scalar::I32, lane), X15, indices);
                self.asm.indexed(transfer, X16, base, X15);
            } else {
                self.asm.transfer(transfer, X16, base, (lane as usize * ty.size()) as i32);
            }
            if !stores {
                self.asm.unary(at_lane(INS, ty, lane), vector, X16);
            }
            self.asm.bind(skip);
        }
    }
}
