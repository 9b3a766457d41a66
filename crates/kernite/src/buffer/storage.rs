//! The copies of a `Buffer`, and which parts of them are current.
//!
//! An element may be current on the host, on any devices, and as a filler. A read adds to its
//! current copies; a write leaves one. If none is left, it is lost.
//!
//! Only a write makes a copy stale, and a write takes `&mut self`. So a current part is used with
//! no lock held. The lock is held across transfers, which never run rayon's stolen work.

use super::copies::{Copies, Filler};
use super::transfers::{NAMELESS, fetch, outside_calls};
use crate::memory::{self, HostCopy, Pattern};
use crate::{Element, Result};
use parking_lot::Mutex;
use std::ops::Range;

/// A `Buffer` without its type. Its generic methods panic if they are given another one.
pub(crate) struct Storage {
    pub(super) copies: Mutex<Copies>,
    /// Is refreshed only under the lock.
    pub(super) host: HostCopy,
}

/// What a `Buffer` and its views do for their user. Each `part` lies within it.
impl Storage {
    pub(super) fn new(host: HostCopy) -> Self {
        Self { copies: Mutex::default(), host }
    }

    /// Zeroes on the host, and `filler` wherever else it is first used.
    pub(super) fn filled<T: Element>(len: usize, filler: Filler) -> Self {
        let mut storage = Self::new(HostCopy::zeroed::<T>(len));
        if len > 0 {
            storage.copies.get_mut().fillers.insert(0..len, filler);
        }
        storage
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.host.len()
    }

    pub fn fill(&mut self, part: Range<usize>, element: Pattern) -> Result<()> {
        let copies = self.copies.get_mut();
        copies.writing.iter().try_for_each(|ticket| ticket.check())?;
        if !part.is_empty() {
            self.host.make_stale(part.clone());
            copies.keep_only(None, &part);
            copies.fillers.insert(part, Filler::Pattern(element.into()));
        }
        Ok(())
    }

    /// One element, whose index is below the length.
    pub fn get<T: Element>(&self, index: usize) -> Result<T> {
        if let Some(elements) = self.host.as_slice(index..index + 1) {
            return Ok(elements[0]);
        }
        self.await_writes(None)?;
        memory::receive(|to| {
            outside_calls(&mut self.copies.lock(), |copies, recorder| {
                fetch(self, copies, recorder, NAMELESS, index, to)?.map_or(Ok(()), Err)
            })
        })
    }

    #[inline]
    pub fn read<T: Element>(&self, part: Range<usize>) -> Result<&[T]> {
        self.bring_home(&part)?;
        Ok(self.host.as_slice(part).expect("the host's copy is current"))
    }

    #[inline]
    pub fn write<T: Element>(&mut self, part: Range<usize>) -> Result<&mut [T]> {
        self.bring_home(&part)?;
        self.written_on_host(&part);
        Ok(&mut self.host.as_mut_slice()[part])
    }

    /// As [`Self::write`], for a caller that overwrites all of `part`.
    pub fn overwrite<T: Element>(&mut self, part: Range<usize>) -> Result<&mut [T]> {
        self.copies.get_mut().writing.iter().try_for_each(|ticket| ticket.check())?;
        self.host.make_current(part.clone());
        self.write(part)
    }

    pub(super) fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        self.bring_home(&(0..self.len()))?;
        // A pin shares in the host's copy, and goes with these.
        drop(self.copies);
        Ok(self.host.into_vec())
    }

    /// Makes the host's copy current outside any call.
    #[inline]
    fn bring_home(&self, part: &Range<usize>) -> Result<()> {
        if self.host.is_current(part) { Ok(()) } else { self.refresh_outside_calls(part) }
    }

    #[cold]
    fn refresh_outside_calls(&self, part: &Range<usize>) -> Result<()> {
        self.await_writes(None)?;
        outside_calls(&mut self.copies.lock(), |copies, recorder| {
            self.refresh_host(copies, recorder, NAMELESS, part.clone()).map(drop)
        })
    }
}
