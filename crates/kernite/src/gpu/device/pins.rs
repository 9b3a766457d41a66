//! The pinned `Buffer`s of one device. A pin may take as much device memory as it covers, so pins
//! are bounded, and are given up when memory runs short.

use crate::drivers::{Driver, Pin};
use crate::memory::Lease;
use crate::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

/// Also at most an eighth of the device's memory.
const MAX_BYTES: u64 = 4 << 30;

/// The pins and their sizes in bytes.
#[derive(Default)]
pub(super) struct PinPool(Mutex<Vec<(Arc<Pin>, u64)>>);

impl PinPool {
    /// Pins `memory` for as long as the pool or the result holds it.
    pub fn pin(&self, driver: &dyn Driver, memory: Lease<'_>) -> Result<Arc<Pin>> {
        let limit = MAX_BYTES.min(driver.properties().global_memory as u64 / 8);
        let (mut pins, bytes) = (self.0.lock(), memory.bytes().len() as u64);
        if pins.iter().map(|(_, bytes)| bytes).sum::<u64>() + bytes > limit {
            let cause = format!("{bytes} more bytes would pass the limit of {limit} pinned bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        let pin = Arc::new(driver.pin(memory)?);
        pins.push((pin.clone(), bytes));
        Ok(pin)
    }

    pub fn unpin(&self, unwanted: &Weak<Pin>) {
        let is_unwanted = |(pin, _): &mut _| Arc::as_ptr(pin) == unwanted.as_ptr();
        let pin = self.0.lock().extract_if(.., is_unwanted).next();
        // After the lock, as unpinning may wait for the whole device.
        drop(pin);
    }

    /// Unpins all that no transfer is using, and tells whether there were any.
    pub fn release(&self) -> bool {
        let pins = std::mem::take(&mut *self.0.lock());
        !pins.is_empty()
    }
}
