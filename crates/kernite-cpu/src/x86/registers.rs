//! The registers that have jobs, and the place of each register on the stack.

use super::assembler::{MaskReg, Operand};
use crate::machine::{GeneralReg, VectorReg, Word};

pub(super) const RAX: GeneralReg = GeneralReg(0);
pub(super) const RCX: GeneralReg = GeneralReg(1);
pub(super) const RDX: GeneralReg = GeneralReg(2);
pub(super) const RBX: GeneralReg = GeneralReg(3);
pub(super) const RSP: GeneralReg = GeneralReg(4);
pub(super) const RBP: GeneralReg = GeneralReg(5);
pub(super) const RSI: GeneralReg = GeneralReg(6);
pub(super) const RDI: GeneralReg = GeneralReg(7);
pub(super) const CALLEE_SAVED: [GeneralReg; 6] =
    [RBX, RBP, GeneralReg(12), GeneralReg(13), GeneralReg(14), GeneralReg(15)];
pub(super) const ALLOCATED: u32 =
    0xffff & !(1 << RAX.0 | 1 << RCX.0 | 1 << RDX.0 | 1 << RSP.0 | 1 << RBP.0);

pub(super) const V0: VectorReg = VectorReg(0);
pub(super) const V1: VectorReg = VectorReg(1);
pub(super) const V2: VectorReg = VectorReg(2);
pub(super) const K1: MaskReg = MaskReg(1);

/// The stack has a place for each register, vectors first; that of `rsp` holds the caller's.
pub(super) const STACK_BYTES: i32 = 32 * 64 + 16 * 8;

pub(super) fn vector_place(register: VectorReg) -> Operand {
    Operand::At(RSP, 64 * i32::from(register.0))
}

pub(super) fn general_place(register: GeneralReg) -> Operand {
    Operand::At(RSP, 32 * 64 + 8 * i32::from(register.0))
}

pub(super) fn word(word: Word) -> Operand {
    Operand::At(RBP, word.offset())
}
