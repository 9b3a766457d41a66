//! Views, queues, primitives and sub-groups.

#[path = "../support/mod.rs"]
mod support;

mod particles;
mod primitives;
mod queues;
mod random_programs;
mod subgroups;
mod views;
