//! The kernel language of kernite and its translator.
//!
//! `#[kernel]` leaves a function as it is and adds its *twin*: its syntax as data, and the facts
//! about it that only rustc knows (see [`expansion`]). [`Twin::translate`] runs that syntax on
//! symbolic values and so makes a [`kernite_ir::Program`].
//!
//! This crate is internal to kernite; only what `kernite` re-exports is promised to stay.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(not(all(target_pointer_width = "64", target_endian = "little")))]
compile_error!("kernite needs a 64-bit little-endian host");

// The library's expansions name this crate as those of users name `kernite`.
extern crate self as kernite;

pub mod args;
pub mod atomic;
mod element;
pub mod expansion;
mod facts;
mod item;
mod layout;
mod library;
mod number;
mod subgroup;
pub mod syntax;
mod translate;
mod types;

pub use args::KernelArgs;
pub use element::{Element, bytes_of};
#[doc(hidden)]
pub use expansion as __private;
pub use expansion::Twin;
pub use item::{Local, LocalSlice, WorkItem};
pub use library::Rng;
pub use number::{Atomic, Float, Integer, Number};
pub use subgroup::Subgroup;
pub use translate::TranslateError;
