//! Instructions that compute with vectors.

use super::assembler::{NO_SOURCE, Operand, Simd};
use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::{K1, RBP, RCX, V0, V1, V2};
use crate::machine::{GeneralReg, Lanewise, Location, Op, Ramp, Rounding, VectorReg};
use kernite_ir::{Compare, Scalar};

fn lanewise(op: Lanewise, ty: Scalar) -> Opcode {
    let (float, signed) = (ty.is_float(), ty.is_signed());
    let pair = match op {
        Lanewise::Add if float => VADDP,
        Lanewise::Sub if float => VSUBP,
        Lanewise::Mul if float => VMULP,
        Lanewise::Min if float => VMINP,
        Lanewise::Max if float => VMAXP,
        Lanewise::Div => VDIVP,
        Lanewise::Min if signed => VPMINS,
        Lanewise::Max if signed => VPMAXS,
        Lanewise::Shr if signed => VPSRAV,
        Lanewise::Add => VPADD,
        Lanewise::Sub => VPSUB,
        Lanewise::Mul => VPMULL,
        Lanewise::Min => VPMINU,
        Lanewise::Max => VPMAXU,
        Lanewise::And => VPAND,
        Lanewise::Or => VPOR,
        Lanewise::Xor => VPXOR,
        Lanewise::Shl => VPSLLV,
        Lanewise::Shr => VPSRLV,
        Lanewise::MulHalves => return VPMULUDQ,
    };
    sized(pair, ty)
}

fn ones_and_zeroes(ty: Scalar) -> [Location; 2] {
    let size = ty.size() as u8;
    [ty.unsigned().wrap(!0), 0].map(|first| Location::Constant(Ramp { size, first, step: 0 }))
}

fn is_register(location: Location) -> bool {
    matches!(location, Location::Vector(_))
}

impl Emitter {
    pub(super) fn vector(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        let [a, b, c, d] = operands;
        let mut out = if let Location::Vector(register) = result { register } else { V0 };
        match op {
            Op::Lanewise(op, ty) => {
                use Lanewise::*;
                let swaps = matches!(op, Add | Mul | And | Or | Xor | MulHalves) && !is_register(a);
                let (a, b) = if swaps { (b, a) } else { (a, b) };
                let (a, b) = (self.in_vector(a, V0), self.vector_operand(b));
                self.simd(lanewise(op, ty), out, a, b);
            }
            Op::ShiftLeft(ty, amount) | Op::ShiftRight(ty, amount) => {
                let (pair, digit) = match op {
                    Op::ShiftLeft(..) => VPSLL,
                    _ if ty.is_signed() => VPSRA,
                    _ => VPSRL,
                };
                let a = Operand::of(self.in_vector(a, V0));
                self.asm.simd(Simd::new(sized(pair, ty), digit, out, a).with(amount));
            }
            Op::Sqrt(ty) => {
                let a = self.vector_operand(a);
                self.simd(sized(VSQRTP, ty), out, NO_SOURCE, a);
            }
            Op::Round(rounding, ty) => {
                const QUIETLY: u8 = 8;
                let mode = match rounding {
                    Rounding::Even => 0,
                    Rounding::Down => 1,
                    Rounding::Up => 2,
                    Rounding::Zero => 3,
                };
                let a = self.vector_operand(a);
                self.asm
                    .simd(Simd::new(sized(VROUNDP, ty), out, NO_SOURCE, a).with(mode | QUIETLY));
            }
            Op::MulAdd(ty) => {
                let swaps = result == b || result != a && !is_register(b);
                let (a, b) = if swaps { (b, a) } else { (a, b) };
                let (pair, operand) = if result == c { (VFMADD231P, a) } else { (VFMADD213P, c) };
                let (factor, operand) = (self.in_vector(b, V1), self.vector_operand(operand));
                self.load_vector(out, if result == c { c } else { a });
                self.simd(sized(pair, ty), out, factor, operand);
            }
            Op::Convert(from, to) => self.convert(from, to, out, a),
            Op::HighHalf => {
                let opcode = if self.is_avx512() { VEXTRACTI64X4 } else { VEXTRACTI128 };
                let a = self.in_vector(a, V0);
                self.asm.simd(Simd::new(opcode, a, NO_SOURCE, Operand::of(out)).with(1));
            }
            Op::Join => {
                let opcode = if self.is_avx512() { VINSERTI64X4 } else { VINSERTI128 };
                let (a, b) = (self.in_vector(a, V0), self.vector_operand(b));
                self.asm.simd(Simd::new(opcode, out, a, b).with(1));
            }
            Op::Shuffle(pattern) => out = self.shuffle(pattern, out, a, b),
            Op::Broadcast(ty) => self.broadcast(ty, out, a),
            Op::Pick(op, ty) if !self.is_avx512() && [c, d] == ones_and_zeroes(ty) => {
                if self.compare(op, ty, a, b) {
                    out = V2;
                } else {
                    let ones = self.vector_operand(c);
                    self.simd(VPXOR[0], out, V2, ones);
                }
            }
            Op::Pick(op, ty) => {
                let (x, y) = if self.compare(op, ty, a, b) { (c, d) } else { (d, c) };
                self.blend(ty, out, V2, [x, y]);
            }
            Op::Spread(ty) => self.spread(ty, out, a),
            Op::Blend(ty) if self.is_avx512() => {
                self.load_mask(ty, a);
                self.blend(ty, out, NO_SOURCE, [b, c]);
            }
            Op::Blend(ty) => {
                let signs = self.in_vector(a, V2);
                self.blend(ty, out, signs, [b, c]);
            }
            Op::Unpack(ty, high) => {
                let (a, b) = (self.in_vector(a, V0), self.vector_operand(b));
                self.simd(sized(if high { VPUNPCKH } else { VPUNPCKL }, ty), out, a, b);
            }
            _ => out = self.access(op, out, operands),
        }
        if result != Location::Nowhere {
            self.copy_vector(result, Location::Vector(out));
        }
    }

    pub(super) fn simd(
        &mut self,
        opcode: Opcode,
        register: VectorReg,
        source: VectorReg,
        operand: Operand,
    ) {
        self.asm.simd(Simd::new(opcode, register, source, operand));
    }

    /// The lanes of a vector that hold a `ty`, as a mask.
    pub(super) fn all_lanes(&self, ty: Scalar) -> i32 {
        (1 << (self.asm.vector_bytes / ty.size().max(4))) - 1
    }

    pub(super) fn vector_operand(&mut self, location: Location) -> Operand {
        match location {
            Location::Vector(register) => Operand::of(register),
            Location::Slot(offset) => Operand::At(RBP, offset),
            Location::Constant(ramp) => self.asm.constant(ramp),
            _ => unreachable!("{location:?} holds no vector"),
        }
    }

    fn load_vector(&mut self, register: VectorReg, from: Location) {
        if from != Location::Vector(register) {
            let from = self.vector_operand(from);
            self.simd(VMOVUP[0], register, NO_SOURCE, from);
        }
    }

    /// The register that holds `location`, which is `scratch` if it has none.
    pub(super) fn in_vector(&mut self, location: Location, scratch: VectorReg) -> VectorReg {
        let register = if let Location::Vector(own) = location { own } else { scratch };
        self.load_vector(register, location);
        register
    }

    pub(super) fn copy_vector(&mut self, to: Location, from: Location) {
        if let Location::Vector(register) = to {
            return self.load_vector(register, from);
        }
        let (from, to) = (self.in_vector(from, V0), self.vector_operand(to));
        self.simd(VMOVUP_STORE[0], from, NO_SOURCE, to);
    }

    fn convert(&mut self, from: Scalar, to: Scalar, out: VectorReg, a: Location) {
        use Scalar::{F32, F64, I32, I64, U32};
        let opcode = match (from, to) {
            (I32, F32) => VCVTDQ2PS,
            (I32, F64) => VCVTDQ2PD,
            (F32, I32) => VCVTTPS2DQ,
            (F64, I32) => VCVTTPD2DQ,
            (F32, F64) => VCVTPS2PD,
            (F64, F32) => VCVTPD2PS,
            (I32, I64) => VPMOVSXDQ,
            (U32, I64) => VPMOVZXDQ,
            (I64, I32) if self.is_avx512() => {
                let a = self.in_vector(a, V0);
                return self.simd(VPMOVQD, a, NO_SOURCE, Operand::of(out));
            }
            (I64, I32) => {
                const EVEN_PARTS: u8 = 0b10_00;
                let a = self.vector_operand(a);
                self.asm.simd(Simd::new(VPSHUFD, out, NO_SOURCE, a).with(EVEN_PARTS));
                let shuffled = Operand::of(out);
                return self.asm.simd(Simd::new(VPERMQ, out, NO_SOURCE, shuffled).with(EVEN_PARTS));
            }
            _ => unreachable!("no instruction converts {from:?} to {to:?}"),
        };
        let a = self.vector_operand(a);
        self.simd(opcode, out, NO_SOURCE, a);
    }

    /// Gives the register in which it has left the result: `out`, unless it needs another.
    fn shuffle(
        &mut self,
        pattern: [u8; 16],
        out: VectorReg,
        a: Location,
        b: Location,
    ) -> VectorReg {
        let indices = self.asm.lanes(4, |lane| pattern[lane].into());
        self.simd(VMOVUP[0], V0, NO_SOURCE, indices);
        if self.is_avx512() {
            let (a, b) = (self.in_vector(a, V1), self.vector_operand(b));
            self.simd(VPERMI2D, V0, a, b);
            return V0;
        }
        for (permuted, source) in [(V1, a), (V2, b)] {
            let source = self.vector_operand(source);
            self.simd(VPERMD, permuted, V0, source);
        }
        let from_b = (0..8).map(|lane| u8::from(pattern[lane] >= 8) << lane).sum();
        self.asm.simd(Simd::new(VPBLENDD, out, V1, Operand::of(V2)).with(from_b));
        out
    }

    fn broadcast(&mut self, ty: Scalar, out: VectorReg, from: Location) {
        if let Location::Slot(offset) = from {
            return self.simd(sized(VPBROADCAST, ty), out, NO_SOURCE, Operand::At(RBP, offset));
        }
        let from = Operand::of(self.in_general(from, RCX));
        if self.is_avx512() {
            self.simd(sized(VPBROADCAST_GENERAL, ty), out, NO_SOURCE, from);
        } else {
            self.asm.simd(Simd::new(VMOVQ_FROM_GENERAL, out, NO_SOURCE, from).short());
            self.simd(sized(VPBROADCAST, ty), out, NO_SOURCE, Operand::of(out));
        }
    }

    pub(super) fn first_lane(&mut self, out: GeneralReg, a: Location) {
        let a = self.in_vector(a, V0);
        self.asm.simd(Simd::new(VMOVQ_TO_GENERAL, a, NO_SOURCE, Operand::of(out)).short());
    }

    /// Moves a mask to where instructions take it: `k1`, or the sign bits of the third vector.
    pub(super) fn load_mask(&mut self, ty: Scalar, mask: Location) {
        if self.is_avx512() {
            let mask = Operand::of(self.in_general(mask, RCX));
            return self.asm.vex(Simd::new(KMOVW_FROM_GENERAL, K1, NO_SOURCE, mask).short());
        }
        self.spread(ty, V2, mask);
    }

    /// Moves each bit of a mask to the sign of its lane.
    fn spread(&mut self, ty: Scalar, out: VectorReg, mask: Location) {
        let size = ty.size().max(4) as u8;
        let to_sign = self.asm.constant(Ramp { size, first: 8 * u64::from(size) - 1, step: !0 });
        self.broadcast(ty, out, mask);
        self.simd(sized(VPSLLV, ty), out, out, to_sign);
    }

    /// Leaves a mask where [`Self::load_mask`] does: the comparison's if it gives true, else that
    /// of its opposite.
    fn compare(&mut self, op: Compare, ty: Scalar, a: Location, b: Location) -> bool {
        if ty.is_float() || self.is_avx512() {
            let predicate = match op {
                Compare::Eq => 0,
                Compare::Lt => 1,
                Compare::Le => 2,
                Compare::Ne => 4,
            };
            let pair = match ty {
                _ if ty.is_float() => VCMPP,
                _ if ty.is_signed() => VPCMP,
                _ => VPCMPU,
            };
            let (a, b) = (self.in_vector(a, V0), self.vector_operand(b));
            let compare = match self.is_avx512() {
                true => Simd::new(sized(pair, ty), K1, a, b),
                false => Simd::new(sized(pair, ty), V2, a, b),
            };
            self.asm.simd(compare.with(predicate));
            return true;
        }
        let (pair, a, b) = match op {
            Compare::Eq | Compare::Ne => (VPCMPEQ, a, b),
            Compare::Lt => (VPCMPGT, b, a),
            Compare::Le => (VPCMPGT, a, b),
        };
        let (a, b) = (self.in_vector(a, V0), self.vector_operand(b));
        self.simd(sized(pair, ty), V2, a, b);
        matches!(op, Compare::Eq | Compare::Lt)
    }

    pub(super) fn compare_to_mask(
        &mut self,
        op: Compare,
        ty: Scalar,
        out: GeneralReg,
        a: Location,
        b: Location,
    ) {
        let direct = self.compare(op, ty, a, b);
        if self.is_avx512() {
            self.asm.vex(Simd::new(KMOVW_TO_GENERAL, out, NO_SOURCE, Operand::of(K1)).short());
        } else {
            self.asm.simd(Simd::new(sized(VMOVMSKP, ty), out, NO_SOURCE, Operand::of(V2)));
        }
        if !direct {
            self.asm.extended_with(XOR.1, Operand::of(out), self.all_lanes(ty));
        }
    }

    /// `x` in the lanes of `k1` or of `signs`, else `y`.
    fn blend(&mut self, ty: Scalar, out: VectorReg, signs: VectorReg, [x, y]: [Location; 2]) {
        let (y, x) = (self.in_vector(y, V0), self.vector_operand(x));
        self.asm.simd(if self.is_avx512() {
            Simd::new(sized(VBLENDMP, ty), out, y, x).under(Some(K1))
        } else {
            Simd::new(sized(VBLENDVP, ty), out, y, x).with(signs.0 << 4)
        });
    }
}
