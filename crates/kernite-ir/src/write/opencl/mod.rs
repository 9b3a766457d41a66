//! Writes a program as OpenCL C 1.2 that keeps Rust's arithmetic.
//!
//! The text is deterministic, so the driver's own cache can keep its builds. Nothing of the user's
//! reaches it but identifiers, which `namer` makes safe; the texts of messages stay on the host.

mod expression;
mod nvidia;
mod signature;
mod source;
mod statement;
mod types;
mod writer;

pub use source::write;
pub use types::stored_type;
