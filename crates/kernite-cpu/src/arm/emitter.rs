//! The state of one emission, which the other files extend.

use super::assembler::Assembler;
use crate::machine::Label;

pub(super) struct Emitter {
    pub asm: Assembler,
    /// The code that returns to the driver.
    pub exit: Label,
}
