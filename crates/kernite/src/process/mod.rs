//! What happens to threads and drivers when the process forks or exits.
#![allow(unsafe_code)]

pub(crate) mod exit;
pub(crate) mod fork;
