//! Instructions on general registers.

use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::{FRAME, SPARE, V0, X13, X14, X15, X16, ZERO};
use crate::machine::{General, GeneralReg, Label, Location, Op, Register};
use kernite_ir::Compare;
use kernite_ir::Scalar::{self, U64};

/// The form of `a op bits` that holds the immediate itself, if there is one.
fn with_immediate(op: General, bits: u64) -> Option<Opcode> {
    let (amount, start, ones) = (bits as u32 % 64, bits.trailing_zeros(), bits.count_ones());
    let is_one_run = (1..64).contains(&ones) && (bits >> start).trailing_ones() == ones;
    let logical = |opcode| is_one_run.then(|| bitfield(opcode, 64 - start, ones - 1));
    match op {
        General::And => logical(AND_IMM),
        General::Or => logical(ORR_IMM),
        General::Xor => logical(EOR_IMM),
        General::Shl => Some(bitfield(UBFM, 64 - amount, 63 - amount)),
        General::Shr { signed } => Some(bitfield(if signed { SBFM } else { UBFM }, amount, 63)),
        _ => None,
    }
}

/// The instruction that gives canonical bits.
fn extension(ty: Scalar) -> Opcode {
    bitfield(if ty.is_signed() { SBFM } else { UBFM }, 0, 8 * ty.size() as u32 - 1)
}

impl Emitter {
    pub(super) fn general(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        let [a, b, c, d] = operands;
        let mut out = if let Location::General(register) = result { register } else { X16 };
        match op {
            Op::Move if matches!(result, Location::Slot(_)) => out = self.in_general(a, X13),
            Op::Move => self.load_general(out, a),
            Op::General(op) => self.binary(op, out, a, b),
            Op::CountOnes => {
                self.unary(at_lane(INS, U64, 0), V0, a);
                self.asm.unary(CNT_8B, V0, V0);
                self.asm.unary(ADDV_8B, V0, V0);
                self.asm.unary(at_lane(UMOV, U64, 0), out, V0);
            }
            Op::LeadingZeros => self.unary(CLZ, out, a),
            Op::TrailingZeros => {
                self.unary(RBIT, out, a);
                self.asm.unary(CLZ, out, out);
            }
            Op::Extend(ty) => self.unary(extension(ty), out, a),
            Op::Offset(ty) => {
                let (base, index) = (self.in_general(a, X13), self.in_general(b, X14));
                self.asm.add_scaled(out, base, index, ty.size().ilog2());
            }
            Op::Test(op, ty) => {
                let condition = self.compare_general(op, ty, a, b);
                self.asm.set(X13, 1);
                self.asm.binary(conditional(CSEL, condition), out, X13, ZERO);
            }
            Op::Branch(op, ty, label) => self.branch(op, ty, a, b, label),
            Op::Choose(op, ty) => {
                let condition = self.compare_general(op, ty, a, b);
                let (c, d) = (self.in_general(c, X13), self.in_general(d, X14));
                self.asm.binary(conditional(CSEL, condition), out, c, d);
            }
            Op::Load(ty, displacement) => {
                let base = self.address(a, b, ty);
                self.asm.transfer(ldr(ty), out, base, displacement);
            }
            Op::Store(ty, displacement) => {
                let (base, value) = (self.address(a, b, ty), self.in_general(c, X14));
                self.asm.transfer(str(ty), value, base, displacement);
            }
            Op::CompareExchange(ty) => self.compare_exchange(ty, out, [a, b, c]),
            Op::FetchAdd(ty) => self.fetch_add(ty, out, a, b),
            Op::Prefetch(displacement) => {
                /// The sort of prefetch stands in place of a register.
                const PLDL1KEEP: GeneralReg = GeneralReg(0);
                let base = self.in_general(a, X13);
                self.asm.transfer(PRFM, PLDL1KEEP, base, displacement);
            }
            Op::First => {
                let a = self.in_vector(a, V0);
                self.asm.unary(at_lane(UMOV, U64, 0), out, a);
            }
            Op::Compare(op, ty) => self.compare_to_mask(op, ty, out, a, b),
            _ => return self.vector(op, result, operands),
        }
        if let Location::Slot(offset) = result {
            self.asm.transfer(STR_X, out, FRAME, offset);
        }
    }

    /// The register that points to the scalar at an index, which may be missing. It may use `x13`.
    pub(super) fn address(&mut self, pointer: Location, index: Location, ty: Scalar) -> GeneralReg {
        let base = self.in_general(pointer, X13);
        if index == Location::Nowhere {
            return base;
        }
        let index = self.in_general(index, X14);
        self.asm.add_scaled(X13, base, index, ty.size().ilog2());
        X13
    }

    pub(super) fn load_general(&mut self, register: GeneralReg, from: Location) {
        let from = self.in_general(from, register);
        self.asm.copy(register, from);
    }

    /// The register that holds `location`, which is `scratch` if it has none.
    pub(super) fn in_general(&mut self, location: Location, scratch: GeneralReg) -> GeneralReg {
        match location {
            Location::General(register) => return register,
            Location::Frame => return FRAME,
            Location::Slot(offset) => self.asm.transfer(LDR_X, scratch, FRAME, offset),
            Location::Immediate(bits) => self.asm.set(scratch, bits),
            _ => unreachable!("{location:?} holds no integer"),
        }
        scratch
    }

    fn unary(&mut self, opcode: Opcode, out: impl Register, a: Location) {
        let a = self.in_general(a, X13);
        self.asm.unary(opcode, out, a);
    }

    fn binary(&mut self, op: General, out: GeneralReg, a: Location, b: Location) {
        use General::*;
        let commutes = matches!(op, Add | And | Or | Xor);
        let (a, b) = if commutes && matches!(a, Location::Immediate(_)) { (b, a) } else { (a, b) };
        let a = self.in_general(a, X13);
        if let Location::Immediate(bits) = b {
            match (op, with_immediate(op, bits)) {
                (Add, _) => return self.asm.add(out, a, bits as i64),
                (Sub, _) => return self.asm.add(out, a, bits.wrapping_neg() as i64),
                (_, Some(opcode)) => return self.asm.unary(opcode, out, a),
                _ => {}
            }
        }
        let b = self.in_general(b, X14);
        let opcode = match op {
            Add => ADD,
            Sub => SUB,
            Mul => MUL,
            And => AND,
            Or => ORR,
            Xor => EOR,
            Shl => LSLV,
            Shr { signed: true } => ASRV,
            Shr { signed: false } => LSRV,
            MulHigh { signed: true } => SMULH,
            MulHigh { signed: false } => UMULH,
            Div { signed: true } | Rem { signed: true } => SDIV,
            Div { signed: false } | Rem { signed: false } => UDIV,
        };
        if let Rem { .. } = op {
            self.asm.binary(opcode, X15, a, b);
            self.asm.subtract_product(out, a, X15, b);
        } else {
            self.asm.binary(opcode, out, a, b);
        }
    }

    /// Uses exclusive accesses, since `LDADD` is missing from the first version of the architecture.
    fn fetch_add(&mut self, ty: Scalar, out: GeneralReg, pointer: Location, amount: Location) {
        let (pointer, amount) = (self.in_general(pointer, X13), self.in_general(amount, X14));
        let (old, new, failed, again) = (X15, X16, SPARE, self.asm.label());
        self.asm.bind(again);
        self.asm.unary(sized(LDXR, ty), old, pointer);
        self.asm.binary(ADD, new, old, amount);
        self.asm.binary(sized(STXR, ty), new, pointer, failed);
        self.asm.jump_on(CBNZ, failed, again);
        self.asm.unary(extension(ty), out, old);
    }

    fn compare_exchange(
        &mut self,
        ty: Scalar,
        out: GeneralReg,
        [pointer, current, new]: [Location; 3],
    ) {
        let (pointer, current, new) = (
            self.in_general(pointer, X13),
            self.in_general(current, X14),
            self.in_general(new, X16),
        );
        let (old, failed, again, done) = (X15, SPARE, self.asm.label(), self.asm.label());
        self.asm.bind(again);
        self.asm.unary(sized(LDXR, ty), old, pointer);
        self.asm.unary(extension(ty), old, old);
        self.asm.binary(SUBS, ZERO, old, current);
        self.asm.jump_if(Condition::NotEqual, done);
        self.asm.binary(sized(STXR, ty), new, pointer, failed);
        self.asm.jump_on(CBNZ, failed, again);
        self.asm.bind(done);
        self.asm.copy(out, old);
    }

    fn branch(&mut self, op: Compare, ty: Scalar, a: Location, b: Location, label: Label) {
        if matches!(op, Compare::Eq | Compare::Ne) && b == Location::Immediate(0) {
            let a = self.in_general(a, X13);
            return self.asm.jump_on(if op == Compare::Eq { CBZ } else { CBNZ }, a, label);
        }
        let condition = self.compare_general(op, ty, a, b);
        self.asm.jump_if(condition, label);
    }

    fn compare_general(&mut self, op: Compare, ty: Scalar, a: Location, b: Location) -> Condition {
        let a = self.in_general(a, X13);
        if let Location::Immediate(bits @ 0..4096) = b {
            self.asm.with_immediate(SUBS_IMM, ZERO, a, bits as u32);
        } else {
            let b = self.in_general(b, X14);
            self.asm.binary(SUBS, ZERO, a, b);
        }
        match (op, ty.is_signed()) {
            (Compare::Eq, _) => Condition::Equal,
            (Compare::Ne, _) => Condition::NotEqual,
            (Compare::Lt, true) => Condition::Less,
            (Compare::Le, true) => Condition::LessOrEqual,
            (Compare::Lt, false) => Condition::Lower,
            (Compare::Le, false) => Condition::LowerOrSame,
        }
    }
}
