//! Transformations that express a feature of the IR in simpler ones, for a backend that lacks it.
//!
//! Each gives a program that the interpreter can run, so each can be compared with its source.

mod atomics;
mod collectives;
mod faults;
mod link;
mod meetings;
mod mend;
mod narrow;
mod prints;
mod prologue;
mod resume;
mod rounds;
mod threads;
mod votes;

pub(crate) use atomics::float_atomics;
pub(crate) use collectives::collectives;
pub(crate) use faults::{faults, faults_of_warps};
pub(crate) use link::link;
pub(crate) use meetings::Meetings;
pub use mend::Flaws;
pub(crate) use mend::mend;
pub(crate) use narrow::widen;
pub(crate) use prints::prints;
pub(crate) use prologue::{feign_divergence, skip_padding, stop_after_fault, zero_group_memory};
pub(crate) use rounds::rounds;
