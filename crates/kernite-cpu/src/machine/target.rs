//! An instruction set, as the stages before its emitter see it.

use super::allocate::{Allocation, RegisterFile};
use super::function::Function;

#[derive(Debug)]
pub(crate) struct Target {
    pub name: &'static str,
    pub registers: RegisterFile,
    /// Whether vectors have unsigned comparisons, and `Mul`, `Min`, `Max` and arithmetic shifts
    /// of 64-bit integers.
    pub full_integers: bool,
    /// Whether it has registers for masks.
    pub has_masks: bool,
    pub emit: fn(&Function, &Allocation) -> Image,
}

impl Target {
    pub fn vector_bytes(&self) -> usize {
        self.registers.vector_bytes
    }
}

/// Position-independent code with its constants. It must be loaded at a multiple of 64.
pub(crate) struct Image {
    pub bytes: Vec<u8>,
    /// The offset of a function of one frame, which resumes it and then those linked to it.
    pub entry: usize,
    /// The offset of the first instruction, at which a new frame resumes.
    pub start: usize,
}
