//! A stable radix sort, from the lowest byte of the keys to the highest.
//!
//! Each group has a *span* of the keys. For each byte, one launch counts the digits of each span, a
//! scan of the counts tells where they go, and another launch moves them there a tile at a time.
//! It sorts the tile in group memory first, so that neighbouring threads write to neighbouring places.

use super::reduction::Addition;
use super::{scan, staging};
use crate::executor::Steps;
use crate::{
    Buffer, Element, Kernel, KernelArgs, NdRange, Number, Result, Subgroup, View, ViewMut,
    WorkItem, atomic, kernel,
};
use kernite_lang::expansion::primitive::bits_of;
use std::marker::PhantomData;

/// The number of digits, and of the threads of a group.
pub(super) const RADIX: usize = 256;
const SUBGROUPS: usize = RADIX / Subgroup::SIZE;
/// Enough to fill a large GPU, and few enough for their counts to be small.
const GROUPS: usize = 512;
/// The most keys of a span, whose counts are `u32`s.
const MAX_SPAN: usize = 1 << 31;
/// The most keys that a thread holds.
const MAX_EACH: usize = 20;
/// The group memory that every full OpenCL device has, and that most GPUs have.
const SMALL: usize = 32 << 10;
const LARGE: usize = 48 << 10;
/// What a group needs besides its tile.
const TABLE_BYTES: usize = 17 << 10;

/// The sizes for keys of type `T`, which are moved with values if they `CARRY` any, in so many
/// `BYTES` of group memory.
///
/// A tile is as large as fits. Each digit's run in it ends in writes to parts of a sector of
/// memory, and those take most of a launch's time.
struct Keys<T, const CARRY: bool, const BYTES: usize>(PhantomData<T>);

impl<T: Number, const CARRY: bool, const BYTES: usize> Keys<T, CARRY, BYTES> {
    const SIZE: usize = size_of::<T>() + if CARRY { size_of::<u16>() } else { 0 };
    const EACH: usize = match (BYTES - TABLE_BYTES) / RADIX / Self::SIZE {
        fit @ ..MAX_EACH => fit,
        _ => MAX_EACH,
    };
    const TILE: usize = Self::EACH * RADIX;
    const SOURCES: usize = if CARRY { Self::TILE } else { 0 };
}

/// The bits of a number whose flipping makes its order that of an unsigned integer.
struct Order<T>(PhantomData<T>);

impl<T: Number> Order<T> {
    const TOP: u32 = T::__SCALAR.bits() - 1;
    const SIGN: u64 = ((T::__SCALAR.is_signed() || T::__SCALAR.is_float()) as u64) << Self::TOP;
    const IF_NEGATIVE: u64 =
        if T::__SCALAR.is_float() { u64::MAX >> (63 - Self::TOP) } else { Self::SIGN };
}

/// An integer that is ordered as `key` is.
#[kernel]
#[inline]
pub(super) fn rank<T: Number>(key: T) -> u64 {
    let bits = bits_of(key);
    bits ^ if bits & Order::<T>::SIGN == 0 { Order::<T>::SIGN } else { Order::<T>::IF_NEGATIVE }
}

#[kernel]
#[inline]
pub(super) fn digit<T: Number>(key: T, shift: u32) -> usize {
    (rank(key) >> shift) as usize % RADIX
}

/// Leaves in `counts` those of digit 0 for each span, then those of digit 1, and so on.
#[kernel(struct CountDigits)]
fn count_digits<T: Number>(
    item: WorkItem,
    keys: View<'_, T>,
    span: usize,
    shift: u32,
    mut counts: ViewMut<'_, usize>,
) {
    const EACH: usize = 8;
    let (mut tally, thread) = (item.local::<u32, RADIX>(), item.local_id(0));
    let (start, last) = (item.group_id(0) * span, keys.len() - 1);
    let end = keys.len().min(start + span);
    for first in (start..end).step_by(EACH * RADIX) {
        let index = |round: usize| first + round * RADIX + thread;
        let own: [T; EACH] = std::array::from_fn(|round| keys[index(round).min(last)]);
        for (round, key) in own.into_iter().enumerate() {
            atomic::add(&mut tally[digit(key, shift)], u32::from(index(round) < end));
        }
    }
    item.barrier();
    counts[thread * item.group_count(0) + item.group_id(0)] = tally[thread] as usize;
}

/// Moves each key and its value to the place that one of its digits gives it.
#[derive(KernelArgs)]
struct Scatter<'a, T: Number, U: Element, const CARRY: bool, const BYTES: usize> {
    keys: View<'a, T>,
    values: View<'a, U>,
    span: usize,
    shift: u32,
    /// The scan of the counts.
    starts: View<'a, usize>,
    sorted_keys: ViewMut<'a, T>,
    sorted_values: ViewMut<'a, U>,
}

#[kernel]
impl<T: Number, U: Element, const CARRY: bool, const BYTES: usize> Kernel
    for Scatter<'_, T, U, CARRY, BYTES>
{
    fn run(&mut self, item: WorkItem) {
        // For each sub-group and digit: the lanes that have it now, and how many keys have had it.
        let mut peers = item.local::<[u32; RADIX], SUBGROUPS>();
        let mut counts = item.local::<[u16; RADIX], SUBGROUPS>();
        // For each digit, from a key's place in the tile to that in the output.
        let mut distances = item.local::<usize, RADIX>();
        let mut tile = item.local_slice::<T>(Keys::<T, CARRY, BYTES>::TILE);
        let mut sources = item.local_slice::<u16>(Keys::<T, CARRY, BYTES>::SOURCES);

        let (sub, thread, shift) = (item.subgroup(), item.local_id(0), self.shift);
        let (each, last_place) = (Keys::<T, CARRY, BYTES>::EACH, Keys::<T, CARRY, BYTES>::TILE - 1);
        // No index ever passes `last` or `last_place`, but a `min` spares the group its checks.
        let (start, last) = (item.group_id(0) * self.span, self.keys.len() - 1);
        let end = self.keys.len().min(start + self.span);
        let mut next = self.starts[thread * item.group_count(0) + item.group_id(0)];
        for first in (start..end).step_by(Keys::<T, CARRY, BYTES>::TILE) {
            // A sub-group has consecutive keys. Those past the end get the last digit, and stay last.
            let source = sub.id() * each * Subgroup::SIZE + sub.lane();
            let (from, left) = (first + source, end.saturating_sub(first + source));
            let digit_at = |round: usize, key: T| {
                if round * Subgroup::SIZE < left { digit(key, shift) } else { RADIX - 1 }
            };
            let (mut own, mut ranks) = ([T::ZERO; MAX_EACH], [0; MAX_EACH]);
            for (round, key) in own[..each].iter_mut().enumerate() {
                *key = self.keys[last.min(from + round * Subgroup::SIZE)];
            }
            for round in 0..each {
                let digit = digit_at(round, own[round]);
                ranks[round] =
                    count(sub, &mut peers[sub.id()][digit], &mut counts[sub.id()][digit]);
            }
            item.barrier();

            // Each thread turns the counts of one digit into places in the tile.
            let total: u16 = counts.iter().map(|counts| counts[thread]).sum();
            let mut place = item.group_prefix_sum(u32::from(total)) as u16;
            distances[thread] = next.wrapping_sub(place.into());
            next += usize::from(total);
            for counts in counts.iter_mut() {
                (counts[thread], place) = (place, place + counts[thread]);
            }
            item.barrier();

            for round in 0..each {
                let before = counts[sub.id()][digit_at(round, own[round])];
                let place = last_place.min((u32::from(before) + ranks[round]) as usize);
                tile[place] = own[round];
                if CARRY {
                    sources[place] = (source + round * Subgroup::SIZE) as u16;
                }
            }
            item.barrier();

            for counts in counts.iter_mut() {
                counts[thread] = 0;
            }
            let left = end.saturating_sub(first + thread);
            for round in 0..each {
                let place = round * RADIX + thread;
                let (key, is_real) = (tile[place], round * RADIX < left);
                let index = last.min(distances[digit(key, shift)].wrapping_add(place));
                if CARRY {
                    let value = self.values[last.min(first + usize::from(sources[place]))];
                    if is_real {
                        self.sorted_values[index] = value;
                    }
                }
                if is_real {
                    self.sorted_keys[index] = key;
                }
            }
            item.barrier();
        }
    }
}

/// Counts the keys of a sub-group's lanes, each at its own digit, and gives the number before it.
#[kernel]
fn count(sub: Subgroup, peers: &mut u32, count: &mut u16) -> u32 {
    atomic::or(peers, 1 << sub.lane());
    sub.barrier();
    let (all, before) = (*peers, u32::from(*count));
    sub.barrier();
    if all >> sub.lane() == 1 {
        (*peers, *count) = (0, (before + all.count_ones()) as u16);
    }
    sub.barrier();
    before + (all & ((1 << sub.lane()) - 1)).count_ones()
}

/// Unless they `CARRY` them, `values` is empty.
pub(super) fn sort<T: Number, U: Element, const CARRY: bool>(
    steps: &mut Steps<'_>,
    keys: ViewMut<'_, T>,
    values: ViewMut<'_, U>,
) -> Result<()> {
    if keys.len() < 2 {
        return Ok(());
    }
    staging::writing(steps, keys, true, |steps, keys| {
        staging::writing(steps, values, true, |steps, values| {
            match steps.device().limits().local_memory >= LARGE {
                true => sort_in_place::<T, U, CARRY, LARGE>(steps, keys, values),
                false => sort_in_place::<T, U, CARRY, SMALL>(steps, keys, values),
            }?;
            // From here, keys and values come home one after the other.
            steps.commit();
            Ok(())
        })
    })
}

fn sort_in_place<T: Number, U: Element, const CARRY: bool, const BYTES: usize>(
    steps: &mut Steps<'_>,
    mut keys: ViewMut<'_, T>,
    mut values: ViewMut<'_, U>,
) -> Result<()> {
    let span =
        keys.len().div_ceil(GROUPS).min(MAX_SPAN).next_multiple_of(Keys::<T, CARRY, BYTES>::TILE);
    let threads = keys.len().div_ceil(span) * RADIX;
    let (range, mut starts) = (NdRange::new(threads).group(RADIX), Buffer::scratch(threads));
    let (mut spare_keys, mut spare_values) =
        (Buffer::scratch(keys.len()), Buffer::scratch(values.len()));
    let mut from = (ViewMut::from(&mut keys), ViewMut::from(&mut values));
    let mut to = (ViewMut::from(&mut spare_keys), ViewMut::from(&mut spare_values));
    for shift in (0..T::__SCALAR.bits()).step_by(8) {
        let (keys, values) = (from.0.view(), from.1.view());
        steps
            .launch(&mut CountDigits { keys, span, shift, counts: (&mut starts).into() }, range)?;
        scan::in_place::<Addition<usize>>(steps, (&mut starts).into())?;
        let (starts, sorted_keys, sorted_values) =
            ((&starts).into(), (&mut to.0).into(), (&mut to.1).into());
        let scatter = Scatter::<T, U, CARRY, BYTES> {
            keys,
            values,
            span,
            shift,
            starts,
            sorted_keys,
            sorted_values,
        };
        steps.launch(&mut { scatter }, range)?;
        (from, to) = (to, from);
    }
    if size_of::<T>() == 1 {
        steps.commit();
        staging::copy(steps, from.0.view(), to.0)?;
        staging::copy(steps, from.1.view(), to.1)?;
    }
    Ok(())
}
