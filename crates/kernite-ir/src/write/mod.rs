//! Spells lowered programs in the languages that drivers take.

mod hazards;
pub mod interface;
mod namer;
pub mod opencl;
pub mod ptx;
