//! Pins host memory where it lies, so that transfers reach it at the link's speed.
//!
//! A driver pins what it is given for a `CL_MEM_USE_HOST_PTR` buffer. No command ever uses that
//! buffer: ordinary reads and writes of the same addresses find them pinned. Nothing moves, and
//! this costs a quarter of what memory of the driver's own does. A pin may take as much device
//! memory as it covers, so pins count among the pools.
#![allow(unsafe_code)]

use super::Device;
use super::driver::{self, Handle};
use crate::Result;
use ocl::core::Mem;
use ocl::ffi::{self, cl_mem};
use parking_lot::Mutex;
use std::ffi::c_void;
use std::sync::{Arc, Weak};

/// Below this, a transfer's fixed cost hides the gain.
const MIN_BYTES: usize = 256 << 10;
/// The most bytes of `Buffer`s pinned for one device; also at most an eighth of its memory.
const MAX_BYTES: u64 = 4 << 30;
/// Pinning costs about what this many crossings gain by it.
const CROSSINGS: u32 = 3;

/// Keeps host memory allocated.
pub(crate) type Owner = Arc<dyn Send + Sync>;

/// Its memory is pinned while it lives.
pub(crate) struct Pin {
    _handle: Handle<Mem>,
    bytes: usize,
}

impl Pin {
    /// A driver may let go of memory some time after the pin is dropped, and until then it would
    /// take a new allocation at the same address for the old. So it holds `owner` itself.
    ///
    /// # Safety
    /// `owner` keeps `memory` allocated, and nothing writes to it during this call.
    pub(super) unsafe fn new(device: &Device, memory: *mut [u8], owner: Owner) -> Result<Self> {
        extern "C" fn let_go(_: cl_mem, owner: *mut c_void) {
            // SAFETY: this is the box made below, and the driver calls once.
            drop(unsafe { Box::from_raw(owner.cast::<Owner>()) });
        }
        let (context, mut status) = (device.context()?.as_ptr(), 0);
        let flags = ffi::CL_MEM_READ_WRITE | ffi::CL_MEM_USE_HOST_PTR;
        // SAFETY: the memory outlives the buffer, and with no command on that the driver only reads.
        let raw = unsafe {
            ffi::clCreateBuffer(context, flags, memory.len(), memory.cast(), &mut status)
        };
        driver::check("clCreateBuffer", status)?;
        // Leaked if the driver will not say when it is done.
        let owner = Box::into_raw(Box::new(owner)).cast();
        // SAFETY: `raw` is a new buffer, whose one reference this takes.
        let handle =
            Handle::create("clCreateBuffer", || Ok(unsafe { Mem::from_raw_create_ptr(raw) }))?;
        // SAFETY: the buffer is live, and `owner` is what the callback expects.
        let status = unsafe { ffi::clSetMemObjectDestructorCallback(raw, Some(let_go), owner) };
        driver::check("clSetMemObjectDestructorCallback", status)?;
        Ok(Self { _handle: handle, bytes: memory.len() })
    }
}

/// The pins of `Buffer`s for one device. It owns them, so that it can give them up.
#[derive(Default)]
pub(super) struct Pins(Mutex<Vec<Arc<Pin>>>);

impl Pins {
    /// Unpins all that no transfer is using, and tells whether there were any.
    pub fn release(&self) -> bool {
        let pins = std::mem::take(&mut *self.0.lock());
        !pins.is_empty()
    }
}

/// Pins the host's copy of a `Buffer` for the first device to which it crosses repeatedly.
pub(crate) struct Pinner {
    owner: Owner,
    crossings: u32,
    pin: Option<(&'static Device, Weak<Pin>)>,
}

impl Pinner {
    pub fn new(owner: Owner) -> Self {
        Self { owner, crossings: 0, pin: None }
    }

    /// Counts a transfer of `memory` to or from `device`, and gives the pin to hold meanwhile.
    ///
    /// # Safety
    /// The owner keeps `memory` allocated, and nothing writes to it during this call.
    pub unsafe fn cross(&mut self, device: &'static Device, memory: *mut [u8]) -> Option<Arc<Pin>> {
        if memory.len() < MIN_BYTES || device.properties.shares_host_memory {
            return None;
        }
        if let Some((holder, pin)) = &self.pin
            && let Some(pin) = pin.upgrade()
        {
            return (holder.index == device.index).then_some(pin);
        }
        self.crossings = (self.crossings + 1) % CROSSINGS;
        if self.crossings != 0 {
            return None;
        }
        let mut pins = device.pins.0.lock();
        let bytes = pins.iter().map(|pin| pin.bytes).sum::<usize>() + memory.len();
        if bytes as u64 > MAX_BYTES || bytes > device.properties.global_memory / 8 {
            return None;
        }
        // SAFETY: as the caller promises.
        let pin = unsafe { Pin::new(device, memory, self.owner.clone()) }.inspect_err(
            |reason| tracing::warn!(target: "kernite", %reason, "not pinning a Buffer"),
        );
        let pin = Arc::new(pin.ok()?);
        pins.push(pin.clone());
        self.pin = Some((device, Arc::downgrade(&pin)));
        Some(pin)
    }
}

impl Drop for Pinner {
    fn drop(&mut self) {
        if let Some((device, ours)) = &self.pin {
            device.pins.0.lock().retain(|pin| Arc::as_ptr(pin) != ours.as_ptr());
        }
    }
}
