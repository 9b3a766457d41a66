//! Transformations from one program to another that gives the same results, unless its items race.

mod coarsen;
mod lost_updates;
mod overlay;
mod promote;
mod prune;
mod specialise;
mod speculate;
mod unroll;

pub(crate) use coarsen::{coarsen, may_coarsen};
pub(crate) use lost_updates::catch_lost_updates;
pub(crate) use overlay::overlay;
pub(crate) use promote::promote;
pub(crate) use prune::prune;
pub(crate) use specialise::specialise;
pub(crate) use speculate::{flatten, flatten_conditions};
pub(crate) use unroll::{unroll, unroll_over_private_arrays};
