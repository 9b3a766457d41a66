//! Device memory, and the bounded pool through which calls reuse it.
#![allow(unsafe_code)]

use super::Device;
use super::driver::Handle;
use crate::{Error, ErrorKind, Result};
use ocl::core::{self, Mem};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MAX_IDLE_ALLOCATIONS: usize = 64;
/// Also at most an eighth of the device's memory.
const MAX_IDLE_BYTES: usize = 1 << 30;

/// Device memory of unspecified contents.
pub(crate) struct Allocation {
    pub(super) handle: Handle<Mem>,
    /// Tells it from every other, which its handle does not: drivers reuse addresses.
    pub(super) serial: u64,
    capacity: usize,
}

impl Allocation {
    fn new(handle: Handle<Mem>, capacity: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { handle, serial: NEXT.fetch_add(1, Relaxed), capacity }
    }
}

/// The idle allocations of one device, oldest first.
#[derive(Default)]
pub(super) struct Pool(Mutex<VecDeque<Allocation>>);

impl Device {
    /// At least `bytes` of memory, and at most an eighth more unless that is very little.
    pub(crate) fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let limit = self.properties.limits.max_allocation;
        if bytes > limit {
            let cause =
                format!("{bytes} bytes are more than the largest allocation, {limit} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        // Sizes are rounded so that similar calls share memory, and OpenCL has no empty buffers.
        let step = (bytes.next_power_of_two() / 16).max(256);
        let capacity = bytes.max(1).next_multiple_of(step).min(limit);
        let mut idle = self.memory.0.lock();
        let found = idle.iter().rposition(|allocation| allocation.capacity == capacity);
        if let Some(allocation) = found.and_then(|index| idle.remove(index)) {
            return Ok(allocation);
        }
        drop(idle);
        let context = self.context()?;
        // SAFETY: no host memory is handed to the driver.
        let create = || unsafe {
            core::create_buffer::<_, u8>(context, core::MEM_READ_WRITE, capacity, None)
        };
        let handle = Handle::create("clCreateBuffer", create)
            .map_err(|error| error.context(format_args!("allocating {bytes} bytes")))?;
        Ok(Allocation::new(handle, capacity))
    }

    /// Memory that starts with these bytes.
    pub(super) fn allocate_with(&self, bytes: &[u8]) -> Result<Allocation> {
        let (context, bytes) = (self.context()?, if bytes.is_empty() { &[0] } else { bytes });
        let flags = core::MEM_READ_WRITE | core::MEM_COPY_HOST_PTR;
        // SAFETY: with this flag the driver copies the bytes before it returns.
        let create = || unsafe { core::create_buffer(context, flags, bytes.len(), Some(bytes)) };
        Ok(Allocation::new(Handle::create("clCreateBuffer", create)?, bytes.len()))
    }

    /// Keeps memory that no command writes to any more for a later call.
    pub(crate) fn recycle(&self, allocation: Allocation) {
        let limit = MAX_IDLE_BYTES.min(self.properties.global_memory / 8);
        if allocation.capacity > limit {
            return;
        }
        let mut idle = self.memory.0.lock();
        idle.push_back(allocation);
        while idle.len() > MAX_IDLE_ALLOCATIONS
            || idle.iter().map(|allocation| allocation.capacity).sum::<usize>() > limit
        {
            idle.pop_front();
        }
    }
}

impl Pool {
    /// Gives it all back to the driver, and tells whether there was any.
    pub fn release(&self) -> bool {
        let idle = std::mem::take(&mut *self.0.lock());
        !idle.is_empty()
    }
}
