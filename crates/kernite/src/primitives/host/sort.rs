//! A stable radix sort. It splits by the highest digit in parallel until a part fits a core's cache,
//! and sorts that from its lowest digit up.

use crate::primitives::sort::{RADIX, digit, rank};
use crate::{Buffer, Element, Number};
use rayon::prelude::*;
use std::slice::IterMut;

/// The bytes of a part that one thread sorts. It and its spare copy fit a second-level cache.
const CACHED_BYTES: usize = 384 << 10;
/// Up to this length, a part is not worth a count of its digits.
const SHORT: usize = 32;

type Counts = [usize; RADIX];

/// Keys, and as many values.
struct Pairs<'a, T, U> {
    keys: &'a mut [T],
    values: &'a mut [U],
}

/// The places that are left for each digit.
type Places<'a, T, U> = [(IterMut<'a, T>, IterMut<'a, U>); RADIX];

pub(super) fn sort<T: Number, U: Element>(keys: &mut [T], values: &mut [U]) {
    let (mut spare_keys, mut spare_values) =
        (Buffer::zeroed(keys.len()), Buffer::zeroed(values.len()));
    let spare = Pairs { keys: &mut spare_keys[..], values: &mut spare_values[..] };
    sort_part(Pairs { keys, values }, spare, false);
}

/// Sorts `pairs`, and leaves them in `spare` if they `move_over`.
fn sort_part<T: Number, U: Element>(
    mut pairs: Pairs<T, U>,
    mut spare: Pairs<T, U>,
    move_over: bool,
) {
    let len = pairs.keys.len();
    let share = (CACHED_BYTES / (size_of::<T>() + size_of::<U>())).max(SHORT);
    if len <= share {
        return sort_cached(pairs, spare, move_over);
    }
    let share = share.max(len / (4 * rayon::current_num_threads()));
    let first = pairs.keys[0];
    let differing =
        pairs.keys.par_chunks(share).map(|keys| differing(keys, first)).reduce(|| 0, |a, b| a | b);
    let Some(top) = differing.checked_ilog2() else {
        return if move_over {
            spare.copy_from(&pairs)
        };
    };
    let shift = top.saturating_sub(RADIX.ilog2() - 1);
    let counts: Vec<_> = pairs.keys.par_chunks(share).map(|keys| count(keys, shift)).collect();
    let shares = pairs.keys.par_chunks(share).zip(pairs.values.par_chunks(share));
    shares
        .zip(spare.places(&counts))
        .for_each(|((keys, values), mut places)| scatter(keys, values, shift, &mut places));

    let part = |digit| {
        let len = counts.iter().map(|counts| counts[digit]).sum();
        (spare.split_off(len), pairs.split_off(len))
    };
    Vec::from_iter((0..RADIX).map(part))
        .into_par_iter()
        .for_each(|(part, spare)| sort_part(part, spare, !move_over));
}

fn sort_cached<'a, T: Number, U: Element>(
    mut pairs: Pairs<'a, T, U>,
    mut spare: Pairs<'a, T, U>,
    mut move_over: bool,
) {
    if pairs.keys.len() <= SHORT {
        pairs.sort_by_insertion();
    } else {
        let differing = differing(pairs.keys, pairs.keys[0]);
        for shift in (0..u64::BITS).step_by(8).filter(|shift| (differing >> shift) as u8 != 0) {
            spare.sort_from(&pairs, shift);
            (pairs, spare, move_over) = (spare, pairs, !move_over);
        }
    }
    if move_over {
        spare.copy_from(&pairs);
    }
}

/// The bits in whose rank some of `keys` differ from `other`.
fn differing<T: Number>(keys: &[T], other: T) -> u64 {
    keys.iter().fold(0, |bits, &key| bits | rank(key) ^ rank(other))
}

fn count<T: Number>(keys: &[T], shift: u32) -> Counts {
    let mut counts = [0; RADIX];
    keys.iter().for_each(|&key| counts[digit(key, shift)] += 1);
    counts
}

fn scatter<T: Number, U: Copy>(keys: &[T], values: &[U], shift: u32, places: &mut Places<T, U>) {
    for (&key, &value) in keys.iter().zip(values) {
        let (keys, values) = &mut places[digit(key, shift)];
        *keys.next().expect("the key was counted") = key;
        if size_of::<U>() > 0 {
            *values.next().expect("so was its value") = value;
        }
    }
}

impl<'a, T: Number, U: Copy> Pairs<'a, T, U> {
    fn split_off(&mut self, len: usize) -> Self {
        let parts = self.keys.split_off_mut(..len).zip(self.values.split_off_mut(..len));
        parts.map(|(keys, values)| Self { keys, values }).expect("the pairs were counted")
    }

    /// Deals these out to shares with such `counts`: by digit, and then by share.
    fn places(&mut self, counts: &[Counts]) -> Vec<Places<'_, T, U>> {
        let mut rest = Pairs { keys: &mut *self.keys, values: &mut *self.values };
        let mut all =
            Vec::from_iter(counts.iter().map(|_| std::array::from_fn(|_| Default::default())));
        for digit in 0..RADIX {
            for (places, counts) in all.iter_mut().zip(counts) {
                let (places, Pairs { keys, values }): (&mut Places<T, U>, _) =
                    (places, rest.split_off(counts[digit]));
                places[digit] = (keys.iter_mut(), values.iter_mut());
            }
        }
        all
    }

    /// Takes the pairs of `other`, in the order of one digit.
    fn sort_from(&mut self, other: &Pairs<T, U>, shift: u32) {
        let mut next = count(other.keys, shift);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (keys, values) =
            (&mut self.keys[..other.keys.len()], &mut self.values[..other.keys.len()]);
        for (&key, &value) in other.keys.iter().zip(&*other.values) {
            let next = &mut next[digit(key, shift)];
            (keys[*next], values[*next]) = (key, value);
            *next += 1;
        }
    }

    fn copy_from(&mut self, other: &Pairs<T, U>) {
        self.keys.copy_from_slice(other.keys);
        self.values.copy_from_slice(other.values);
    }

    fn sort_by_insertion(&mut self) {
        for end in 1..self.keys.len() {
            let own = rank(self.keys[end]);
            let place = self.keys[..end].partition_point(|&key| rank(key) <= own);
            self.keys[place..=end].rotate_right(1);
            self.values[place..=end].rotate_right(1);
        }
    }
}
