//! Moves large, ordinary memory at the link's speed, in pieces through a ring of pinned slots.
//!
//! Each piece takes two steps, a copy by `copiers` and a command on the link, and the steps of
//! different pieces overlap. Commands only ever point at the ring, never at the caller's memory.
#![allow(unsafe_code)]

mod copiers;

use super::gpu::Gpu;
use super::queue::{Command, CommandQueue, Label};
use super::rings::{RING_BYTES, Ring};
use crate::CommandKind::{self, ReadBuffer, WriteBuffer};
use crate::Result;
use crate::drivers::Place;
use crate::memory::{Destination, Source};
use crate::recorder::Recorder;
use copiers::Copying;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ptr::slice_from_raw_parts_mut;

/// Below this, waking the threads costs what they gain.
const MIN_BYTES: usize = 4 << 20;
/// Smaller pieces fill the pipeline sooner, but get less of the link's speed.
const MIN_PIECE: usize = 512 << 10;
const SLOTS: usize = 16;
/// The slots that are with the copiers; a few spare ones keep them all busy.
const COPYING: usize = copiers::MAX_THREADS + 3;
/// The slots that are with the link.
const TRAVELLING: usize = SLOTS - COPYING;

/// Copies memory that is not pinned to the device, and is done with `from` when it returns.
pub(crate) fn upload(
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    name: &'static str,
    from: Source<'_>,
    (to, start): Place<'_>,
) -> Result<()> {
    let Some(ring) = ring_for(queue.gpu, from.len()) else {
        return queue.write(recorder, Label::Named(name), from, (to, start));
    };
    carry(ring, queue, recorder, (WriteBuffer, name), from.len(), |queue, recorder, pieces| {
        let mut copies = VecDeque::with_capacity(COPYING + 1);
        for step in 0..pieces.count() + COPYING {
            if let Some((offset, slot)) = pieces.get(step) {
                step.checked_sub(SLOTS).map_or(Ok(()), |earlier| queue.wait_for(earlier))?;
                // SAFETY: the piece lies within `from`, and the slot's last command has ended.
                copies.push_back(unsafe {
                    Copying::start(from.as_ptr().add(offset), slot.cast(), slot.len())
                });
            }
            if let Some((offset, slot)) = step.checked_sub(COPYING).and_then(|i| pieces.get(i)) {
                drop(copies.pop_front());
                // SAFETY: the slot is full, and `carry` keeps it until the command has ended.
                queue.enqueue(recorder, piece(WriteBuffer, slot), |stream| unsafe {
                    stream.start_write(slot, (to, start + offset))
                })?;
            }
        }
        Ok(())
    })
}

/// Fills memory that is not pinned from the device, and is done with `to` when it returns.
pub(crate) fn download(
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    name: &'static str,
    (from, start): Place<'_>,
    mut to: Destination<'_>,
) -> Result<()> {
    let Some(ring) = ring_for(queue.gpu, to.len()) else {
        return queue.read(recorder, Label::Named(name), (from, start), to);
    };
    carry(ring, queue, recorder, (ReadBuffer, name), to.len(), |queue, recorder, pieces| {
        let mut copies = VecDeque::with_capacity(COPYING + 1);
        for step in 0..pieces.count() + TRAVELLING {
            if let Some((offset, slot)) = pieces.get(step) {
                if step >= SLOTS {
                    drop(copies.pop_front());
                }
                // SAFETY: the slot's last copy is over, and `carry` keeps it until the command ends.
                queue.enqueue(recorder, piece(ReadBuffer, slot), |stream| unsafe {
                    stream.start_read((from, start + offset), slot)
                })?;
            }
            if let Some((offset, slot)) = step.checked_sub(TRAVELLING).and_then(|i| pieces.get(i)) {
                queue.wait_for(step - TRAVELLING)?;
                // SAFETY: the slot is full, and the piece lies within `to`.
                copies.push_back(unsafe {
                    Copying::start(slot.cast(), to.as_mut_ptr().add(offset), slot.len())
                });
            }
        }
        Ok(())
    })
}

/// A ring for a transfer of `bytes`, if it would gain by one and there is one to be had.
fn ring_for(gpu: &Gpu, bytes: usize) -> Option<Ring> {
    if bytes < MIN_BYTES || gpu.properties.shares_host_memory {
        return None;
    }
    let device = &gpu.properties.info;
    let warn = |reason: &_| tracing::warn!(target: "kernite", %device, %reason, "not staging");
    gpu.rings.take(gpu.driver).inspect_err(warn).ok()
}

fn piece(kind: CommandKind, slot: *mut [u8]) -> Command {
    Command { kind, label: Label::Unlisted, bytes: slot.len(), blocks: false }
}

/// Runs `steps` on an empty queue, and reports them as one command. The host's clock times it,
/// because the device's counters do not see the copies.
fn carry(
    ring: Ring,
    queue: &mut CommandQueue,
    recorder: &mut Recorder,
    (kind, name): (CommandKind, &'static str),
    bytes: usize,
    steps: impl FnOnce(&mut CommandQueue, &Recorder, Pieces) -> Result<()>,
) -> Result<()> {
    // Leaked unless its commands are known to have ended.
    let mut ring = ManuallyDrop::new(ring);
    let size = (bytes / SLOTS).next_power_of_two().clamp(MIN_PIECE, RING_BYTES / SLOTS);
    let result = queue.wait(recorder).and_then(|()| {
        let began = recorder.now();
        steps(queue, recorder, Pieces { ring: ring.as_mut_ptr(), bytes, size })?;
        queue.wait(recorder)?;
        let at = [began, began, began, recorder.now()];
        recorder.timeline.push(kind, name, bytes as u64, at);
        Ok(())
    });
    if !queue.is_runaway() {
        queue.gpu.rings.keep(ManuallyDrop::into_inner(ring));
    }
    result
}

/// A transfer of `bytes`, cut into pieces of `size` that take the ring's slots in turn.
#[derive(Clone, Copy)]
struct Pieces {
    ring: *mut u8,
    bytes: usize,
    size: usize,
}

impl Pieces {
    fn count(self) -> usize {
        self.bytes.div_ceil(self.size)
    }

    /// The offset of a piece within the transfer, and the part of the ring that carries it.
    fn get(self, index: usize) -> Option<(usize, *mut [u8])> {
        let (offset, slot) = (index * self.size, self.ring.wrapping_add(index % SLOTS * self.size));
        let len = self.size.min(self.bytes.saturating_sub(offset));
        (len > 0).then_some((offset, slice_from_raw_parts_mut(slot, len)))
    }
}
