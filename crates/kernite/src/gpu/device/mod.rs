//! The devices, their pools, and the ways in which data reaches them.

mod allocation;
mod backlog;
mod counters;
mod gpu;
mod inventory;
mod pinner;
mod pins;
mod probe;
mod queue;
mod rings;
pub(crate) mod staging;

pub(crate) use allocation::Allocation;
pub(crate) use backlog::{Backlog, Batch, FAULT_WORDS, Job, Ticket};
pub(crate) use gpu::Gpu;
pub(crate) use inventory::{inventory, of_cuda};
pub(crate) use pinner::Pinner;
pub(crate) use queue::{Command, CommandQueue, Label};
