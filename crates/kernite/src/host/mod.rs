//! The devices that work in the caller's own memory: `cpu`, `sequential` and the race checker.

mod cpu;
mod passes;
mod sequential;

pub(crate) use cpu::{Builds, LIMITS};
pub(crate) use sequential::{run_algorithm, run_as_written};
