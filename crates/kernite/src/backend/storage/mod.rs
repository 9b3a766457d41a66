//! The copies of a `Buffer`, and which of them are current.
//!
//! The contents may be current on the host, on any devices, and as one element that repeats. A read
//! adds to the current copies; a write leaves one. If none is left, the contents are lost.
//!
//! Only a write makes a copy stale, and a write needs the `Buffer` exclusively. So a current copy
//! is used with no lock held, and the host's copy changes under `&self` only while nobody can have
//! a reference to it. The lock is held across transfers, which never run rayon's stolen work.
#![allow(unsafe_code)]

mod copies;

use crate::backend::opencl::{Allocation, Device, Label, Owner, Queue, staging, validity};
use crate::call::{Call, Progress, stage};
use crate::{Error, ErrorKind, NdRange, Result};
use copies::Copies;
use kernite_ir::Layout;
use kernite_profile::recording::Account;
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

impl Storage {
    /// # Safety
    /// `start` points to `len` valid elements of this layout, for the storage alone while it lives.
    /// `owner` keeps them allocated.
    pub unsafe fn new(start: *mut u8, len: usize, element: Layout, owner: Owner) -> Self {
        let host = ptr::slice_from_raw_parts_mut(start, len * element.size());
        Self {
            host,
            len,
            element,
            host_is_current: AtomicBool::new(true),
            copies: Mutex::new(Copies::new(owner)),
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
        let mut copies = self.copies.lock();
        let from = match &copies.repeated {
            Some(element) => element.as_ptr(),
            None if self.host_is_current.load(Acquire) => {
                self.host.cast::<u8>().wrapping_add(index * size)
            }
            None => {
                let to = ptr::slice_from_raw_parts_mut(to, size);
                // SAFETY: as the caller promises.
                return outside_calls(&mut copies, |copies, call| unsafe {
                    self.download(copies, call, NAMELESS, index * size, to)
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
        let mut copies = self.copies.lock();
        outside_calls(&mut copies, |copies, call| self.refresh_host(copies, call, NAMELESS))?;
        Ok(self.host.cast())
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
            self.refresh_host(&mut self.copies.lock(), call, name)?;
        }
        Ok(self.host.cast())
    }

    /// Where the host's copy lies, current or not.
    pub fn address(&self) -> *mut u8 {
        self.host.cast()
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
        copies.add(device, memory.clone());
        Ok(memory)
    }

    /// Puts the contents in `memory`, which [`Self::memory_on`] gave for the queue's device.
    pub fn upload(
        &self,
        queue: &mut Queue,
        call: &mut Call<'_>,
        name: &'static str,
        memory: &Arc<Allocation>,
    ) -> Result<()> {
        let (mut copies, device) = (self.copies.lock(), queue.device);
        // Another thread's failure may have abandoned this memory since.
        let ours = copies.on(device).filter(|copy| Arc::ptr_eq(&copy.memory, memory));
        let is_kept = match ours {
            Some(copy) if copy.is_current => return Ok(()),
            ours => ours.is_some(),
        };
        let started = if let Some(element) = &copies.repeated {
            queue.fill(call, Label::Named(name), element, memory, self.host.len())
        } else {
            // Another device's download has its own queue, and must be listed after what this holds.
            queue.wait(call)?;
            self.refresh_host(&mut copies, call, name)?;
            // SAFETY: the host's copy is current, so it stays unchanged while `self` is borrowed.
            unsafe {
                match copies.pinner.cross(device, self.host) {
                    Some(_pin) => queue.write(call, Label::Named(name), self.host, memory),
                    None => staging::upload(queue, call, name, self.host, memory),
                }
            }
        };
        // Other threads' queues may use the copy as soon as it is called current.
        let result = started.and_then(|()| queue.wait(call));
        match (&result, copies.on(device).filter(|_| is_kept)) {
            (Ok(()), Some(copy)) => copy.is_current = true,
            (Err(_), Some(_)) => copies.abandon(device),
            (_, None) => {}
        }
        result
    }

    /// Notes that a kernel that holds the `Buffer` exclusively has changed the copy on `device`.
    pub fn written_on(&self, device: &Device) {
        let mut copies = self.copies.lock();
        copies.keep_only(Some(device));
        copies.writer = None;
        self.host_is_current.store(false, Release);
    }

    /// Names the kernel behind the last [`Self::written_on`], unless that is known.
    pub fn note_writer(&self, account: &dyn Fn() -> Account) {
        if !self.host_is_current.load(Acquire) {
            self.copies.lock().writer.get_or_insert_with(account);
        }
    }

    /// Whether a call on `device`, or else on the host, would first have to copy the contents.
    pub fn must_travel_to(&self, device: Option<&Device>) -> bool {
        let mut copies = self.copies.lock();
        let is_there = match device {
            Some(device) => copies.on(device).is_some_and(|copy| copy.is_current),
            None => self.host_is_current.load(Acquire),
        };
        !is_there && copies.repeated.is_none()
    }

    /// Notes that such a kernel has faulted on `device`. The contents from before it stand if they
    /// survive elsewhere; if not, unspecified values are all that a fault promises.
    pub fn faulted_on(&self, device: &Device) {
        let mut copies = self.copies.lock();
        copies.on(device).into_iter().for_each(|copy| copy.is_current = false);
        if !self.has_contents(&copies) {
            copies.keep_only(Some(device));
        }
    }

    /// Gives up the copy on `device`, whose driver failed during such a kernel. Tells whether the
    /// contents from before the kernel survive elsewhere.
    pub fn abandon(&self, device: &Device) -> bool {
        let mut copies = self.copies.lock();
        copies.abandon(device);
        self.has_contents(&copies)
    }

    fn has_contents(&self, copies: &Copies) -> bool {
        self.host_is_current.load(Acquire)
            || copies.repeated.is_some()
            || copies.current().is_some()
    }

    fn refresh_host(
        &self,
        copies: &mut Copies,
        call: &mut Call<'_>,
        name: &'static str,
    ) -> Result<()> {
        if self.host_is_current.load(Acquire) {
            return Ok(());
        }
        let mut result = Ok(());
        // SAFETY: the host's copy is stale and the lock is held, so nothing else uses it.
        unsafe {
            match &copies.repeated {
                Some(element) => repeat(element, self.host),
                None => result = self.download(copies, call, name, 0, self.host),
            }
        }
        match &result {
            Ok(()) => {}
            // The host's copy is whole and repaired, so the device's differs from it. That one is
            // not just marked stale, because another call may be reading it.
            Err(error) if error.kind() == ErrorKind::KernelFault => {
                if let Some(device) = copies.current().map(|copy| copy.device) {
                    copies.abandon(device);
                }
            }
            Err(error) => return Err(error.clone().of_source()),
        }
        self.host_is_current.store(true, Release);
        result
    }

    /// Fills `to` with valid elements, from `offset` bytes into a device's current copy. After a
    /// `KernelFault` it is filled too, with repaired ones.
    ///
    /// # Safety
    /// `to` has room for a whole number of elements, and nothing else uses it.
    unsafe fn download(
        &self,
        copies: &mut Copies,
        call: &mut Call<'_>,
        name: &'static str,
        offset: usize,
        to: *mut [u8],
    ) -> Result<()> {
        let lost = "its only copy was on a device that failed, so its contents are lost";
        let copy =
            copies.current().ok_or_else(|| Error::new(ErrorKind::Driver, lost).context(name))?;
        let _span = stage!("download");
        let (device, memory) = (copy.device, copy.memory.clone());
        // SAFETY: the caller vouches for `to`, and the read is over before it is examined.
        let result = Queue::open(device, call).and_then(|mut queue| unsafe {
            let is_whole = ptr::eq(to, self.host);
            if !is_whole {
                queue.read(call, Label::Named(name), (&memory, offset), to)?;
            } else if let Some(_pin) = copies.pinner.cross(device, to) {
                queue.read(call, Label::Named(name), (&memory, 0), to)?;
            } else {
                staging::download(&mut queue, call, name, &memory, to)?;
            }
            queue.wait(call)?;
            validity::restore(&self.element, to)
        });
        let device = &device.properties.info;
        result.map_err(|error| error.context(format_args!("downloading {name} from {device}")))
    }
}

/// Runs a transfer to the host that belongs to no call, and books it to the `Buffer`'s writer.
fn outside_calls(
    copies: &mut Copies,
    transfer: impl FnOnce(&mut Copies, &mut Call<'_>) -> Result<()>,
) -> Result<()> {
    let progress = Progress::default();
    let mut call = Call::begin(NdRange::new(0), &progress);
    transfer(copies, &mut call)?;
    if let (Some(writer), Some(copy), bytes @ 1..) =
        (&copies.writer, copies.current(), call.timeline.bytes_downloaded)
    {
        writer.buffer_read(&copy.device.properties.info, call.now(), bytes);
    }
    Ok(())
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
