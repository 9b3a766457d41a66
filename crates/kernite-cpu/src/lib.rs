//! Runs kernite's intermediate representation in the SIMD lanes of CPU threads.
//!
//! A [`Kernel`] holds a program and the code that has been made of it. [`Kernel::plan`] picks the
//! code for one launch, and [`Plan::run`] runs one pass. Work-items run in *gangs*: neighbours in
//! dimension 0, one in each lane, with a mask of those that are active.
//!
//! `lower` turns a program into the instructions of `machine`, `x86` or `arm` encodes those, and
//! `native` runs the result. `interpret` serves where there is no such code. Both stand on
//! `runtime`.
//!
//! This crate is internal to kernite and outside its compatibility promise.

mod arm;
mod engine;
mod interpret;
mod kernel;
mod limits;
mod lower;
mod machine;
mod native;
mod runtime;
#[doc(hidden)]
pub mod testing;
#[cfg(test)]
mod tests;
mod x86;

pub use engine::Engine;
pub use kernel::{Kernel, Plan};
pub use limits::{LimitError, MAX_GROUP_MEMORY, MAX_GROUP_SIZE, MAX_PRIVATE_MEMORY};
pub use runtime::Print;

/// The instruction set of [`Engine::Lanes`]: `AVX-512`, `AVX2`, `NEON` or `portable`.
pub fn instruction_set() -> &'static str {
    let usable = native::target().filter(|_| native::check_executable_memory().is_ok());
    usable.map_or("portable", |target| target.name)
}
