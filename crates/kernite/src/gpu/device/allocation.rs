//! Device memory, and the bounded pool through which calls reuse it.

use crate::Result;
use crate::drivers::{DeviceMemory, Driver, Place, Properties};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MAX_IDLE_ALLOCATIONS: usize = 64;
/// Also at most an eighth of the device's memory.
const MAX_IDLE_BYTES: usize = 1 << 30;

/// Device memory of unspecified contents.
pub(crate) struct Allocation {
    memory: Box<dyn DeviceMemory>,
    serial: u64,
    capacity: usize,
}

impl Allocation {
    fn new(memory: Box<dyn DeviceMemory>, capacity: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { memory, serial: NEXT.fetch_add(1, Relaxed), capacity }
    }

    pub(super) fn with_contents(driver: &dyn Driver, contents: &[u8]) -> Result<Self> {
        let contents = if contents.is_empty() { &[0] } else { contents };
        Ok(Self::new(driver.allocate_with(contents)?, contents.len()))
    }

    pub fn memory(&self) -> &dyn DeviceMemory {
        &*self.memory
    }

    /// The place `offset` bytes into it.
    pub fn at(&self, offset: usize) -> Place<'_> {
        (self.memory(), offset)
    }

    /// Tells it from every other, which its address does not: drivers reuse those.
    pub fn serial(&self) -> u64 {
        self.serial
    }
}

/// The idle allocations of one device, oldest first.
#[derive(Default)]
pub(super) struct MemoryPool(Mutex<VecDeque<Allocation>>);

impl MemoryPool {
    /// An idle allocation that suits `bytes`, or else a new one.
    pub fn take(&self, driver: &dyn Driver, bytes: usize) -> Result<Allocation> {
        let limit = driver.properties().limits.max_allocation;
        driver.properties().fit_allocation(bytes)?;
        // Sizes are rounded so that similar calls share memory, and drivers refuse a size of zero.
        let step = (bytes.next_power_of_two() / 16).max(256);
        let capacity = bytes.max(1).next_multiple_of(step).min(limit);
        let mut idle = self.0.lock();
        let found = idle.iter().rposition(|allocation| allocation.capacity == capacity);
        if let Some(allocation) = found.and_then(|index| idle.remove(index)) {
            return Ok(allocation);
        }
        drop(idle);
        driver.open()?;
        let memory = driver
            .allocate(capacity)
            .map_err(|error| error.context(format_args!("allocating {bytes} bytes")))?;
        Ok(Allocation::new(memory, capacity))
    }

    pub fn keep(&self, device: &Properties, allocation: Allocation) {
        let limit = MAX_IDLE_BYTES.min(device.global_memory / 8);
        if allocation.capacity > limit {
            return;
        }
        // Dropped after the lock, as freeing may wait for the whole device.
        let mut evicted = Vec::new();
        let mut idle = self.0.lock();
        idle.push_back(allocation);
        while idle.len() > MAX_IDLE_ALLOCATIONS
            || idle.iter().map(|allocation| allocation.capacity).sum::<usize>() > limit
        {
            evicted.extend(idle.pop_front());
        }
    }

    /// Gives it all back to the driver, and tells whether there was any.
    pub fn release(&self) -> bool {
        let idle = std::mem::take(&mut *self.0.lock());
        !idle.is_empty()
    }
}
