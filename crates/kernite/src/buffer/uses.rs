//! What calls do to a `Buffer`, and how later uses are ordered after those that are queued.
//!
//! No lock of the `Buffer` is held while it waits, since a queue takes those in turn.

use super::copies::Origin;
use super::storage::Storage;
use crate::Result;
use crate::gpu::device::{Backlog, Gpu, Ticket};
use kernite_profile::recording::Account;
use std::ops::Range;
use std::sync::Arc;

impl Storage {
    /// Waits for queued work that writes to it, unless that is in the backlog `own`.
    pub fn await_writes(&self, own: Option<&Arc<Backlog>>) -> Result<()> {
        let ticket = self.copies.lock().writing.clone().filter(|ticket| !ticket.is_in(own));
        ticket.map_or(Ok(()), |ticket| ticket.wait())
    }

    /// The same, and for queued work that reads it.
    pub fn await_all(&self, own: Option<&Arc<Backlog>>) -> Result<()> {
        self.await_writes(own)?;
        let copies = self.copies.lock();
        let others = Vec::from_iter(copies.reading.iter().filter(|it| !it.is_in(own)).cloned());
        drop(copies);
        // The failure of a reader has done it no harm.
        others.iter().for_each(|ticket| _ = ticket.wait());
        Ok(())
    }

    /// A backlog that has unfinished work on it.
    pub(super) fn backlog(&self) -> Option<Arc<Backlog>> {
        let copies = self.copies.lock();
        let ticket = copies.writing.iter().chain(&copies.reading).find(|ticket| !ticket.is_over());
        ticket.map(Ticket::backlog)
    }

    /// Notes queued work that reads it.
    pub fn note_reading(&self, ticket: Ticket) {
        let (reading, backlog) = (&mut self.copies.lock().reading, ticket.backlog());
        reading.retain(|other| !other.is_over() && !other.is_in(Some(&backlog)));
        reading.push(ticket);
    }

    /// Where the host's copy of the element at `index` lies, current or not.
    pub fn address(&self, index: usize) -> *mut u8 {
        self.host.address(index)
    }

    /// Notes that the host's current copy of `part` changes.
    #[inline]
    pub fn written_on_host(&mut self, part: &Range<usize>) {
        if !part.is_empty() {
            self.copies.get_mut().keep_only(None, part);
        }
    }

    /// Notes that `part` has changed on `gpu`, or will have with `ticket`. All earlier work on it
    /// is over, or ahead of that ticket in its backlog.
    pub fn written_on(&mut self, gpu: &Gpu, part: &Range<usize>, ticket: Option<Ticket>) {
        let copies = self.copies.get_mut();
        copies.reading.clear();
        (copies.writer, copies.writing) = (None, ticket);
        if !part.is_empty() {
            self.host.make_stale(part.clone());
            copies.keep_only(Some(gpu), part);
        }
    }

    /// Names the kernel behind the last [`Self::written_on`], unless that is known.
    pub fn note_writer(&self, account: &dyn Fn() -> Account) {
        if !self.host.is_current(&(0..self.len())) {
            self.copies.lock().writer.get_or_insert_with(account);
        }
    }

    /// The elements of `part` that a call on `gpu`, or else on the host, would first have to copy.
    pub fn missing_on(&self, gpu: Option<&Gpu>, part: &Range<usize>) -> usize {
        let mut copies = self.copies.lock();
        let stale = match gpu.map(|gpu| copies.on(gpu)) {
            Some(Some(copy)) => copy.current.gaps(part).collect(),
            Some(None) => vec![part.clone()],
            None => self.host.stale(part),
        };
        stale.iter().flat_map(|piece| copies.fillers.gaps(piece)).map(|gap| gap.len()).sum()
    }

    /// Notes that a kernel that writes to `part` has faulted on `gpu`. The contents from before
    /// stand if they survive elsewhere; if not, unspecified values are all that a fault promises.
    pub fn faulted_on(&mut self, gpu: &Gpu, part: &Range<usize>) {
        if let Some(copy) = self.copies.get_mut().on(gpu).filter(|_| !part.is_empty()) {
            copy.current.remove(part.clone());
        }
        for piece in self.lost(part) {
            self.copies.get_mut().keep_only(Some(gpu), &piece);
        }
    }

    /// Gives up the copy on `gpu`, whose driver failed during such a kernel, and tells whether
    /// contents are lost with it.
    pub fn abandon(&mut self, gpu: &Gpu) -> bool {
        self.copies.get_mut().abandon(gpu);
        !self.lost(&(0..self.len())).is_empty()
    }

    /// The pieces of `part` of which no copy is current.
    fn lost(&mut self, part: &Range<usize>) -> Vec<Range<usize>> {
        let (stale, copies) = (self.host.stale(part), self.copies.get_mut());
        let origins = stale.iter().flat_map(|piece| copies.origins(piece));
        let is_lost = |(piece, origin): (_, Option<Origin>)| origin.is_none().then_some(piece);
        origins.filter_map(is_lost).collect()
    }
}
