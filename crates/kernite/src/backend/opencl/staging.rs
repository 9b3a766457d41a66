//! Moves large, ordinary memory at the link's speed, in pieces through a ring of pinned slots.
//!
//! Each piece takes two steps, a copy by `copiers` and a command on the link, and the steps of
//! different pieces overlap. Commands only ever point at the ring, never at the caller's memory.
#![allow(unsafe_code)]

use super::copiers::{self, Copying};
use super::pin::Pin;
use super::{Allocation, Device, Label, Queue};
use crate::call::Call;
use crate::{CommandKind, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ptr::slice_from_raw_parts_mut;
use std::sync::Arc;

/// Below this, waking the threads costs what they gain.
const MIN_BYTES: usize = 4 << 20;
/// Smaller pieces fill the pipeline sooner, but get less of the link's speed.
const MIN_PIECE: usize = 512 << 10;
const SLOT_BYTES: usize = 2 << 20;
const SLOTS: usize = 16;
/// The slots that are with the copiers; a few spare ones keep them all busy. The link has the rest.
const COPYING: usize = copiers::MAX_THREADS + 3;
/// For each device. More transfers at once than this go unstaged.
const MAX_RINGS: usize = 4;

/// The rings of one device.
#[derive(Default)]
pub(super) struct Rings {
    idle: Mutex<Vec<Ring>>,
    /// The memory of each ring holds a clone, so that even a leaked one counts.
    census: Arc<()>,
}

struct Ring {
    _pin: Pin,
    start: *mut u8,
}

// SAFETY: the pointer stands for plain memory that the ring alone uses.
unsafe impl Send for Ring {}

impl Rings {
    /// Gives the idle rings back, and tells whether there were any.
    pub fn release(&self) -> bool {
        let idle = std::mem::take(&mut *self.idle.lock());
        !idle.is_empty()
    }

    /// A ring for a transfer of `bytes`, if it would gain by one and there is one to be had.
    fn take(&self, device: &Device, bytes: usize) -> Option<Ring> {
        if bytes < MIN_BYTES || device.properties.shares_host_memory {
            return None;
        }
        let mut idle = self.idle.lock();
        if !idle.is_empty() || Arc::strong_count(&self.census) > MAX_RINGS {
            return idle.pop();
        }
        let counted = self.census.clone();
        drop(idle);
        const PAGE: usize = 4096;
        let mut memory = vec![0_u8; SLOTS * SLOT_BYTES + PAGE];
        let start = memory.as_mut_ptr();
        let start = start.wrapping_add(start.addr().wrapping_neg() % PAGE);
        let slots = slice_from_raw_parts_mut(start, SLOTS * SLOT_BYTES);
        // SAFETY: the slots lie within the vector, which nothing else uses.
        let pin = unsafe { Pin::new(device, slots, Arc::new((memory, counted))) }
            .inspect_err(|reason| tracing::warn!(target: "kernite", %reason, "not staging"));
        Some(Ring { _pin: pin.ok()?, start })
    }
}

/// Copies memory that is not pinned to the start of `to`.
///
/// # Safety
/// As [`Queue::write`].
pub(crate) unsafe fn upload(
    queue: &mut Queue,
    call: &mut Call<'_>,
    name: &'static str,
    from: *const [u8],
    to: &Allocation,
) -> Result<()> {
    let Some(ring) = queue.device.rings.take(queue.device, from.len()) else {
        // SAFETY: as the caller promises.
        return unsafe { queue.write(call, Label::Named(name), from, to) };
    };
    ring.carry(queue, call, (CommandKind::WriteBuffer, name), from.len(), |queue, call, pieces| {
        let mut copies = VecDeque::with_capacity(COPYING + 1);
        for step in 0..pieces.count() + COPYING {
            if let Some((offset, slot)) = pieces.get(step) {
                step.checked_sub(SLOTS).map_or(Ok(()), |earlier| queue.wait_for(earlier))?;
                // SAFETY: the piece lies within `from`, and the slot's last command has ended.
                copies.push_back(unsafe {
                    Copying::start(from.cast::<u8>().add(offset), slot.cast(), slot.len())
                });
            }
            if let Some((offset, slot)) = step.checked_sub(COPYING).and_then(|i| pieces.get(i)) {
                drop(copies.pop_front());
                // SAFETY: the slot is full, and `carry` keeps it until the command has ended.
                unsafe { queue.start_write(call, slot, (to, offset)) }?;
            }
        }
        Ok(())
    })
}

/// Fills memory that is not pinned from the start of `from`.
///
/// # Safety
/// As [`Queue::read`].
pub(crate) unsafe fn download(
    queue: &mut Queue,
    call: &mut Call<'_>,
    name: &'static str,
    from: &Allocation,
    to: *mut [u8],
) -> Result<()> {
    let Some(ring) = queue.device.rings.take(queue.device, to.len()) else {
        // SAFETY: as the caller promises.
        return unsafe { queue.read(call, Label::Named(name), (from, 0), to) };
    };
    ring.carry(queue, call, (CommandKind::ReadBuffer, name), to.len(), |queue, call, pieces| {
        const READING: usize = SLOTS - COPYING;
        let mut copies = VecDeque::with_capacity(COPYING + 1);
        for step in 0..pieces.count() + READING {
            if let Some((offset, slot)) = pieces.get(step) {
                if step >= SLOTS {
                    drop(copies.pop_front());
                }
                // SAFETY: the slot's last copy is over, and `carry` keeps it until the command ends.
                unsafe { queue.start_read(call, (from, offset), slot) }?;
            }
            if let Some((offset, slot)) = step.checked_sub(READING).and_then(|i| pieces.get(i)) {
                queue.wait_for(step - READING)?;
                // SAFETY: the slot is full, and the piece lies within `to`.
                copies.push_back(unsafe {
                    Copying::start(slot.cast(), to.cast::<u8>().add(offset), slot.len())
                });
            }
        }
        Ok(())
    })
}

impl Ring {
    /// Runs `steps` on an empty queue, and reports them as one command. The host's clock times it,
    /// because the device's counters do not see the copies.
    fn carry(
        self,
        queue: &mut Queue,
        call: &mut Call<'_>,
        (kind, name): (CommandKind, &'static str),
        bytes: usize,
        steps: impl FnOnce(&mut Queue, &mut Call<'_>, Pieces) -> Result<()>,
    ) -> Result<()> {
        let size = (bytes / SLOTS).next_power_of_two().clamp(MIN_PIECE, SLOT_BYTES);
        let result = queue.wait(call).and_then(|()| {
            let began = call.now();
            steps(queue, call, Pieces { ring: self.start, bytes, size })?;
            queue.wait(call)?;
            call.timeline.push(kind, name, bytes as u64, [began, began, began, call.now()]);
            Ok(())
        });
        if queue.is_runaway() {
            std::mem::forget(self);
        } else {
            queue.device.rings.idle.lock().push(self);
        }
        result
    }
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
