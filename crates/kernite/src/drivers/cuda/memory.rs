//! Device memory, and host memory that is pinned.

use super::api::{Address, call};
use super::context::Context;
use crate::drivers::{DeviceMemory, Place};
use crate::memory::{Lease, Owner};
use crate::{Error, ErrorKind, Result};
use kernite_ir::Offsets;
use std::any::Any;
use std::sync::Arc;

pub(super) struct Memory {
    context: Arc<Context>,
    start: Address,
    bytes: usize,
}

impl Memory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        // A kernel may load the whole vector that its last scalar lies in.
        let (mut start, room) = (0, bytes.next_multiple_of(Offsets::ALIGNMENT));
        // SAFETY: the address has a place.
        context.enter(|api| unsafe { call!(api, cuMemAlloc_v2(&mut start, room)) })?;
        Ok(Self { context: context.clone(), start, bytes })
    }

    /// The address of `bytes` at a place, which the driver would not check.
    pub fn address((memory, offset): Place<'_>, bytes: usize) -> Result<Address> {
        let memory: &Self = (memory as &dyn Any).downcast_ref().expect("the memory is CUDA's");
        if offset.saturating_add(bytes) > memory.bytes {
            let cause = format!("{bytes} bytes from {offset} are past the end of {}", memory.bytes);
            return Err(Error::new(ErrorKind::Driver, cause));
        }
        Ok(memory.start + offset as Address)
    }
}

impl DeviceMemory for Memory {}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is its last use, and the driver first waits for the context's commands.
        self.context.release(|api| unsafe { call!(api, cuMemFree_v2(self.start)) });
    }
}

/// Host memory that the driver has pinned.
pub(super) struct Registration {
    context: Arc<Context>,
    start: usize,
    owner: Owner,
}

impl Registration {
    pub fn new(context: &Arc<Context>, memory: Lease<'_>) -> Result<Self> {
        let (start, bytes) = (memory.bytes().as_ptr(), memory.bytes().len());
        // SAFETY: the result keeps the memory's owner.
        context.enter(|api| unsafe { call!(api, cuMemHostRegister_v2(start.cast(), bytes, 0)) })?;
        let owner = memory.owner().clone();
        Ok(Self { context: context.clone(), start: start.expose_provenance(), owner })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance(self.start);
        // SAFETY: this is the address that was registered.
        if !self.context.release(|api| unsafe { call!(api, cuMemHostUnregister(start)) }) {
            // The driver would take a new allocation at this address for the old.
            std::mem::forget(self.owner.clone());
        }
    }
}
