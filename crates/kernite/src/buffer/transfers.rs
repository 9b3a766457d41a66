//! Moves the stale parts of a `Buffer` to where they are wanted.

use super::copies::{Copies, Filler, Origin};
use super::storage::Storage;
use crate::gpu::device::{Allocation, Backlog, CommandQueue, Gpu, Label, staging};
use crate::memory::{Elements, ElementsMut, Pattern};
use crate::recorder::{Recorder, stage};
use crate::{Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::Arc;

/// What messages call a `Buffer` that is not acting as a field.
pub(super) const NAMELESS: &str = "a Buffer";

/// What a `Buffer` does for a call, in which `part` of it is the field `name`.
impl Storage {
    /// Makes the host's copy current.
    pub fn fetch_to_host(
        &self,
        recorder: &mut Recorder,
        name: &'static str,
        part: Range<usize>,
    ) -> Result<()> {
        if !self.host.is_current(&part) {
            self.await_writes(None)?;
            self.refresh_host(&mut self.copies.lock(), recorder, name, part)?;
        }
        Ok(())
    }

    /// The memory of the copy on `gpu`, current or not.
    pub fn memory_on(&self, gpu: &'static Gpu) -> Result<Arc<Allocation>> {
        let mut copies = self.copies.lock();
        if let Some(copy) = copies.on(gpu) {
            return Ok(copy.memory.clone());
        }
        let memory = Arc::new(gpu.allocate(self.bytes(self.len()))?);
        copies.add(gpu, memory.clone());
        Ok(memory)
    }

    /// Whether `memory`, which [`Self::memory_on`] gave for `gpu`, holds `part`.
    pub fn is_in(&self, gpu: &Gpu, memory: &Arc<Allocation>, part: &Range<usize>) -> bool {
        let mut copies = self.copies.lock();
        copies.on(gpu).is_some_and(|copy| Arc::ptr_eq(&copy.memory, memory) && copy.has(part))
    }

    /// Puts `part` in `memory`, which [`Self::memory_on`] gave for the queue's device.
    pub fn upload(
        &self,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
        name: &'static str,
        (memory, part): (&Arc<Allocation>, Range<usize>),
    ) -> Result<()> {
        let gpu = queue.gpu;
        if self.is_in(gpu, memory, &part) {
            return Ok(());
        }
        self.await_all(None)?;
        let mut copies = self.copies.lock();
        // Another thread's failure may have abandoned this memory since.
        let ours = copies.on(gpu).filter(|copy| Arc::ptr_eq(&copy.memory, memory));
        let (is_kept, stale) = match ours {
            Some(copy) => (true, Vec::from_iter(copy.current.gaps(&part))),
            None => (false, vec![part.clone()]),
        };
        let started = stale.into_iter().try_for_each(|gap| {
            for (piece, filler) in fillers(&copies, &gap) {
                let to = memory.at(self.bytes(piece.start));
                match filler {
                    Some(Filler::Anything) => {}
                    Some(Filler::Pattern(element)) => {
                        let (label, bytes) = (Label::Named(name), self.bytes(piece.len()));
                        queue.fill(recorder, label, element.bytes(), to, bytes)?;
                    }
                    None => {
                        // Another device's download has its own queue, and must be listed after
                        // what this holds.
                        queue.wait(recorder)?;
                        let is_whole = piece.len() == self.len();
                        let from = self.refresh_host(&mut copies, recorder, name, piece)?.bytes();
                        match is_whole.then(|| copies.pinner.cross(gpu, from)).flatten() {
                            Some(_pin) => queue.write(recorder, Label::Named(name), from, to),
                            None => staging::upload(queue, recorder, name, from, to),
                        }?;
                    }
                }
            }
            Ok(())
        });
        // Other threads' queues may use the copy as soon as it is called current.
        let result = started.and_then(|()| queue.wait(recorder));
        match (&result, copies.on(gpu).filter(|_| is_kept)) {
            (Ok(()), Some(copy)) if !part.is_empty() => copy.current.insert(part),
            // What only this copy has would be lost with it.
            (Err(error), Some(copy)) if !error.is_of_source() && copy.current.is_empty() => {
                copies.abandon(gpu);
            }
            _ => {}
        }
        result
    }

    /// If `gpu` lacks only fillers of `part`: each such piece in bytes, with its element.
    pub fn missing_fillers(&mut self, gpu: &Gpu, part: &Range<usize>) -> Option<Vec<Fill>> {
        let (size, copies) = (self.host.element_size(), self.copies.get_mut());
        let gaps = Vec::from_iter(copies.on(gpu)?.current.gaps(part));
        let mut fills = Vec::new();
        for (piece, filler) in gaps.iter().flat_map(|gap| fillers(copies, gap)) {
            if let Filler::Pattern(element) = filler? {
                fills.push((piece.start * size..piece.end * size, element));
            }
        }
        Some(fills)
    }

    /// Makes `part` a copy of as many elements of `source` from `start`, on a device that has
    /// those. It tells whether there is one, and the copy is better made there than on the host.
    pub fn copy_on_device(
        &mut self,
        part: Range<usize>,
        source: &Self,
        start: usize,
    ) -> Result<bool> {
        let (from, bytes) = (start..start + part.len(), self.bytes(part.len()));
        let copies = source.copies.lock();
        let holder = copies.holder(&from).map(|copy| (copy.gpu, copy.memory.clone()));
        drop(copies);
        let is_here = |gpu| self.copies.lock().on(gpu).is_some();
        let Some((gpu, memory)) =
            holder.filter(|(gpu, _)| bytes > 0 && (!source.host.is_current(&from) || is_here(gpu)))
        else {
            return Ok(false);
        };
        let target = self.memory_on(gpu)?;
        let backlog = source.backlog().or_else(|| self.backlog()).unwrap_or_else(Backlog::new);
        source.await_writes(Some(&backlog))?;
        self.await_all(Some(&backlog))?;
        let places = [(memory, self.bytes(start)), (target, self.bytes(part.start))];
        let ticket = backlog.copy(gpu, places, bytes)?;
        source.note_reading(ticket.clone());
        self.written_on(gpu, &part, Some(ticket));
        self.copies.get_mut().writer = source.copies.lock().writer.clone();
        Ok(true)
    }

    /// The bytes of so many elements.
    pub fn bytes(&self, elements: usize) -> usize {
        elements * self.host.element_size()
    }

    pub(super) fn refresh_host(
        &self,
        copies: &mut Copies,
        recorder: &mut Recorder,
        name: &'static str,
        part: Range<usize>,
    ) -> Result<Elements<'_>> {
        let mut fault = None;
        let elements = self.host.get_or_refresh(part.clone(), |start, to| {
            let found = fetch(self, copies, recorder, name, start, to).map_err(Error::of_source)?;
            fault = fault.take().or(found);
            Ok(())
        })?;
        let Some(fault) = fault else { return Ok(elements) };
        // The host's copy has been repaired, so the device's differs from it.
        copies.keep_only(None, &part);
        Err(fault)
    }
}

/// Bytes of device memory, and the element to repeat in them.
pub(crate) type Fill = (Range<usize>, Arc<Pattern>);

/// The pieces of `part` in order, each with its filler if it has one.
fn fillers(copies: &Copies, part: &Range<usize>) -> Vec<(Range<usize>, Option<Filler>)> {
    let within = |piece: &Range<usize>| piece.start.max(part.start)..piece.end.min(part.end);
    let filled = copies.fillers.overlapping(part).map(|(at, it)| (within(at), Some(it.clone())));
    let mut all = Vec::from_iter(filled.chain(copies.fillers.gaps(part).map(|gap| (gap, None))));
    all.sort_by_key(|(piece, _)| piece.start);
    all
}

/// Fills `to` with the elements from `start`, of which the host has none. If one had to be
/// repaired, it gives that fault.
pub(super) fn fetch(
    storage: &Storage,
    copies: &mut Copies,
    recorder: &mut Recorder,
    name: &'static str,
    start: usize,
    mut to: ElementsMut<'_>,
) -> Result<Option<Error>> {
    let mut fault = None;
    for (piece, origin) in copies.origins(&(start..start + to.len())) {
        let to = to.slice(piece.start - start..piece.end - start);
        let (gpu, memory) = match origin {
            Some(Origin::Filler(Filler::Anything)) => continue,
            Some(Origin::Filler(Filler::Pattern(element))) => {
                to.fill(&element);
                continue;
            }
            Some(Origin::Device(gpu, memory)) => (gpu, memory),
            None => {
                let lost = "its only copy was on a device that failed, so its contents are lost";
                return Err(Error::new(ErrorKind::Driver, lost).context(name));
            }
        };
        let (_span, is_whole) = (stage!("download"), piece.len() == storage.len());
        let outcome = to.overwrite(|to| {
            let from = memory.at(storage.bytes(piece.start));
            let mut queue = CommandQueue::open(gpu, recorder)?;
            match is_whole.then(|| copies.pinner.cross(gpu, to.as_source())).flatten() {
                Some(_pin) => queue.read(recorder, Label::Named(name), from, to),
                None => staging::download(&mut queue, recorder, name, from, to),
            }?;
            queue.wait(recorder)
        });
        let device = &gpu.properties.info;
        let place = |error: Error| error.context(format_args!("downloading {name} from {device}"));
        fault = fault.or(outcome.map_err(place)?.map(|invalid| place(invalid.into())));
        copies.last_source = Some(gpu);
    }
    Ok(fault)
}

/// Runs a transfer to the host that belongs to no call, and books it to the `Buffer`'s writer.
pub(super) fn outside_calls(
    copies: &mut Copies,
    transfer: impl FnOnce(&mut Copies, &mut Recorder) -> Result<()>,
) -> Result<()> {
    let mut recorder = Recorder::start(true);
    transfer(copies, &mut recorder)?;
    if let (Some(writer), Some(gpu), bytes @ 1..) =
        (&copies.writer, copies.last_source, recorder.timeline.bytes_downloaded)
    {
        writer.buffer_read(&gpu.properties.info, recorder.now(), bytes);
    }
    Ok(())
}
