//! The copies of a `Buffer` other than the host's, and the parts of each that are current.

use crate::gpu::device::{Allocation, Gpu, Pinner, Ticket};
use crate::memory::{Pattern, pieces};
use kernite_profile::recording::Account;
use rangemap::{RangeMap, RangeSet};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Copies {
    /// The parts whose elements are known to be alike.
    pub fillers: RangeMap<usize, Filler>,
    /// Of the host's copy.
    pub pinner: Pinner,
    /// Of the kernel that last wrote on a device. Downloads outside any call are booked to it.
    pub writer: Option<Account>,
    /// Where the last download came from.
    pub last_source: Option<&'static Gpu>,
    /// The last queued work that writes to a copy, and the last of each queue that reads one since.
    pub writing: Option<Ticket>,
    pub reading: Vec<Ticket>,
    devices: Vec<DeviceCopy>,
}

/// What any copy can make for itself.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Filler {
    Pattern(Arc<Pattern>),
    /// Whatever the memory holds.
    Anything,
}

/// A stale copy keeps its memory for the next upload.
pub(super) struct DeviceCopy {
    pub gpu: &'static Gpu,
    pub memory: Arc<Allocation>,
    pub current: RangeSet<usize>,
}

/// Where a piece of the contents can be had, other than from the host.
pub(super) enum Origin {
    Filler(Filler),
    Device(&'static Gpu, Arc<Allocation>),
}

impl DeviceCopy {
    pub fn has(&self, part: &Range<usize>) -> bool {
        self.current.gaps(part).next().is_none()
    }
}

impl Copies {
    pub fn on(&mut self, gpu: &Gpu) -> Option<&mut DeviceCopy> {
        self.devices.iter_mut().find(|copy| copy.gpu == gpu)
    }

    /// A device that has all of `part`.
    pub fn holder(&self, part: &Range<usize>) -> Option<&DeviceCopy> {
        self.devices.iter().find(|copy| copy.has(part) && !copy.gpu.is_lost())
    }

    /// The pieces of `part` in order, each with its origin if it has one. Fillers come first, as
    /// they need not travel.
    pub fn origins(&self, part: &Range<usize>) -> Vec<(Range<usize>, Option<Origin>)> {
        let (mut found, mut left) = (Vec::new(), RangeSet::new());
        left.extend([part.clone()].into_iter().filter(|part| !part.is_empty()));
        let mut take = |offered: &Range<usize>, origin: &dyn Fn() -> Origin| {
            for piece in pieces(&left, offered) {
                left.remove(piece.clone());
                found.push((piece, Some(origin())));
            }
        };
        for (offered, filler) in self.fillers.overlapping(part) {
            take(offered, &|| Origin::Filler(filler.clone()));
        }
        for DeviceCopy { gpu, memory, current } in
            self.devices.iter().filter(|it| !it.gpu.is_lost())
        {
            let origin = || Origin::Device(gpu, memory.clone());
            current.overlapping(part).for_each(|offered| take(offered, &origin));
        }
        found.extend(left.into_iter().map(|piece| (piece, None)));
        found.sort_by_key(|(piece, _)| piece.start);
        found
    }

    /// Adds a stale copy.
    pub fn add(&mut self, gpu: &'static Gpu, memory: Arc<Allocation>) {
        self.devices.push(DeviceCopy { gpu, memory, current: RangeSet::new() });
    }

    /// Forgets the copy on `gpu`. Its memory is never used again, because a command that the
    /// driver has lost track of may still write to it.
    pub fn abandon(&mut self, gpu: &Gpu) {
        self.devices.retain(|copy| copy.gpu != gpu);
    }

    /// Leaves `part`, which is not empty, current only on `gpu`.
    #[inline]
    pub fn keep_only(&mut self, gpu: Option<&Gpu>, part: &Range<usize>) {
        if !self.fillers.is_empty() {
            self.fillers.remove(part.clone());
        }
        for copy in &mut self.devices {
            match gpu == Some(copy.gpu) {
                true if !copy.has(part) => copy.current.insert(part.clone()),
                false if !copy.current.is_empty() => copy.current.remove(part.clone()),
                _ => {}
            }
        }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        self.devices.drain(..).for_each(|copy| copy.gpu.release(copy.memory));
    }
}
