//! Transformations from one program to another that gives the same results.

mod coarsen;
mod promote;
mod prune;
mod specialise;
mod unroll;

pub use coarsen::Coarsening;
pub(crate) use coarsen::coarsen;
use prune::prune;
pub(crate) use specialise::specialise;
pub use unroll::unroll;

use crate::Program;
use crate::builder::Speculation;
use crate::rewrite::Copier;

/// Cleans up a fresh translation, for every backend: variables leave memory, `&&` and `||` stop
/// being branches, and dead code goes.
pub fn optimise(program: &Program) -> Program {
    let program = speculate(&prune(promote::promote(program)), Speculation::Conditions);
    let program = unroll::unroll_over_private_arrays(&program);
    speculate(&prune(promote::promote(&program)), Speculation::Conditions)
}

/// Turns every cheap branch without effects into `Select`s.
pub fn flatten(program: &Program) -> Program {
    speculate(program, Speculation::Values)
}

fn speculate(program: &Program, speculation: Speculation) -> Program {
    let mut copy = Copier::new(program);
    copy.builder.speculate(speculation);
    prune(copy.run(&mut ()))
}
