//! Writes a program as PTX, which NVIDIA's driver assembles with no toolkit installed.
//!
//! An integer of 8 or 16 bits is only loaded, stored and cast, in a register of 32. Every parameter
//! has 64 bits, and the first are the [`PRELUDE`]. Nothing of the user's reaches the text but
//! identifiers, which `namer` makes safe.

mod address;
mod arithmetic;
mod cast;
mod code;
mod functions;
mod memory;
mod signature;
mod source;
mod statement;
mod vectors;
mod writer;

pub use signature::{PRELUDE, prelude};
pub use source::write;
