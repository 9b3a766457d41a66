//! Questions about a program that leave it as it is.

mod affine;
mod claims;
mod convergence;
mod coverage;
mod divergence;
mod facts;
mod interval;
mod knowledge;
mod linear;
mod prover;
mod reach;
mod reductions;
mod sources;
mod uniformity;
mod updates;
mod usage;
mod warps;

pub(crate) use affine::{Affine, Affinity};
pub(crate) use claims::Claims;
pub use claims::Goal;
pub use convergence::Convergence;
pub(crate) use coverage::overwritten;
pub use divergence::{Divergence, SHORT_STRIDE, Variability};
pub(crate) use facts::{Fact, Facts};
pub(crate) use prover::{guess, prove};
pub(crate) use reach::{Reach, reaches};
pub use reductions::{Place, Reduction, reductions};
pub(crate) use sources::Sources;
pub use uniformity::Uniformity;
pub(crate) use updates::{Enclosing, Update, updates};
pub use usage::{Access, Usage};
