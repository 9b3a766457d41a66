//! The workloads, each as a user would write it: safe indexing, and no group unless it uses one.

mod black_scholes;
mod convolve;
mod irregular;
mod mandelbrot;
mod matmul;
mod nbody;
mod sums;
mod triad;
mod workload;

pub use triad::Triad;
pub use workload::{Fast, Peer, Strict, Workload};

use crate::selection::is_chosen;
use anyhow::Result;

/// Something to do with each workload.
pub trait Visitor {
    fn visit<W: Workload>(&mut self) -> Result<()>;
}

macro_rules! workloads {
    ($($workload:ty),*) => {
        pub const NAMES: [&str; [$(<$workload>::NAME),*].len()] = [$(<$workload>::NAME),*];

        /// Visits the workloads that the command line chooses.
        pub fn visit(visitor: &mut impl Visitor) -> Result<()> {
            $(if is_chosen(<$workload>::NAME, NAMES.into_iter()) {
                visitor.visit::<$workload>()?;
            })*
            Ok(())
        }
    };
}

workloads!(
    Triad,
    mandelbrot::Mandelbrot,
    nbody::Nbody,
    black_scholes::BlackScholes,
    convolve::Convolve,
    matmul::Matmul,
    sums::TreeSum,
    sums::GroupSum,
    irregular::Lookup,
    irregular::Scatter,
    irregular::SparseProduct
);
