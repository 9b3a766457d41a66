//! Emits 64-bit Arm code with NEON, under the AAPCS64 calling convention.
//!
//! `x19` points to the frame and `x20` to the constants. `x13` to `x17` and the first three vectors
//! are scratch within one instruction. `x18` belongs to the system and is never touched. A result
//! may share its place with any operand, so it is written last.

mod assembler;
mod emitter;
mod function;
mod general;
mod memory;
mod opcodes;
mod registers;
mod vector;

use crate::machine::{RegisterFile, Target};
use assembler::Reach;
use function::emit;
use registers::ALLOCATED;

static NEON: Target = Target {
    name: "NEON",
    registers: RegisterFile { generals: ALLOCATED, vectors: 0xffff_fff8, vector_bytes: 16 },
    full_integers: true,
    has_masks: false,
    emit: |function, allocation| {
        let mut images = [Reach::Near, Reach::Far].into_iter();
        images.find_map(|reach| emit(function, allocation, reach)).expect("code is below 128 MiB")
    },
};

/// The target, if this processor can run it and `native` can keep this system's caches coherent.
pub(crate) fn targets() -> Vec<&'static Target> {
    let runs = cfg!(all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little",
        target_pointer_width = "64",
        any(target_os = "linux", target_os = "macos"),
    ));
    runs.then_some(&NEON).into_iter().collect()
}
