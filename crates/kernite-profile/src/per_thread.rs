//! A value for each running thread, which passes to a new thread when that one ends.
//!
//! Unlike the `thread_local` crate, it still works while a thread's own variables are being dropped.

use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::sync::OnceLock;

pub(crate) struct PerThread<T> {
    /// Block `b` has the values of the slots from `2^b` to below `2^(b + 1)`.
    blocks: [OnceLock<Box<[Padded<T>]>>; u32::BITS as usize],
}

/// Aligned so that threads share no cache line. Nobody waits for the lock.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(Mutex<T>);

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        Self { blocks: Default::default() }
    }
}

impl<T: Default> PerThread<T> {
    /// Shows `visit` this thread's slot and value. It must not call this again.
    pub fn with<R>(&self, visit: impl FnOnce(SlotId, &mut T) -> R) -> R {
        thread_local!(static OWN: Slot = Slot::take());
        let mut borrowed = None;
        let slot = OWN.try_with(|own| own.0).unwrap_or_else(|_| borrowed.insert(Slot::take()).0);
        let first = 1 << slot.ilog2();
        let new = || (0..first).map(|_| Padded::default()).collect();
        let block = self.blocks[slot.ilog2() as usize].get_or_init(new);
        visit(slot, &mut block[(slot - first) as usize].0.lock())
    }
}

/// A number from 1 that only one thread has at a time.
pub(crate) type SlotId = u32;

/// A thread's hold on the lowest number that was free.
struct Slot(SlotId);

struct Slots {
    issued: u32,
    free: BTreeSet<u32>,
}

static SLOTS: Mutex<Slots> = Mutex::new(Slots { issued: 0, free: BTreeSet::new() });

impl Slot {
    fn take() -> Self {
        let mut slots = SLOTS.lock();
        Self(slots.free.pop_first().unwrap_or_else(|| {
            slots.issued += 1;
            slots.issued
        }))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        SLOTS.lock().free.insert(self.0);
    }
}
