//! Selection: a scan of each tile's count tells where its elements go.
//!
//! A thread packs a stretch of the flags into bits. Then neighbouring threads move neighbouring
//! elements, and count the bits below their own.

use super::reduction::Addition;
use super::{scan, staging};
use crate::executor::Steps;
use crate::{Buffer, Element, Error, ErrorKind, NdRange, Result, View, ViewMut, WorkItem, kernel};

const THREADS: usize = 256;
/// The flags of a stretch. They fill the low half of a word, and the number before them the high.
const EACH: usize = 16;
const TILE: usize = EACH * THREADS;

/// The thread's stretch of `keep`, which is not empty.
#[kernel]
fn stretch(item: WorkItem, keep: &[bool]) -> u32 {
    let (first, last) = (item.global_id(0) * EACH, keep.len() - 1);
    let flag = |index: usize| keep[index.min(last)] & (index <= last);
    (0..EACH).fold(0, |bits, bit| bits | u32::from(flag(first + bit)) << bit)
}

#[kernel(struct CountKept)]
fn count_kept(item: WorkItem, keep: View<'_, bool>, mut counts: ViewMut<'_, usize>) {
    let count = item.group_sum(stretch(item, keep.as_slice()).count_ones());
    if item.local_id(0) == 0 {
        counts[item.group_id(0)] = count as usize;
    }
}

#[kernel(struct SelectTiles)]
fn select_tiles<T: Element>(
    item: WorkItem,
    input: View<'_, T>,
    keep: View<'_, bool>,
    starts: View<'_, usize>,
    mut output: ViewMut<'_, T>,
) {
    let (mut stretches, thread) = (item.local::<u32, THREADS>(), item.local_id(0));
    let (first, start) = (item.group_id(0) * TILE, starts[item.group_id(0)]);
    let own = stretch(item, keep.as_slice());
    stretches[thread] = own | item.group_prefix_sum(own.count_ones()) << EACH;
    item.barrier();
    // With no checks between them, a thread's loads are all under way at once.
    let (last, last_place, bit) = (input.len() - 1, output.len() - 1, 1 << (thread % EACH));
    for round in 0..EACH {
        let position = round * THREADS + thread;
        let (element, word) = (input[last.min(first + position)], stretches[position / EACH]);
        if word & bit != 0 {
            let before = (word >> EACH) + (word & (bit - 1)).count_ones();
            output[last_place.min(start + before as usize)] = element;
        }
    }
}

/// The error of an output that has no room for all that are kept.
pub(super) fn check_room(kept: usize, room: usize) -> Result<()> {
    let cause = || format!("{kept} elements are kept, but the output has room for {room}");
    if kept <= room { Ok(()) } else { Err(Error::new(ErrorKind::InvalidRange, cause())) }
}

pub(super) fn select<T: Element>(
    steps: &mut Steps<'_>,
    input: View<'_, T>,
    keep: View<'_, bool>,
    output: ViewMut<'_, T>,
) -> Result<usize> {
    let tiles @ 1.. = keep.len().div_ceil(TILE) else { return Ok(0) };
    let range = NdRange::new(tiles * THREADS).group(THREADS);
    staging::reading(steps, keep, |steps, keep| {
        let mut starts = Buffer::scratch(tiles + 1);
        steps.launch(&mut CountKept { keep, counts: (&mut starts).into() }, range)?;
        scan::in_place::<Addition<usize>>(steps, (&mut starts).into())?;
        let kept = steps.download("kept", &starts, tiles)?;
        check_room(kept, output.len())?;
        if kept > 0 {
            staging::writing(steps, output.slice(..kept)?, false, |steps, output| {
                let starts = (&starts).into();
                steps.launch(&mut SelectTiles { input, keep, starts, output }, range)
            })?;
        }
        Ok(kept)
    })
}
