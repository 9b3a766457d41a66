//! The derives, which describe a type to the translator.

mod args;
mod data;
mod element;
mod nominal;

pub use args::kernel_args;
pub use element::element;
pub use nominal::{foreign, mark, marked};
