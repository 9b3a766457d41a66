//! The state of one emission, which the other files extend.

use super::assembler::Assembler;
use crate::machine::Label;

pub(super) struct Emitter {
    pub asm: Assembler,
    /// The code that returns to the driver.
    pub exit: Label,
}

impl Emitter {
    pub fn is_avx512(&self) -> bool {
        self.asm.vector_bytes == 64
    }
}
