//! Plays the part of the host for a form that is meant for a GPU.

pub mod driver;
pub mod lowered;
