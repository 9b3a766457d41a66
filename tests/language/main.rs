//! Each construct of the kernel language, on every device, against the body as written.

#[path = "../support/mod.rs"]
mod support;

#[macro_use]
mod agreement;
mod arithmetic;
mod call_trees;
mod closures;
mod control;
mod debugging;
mod deep_branches;
mod enums;
mod flawed_floats;
mod float_functions;
mod foreign;
mod groups;
mod iterators;
mod kernels;
mod large_programs;
mod large_ranges;
mod lost_updates;
mod methods;
mod names;
mod order;
mod programs;
mod references;
mod slices;
mod source;
mod strict_lints;
mod text;
mod types;
mod wide;

use agreement::{ITEMS, every_device, words};
