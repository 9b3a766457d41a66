//! Sorting slices, and searching sorted ones.

use super::native::{element, is_greater};
use super::slice::exchange;
use kernite_macros::library;
use std::cmp::Ordering;

/// Up to this length the same exchanges are tried whatever the data is, so that all work-items go
/// one way and an array can stay in registers.
const MAX_NETWORK_LEN: usize = 16;

/// Sorts by exchanges of neighbours, which keeps equal elements in their order.
#[library]
fn sort_stably<T>(slice: &mut [T], mut is_after: impl FnMut(&T, &T) -> bool) {
    for end in 1..slice.len() {
        for index in (0..end).rev() {
            if is_after(element(slice, index), element(slice, index + 1)) {
                exchange(slice, index, index + 1);
            } else if slice.len() > MAX_NETWORK_LEN {
                break;
            }
        }
    }
}

/// Heapsort, in one loop that first builds the heap and then empties it.
#[library]
fn sort<T>(slice: &mut [T], mut is_after: impl FnMut(&T, &T) -> bool) {
    let len = slice.len();
    if len <= MAX_NETWORK_LEN {
        sort_stably(slice, is_after);
    } else {
        for round in (1..len + len / 2).rev() {
            let (mut parent, end) = (round.saturating_sub(len), round.min(len));
            if round < len {
                exchange(slice, 0, end);
            }
            while 2 * parent + 1 < end {
                let (left, right) = (2 * parent + 1, (2 * parent + 2).min(end - 1));
                let child = if is_after(element(slice, right), element(slice, left)) {
                    right
                } else {
                    left
                };
                if !is_after(element(slice, child), element(slice, parent)) {
                    break;
                }
                exchange(slice, parent, child);
                parent = child;
            }
        }
    }
}

/// The last position that `is_past` does not hold of, or else 0, in a slice that is not empty.
#[library]
fn bisect<'a, T>(slice: &'a [T], mut is_past: impl FnMut(&'a T) -> bool) -> usize {
    let (mut start, mut len) = (0, slice.len());
    while len > 1 {
        if !is_past(element(slice, start + len / 2)) {
            start += len / 2;
        }
        len -= len / 2;
    }
    start
}

#[library(SliceOrder)]
impl<T> [T] {
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        sort(self, |a, b| b < a);
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort(self, |a, b| compare(b, a).is_lt());
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort(self, |a, b| key(b) < key(a));
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        sort_stably(self, |a, b| b < a);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        sort_stably(self, |a, b| compare(b, a).is_lt());
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        sort_stably(self, |a, b| key(b) < key(a));
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        (1..self.len()).all(|index| element::<T, &T>(self, index - 1) <= element(self, index))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut holds: P) -> usize {
        if self.is_empty() {
            return 0;
        }
        let last = bisect(self, |item| !holds(item));
        last + usize::from(holds(element(self, last)))
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        if self.is_empty() {
            return Err(0);
        }
        let last = bisect(self, |item| is_greater(item, wanted));
        outcome(last, element::<T, &T>(self, last).cmp(wanted))
    }

    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(
        &'a self,
        mut compare: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let last = bisect(self, |item| compare(item).is_gt());
        outcome(last, compare(element(self, last)))
    }

    fn binary_search_by_key<'a, K: Ord, F: FnMut(&'a T) -> K>(
        &'a self,
        wanted: &K,
        mut key: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|item| key(item).cmp(wanted))
    }
}

/// What a search gives that ends at `position`, whose element has this `order` to the wanted one.
#[library]
fn outcome(position: usize, order: Ordering) -> Result<usize, usize> {
    if order.is_eq() { Ok(position) } else { Err(position + usize::from(order.is_lt())) }
}
