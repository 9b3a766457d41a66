//! The derives, which describe a type's layout to the translator.

mod args;
mod element;

pub use args::kernel_args;
pub use element::element;
