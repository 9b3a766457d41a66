//! Programs from ten fields, written for the host and then marked.

mod discrete;
mod numerical;
