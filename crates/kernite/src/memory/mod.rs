//! Host memory without its element type, behind safe interfaces.
//!
//! An element may have padding, so its bytes are no `&[u8]`, and it may have invalid bit patterns,
//! so they are no `&mut [u8]`. The types here keep the borrow, and keep every element valid.
#![allow(unsafe_code)]

mod bytes;
mod elements;
mod host_copy;
mod validity;

pub(crate) use bytes::{Destination, Lease, Owner, Source};
pub(crate) use elements::{Elements, ElementsMut, Pattern, receive};
pub(crate) use host_copy::{HostCopy, pieces};
