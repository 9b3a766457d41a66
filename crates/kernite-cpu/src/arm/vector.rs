//! Instructions that compute with vectors.
//!
//! NEON has no mask registers: a mask in use is a vector whose lanes are all ones or all zeroes.

use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::{FRAME, POOL, V0, V1, V2, X13, X14, X15};
use crate::machine::{GeneralReg, Lanewise, Location, Op, Ramp, Rounding, VectorReg};
use kernite_ir::Compare;
use kernite_ir::Scalar::{self, F32, F64, I32, I64, U32, U64};

/// The one instruction that does `op`, if there is one. `FMIN` and `FMAX` treat NaNs otherwise.
fn instruction(op: Lanewise, ty: Scalar) -> Option<Opcode> {
    let (float, signed) = (ty.is_float(), ty.is_signed());
    Some(match op {
        Lanewise::Add => sized(if float { FADD } else { ADD_VECTOR }, ty),
        Lanewise::Sub => sized(if float { FSUB } else { SUB_VECTOR }, ty),
        Lanewise::Mul if float => sized(FMUL, ty),
        Lanewise::Div => sized(FDIV, ty),
        Lanewise::And => AND_VECTOR,
        Lanewise::Or => ORR_VECTOR,
        Lanewise::Xor => EOR_VECTOR,
        Lanewise::Shl => sized(USHL, ty),
        _ if float || ty.size() == 8 => return None,
        Lanewise::Mul => MUL_4S,
        Lanewise::Min if signed => SMIN_4S,
        Lanewise::Max if signed => SMAX_4S,
        Lanewise::Min => UMIN_4S,
        Lanewise::Max => UMAX_4S,
        Lanewise::Shr | Lanewise::MulHalves => return None,
    })
}

impl Emitter {
    pub(super) fn vector(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        let [a, b, c, d] = operands;
        let mut out = if let Location::Vector(register) = result { register } else { V0 };
        match op {
            Op::Lanewise(op, ty) => self.lanewise(op, ty, out, a, b),
            Op::ShiftLeft(ty, amount) | Op::ShiftRight(ty, amount) => {
                let (bits, amount) = (8 * ty.size().max(4) as u32, u32::from(amount));
                let (opcode, field) = match op {
                    Op::ShiftLeft(..) => (SHL, bits + amount),
                    _ => (if ty.is_signed() { SSHR } else { USHR }, 2 * bits - amount),
                };
                self.steps(&[opcode | field << 16], out, a);
            }
            Op::Sqrt(ty) => self.steps(&[sized(FSQRT, ty)], out, a),
            Op::Round(rounding, ty) => {
                let pair = match rounding {
                    Rounding::Even => FRINTN,
                    Rounding::Down => FRINTM,
                    Rounding::Up => FRINTP,
                    Rounding::Zero => FRINTZ,
                };
                self.steps(&[sized(pair, ty)], out, a);
            }
            Op::MulAdd(ty) => {
                let (a, b) = (self.in_vector(a, V1), self.in_vector(b, V2));
                if result != c && (out == a || out == b) {
                    out = V0;
                }
                self.copy_vector(Location::Vector(out), c);
                self.asm.binary(sized(FMLA, ty), out, a, b);
            }
            Op::Convert(from, to) => self.convert(from, to, out, a),
            Op::HighHalf => {
                let a = self.in_vector(a, V0);
                self.asm.binary(sized(ZIP2, U64), out, a, a);
            }
            Op::Join => {
                let (a, b) = (self.in_vector(a, V0), self.in_vector(b, V1));
                self.asm.binary(sized(ZIP1, U64), out, a, b);
            }
            Op::Shuffle(pattern) => {
                let bytes = |lane| 0x0302_0100 + 0x0404_0404 * u64::from(pattern[lane as usize]);
                let offset = self.asm.constant(4, bytes);
                self.copy_vector(Location::Vector(V0), a);
                self.copy_vector(Location::Vector(V1), b);
                self.asm.transfer(LDR_Q, V2, POOL, offset);
                self.asm.binary(TBL_2, out, V0, V2);
            }
            Op::Broadcast(ty) => self.broadcast(ty, out, a),
            Op::Pick(op, ty) => {
                let (x, y) = if self.compare(op, ty, a, b) { (c, d) } else { (d, c) };
                self.blend(out, x, y);
            }
            Op::Spread(ty) => {
                self.broadcast(ty, V0, a);
                self.load_lane_bits(ty);
                self.asm.binary(sized(CMTST, ty), out, V0, V1);
            }
            Op::Blend(_) => {
                self.copy_vector(Location::Vector(V0), a);
                self.blend(out, b, c);
            }
            Op::Unpack(ty, high) => {
                let (a, b) = (self.in_vector(a, V0), self.in_vector(b, V1));
                self.asm.binary(sized(if high { ZIP2 } else { ZIP1 }, ty), out, a, b);
            }
            _ => out = self.access(op, out, operands),
        }
        if result != Location::Nowhere {
            self.copy_vector(result, Location::Vector(out));
        }
    }

    /// The register that holds `location`, which is `scratch` if it has none.
    pub(super) fn in_vector(&mut self, location: Location, scratch: VectorReg) -> VectorReg {
        let (base, offset) = match location {
            Location::Vector(register) => return register,
            Location::Slot(offset) => (FRAME, offset),
            Location::Constant(Ramp { size, first, step }) => {
                let lane = |lane: u64| first.wrapping_add(lane.wrapping_mul(step));
                (POOL, self.asm.constant(size.into(), lane))
            }
            _ => unreachable!("{location:?} holds no vector"),
        };
        self.asm.transfer(LDR_Q, scratch, base, offset);
        scratch
    }

    pub(super) fn copy_vector(&mut self, to: Location, from: Location) {
        match to {
            Location::Vector(register) => {
                let from = self.in_vector(from, register);
                self.asm.copy_vector(register, from);
            }
            Location::Slot(offset) => {
                let from = self.in_vector(from, V0);
                self.asm.transfer(STR_Q, from, FRAME, offset);
            }
            _ => unreachable!("{to:?} cannot be written"),
        }
    }

    /// Applies instructions of one operand, one after the other.
    fn steps(&mut self, opcodes: &[Opcode], out: VectorReg, a: Location) {
        let mut a = self.in_vector(a, V0);
        for &opcode in opcodes {
            self.asm.unary(opcode, out, std::mem::replace(&mut a, out));
        }
    }

    fn lanewise(&mut self, op: Lanewise, ty: Scalar, out: VectorReg, a: Location, b: Location) {
        let (a, b) = (self.in_vector(a, V1), self.in_vector(b, V2));
        let [x, y] = [a, b].map(Location::Vector);
        match (op, instruction(op, ty)) {
            (_, Some(opcode)) => self.asm.binary(opcode, out, a, b),
            (Lanewise::Min | Lanewise::Max, _) => {
                let (low, high) = if op == Lanewise::Min { (x, y) } else { (y, x) };
                self.compare(Compare::Lt, ty, low, high);
                self.blend(out, x, y);
            }
            (Lanewise::Shr, _) => {
                self.asm.unary(sized(NEG_VECTOR, ty), V2, b);
                self.asm.binary(sized(if ty.is_signed() { SSHL } else { USHL }, ty), out, a, V2);
            }
            (Lanewise::MulHalves, _) => {
                self.asm.unary(xtn(4), V1, a);
                self.asm.unary(xtn(4), V2, b);
                self.asm.binary(UMULL_2D, out, V1, V2);
            }
            // Only general registers multiply 64-bit integers.
            (Lanewise::Mul, _) => (0..2).for_each(|lane| {
                self.asm.unary(at_lane(UMOV, U64, lane), X13, a);
                self.asm.unary(at_lane(UMOV, U64, lane), X14, b);
                self.asm.binary(MUL, X15, X13, X14);
                self.asm.unary(at_lane(INS, U64, lane), out, X15);
            }),
            _ => unreachable!("{op:?} has an instruction"),
        }
    }

    fn convert(&mut self, from: Scalar, to: Scalar, out: VectorReg, a: Location) {
        let opcodes: &[Opcode] = match (from, to) {
            (I32, F32) => &[sized(SCVTF, F32)],
            (I32, F64) => &[xtl(true, 4), sized(SCVTF, F64)],
            (F32, I32) => &[sized(FCVTZS, F32)],
            (F64, I32) => &[sized(FCVTZS, F64), xtn(4)],
            (F32, F64) => &[FCVTL_2D],
            (F64, F32) => &[FCVTN_2S],
            (I32 | U32, I64) => &[xtl(from.is_signed(), 4)],
            (I64, I32) => &[xtn(4)],
            _ => unreachable!("no instruction converts {from:?} to {to:?}"),
        };
        self.steps(opcodes, out, a);
    }

    fn broadcast(&mut self, ty: Scalar, out: VectorReg, from: Location) {
        let from = self.in_general(from, X13);
        self.asm.unary(at_lane(DUP_GENERAL, ty, 0), out, from);
    }

    /// Gives each lane of the second vector its own bit of a mask.
    fn load_lane_bits(&mut self, ty: Scalar) {
        let offset = self.asm.constant(ty.size().max(4), |lane| 1 << lane);
        self.asm.transfer(LDR_Q, V1, POOL, offset);
    }

    /// Leaves a mask in the first vector: the comparison's if it gives true, else that of its
    /// opposite.
    fn compare(&mut self, op: Compare, ty: Scalar, a: Location, b: Location) -> bool {
        let [equal, greater, at_least] = match ty {
            _ if ty.is_float() => [FCMEQ, FCMGT, FCMGE],
            _ if ty.is_signed() => [CMEQ, CMGT, CMGE],
            _ => [CMEQ, CMHI, CMHS],
        };
        let pair = match op {
            Compare::Eq | Compare::Ne => equal,
            Compare::Lt => greater,
            Compare::Le => at_least,
        };
        let (a, b) = (self.in_vector(a, V0), self.in_vector(b, V1));
        self.asm.binary(sized(pair, ty), V0, b, a);
        op != Compare::Ne
    }

    pub(super) fn compare_to_mask(
        &mut self,
        op: Compare,
        ty: Scalar,
        out: GeneralReg,
        a: Location,
        b: Location,
    ) {
        let keep = if self.compare(op, ty, a, b) { AND_VECTOR } else { BIC_VECTOR };
        self.load_lane_bits(ty);
        self.asm.binary(keep, V0, V1, V0);
        self.asm.unary(sized(ADDV_OR_ADDP, ty), V0, V0);
        self.asm.unary(at_lane(UMOV, U32, 0), out, V0);
    }

    /// `x` in the lanes of the mask in the first vector, else `y`.
    fn blend(&mut self, out: VectorReg, x: Location, y: Location) {
        let (x, y) = (self.in_vector(x, V1), self.in_vector(y, V2));
        if out == y {
            self.asm.binary(BIT, out, x, V0);
        } else if out == x {
            self.asm.binary(BIF, out, y, V0);
        } else {
            self.asm.binary(BSL, V0, x, y);
            self.asm.copy_vector(out, V0);
        }
    }
}
