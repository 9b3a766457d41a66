//! Pins a `Buffer` where it lies, so that transfers reach it at the link's speed. Nothing moves,
//! and this costs a quarter of what memory of the driver's own does.

use super::gpu::Gpu;
use crate::drivers::Pin;
use crate::memory::Source;
use std::sync::{Arc, Weak};

/// Below this, a transfer's fixed cost hides the gain.
const MIN_BYTES: usize = 256 << 10;
/// Pinning costs about what this many crossings gain by it.
const CROSSINGS: u32 = 3;

/// Pins the host's copy of one `Buffer` for the first device to which it crosses repeatedly.
#[derive(Default)]
pub(crate) struct Pinner {
    crossings: u32,
    pin: Option<(&'static Gpu, Weak<Pin>)>,
}

impl Pinner {
    /// Counts a transfer of `memory` to or from `gpu`, and gives the pin to hold meanwhile. Memory
    /// that is only borrowed is neither counted nor pinned.
    pub fn cross(&mut self, gpu: &'static Gpu, memory: Source<'_>) -> Option<Arc<Pin>> {
        if memory.len() < MIN_BYTES || gpu.properties.shares_host_memory {
            return None;
        }
        let memory = memory.lease()?;
        if let Some((holder, pin)) = &self.pin
            && let Some(pin) = pin.upgrade()
        {
            return (*holder == gpu).then_some(pin);
        }
        self.crossings = (self.crossings + 1) % CROSSINGS;
        if self.crossings != 0 {
            return None;
        }
        match gpu.pins.pin(gpu.driver, memory) {
            Ok(pin) => {
                self.pin = Some((gpu, Arc::downgrade(&pin)));
                Some(pin)
            }
            Err(reason) => {
                let device = &gpu.properties.info;
                tracing::warn!(target: "kernite", %device, %reason, "not pinning a Buffer");
                None
            }
        }
    }
}

impl Drop for Pinner {
    fn drop(&mut self) {
        if let Some((gpu, pin)) = &self.pin
            && gpu.check_process().is_ok()
        {
            gpu.pins.unpin(pin);
        }
    }
}
