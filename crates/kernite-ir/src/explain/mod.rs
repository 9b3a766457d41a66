//! Tells a user what a variant's time goes to, in terms of their own lines.
//!
//! What to remark on is asked of the analyses that shape the code: the prover, the plan of each
//! loop, [`crate::Divergence`] and the combining of atomics. Only the weighing is an estimate.

mod frequency;
mod region;
mod remarks;
mod traffic;

pub use remarks::{Backend, Cause, Remark, remarks};
pub use traffic::traffic;

/// The best code that a backend has for one launch.
#[derive(Debug)]
pub struct Description {
    /// How it runs the items, in words.
    pub form: String,
    /// What the device is given.
    pub code: String,
    /// The costliest first.
    pub remarks: Vec<Remark>,
}

impl Description {
    /// Of a form that has no code to show and no remarks.
    pub fn bare(form: &str) -> Self {
        Self { form: form.into(), code: String::new(), remarks: Vec::new() }
    }
}
