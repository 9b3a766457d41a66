//! Collectives of a group of whole warps, whose threads can read each other's registers.

use super::Tree;
use crate::{Address, Binary, Builder, Collective, Compare, Expr, Layout, Memory, Scalar, Space};
use crate::{Value, WARP};

/// The distances between the lanes that the steps of a tree pair, from the least.
fn steps() -> impl DoubleEndedIterator<Item = u8> {
    (0..WARP.ilog2()).map(|level| 1 << level)
}

impl Tree {
    /// The tree's first steps pair the same lanes of different warps, so each lane of the first
    /// warp does those by itself.
    pub(super) fn reduce_in_warps(
        self,
        b: &mut Builder,
        op: Binary,
        own: Value,
        warps: u64,
    ) -> Value {
        let (element, space) = (Layout::Scalar(self.ty), Space::Group(b.constant(Scalar::U64, 1)));
        let total = b.memory(Memory { name: "total".into(), element, space });
        let (total, is_first_warp) =
            (b.address(total, 0), b.compare_with(Compare::Lt, self.index, WARP as u64));
        self.publish(b, own);
        b.when(is_first_warp, |b| {
            let mut parts = Vec::from_iter((0..warps).map(|warp| {
                let index = b.binary_with(Binary::Add, self.index, warp * WARP as u64);
                self.load(b, index)
            }));
            while parts.len() > 1 {
                let upper = parts.split_off(parts.len().next_power_of_two() / 2);
                parts
                    .iter_mut()
                    .zip(upper)
                    .for_each(|(lower, upper)| *lower = b.binary(op, *lower, upper));
            }
            let (result, is_first) =
                (self.across_warp(b, op, parts[0]), b.compare_with(Compare::Eq, self.index, 0));
            b.when(is_first, |b| b.store(total, result));
        });
        self.wait(b);
        b.emit(self.ty, Expr::Load(total))
    }

    /// Of integers, whose sums are the same by any tree.
    pub(super) fn prefix_sum_in_warps(self, b: &mut Builder, own: Value) -> Value {
        let lane = b.binary_with(Binary::And, self.index, WARP as u64 - 1);
        let warp = b.binary_with(Binary::Shr, self.index, WARP.ilog2().into());
        let inclusive = steps().fold(own, |sum, step| {
            let earlier = self.shuffle(b, Collective::ShiftUp(step), sum);
            let (both, is_alone) = (
                b.binary(Binary::Add, earlier, sum),
                b.compare_with(Compare::Lt, lane, step.into()),
            );
            b.select(is_alone, sum, both)
        });
        let is_last = b.compare_with(Compare::Eq, lane, WARP as u64 - 1);
        b.when(is_last, |b| b.store(Address { memory: self.scratch, index: warp }, inclusive));
        self.wait(b);
        // Each lane fetches the total of one earlier warp.
        let (index, counts) =
            (b.binary(Binary::Min, lane, warp), b.compare(Compare::Lt, lane, warp));
        let (total, zero) = (self.load(b, index), b.constant(self.ty, 0));
        let total = b.select(counts, total, zero);
        let (before, exclusive) =
            (self.across_warp(b, Binary::Add, total), b.binary(Binary::Sub, inclusive, own));
        let result = b.binary(Binary::Add, before, exclusive);
        self.release(b, result)
    }

    fn across_warp(self, b: &mut Builder, op: Binary, own: Value) -> Value {
        steps().rev().fold(own, |own, step| {
            let other = self.shuffle(b, Collective::Butterfly(step), own);
            b.binary(op, own, other)
        })
    }

    /// Moves a number of any type, 32 bits at a time.
    fn shuffle(self, b: &mut Builder, how: Collective, value: Value) -> Value {
        let (unsigned, bits) = (self.ty.unsigned(), b.reinterpret(value, self.ty.unsigned()));
        let mut moved = b.constant(unsigned, 0);
        for shift in (0..self.ty.bits().into()).step_by(32) {
            let word = b.binary_with(Binary::Shr, bits, shift);
            let word = b.cast(word, Scalar::U32);
            let word = b.emit(Scalar::U32, Expr::Collective(how, word, self.place));
            let word = b.cast(word, unsigned);
            let word = b.binary_with(Binary::Shl, word, shift);
            moved = b.binary(Binary::Or, moved, word);
        }
        b.reinterpret(moved, self.ty)
    }
}
