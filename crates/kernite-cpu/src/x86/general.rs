//! Instructions on general registers.

use super::assembler::{Operand, Simd};
use super::emitter::Emitter;
use super::opcodes::*;
use super::registers::{RAX, RBP, RCX, RDX};
use crate::machine::{General, GeneralReg, Location, Op};
use kernite_ir::{Compare, Scalar};

/// The location as a sign-extended 32-bit immediate.
fn short(location: Location) -> Option<i32> {
    match location {
        Location::Immediate(bits) => i32::try_from(bits as i64).ok(),
        _ => None,
    }
}

/// The register in which to compute a result, while `later` has yet to be read.
pub(super) fn workspace(result: Location, later: Location) -> GeneralReg {
    match result {
        Location::General(register) if result != later => register,
        _ => RAX,
    }
}

/// The load that gives canonical bits.
pub(super) fn extension(ty: Scalar) -> Opcode {
    match (ty.size(), ty.is_signed()) {
        (1, true) => MOVSX_8,
        (1, false) => MOVZX_8,
        (2, true) => MOVSX_16,
        (2, false) => MOVZX_16,
        (4, true) => MOVSXD,
        (4, false) => MOV_32,
        _ => MOV,
    }
}

pub(super) fn truncation(ty: Scalar) -> Opcode {
    [MOV_STORE_8, MOV_STORE_16, MOV_STORE_32, MOV_STORE][ty.size().ilog2() as usize]
}

impl Emitter {
    pub(super) fn general(&mut self, op: Op, result: Location, operands: [Location; 4]) {
        let [a, b, c, d] = operands;
        let mut out = workspace(result, Location::Nowhere);
        match op {
            Op::Move if matches!(result, Location::Slot(_)) => out = self.in_general(a, RAX),
            Op::Move => self.load_general(out, a),
            Op::General(op) => out = self.binary(op, result, a, b),
            Op::CountOnes => self.unary(POPCNT, out, a),
            Op::LeadingZeros => self.unary(LZCNT, out, a),
            Op::TrailingZeros => self.unary(TZCNT, out, a),
            Op::Extend(ty) => self.unary(extension(ty), out, a),
            Op::Offset(ty) => {
                let (base, index) = (self.in_general(a, RAX), self.in_general(b, RCX));
                let address = Operand::indexed(base, index, ty.size(), 0);
                self.asm.general(LEA, out, address);
            }
            Op::Test(op, ty) => {
                let condition = self.compare_general(op, ty, a, b);
                self.asm.extended(setcc(condition), Operand::of(RAX));
                self.asm.general(MOVZX_8, out, Operand::of(RAX));
            }
            Op::Branch(op, ty, label) => {
                let condition = self.compare_general(op, ty, a, b);
                self.asm.jump_if(condition, label);
            }
            Op::Choose(op, ty) => {
                let condition = self.compare_general(op, ty, a, b);
                out = workspace(result, c);
                self.load_general(out, d);
                self.unary(cmovcc(condition), out, c);
            }
            Op::Load(ty, displacement) => {
                let address = self.address(a, b, ty, displacement);
                self.asm.general(extension(ty), out, address);
            }
            Op::Store(ty, displacement) => {
                let (address, value) =
                    (self.address(a, b, ty, displacement), self.in_general(c, RCX));
                self.asm.general(truncation(ty), value, address);
            }
            Op::CompareExchange(ty) => {
                let (address, new) =
                    (Operand::At(self.in_general(a, RDX), 0), self.in_general(c, RCX));
                self.load_general(RAX, b);
                self.asm.bytes(LOCK);
                self.asm.general(sized(CMPXCHG, ty), new, address);
                self.asm.general(extension(ty), out, Operand::of(RAX));
            }
            Op::FetchAdd(ty) => {
                let address = Operand::At(self.in_general(a, RAX), 0);
                self.load_general(RCX, b);
                self.asm.bytes(LOCK);
                self.asm.general(sized(XADD, ty), RCX, address);
                self.asm.general(extension(ty), out, Operand::of(RCX));
            }
            Op::Prefetch(displacement) => {
                let address = Operand::At(self.in_general(a, RAX), displacement);
                self.asm.extended(PREFETCHT0, address);
            }
            Op::First => self.first_lane(out, a),
            Op::Compare(op, ty) => self.compare_to_mask(op, ty, out, a, b),
            _ => return self.vector(op, result, operands),
        }
        match result {
            Location::General(register) => self.load_general(register, Location::General(out)),
            Location::Slot(offset) => self.asm.general(MOV_STORE, out, Operand::At(RBP, offset)),
            _ => {}
        }
    }

    /// The scalar at an index, which may be missing. It may use `rax` and `rdx`.
    pub(super) fn address(
        &mut self,
        pointer: Location,
        index: Location,
        ty: Scalar,
        displacement: i32,
    ) -> Operand {
        let base = self.in_general(pointer, RAX);
        match (index, short(index)) {
            (Location::Nowhere, _) => Operand::At(base, displacement),
            (_, Some(index @ 0..0x10_0000)) => {
                Operand::At(base, displacement + index * ty.size() as i32)
            }
            _ => Operand::indexed(base, self.in_general(index, RDX), ty.size(), displacement),
        }
    }

    /// Leaves the flags alone.
    pub(super) fn load_general(&mut self, register: GeneralReg, from: Location) {
        match (from, short(from)) {
            (_, Some(bits)) => self.asm.extended_with(MOV_IMM32, Operand::of(register), bits),
            (Location::Immediate(bits), _) => {
                self.asm.compact(MOV_IMM64, register);
                self.asm.bytes(&bits.to_le_bytes());
            }
            _ if from == Location::General(register) => {}
            _ => self.unary(MOV, register, from),
        }
    }

    /// The register that holds `location`, which is `scratch` if it has none.
    pub(super) fn in_general(&mut self, location: Location, scratch: GeneralReg) -> GeneralReg {
        match location {
            Location::General(register) => register,
            Location::Frame => RBP,
            _ => {
                self.load_general(scratch, location);
                scratch
            }
        }
    }

    fn general_operand(&mut self, location: Location) -> Operand {
        match location {
            Location::Slot(offset) => Operand::At(RBP, offset),
            _ => Operand::of(self.in_general(location, RCX)),
        }
    }

    fn unary(&mut self, opcode: Opcode, out: GeneralReg, a: Location) {
        let a = self.general_operand(a);
        self.asm.general(opcode, out, a);
    }

    fn arithmetic(
        &mut self,
        Arithmetic(opcode, immediate): Arithmetic,
        out: GeneralReg,
        b: Location,
    ) {
        match short(b) {
            Some(bits) => self.asm.extended_with(immediate, Operand::of(out), bits),
            None => self.unary(opcode, out, b),
        }
    }

    fn compare_general(&mut self, op: Compare, ty: Scalar, a: Location, b: Location) -> Condition {
        let is_swapped = short(a).is_some() && matches!(b, Location::General(_));
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        let a = self.in_general(a, RAX);
        self.arithmetic(CMP, a, b);
        let [plain, swapped] = match (op, ty.is_signed()) {
            (Compare::Eq, _) => [Condition::Equal; 2],
            (Compare::Ne, _) => [Condition::NotEqual; 2],
            (Compare::Lt, true) => [Condition::Less, Condition::Greater],
            (Compare::Le, true) => [Condition::LessOrEqual, Condition::GreaterOrEqual],
            (Compare::Lt, false) => [Condition::Below, Condition::Above],
            (Compare::Le, false) => [Condition::BelowOrEqual, Condition::AboveOrEqual],
        };
        if is_swapped { swapped } else { plain }
    }

    /// Gives the register in which it has left `a op b`.
    fn binary(&mut self, op: General, result: Location, a: Location, b: Location) -> GeneralReg {
        use General::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let (a, b) = if commutes && (result == b || short(a).is_some()) { (b, a) } else { (a, b) };
        let out = workspace(result, b);
        if let (Add, Location::General(base)) = (op, a)
            && base != out
            && !matches!(b, Location::Slot(_))
        {
            let sum = match short(b) {
                Some(bits) => Operand::At(base, bits),
                None => Operand::indexed(base, self.in_general(b, RCX), 1, 0),
            };
            self.asm.general(LEA, out, sum);
            return out;
        }
        let mut in_place = |arithmetic| {
            self.load_general(out, a);
            self.arithmetic(arithmetic, out, b);
        };
        match op {
            Add => in_place(ADD),
            Sub => in_place(SUB),
            And => in_place(AND),
            Or => in_place(OR),
            Xor => in_place(XOR),
            Mul => match short(b) {
                Some(bits) => {
                    self.unary(IMUL_IMM, out, a);
                    self.asm.bytes(&bits.to_le_bytes());
                }
                None => {
                    self.load_general(out, a);
                    self.unary(IMUL, out, b);
                }
            },
            Shl => self.shift((SHL, SHLX), out, a, b),
            Shr { signed: false } => self.shift((SHR, SHRX), out, a, b),
            Shr { signed: true } => self.shift((SAR, SARX), out, a, b),
            MulHigh { signed } => {
                self.load_general(RAX, a);
                let b = self.general_operand(b);
                self.asm.extended(if signed { IMUL_WIDE } else { MUL_WIDE }, b);
                return RDX;
            }
            Div { signed } | Rem { signed } => {
                self.divide(signed, a, b);
                return if matches!(op, Div { .. }) { RAX } else { RDX };
            }
        }
        out
    }

    fn shift(
        &mut self,
        (fixed, variable): (Extended, Opcode),
        out: GeneralReg,
        a: Location,
        b: Location,
    ) {
        if let Some(amount) = short(b) {
            self.load_general(out, a);
            self.asm.extended(fixed, Operand::of(out));
            self.asm.bytes(&[amount as u8]);
        } else {
            let (amount, a) = (self.in_general(b, RDX), self.general_operand(a));
            self.asm.vex(Simd::new(variable, out, amount, a).short());
        }
    }

    /// Leaves the quotient in `rax` and the remainder in `rdx`, and steps round the divisors that
    /// would trap.
    fn divide(&mut self, signed: bool, a: Location, b: Location) {
        let (negate, done) = (self.asm.label(), self.asm.label());
        let divisor = Operand::of(self.in_general(b, RCX));
        self.load_general(RAX, a);
        self.load_general(RDX, Location::Immediate(0));
        self.asm.extended_with(CMP.1, divisor, 0);
        self.asm.jump_if(Condition::Equal, done);
        if signed {
            self.asm.extended_with(CMP.1, divisor, -1);
            self.asm.jump_if(Condition::Equal, negate);
            self.asm.bytes(CQO);
            self.asm.extended(IDIV, divisor);
            self.asm.jump(done);
            self.asm.bind(negate);
            self.asm.extended(NEG, Operand::of(RAX));
        } else {
            self.asm.extended(DIV, divisor);
        }
        self.asm.bind(done);
    }
}
