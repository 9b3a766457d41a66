//! Transformations from one program to another that gives the same results, unless its items race.

mod coarsen;
mod combine;
mod divide;
mod forward;
mod loops;
mod lost_updates;
mod overlay;
mod promote;
mod prune;
mod reassociate;
mod reuse;
mod scalarise;
mod shift;
mod sink;
mod specialise;
mod speculate;
mod thread;
mod unroll;

pub(crate) use coarsen::{coarsen, coarsenings, fold_group};
pub(crate) use combine::{combine_atomics, combined};
pub(crate) use divide::divide_by_constants;
pub(crate) use forward::forward_loads;
pub(crate) use loops::{
    Overlap, batch_rounds, checks_ahead, constant_rounds, count_from_zero, counted_exit,
    distribute, fill_lazily, has_rereads, hoist, prefetch, unroll_rereads,
};
pub(crate) use lost_updates::catch_lost_updates;
pub(crate) use overlay::overlay;
pub(crate) use promote::promote;
pub(crate) use prune::prune;
pub(crate) use reassociate::reassociate;
pub(crate) use reuse::reuse_loads;
pub(crate) use scalarise::scalarise;
pub(crate) use shift::shift;
pub(crate) use sink::sink;
pub(crate) use specialise::specialise;
pub(crate) use speculate::{flatten, flatten_conditions};
pub(crate) use thread::thread_jumps;
pub(crate) use unroll::unroll_barriers;
pub(crate) use unroll::{unroll, unroll_over_private_arrays};
