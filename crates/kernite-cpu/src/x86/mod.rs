//! Emits x86-64 code, for AVX2 with FMA or for AVX-512, under the System V calling convention.
//!
//! `rbp` points to the frame. `rax`, `rcx`, `rdx`, the first three vectors and `k1` are scratch
//! within one instruction. A result may share its place with any operand, so it is written last.

mod assembler;
mod emitter;
mod function;
mod general;
mod memory;
mod opcodes;
mod registers;
mod vector;

use crate::machine::{RegisterFile, Target};
use function::emit;
use registers::ALLOCATED;

static AVX512: Target = Target {
    name: "AVX-512",
    registers: RegisterFile { generals: ALLOCATED, vectors: 0xffff_fff8, vector_bytes: 64 },
    full_integers: true,
    has_masks: true,
    emit: |function, allocation| emit(function, allocation, 64),
};

static AVX2: Target = Target {
    name: "AVX2",
    registers: RegisterFile { generals: ALLOCATED, vectors: 0xfff8, vector_bytes: 32 },
    full_integers: false,
    has_masks: false,
    emit: |function, allocation| emit(function, allocation, 32),
};

/// The targets that this processor can run, widest first.
pub(crate) fn targets() -> Vec<&'static Target> {
    macro_rules! has {
        ($($feature:tt),*) => {
            cfg_select! {
                target_arch = "x86_64" => { $(std::arch::is_x86_feature_detected!($feature))&&* }
                _ => { false }
            }
        };
    }
    let avx2 = has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt");
    let avx512 = avx2 && has!("avx512f", "avx512bw", "avx512dq", "avx512vl");
    [avx512.then_some(&AVX512), avx2.then_some(&AVX2)].into_iter().flatten().collect()
}
