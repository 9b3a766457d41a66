//! The values that one group combines in its memory.
//!
//! Neighbouring threads fetch neighbouring values. Then each thread combines a stretch of them, the
//! first few threads each combine the totals of a *team* of threads, and one combines theirs.

use super::reduction::Monoid;
use super::tree::{Sixteen, Tree};
use crate::{NdRange, WorkItem, kernel};
use std::marker::PhantomData;

/// The group memory that a tile may take. Every OpenCL device of the full profile has 32 KiB.
const BYTES: usize = 24 << 10;
const MAX_THREADS: usize = Sixteen::LEN * Sixteen::LEN;
/// A gap after so many values puts the threads' stretches in different banks of group memory.
const BANKS: usize = 32;

pub(super) struct Tile<M>(PhantomData<M>);

const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

impl<M: Monoid> Tile<M> {
    /// The number of its values, a power of two.
    pub const LEN: usize = {
        let mut len = Sixteen::LEN * MAX_THREADS;
        while len > 2 && (len + least(len, MAX_THREADS)) * size_of::<M::Value>() > BYTES {
            len /= 2;
        }
        len
    };
    /// The number of elements that hold them.
    pub const ROOM: usize = Self::LEN + (Self::LEN - 1) / BANKS;
    pub const THREADS: usize = least(Self::LEN, MAX_THREADS);
    /// The values of each thread.
    pub const EACH: usize = Self::LEN / Self::THREADS;
    const TEAM: usize = least(Self::THREADS, Sixteen::LEN);
    const TEAMS: usize = Self::THREADS / Self::TEAM;
    const ROOM_OF_TOTALS: usize = Self::THREADS + (Self::THREADS - 1) / BANKS;

    /// The number of tiles of so many values. Even none have one.
    pub fn count(values: usize) -> usize {
        values.div_ceil(Self::LEN).max(1)
    }

    /// A group for each of those.
    pub fn range(values: usize) -> NdRange {
        NdRange::new(Self::count(values) * Self::THREADS).group(Self::THREADS)
    }
}

/// Where the value at `position` lies.
#[kernel]
fn slot(position: usize) -> usize {
    position + position / BANKS
}

#[kernel]
impl<M: Monoid> Tile<M> {
    /// Calls `visit` with the slot of each value that the thread moves, and with its index if that is
    /// below `len`.
    pub fn each(item: WorkItem, len: usize, mut visit: impl FnMut(usize, Option<usize>)) {
        let (first, thread) = (item.group_id(0) * Self::LEN, item.local_id(0));
        // Without a test between them, a thread's loads are all under way at once.
        if first + Self::LEN <= len {
            for round in 0..Self::EACH {
                let position = round * Self::THREADS + thread;
                visit(slot(position), Some(first + position));
            }
        } else {
            for round in 0..Self::EACH {
                let position = round * Self::THREADS + thread;
                visit(slot(position), (first + position < len).then_some(first + position));
            }
        }
    }

    /// Fills `tile` with the group's share of `len` values, and pads it.
    pub fn fill(
        item: WorkItem,
        tile: &mut [M::Value],
        len: usize,
        mut value: impl FnMut(usize) -> M::Value,
    ) {
        Self::each(item, len, |slot, index| {
            tile[slot] = match index {
                Some(index) => value(index),
                None => M::IDENTITY,
            };
        });
        item.barrier();
    }

    /// The total of a filled `tile`, for the group's first thread.
    pub fn total(item: WorkItem, tile: &[M::Value]) -> Option<M::Value> {
        let (mut threads, mut teams) = (
            item.local_slice::<M::Value>(Self::ROOM_OF_TOTALS),
            item.local_slice::<M::Value>(Self::TEAMS),
        );
        Self::sweep_up(item, tile, &mut threads, &mut teams);
        if item.local_id(0) == 0 { Some(Sixteen::total::<M>(&teams)) } else { None }
    }

    /// As [`Tree::scan`], of a filled `tile`.
    pub fn scan<const INCLUSIVE: bool>(item: WorkItem, tile: &mut [M::Value], before: M::Value) {
        let (mut threads, mut teams) = (
            item.local_slice::<M::Value>(Self::ROOM_OF_TOTALS),
            item.local_slice::<M::Value>(Self::TEAMS),
        );
        let thread = item.local_id(0);
        Self::sweep_up(item, tile, &mut threads, &mut teams);
        if thread == 0 {
            Sixteen::scan::<M, false>(&mut teams, before);
        }
        item.barrier();
        if thread < Self::TEAMS {
            Sixteen::scan::<M, false>(
                &mut threads[slot(thread * Self::TEAM)..][..Self::TEAM],
                teams[thread],
            );
        }
        item.barrier();
        Sixteen::scan::<M, INCLUSIVE>(
            &mut tile[slot(thread * Self::EACH)..][..Self::EACH],
            threads[slot(thread)],
        );
        item.barrier();
    }

    fn sweep_up(
        item: WorkItem,
        tile: &[M::Value],
        threads: &mut [M::Value],
        teams: &mut [M::Value],
    ) {
        let thread = item.local_id(0);
        threads[slot(thread)] =
            Sixteen::total::<M>(&tile[slot(thread * Self::EACH)..][..Self::EACH]);
        item.barrier();
        if thread < Self::TEAMS {
            teams[thread] =
                Sixteen::total::<M>(&threads[slot(thread * Self::TEAM)..][..Self::TEAM]);
        }
        item.barrier();
    }
}
