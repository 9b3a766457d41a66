//! Machine code before it has an instruction set: a list of instructions on unlimited registers.
//!
//! A *general* register holds 64 bits: an integer's canonical bits, an address, or a mask with one
//! bit a lane. A *vector* register holds lanes of 32 or 64 bits; narrower integers are extended to
//! 32. Most registers are written once. The others, *variables*, merge the paths of control flow.

mod allocate;
mod builder;
mod coalesce;
mod emit;
mod frame;
mod function;
mod instruction;
mod lives;
mod location;
mod masks;
mod occupancy;
mod target;

pub(crate) use allocate::{Allocation, RegisterFile, allocate};
pub(crate) use builder::Builder;
pub(crate) use coalesce::coalesce;
pub(crate) use emit::{Emit, emit_body};
pub(crate) use frame::Word;
pub(crate) use function::Function;
pub(crate) use instruction::{Class, General, Label, Lanewise, Op, Reg, Rounding, Scope};
pub(crate) use location::{GeneralReg, Location, Ramp, Register, VectorReg};
pub(crate) use masks::Lanes;
pub(crate) use target::{Image, Target};
