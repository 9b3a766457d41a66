//! Transformations from one program to another that gives the same results, unless its items race.

mod coarsen;
mod combine;
mod divide;
mod loops;
mod lost_updates;
mod overlay;
mod promote;
mod prune;
mod reassociate;
mod reuse;
mod scalarise;
mod sink;
mod specialise;
mod speculate;
mod thread;
mod unroll;

pub(crate) use coarsen::{coarsen, coarsenings};
pub(crate) use combine::combine_atomics;
pub(crate) use divide::divide_by_constants;
pub(crate) use loops::{Overlap, constant_rounds, distribute, fill_lazily, hoist, prefetch};
pub(crate) use lost_updates::catch_lost_updates;
pub(crate) use overlay::overlay;
pub(crate) use promote::promote;
pub(crate) use prune::prune;
pub(crate) use reassociate::reassociate;
pub(crate) use reuse::reuse_loads;
pub(crate) use scalarise::scalarise;
pub(crate) use sink::sink;
pub(crate) use specialise::specialise;
pub(crate) use speculate::{flatten, flatten_conditions};
pub(crate) use thread::thread_jumps;
pub(crate) use unroll::{unroll, unroll_over_private_arrays};
