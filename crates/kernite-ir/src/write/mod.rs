//! Spells lowered programs in the languages that drivers take.

pub mod opencl;
