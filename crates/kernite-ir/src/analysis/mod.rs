//! Questions about a program that leave it as it is.

mod claims;
mod convergence;
mod coverage;
mod facts;
mod interval;
mod knowledge;
mod linear;
mod prover;
mod reductions;
mod sources;
mod uniformity;
mod updates;
mod usage;
mod warps;

pub(crate) use claims::Claims;
pub use claims::Goal;
pub use convergence::Convergence;
pub(crate) use coverage::overwritten;
pub(crate) use facts::{Fact, Facts};
pub(crate) use prover::{guess, prove};
pub use reductions::{Place, Reduction, reductions};
pub(crate) use sources::Sources;
pub use uniformity::Uniformity;
pub(crate) use updates::{Enclosing, Update, updates};
pub use usage::{Access, Usage};
