//! The registers that have jobs, and the place of each register on the stack.

use crate::machine::{GeneralReg, VectorReg};

pub(super) const X0: GeneralReg = GeneralReg(0);
pub(super) const X1: GeneralReg = GeneralReg(1);
pub(super) const X2: GeneralReg = GeneralReg(2);
pub(super) const X13: GeneralReg = GeneralReg(13);
pub(super) const X14: GeneralReg = GeneralReg(14);
pub(super) const X15: GeneralReg = GeneralReg(15);
pub(super) const X16: GeneralReg = GeneralReg(16);
/// The assembler's own scratch register.
pub(super) const SPARE: GeneralReg = GeneralReg(17);
pub(super) const FRAME: GeneralReg = GeneralReg(19);
pub(super) const POOL: GeneralReg = GeneralReg(20);
pub(super) const FP: GeneralReg = GeneralReg(29);
pub(super) const LR: GeneralReg = GeneralReg(30);
/// Register 31 is the stack pointer in addresses and in sums with an immediate, else zero.
pub(super) const SP: GeneralReg = GeneralReg(31);
pub(super) const ZERO: GeneralReg = GeneralReg(31);
/// `x0` to `x12`, and `x21` to `x28`.
pub(super) const ALLOCATED: u32 = 0x1fe0_1fff;

pub(super) const V0: VectorReg = VectorReg(0);
pub(super) const V1: VectorReg = VectorReg(1);
pub(super) const V2: VectorReg = VectorReg(2);

/// The stack has a place for each vector, for the low halves that the caller keeps in `v8` to
/// `v15`, and, after padding, for each general register. `x29` and `x30` end it, as a frame record.
pub(super) const STACK_BYTES: u32 = 32 * 16 + 8 * 8 + 8 + 31 * 8;

pub(super) fn vector_place(VectorReg(register): VectorReg) -> i32 {
    16 * i32::from(register)
}

pub(super) fn half_place(VectorReg(register): VectorReg) -> i32 {
    32 * 16 + 8 * i32::from(register - 8)
}

pub(super) fn general_place(GeneralReg(register): GeneralReg) -> i32 {
    32 * 16 + 8 * 8 + 8 + 8 * i32::from(register)
}
