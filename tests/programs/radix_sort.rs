//! A stable least-significant-digit radix sort of key and value pairs, four bits at a time:
//! count the digits of each tile, scan the counts, then scatter.

use crate::support::devices;
use kernite::prelude::*;

const TILE: usize = 128;
const BITS: u32 = 4;
const DIGITS: usize = 1 << BITS;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Entry {
    key: u32,
    value: u16,
}

#[kernel]
impl Entry {
    fn digit(self, shift: u32) -> usize {
        (self.key >> shift) as usize % DIGITS
    }
}

#[derive(KernelArgs)]
struct Count<'a> {
    shift: u32,
    entries: &'a Buffer<Entry>,
    /// By digit, then by tile.
    counts: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Count<'_> {
    fn run(&mut self, item: WorkItem) {
        let (i, lane) = (item.global_id(0), item.local_id(0));
        let mut bins = item.local::<u32, DIGITS>();
        if i < self.entries.len() {
            atomic::add(&mut bins[self.entries[i].digit(self.shift)], 1);
        }
        item.barrier();
        if lane < DIGITS {
            self.counts[lane * item.group_count(0) + item.group_id(0)] = bins[lane];
        }
    }
}

/// An exclusive prefix sum in place, by a single group.
#[derive(KernelArgs)]
struct Scan<'a> {
    counts: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Scan<'_> {
    fn run(&mut self, item: WorkItem) {
        let len = self.counts.len();
        let mut carry = 0;
        for base in (0..len).step_by(item.group_size(0)) {
            let i = base + item.local_id(0);
            let count = if i < len { self.counts[i] } else { 0 };
            let before = carry + item.group_prefix_sum(count);
            if i < len {
                self.counts[i] = before;
            }
            carry += item.group_sum(count);
        }
    }
}

#[derive(KernelArgs)]
struct Scatter<'a> {
    shift: u32,
    offsets: &'a Buffer<u32>,
    from: &'a Buffer<Entry>,
    to: &'a mut Buffer<Entry>,
}

#[kernel]
impl Kernel for Scatter<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let mine = if i < self.from.len() { self.from[i].digit(self.shift) } else { DIGITS };
        for digit in 0..DIGITS {
            let rank = item.group_prefix_sum((digit == mine) as u32);
            if digit == mine {
                let offset = self.offsets[digit * item.group_count(0) + item.group_id(0)];
                self.to[(offset + rank) as usize] = self.from[i];
            }
        }
    }
}

fn sort(executor: &Executor, entries: &[Entry]) -> kernite::Result<Vec<Entry>> {
    let tiles = entries.len().div_ceil(TILE);
    let tiled = || NdRange::new(tiles * TILE).group(TILE);
    let (mut from, mut to) = (Buffer::from(entries), Buffer::zeroed(entries.len()));
    let mut counts = Buffer::zeroed(DIGITS * tiles);
    for shift in (0..u32::BITS).step_by(BITS as usize) {
        executor.execute(&mut Count { shift, entries: &from, counts: &mut counts }, tiled())?;
        executor.execute(&mut Scan { counts: &mut counts }, NdRange::new(TILE).group(TILE))?;
        executor
            .execute(&mut Scatter { shift, offsets: &counts, from: &from, to: &mut to }, tiled())?;
        std::mem::swap(&mut from, &mut to);
    }
    from.into_vec()
}

#[test]
fn agrees_with_the_stable_sort_of_std() -> kernite::Result<()> {
    for len in [0, 1, 127, 128, 129, 10_007] {
        // Squares modulo a prime repeat, so the order of equal keys is put to the test.
        let entries: Vec<_> = (0..len)
            .map(|value| Entry {
                key: ((value as u32).pow(2) % 4099).wrapping_mul(0x9e37_79b9),
                value,
            })
            .collect();
        let mut expected = entries.clone();
        expected.sort_by_key(|entry| entry.key);
        for device in devices() {
            assert!(
                sort(&Executor::on(device.clone()), &entries)? == expected,
                "{len} entries on {device}"
            );
        }
    }
    Ok(())
}
