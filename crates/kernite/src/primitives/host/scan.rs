//! Totals and scans, by the trees of [`crate::primitives::tree`].

use crate::primitives::reduction::Monoid;
use crate::primitives::tree::{Sixteen, Tree, Twice};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The values that one thread takes at a time. They are still in its cache when it comes back.
const BLOCK: usize = 1 << 15;

type Leaves = Twice<Twice<Sixteen>>;

/// The length of the first part of a tree of `len` values.
fn middle(len: usize) -> usize {
    len.next_power_of_two() / 2
}

pub(super) fn total<M: Monoid>(values: &[M::Value]) -> M::Value {
    if M::IS_EXACT && values.len() <= BLOCK {
        return values.iter().copied().fold(M::IDENTITY, M::combine);
    }
    if let Ok(whole) = <&[_; Leaves::LEN]>::try_from(values) {
        return Leaves::total::<M>(whole);
    }
    let (low, high) = match values {
        [] => return M::IDENTITY,
        [only] => return *only,
        _ => values.split_at(middle(values.len())),
    };
    let (low, high) = match values.len() > 2 * BLOCK {
        true => rayon::join(|| total::<M>(low), || total::<M>(high)),
        false => (total::<M>(low), total::<M>(high)),
    };
    M::combine(low, high)
}

/// As [`Tree::scan`], into `output`. That is not empty, and may be longer than `input`.
fn scan<M: Monoid>(input: &[M::Value], output: &mut [M::Value], before: M::Value) -> M::Value {
    if let (Ok(mut whole), Leaves::LEN) = (<[_; Leaves::LEN]>::try_from(input), output.len()) {
        let total = Leaves::scan::<M, false>(&mut whole, before);
        output.copy_from_slice(&whole);
        return total;
    }
    if let [only] = output {
        *only = before;
        return total::<M>(input);
    }
    let (low, high) = output.split_at_mut(middle(output.len()));
    let (first, rest) = input.split_at(low.len().min(input.len()));
    let first = scan::<M>(first, low, before);
    M::combine(first, scan::<M>(rest, high, M::combine(before, first)))
}

/// As [`scan`], but one value after the other where the tree makes no difference.
fn scan_block<M: Monoid>(input: &[M::Value], output: &mut [M::Value], mut before: M::Value) {
    if M::IS_EXACT {
        for (place, &value) in output.iter_mut().zip(input) {
            (*place, before) = (before, M::combine(before, value));
        }
        output[input.len()..].fill(before);
    } else if !output.is_empty() {
        scan::<M>(input, output, before);
    }
}

/// Threads take blocks in order. Each adds its own up, waits for the totals of those before it, and
/// scans it. So memory is read once, and a block that is waited for is always being worked on.
pub(super) fn exclusive<M: Monoid>(input: &[M::Value], output: &mut [M::Value], first: M::Value) {
    let threads = rayon::current_num_threads().min(output.len() / (2 * BLOCK));
    if threads < 2 {
        return scan_block::<M>(input, output, first);
    }
    let blocks = Mutex::new(output.chunks_mut(BLOCK).enumerate());
    let (joined, totals) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    (0..threads).into_par_iter().for_each(|_| {
        while let Some((position, output)) = { blocks.lock().next() } {
            let input = &input[position * BLOCK..input.len().min((position + 1) * BLOCK)];
            let own = total::<M>(input);
            while joined.load(Ordering::Acquire) != position {
                std::thread::yield_now();
            }
            let before = join::<M>(&mut totals.lock(), position, own, first);
            joined.store(position + 1, Ordering::Release);
            scan_block::<M>(input, output, before);
        }
    });
}

/// Adds the block at `position` to the `totals` of the whole trees of those before it, from the
/// largest on. Gives what comes before it.
fn join<M: Monoid>(
    totals: &mut Vec<M::Value>,
    position: usize,
    own: M::Value,
    first: M::Value,
) -> M::Value {
    let before = totals.iter().copied().fold(first, M::combine);
    let completed = totals.drain(totals.len() - position.trailing_ones() as usize..);
    let tree = completed.rfold(own, |right, left| M::combine(left, right));
    totals.push(tree);
    before
}
