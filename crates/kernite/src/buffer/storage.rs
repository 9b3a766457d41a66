//! The copies of a `Buffer`, and which of them are current.
//!
//! The contents may be current on the host, on any devices, and as one element that repeats. A read
//! adds to the current copies; a write leaves one. If none is left, the contents are lost.
//!
//! Only a write makes a copy stale, and a write needs the `Buffer` exclusively. So a current copy
//! is used with no lock held, and the host's copy changes under `&self` only while nobody can have
//! a reference to it. The lock is held across transfers, which wait for nothing but the driver.
#![allow(unsafe_code)]

use crate::backend::opencl::{Allocation, Device, Label, Queue, validity};
use crate::call::{Call, Progress, stage};
use crate::{Error, ErrorKind, NdRange, Result};
use kernite_ir::Layout;
use parking_lot::Mutex;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// What messages call a `Buffer` that is not acting as a field.
const NAMELESS: &str = "a Buffer";

pub(crate) struct Storage {
    host: *mut [u8],
    len: usize,
    element: Layout,
    /// Changes only under the lock, but is read without it.
    host_is_current: AtomicBool,
    copies: Mutex<Copies>,
}

// SAFETY: the pointer stands for owned plain data, which is shared by the rules above.
unsafe impl Send for Storage {}
// SAFETY: as for `Send`.
unsafe impl Sync for Storage {}

#[derive(Default)]
struct Copies {
    /// The bytes of every element, if they are known to be alike. Padding is zeroes.
    repeated: Option<Box<[u8]>>,
    devices: Vec<DeviceCopy>,
}

/// A stale copy keeps its memory for the next upload.
struct DeviceCopy {
    device: &'static Device,
    memory: Arc<Allocation>,
    is_current: bool,
}

impl Storage {
    /// # Safety
    /// `start` points to `len` valid elements of this layout, for the storage alone while it lives.
    pub unsafe fn new(start: *mut u8, len: usize, element: Layout) -> Self {
        let host = ptr::slice_from_raw_parts_mut(start, len * element.size());
        Self {
            host,
            len,
            element,
            host_is_current: AtomicBool::new(true),
            copies: Mutex::default(),
        }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Notes that every byte is zero.
    pub fn note_zeroes(&mut self) {
        self.copies.get_mut().repeated = Some(vec![0; self.element.size()].into());
    }

    /// Makes every element the one at `value`.
    ///
    /// # Safety
    /// `value` points to a valid element.
    pub unsafe fn fill(&mut self, value: *const u8) {
        let mut bytes = vec![0; self.element.size()];
        self.element.each_scalar(0, &mut |offset, scalar| {
            // SAFETY: the scalar lies within both elements, and is not padding.
            unsafe { ptr::copy(value.add(offset), bytes.as_mut_ptr().add(offset), scalar.size()) };
        });
        *self.host_is_current.get_mut() = false;
        let copies = self.copies.get_mut();
        copies.keep_only(None);
        copies.repeated = Some(bytes.into());
    }

    /// Copies one element to `to`. On success it is valid.
    ///
    /// # Safety
    /// `index` is below the length, and `to` has room for an element.
    pub unsafe fn get(&self, index: usize, to: *mut u8) -> Result<()> {
        let size = self.element.size();
        let copies = self.copies.lock();
        let from = match &copies.repeated {
            Some(element) => element.as_ptr(),
            None if self.host_is_current.load(Acquire) => {
                self.host.cast::<u8>().wrapping_add(index * size)
            }
            None => {
                let to = ptr::slice_from_raw_parts_mut(to, size);
                // SAFETY: as the caller promises.
                return unreported(|call| unsafe {
                    self.download(&copies, call, NAMELESS, index * size, to)
                });
            }
        };
        // SAFETY: `from` is a current element, and the caller vouches for `to`.
        unsafe { ptr::copy(from, to, size) };
        Ok(())
    }

    /// The host's copy, made current outside any call.
    #[inline]
    pub fn read(&self) -> Result<*mut u8> {
        if self.host_is_current.load(Acquire) { Ok(self.host.cast()) } else { self.fetch() }
    }

    #[cold]
    fn fetch(&self) -> Result<*mut u8> {
        unreported(|call| self.on_host(call, NAMELESS))
    }

    /// As [`Self::read`], and every other copy becomes stale.
    #[inline]
    pub fn write(&mut self) -> Result<*mut u8> {
        let start = self.read()?;
        self.copies.get_mut().keep_only(None);
        Ok(start)
    }

    /// The host's copy, made current for the field `name` of a call.
    pub fn on_host(&self, call: &mut Call<'_>, name: &'static str) -> Result<*mut u8> {
        if !self.host_is_current.load(Acquire) {
            self.refresh_host(&self.copies.lock(), call, name)?;
        }
        Ok(self.host.cast())
    }

    /// Notes that a kernel that holds the `Buffer` exclusively changes the host's current copy.
    pub fn written_on_host(&self) {
        self.copies.lock().keep_only(None);
    }

    /// The memory of the copy on `device`, current or not.
    pub fn memory_on(&self, device: &'static Device) -> Result<Arc<Allocation>> {
        let mut copies = self.copies.lock();
        if let Some(copy) = copies.on(device) {
            return Ok(copy.memory.clone());
        }
        let memory = Arc::new(device.allocate(self.host.len())?);
        copies.devices.push(DeviceCopy { device, memory: memory.clone(), is_current: false });
        Ok(memory)
    }

    /// Makes the copy that [`Self::memory_on`] gave for the queue's device current.
    pub fn upload(&self, queue: &mut Queue, call: &mut Call<'_>, name: &'static str) -> Result<()> {
        let mut copies = self.copies.lock();
        let Some(stale) = copies.on(queue.device).filter(|copy| !copy.is_current) else {
            return Ok(());
        };
        let (memory, label) = (stale.memory.clone(), Label::Named(name));
        if let Some(element) = &copies.repeated {
            queue.fill(call, label, element, &memory, self.host.len())?;
        } else {
            self.refresh_host(&copies, call, name)?;
            // SAFETY: the host's copy is current, so it stays unchanged while `self` is borrowed.
            unsafe { queue.write(call, label, self.host, &memory) }?;
        }
        // Other threads' queues may use the copy as soon as it is called current.
        queue.wait(call)?;
        copies.on(queue.device).into_iter().for_each(|copy| copy.is_current = true);
        Ok(())
    }

    /// Notes that a kernel that holds the `Buffer` exclusively has changed the copy on `device`.
    pub fn written_on(&self, device: &Device) {
        let mut copies = self.copies.lock();
        copies.keep_only(Some(device));
        self.host_is_current.store(false, Release);
    }

    /// Gives up the copy on `device`, which such a kernel left half done. Tells whether the
    /// contents from before the kernel survive elsewhere.
    pub fn spoiled_on(&self, device: &Device) -> bool {
        let mut copies = self.copies.lock();
        copies.on(device).into_iter().for_each(|copy| copy.is_current = false);
        self.host_is_current.load(Acquire)
            || copies.repeated.is_some()
            || copies.current().is_some()
    }

    fn refresh_host(&self, copies: &Copies, call: &mut Call<'_>, name: &'static str) -> Result<()> {
        if self.host_is_current.load(Acquire) {
            return Ok(());
        }
        // SAFETY: the host's copy is stale and the lock is held, so nothing else uses it.
        unsafe {
            match &copies.repeated {
                Some(element) => repeat(element, self.host),
                None => self.download(copies, call, name, 0, self.host)?,
            }
        }
        self.host_is_current.store(true, Release);
        Ok(())
    }

    /// Fills `to` with valid elements, from `offset` bytes into a device's current copy.
    ///
    /// # Safety
    /// `to` has room for a whole number of elements, and nothing else uses it.
    unsafe fn download(
        &self,
        copies: &Copies,
        call: &mut Call<'_>,
        name: &'static str,
        offset: usize,
        to: *mut [u8],
    ) -> Result<()> {
        let lost = "its only copy was on a device that failed, so its contents are lost";
        let copy =
            copies.current().ok_or_else(|| Error::new(ErrorKind::Driver, lost).context(name))?;
        let _span = stage!("download");
        // SAFETY: the caller vouches for `to`, and the read is over before it is examined.
        let result = Queue::open(copy.device).and_then(|mut queue| unsafe {
            queue.read(call, Label::Named(name), (&copy.memory, offset), to)?;
            queue.wait(call)?;
            validity::restore(&self.element, to)
        });
        let device = &copy.device.properties.info;
        result.map_err(|error| error.context(format_args!("downloading {name} from {device}")))
    }
}

impl Copies {
    fn on(&mut self, device: &Device) -> Option<&mut DeviceCopy> {
        self.devices.iter_mut().find(|copy| copy.device.index == device.index)
    }

    fn current(&self) -> Option<&DeviceCopy> {
        self.devices.iter().find(|copy| copy.is_current)
    }

    /// Of all but the host's, leaves only the copy on `device` current.
    #[inline]
    fn keep_only(&mut self, device: Option<&Device>) {
        self.repeated = None;
        for copy in &mut self.devices {
            copy.is_current = device.is_some_and(|device| device.index == copy.device.index);
        }
    }
}

/// Runs a transfer that belongs to no call.
fn unreported<T>(transfer: impl FnOnce(&mut Call<'_>) -> T) -> T {
    transfer(&mut Call::begin(NdRange::new(0), &Progress::default()))
}

/// Fills `to` with copies of `element`, doubling what is done at each step.
///
/// # Safety
/// `to` has room for a whole number of elements, and nothing else uses it.
unsafe fn repeat(element: &[u8], to: *mut [u8]) {
    let (start, mut done) = (to.cast::<u8>(), element.len().min(to.len()));
    // SAFETY: each copy ends within `to`, and reads only what is already done.
    unsafe {
        ptr::copy(element.as_ptr(), start, done);
        while done < to.len() {
            let more = done.min(to.len() - done);
            ptr::copy_nonoverlapping(start, start.add(done), more);
            done += more;
        }
    }
}
