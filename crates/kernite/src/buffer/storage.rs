//! The copies of a `Buffer`, and which of them are current.
//!
//! The contents may be current on the host, on any devices, and as one element that repeats. A read
//! adds to the current copies; a write leaves one. If none is left, the contents are lost.
//!
//! Only a write makes a copy stale, and a write takes `&mut self`. So a current copy is used with
//! no lock held. The lock is held across transfers, which never run rayon's stolen work.

use super::copies::Copies;
use crate::gpu::device::{Allocation, CommandQueue, Gpu, Label, staging};
use crate::memory::{self, Elements, ElementsMut, HostCopy, Pattern};
use crate::recorder::{Recorder, stage};
use crate::{Element, Error, ErrorKind, Result};
use kernite_profile::recording::Account;
use parking_lot::Mutex;
use std::sync::Arc;

/// What messages call a `Buffer` that is not acting as a field.
const NAMELESS: &str = "a Buffer";

/// A `Buffer` without its type. Its generic methods panic if they are given another one.
pub(crate) struct Storage {
    copies: Mutex<Copies>,
    /// Is refreshed only under the lock.
    host: HostCopy,
}

/// What a `Buffer` does for its user.
impl Storage {
    pub(super) fn new(host: HostCopy) -> Self {
        Self { copies: Mutex::default(), host }
    }

    pub(super) fn zeroed<T: Element>(len: usize) -> Self {
        let mut storage = Self::new(HostCopy::zeroed::<T>(len));
        storage.copies.get_mut().repeated = Some(Pattern::zeroed::<T>());
        storage
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.host.len()
    }

    pub(super) fn fill(&mut self, element: Pattern) {
        self.host.make_stale();
        let copies = self.copies.get_mut();
        copies.keep_only(None);
        copies.repeated = Some(element);
    }

    /// One element, whose index is below the length.
    pub(super) fn get<T: Element>(&self, index: usize) -> Result<T> {
        let mut copies = self.copies.lock();
        match self.host.as_slice() {
            Some(elements) => Ok(elements[index]),
            None => memory::receive(|to| {
                let offset = index * size_of::<T>();
                outside_calls(&mut copies, |copies, recorder| {
                    fetch(copies, recorder, NAMELESS, offset, to)?.map_or(Ok(()), Err)
                })
            }),
        }
    }

    #[inline]
    pub(super) fn read<T: Element>(&self) -> Result<&[T]> {
        self.bring_home()?;
        Ok(self.host.as_slice().expect("the host's copy is current"))
    }

    #[inline]
    pub(super) fn write<T: Element>(&mut self) -> Result<&mut [T]> {
        self.bring_home()?;
        self.written_on_host();
        Ok(self.host.as_mut_slice())
    }

    pub(super) fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        self.bring_home()?;
        // A pin shares in the host's copy, and goes with these.
        drop(self.copies);
        Ok(self.host.into_vec())
    }

    /// Makes the host's copy current outside any call.
    #[inline]
    fn bring_home(&self) -> Result<()> {
        if self.host.is_current() { Ok(()) } else { self.refresh_outside_calls() }
    }

    #[cold]
    fn refresh_outside_calls(&self) -> Result<()> {
        outside_calls(&mut self.copies.lock(), |copies, recorder| {
            self.refresh_host(copies, recorder, NAMELESS).map(drop)
        })
    }
}

/// What it does for a call, in which it is the field `name`.
impl Storage {
    /// Makes the host's copy current.
    pub fn fetch_to_host(&self, recorder: &mut Recorder, name: &'static str) -> Result<()> {
        if !self.host.is_current() {
            self.refresh_host(&mut self.copies.lock(), recorder, name)?;
        }
        Ok(())
    }

    /// Where the host's copy lies, current or not.
    pub fn address(&self) -> *mut u8 {
        self.host.address()
    }

    /// Notes that the host's current copy changes.
    #[inline]
    pub fn written_on_host(&mut self) {
        self.copies.get_mut().keep_only(None);
    }

    /// The memory of the copy on `gpu`, current or not.
    pub fn memory_on(&self, gpu: &'static Gpu) -> Result<Arc<Allocation>> {
        let mut copies = self.copies.lock();
        if let Some(copy) = copies.on(gpu) {
            return Ok(copy.memory.clone());
        }
        let memory = Arc::new(gpu.allocate(self.bytes())?);
        copies.add(gpu, memory.clone());
        Ok(memory)
    }

    /// Puts the contents in `memory`, which [`Self::memory_on`] gave for the queue's device.
    pub fn upload(
        &self,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
        name: &'static str,
        memory: &Arc<Allocation>,
    ) -> Result<()> {
        let (mut copies, gpu) = (self.copies.lock(), queue.gpu);
        // Another thread's failure may have abandoned this memory since.
        let ours = copies.on(gpu).filter(|copy| Arc::ptr_eq(&copy.memory, memory));
        let is_kept = match ours {
            Some(copy) if copy.is_current => return Ok(()),
            ours => ours.is_some(),
        };
        let started = if let Some(element) = &copies.repeated {
            queue.fill(recorder, Label::Named(name), element.bytes(), memory, self.bytes())
        } else {
            // Another device's download has its own queue, and must be listed after what this holds.
            queue.wait(recorder)?;
            let from = self.refresh_host(&mut copies, recorder, name)?.bytes();
            match copies.pinner.cross(gpu, from) {
                Some(_pin) => queue.write(recorder, Label::Named(name), from, memory.at(0)),
                None => staging::upload(queue, recorder, name, from, memory.at(0)),
            }
        };
        // Other threads' queues may use the copy as soon as it is called current.
        let result = started.and_then(|()| queue.wait(recorder));
        match (&result, copies.on(gpu).filter(|_| is_kept)) {
            (Ok(()), Some(copy)) => copy.is_current = true,
            (Err(_), Some(_)) => copies.abandon(gpu),
            (_, None) => {}
        }
        result
    }

    /// Notes that a kernel has changed the copy on `gpu`.
    pub fn written_on(&mut self, gpu: &Gpu) {
        self.host.make_stale();
        let copies = self.copies.get_mut();
        copies.keep_only(Some(gpu));
        copies.writer = None;
    }

    /// Names the kernel behind the last [`Self::written_on`], unless that is known.
    pub fn note_writer(&self, account: &dyn Fn() -> Account) {
        if !self.host.is_current() {
            self.copies.lock().writer.get_or_insert_with(account);
        }
    }

    /// Whether a call on `gpu`, or else on the host, would first have to copy the contents.
    pub fn must_travel_to(&self, gpu: Option<&Gpu>) -> bool {
        let mut copies = self.copies.lock();
        let is_there = match gpu {
            Some(gpu) => copies.on(gpu).is_some_and(|copy| copy.is_current),
            None => self.host.is_current(),
        };
        !is_there && copies.repeated.is_none()
    }

    /// Notes that a kernel that writes to it has faulted on `gpu`. The contents from before stand
    /// if they survive elsewhere; if not, unspecified values are all that a fault promises.
    pub fn faulted_on(&mut self, gpu: &Gpu) {
        self.copies.get_mut().on(gpu).into_iter().for_each(|copy| copy.is_current = false);
        if self.is_lost() {
            self.copies.get_mut().keep_only(Some(gpu));
        }
    }

    /// Gives up the copy on `gpu`, whose driver failed during such a kernel.
    pub fn abandon(&mut self, gpu: &Gpu) {
        self.copies.get_mut().abandon(gpu);
    }

    /// Whether no copy is current.
    pub fn is_lost(&mut self) -> bool {
        let copies = self.copies.get_mut();
        !self.host.is_current() && copies.repeated.is_none() && copies.current().is_none()
    }

    fn bytes(&self) -> usize {
        self.host.len() * self.host.element_size()
    }

    fn refresh_host(
        &self,
        copies: &mut Copies,
        recorder: &mut Recorder,
        name: &'static str,
    ) -> Result<Elements<'_>> {
        let mut fault = None;
        let elements = self.host.get_or_refresh(|to| {
            fault = fetch(copies, recorder, name, 0, to).map_err(Error::of_source)?;
            Ok(())
        })?;
        let Some(fault) = fault else { return Ok(elements) };
        // The host's copy is whole and repaired, so the device's differs from it. That one is not
        // just marked stale, because another call may be reading it.
        if let Some(gpu) = copies.current().map(|copy| copy.gpu) {
            copies.abandon(gpu);
        }
        Err(fault)
    }
}

/// Fills `to` from `offset` bytes into a current copy other than the host's. If an element had to
/// be repaired, it gives that fault.
fn fetch(
    copies: &mut Copies,
    recorder: &mut Recorder,
    name: &'static str,
    offset: usize,
    to: ElementsMut<'_>,
) -> Result<Option<Error>> {
    if let Some(element) = &copies.repeated {
        to.fill(element);
        return Ok(None);
    }
    let lost = "its only copy was on a device that failed, so its contents are lost";
    let copy = copies.current().ok_or_else(|| Error::new(ErrorKind::Driver, lost).context(name))?;
    let (_span, gpu, memory) = (stage!("download"), copy.gpu, copy.memory.clone());
    let outcome = to.overwrite(|to| {
        let (mut queue, from) = (CommandQueue::open(gpu, recorder)?, memory.at(offset));
        match copies.pinner.cross(gpu, to.as_source()) {
            Some(_pin) => queue.read(recorder, Label::Named(name), from, to),
            None => staging::download(&mut queue, recorder, name, from, to),
        }?;
        queue.wait(recorder)
    });
    let device = &gpu.properties.info;
    let place = |error: Error| error.context(format_args!("downloading {name} from {device}"));
    Ok(outcome.map_err(place)?.map(|invalid| place(invalid.into())))
}

/// Runs a transfer to the host that belongs to no call, and books it to the `Buffer`'s writer.
fn outside_calls(
    copies: &mut Copies,
    transfer: impl FnOnce(&mut Copies, &mut Recorder) -> Result<()>,
) -> Result<()> {
    let mut recorder = Recorder::start(true);
    transfer(copies, &mut recorder)?;
    if let (Some(writer), Some(copy), bytes @ 1..) =
        (&copies.writer, copies.current(), recorder.timeline.bytes_downloaded)
    {
        writer.buffer_read(&copy.gpu.properties.info, recorder.now(), bytes);
    }
    Ok(())
}
