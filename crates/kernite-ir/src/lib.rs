//! The intermediate representation of kernite, its analyses, its passes and its writers.
//!
//! The translator makes a [`Program`] with a [`Builder`]. For each launch, [`Variants`] proves what
//! it can about the program and picks a copy that is specialised to those facts. The [`Pipeline`]
//! lowers that copy to what a backend has, and [`opencl::write`] or [`ptx::write`] spells it.
//!
//! A program displays as [`text`] and parses from it, and [`validate`] checks it.
//!
//! This crate is internal to kernite and outside its compatibility promise.

mod analysis;
mod builder;
mod coarsening;
pub mod evaluate;
pub mod explain;
mod expr;
mod fold;
pub mod formulas;
mod handle;
mod launch;
mod lower;
mod memory;
mod message;
mod op;
mod passes;
mod pipeline;
mod program;
pub mod report;
mod rewrite;
mod scalar;
#[cfg(test)]
mod tests;
pub mod text;
mod tuner;
mod typing;
mod validate;
mod variants;
mod write;

pub use analysis::{
    Access, Convergence, Divergence, Goal, Place, Reduction, SHORT_STRIDE, Uniformity, Usage,
    Variability, reductions,
};
pub use builder::Builder;
pub use builder::routine::Routine;
pub use coarsening::{Coarsening, WARP};
pub use expr::{Address, Definition, Expr, Id, NARROW, Soft};
pub use handle::{Label, MemoryId, MessageId, Value};
pub use launch::Launch;
pub use lower::Flaws;
pub use memory::{Extra, Field, FieldKind, Input, Layout, Memory, Space};
pub use message::{Fault, Formatter, Location, Message};
pub use op::{Atomic, Binary, Collective, Compare, InWarp, Math, Party, Unary};
pub use pipeline::{Effort, Observer, Offsets, Options, Pipeline, optimise};
pub use program::{Carried, Program, Statement};
pub use scalar::Scalar;
pub use tuner::{Burden, Tuner};
pub use validate::{Invalid, validate};
pub use variants::{Choice, Variants};
pub use write::{interface, opencl, ptx};
