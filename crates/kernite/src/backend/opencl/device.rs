//! One OpenCL device: its context, and the queues and memory that calls reuse.
#![allow(unsafe_code)]

use super::discovery::Properties;
use super::driver::Handle;
use crate::{Error, ErrorKind, Result};
use ocl::core::{self, CommandQueue, Context, ContextProperties, DeviceId, Mem, PlatformId};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;

const MAX_IDLE_QUEUES: usize = 16;
const MAX_IDLE_ALLOCATIONS: usize = 64;
/// Also at most an eighth of the device's memory.
const MAX_IDLE_BYTES: usize = 1 << 30;

/// Lives as long as the process: drivers do not survive being torn down at exit.
pub(crate) struct Device {
    /// Its position in [`super::devices`].
    pub index: usize,
    pub properties: Properties,
    pub(super) id: DeviceId,
    /// Whether its counters made sense when they were last read.
    pub(super) counters_work: AtomicBool,
    platform: PlatformId,
    context: OnceCell<Handle<Context>>,
    idle_queues: Mutex<Vec<Handle<CommandQueue>>>,
    /// Oldest first.
    idle_memory: Mutex<VecDeque<Allocation>>,
}

/// Device memory of unspecified contents.
pub(crate) struct Allocation {
    pub(super) handle: Handle<Mem>,
    pub(super) capacity: usize,
}

impl Device {
    pub(super) fn new(
        index: usize,
        platform: PlatformId,
        id: DeviceId,
        properties: Properties,
    ) -> Self {
        Self {
            index,
            counters_work: AtomicBool::new(properties.has_timer),
            properties,
            id,
            platform,
            context: OnceCell::new(),
            idle_queues: Mutex::default(),
            idle_memory: Mutex::default(),
        }
    }

    /// Made on first use, as it takes a GPU a tenth of a second. A failure is not remembered.
    pub(super) fn context(&self) -> Result<&Context> {
        let context = self.context.get_or_try_init(|| {
            let properties = ContextProperties::new().platform(self.platform);
            Handle::create("clCreateContext", || {
                core::create_context(Some(&properties), &[self.id], None, None)
            })
        });
        context.map(|handle| &**handle)
    }

    /// An empty in-order queue that nobody else uses, so that calls overlap and time themselves.
    pub(super) fn take_queue(&self) -> Result<Handle<CommandQueue>> {
        if let Some(queue) = self.idle_queues.lock().pop() {
            return Ok(queue);
        }
        let (context, profiling) = (self.context()?, Some(core::QUEUE_PROFILING_ENABLE));
        Handle::create("clCreateCommandQueue", || {
            core::create_command_queue(context, self.id, profiling)
        })
    }

    /// Keeps an empty, healthy queue for a later call.
    pub(super) fn return_queue(&self, queue: Handle<CommandQueue>) {
        let mut idle = self.idle_queues.lock();
        if idle.len() < MAX_IDLE_QUEUES {
            idle.push(queue);
        }
    }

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
        let mut idle = self.idle_memory.lock();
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
        Ok(Allocation { handle, capacity })
    }

    /// Memory that starts with these bytes.
    pub(super) fn allocate_with(&self, bytes: &[u8]) -> Result<Allocation> {
        let (context, bytes) = (self.context()?, if bytes.is_empty() { &[0] } else { bytes });
        let flags = core::MEM_READ_WRITE | core::MEM_COPY_HOST_PTR;
        // SAFETY: with this flag the driver copies the bytes before it returns.
        let create = || unsafe { core::create_buffer(context, flags, bytes.len(), Some(bytes)) };
        Ok(Allocation { handle: Handle::create("clCreateBuffer", create)?, capacity: bytes.len() })
    }

    /// Keeps memory that no command uses any more for a later call.
    pub(super) fn recycle(&self, allocation: Allocation) {
        let limit = MAX_IDLE_BYTES.min(self.properties.global_memory / 8);
        if allocation.capacity > limit {
            return;
        }
        let mut idle = self.idle_memory.lock();
        idle.push_back(allocation);
        while idle.len() > MAX_IDLE_ALLOCATIONS
            || idle.iter().map(|allocation| allocation.capacity).sum::<usize>() > limit
        {
            idle.pop_front();
        }
    }

    /// Gives idle memory back to the driver, and tells whether there was any.
    pub(super) fn release_idle_memory(&self) -> bool {
        let idle = std::mem::take(&mut *self.idle_memory.lock());
        !idle.is_empty()
    }
}
