//! The pinned memory through which large transfers are staged.

use crate::drivers::{Driver, Pin};
use crate::memory::HostCopy;
use crate::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::any::Any;
use std::sync::{Arc, Weak};

pub(super) const RING_BYTES: usize = 32 << 20;
/// For each device. More transfers at once than this go unstaged.
const MAX_RINGS: usize = 4;
const PAGE: usize = 4096;

/// [`RING_BYTES`] of pinned memory that start at a page.
pub(super) struct Ring {
    _pin: Pin,
    memory: HostCopy,
}

/// The rings of one device.
#[derive(Default)]
pub(super) struct RingPool(Mutex<Rings>);

#[derive(Default)]
struct Rings {
    idle: Vec<Ring>,
    /// The memory of every ring, so that one that is leaked or not yet unpinned counts too.
    allocated: Vec<Weak<dyn Any + Send + Sync>>,
}

impl Ring {
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.memory.address(0).wrapping_add(bytes_to_page(&self.memory))
    }
}

impl RingPool {
    /// An idle ring, or else a new one.
    pub fn take(&self, driver: &dyn Driver) -> Result<Ring> {
        let mut rings = self.0.lock();
        if let Some(ring) = rings.idle.pop() {
            return Ok(ring);
        }
        rings.allocated.retain(|memory| memory.strong_count() > 0);
        if rings.allocated.len() >= MAX_RINGS {
            let cause = format!("all {MAX_RINGS} staging rings are in use");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        let memory = HostCopy::zeroed::<u8>(RING_BYTES + PAGE);
        let start = bytes_to_page(&memory);
        let lease =
            memory.get_or_refresh(start..start + RING_BYTES, |_, _| Ok(()))?.bytes().lease();
        let lease = lease.expect("a new `HostCopy` is current, and has an owner");
        rings.allocated.push(Arc::downgrade(lease.owner()));
        drop(rings);
        Ok(Ring { _pin: driver.pin(lease)?, memory })
    }

    /// Keeps a ring that no command uses any more.
    pub fn keep(&self, ring: Ring) {
        self.0.lock().idle.push(ring);
    }

    /// Gives the idle rings back, and tells whether there were any.
    pub fn release(&self) -> bool {
        let idle = std::mem::take(&mut self.0.lock().idle);
        !idle.is_empty()
    }
}

fn bytes_to_page(memory: &HostCopy) -> usize {
    memory.address(0).addr().wrapping_neg() % PAGE
}
