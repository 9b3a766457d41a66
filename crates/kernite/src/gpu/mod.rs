//! The runtime of devices that have memory of their own, over any [`Driver`](crate::drivers::Driver).
//!
//! `device` has what calls and `Buffer`s share: pools, command queues and transfers. `launch` runs
//! one call on top of that.

pub mod bare;
pub(crate) mod device;
pub(crate) mod launch;
