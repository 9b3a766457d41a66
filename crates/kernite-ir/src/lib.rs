//! The intermediate representation of kernite, its analyses and its OpenCL C writer.
//!
//! The translator makes a [`Program`] with a [`Builder`] and cleans it with [`optimise`]. For each
//! launch, [`Variants`] proves what it can about the program and picks a copy that is specialised
//! to those facts. A backend turns that copy into code: [`opencl::write`] is one.
//!
//! This crate is internal to kernite and outside its compatibility promise.

mod analysis;
mod builder;
pub mod evaluate;
mod fold;
mod launch;
mod memory;
mod message;
mod op;
pub mod opencl;
mod passes;
mod program;
mod rewrite;
mod scalar;
mod variants;

pub use analysis::{Access, Goal, Uniformity, Usage};
pub use builder::Builder;
pub use launch::Launch;
pub use memory::{Field, FieldKind, Input, Layout, Memory, Space};
pub use message::{Fault, Formatter, Location, Message};
pub use op::{Atomic, Binary, Collective, Compare, Math, Unary};
pub use passes::{Coarsening, flatten, optimise, unroll};
pub use program::{
    Address, Carried, Definition, Expr, Id, Label, MemoryId, MessageId, NARROW, Program, Statement,
    Value,
};
pub use scalar::Scalar;
pub use variants::{Choice, Variants};
