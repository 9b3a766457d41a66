//! The engine that compiles a program to machine code, and runs that.

mod code;
mod contest;
mod cost;
mod explain;
mod forms;
mod gangs;
mod icache;
mod select;
mod strips;
mod survey;
mod targets;
mod variant;
mod worker;

pub(crate) use forms::{Form, forms};
pub(crate) use select::{Native, Selection};
pub(crate) use targets::{TARGETS, check_executable_memory, target};
