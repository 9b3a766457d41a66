//! Collectives of a group of whole warps, whose threads can read each other's registers.

use super::Tree;
use crate::{
    Address, Binary, Builder, Collective, Compare, Expr, InWarp, Layout, Memory, Scalar, Space,
};
use crate::{Value, WARP};

/// The distances between the lanes that the steps of a tree pair, from the least.
fn steps() -> impl DoubleEndedIterator<Item = u8> {
    (0..WARP.ilog2()).map(|level| 1 << level)
}

impl Tree {
    pub(super) fn in_registers(self, b: &mut Builder, op: InWarp, own: Value) -> Value {
        match op {
            InWarp::Reduce(op) => self.across_warp(b, op, own),
            InWarp::PrefixSum => {
                let (inclusive, zero) = (self.scan_warp(b, own), b.constant(self.ty, 0));
                if self.ty.is_integer() {
                    return b.binary(Binary::Sub, inclusive, own);
                }
                let (earlier, is_first) = self.earlier(b, inclusive, 1);
                b.select(is_first, zero, earlier)
            }
            _ => b.emit(Scalar::U32, Expr::Collective(Collective::Warp(op), own, self.place)),
        }
    }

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
        let (lane, inclusive) = (self.lane(b), self.scan_warp(b, own));
        let warp = b.binary_with(Binary::Shr, self.index, WARP.ilog2().into());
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

    /// Which of two zeroes is the least may depend on their order, so all take the first lane's.
    fn across_warp(self, b: &mut Builder, op: Binary, own: Value) -> Value {
        let all = steps().rev().fold(own, |own, step| {
            let partner = b.binary_with(Binary::Xor, self.index, step.into());
            let other = self.shuffle(b, own, partner);
            b.binary(op, own, other)
        });
        let first = b.constant(Scalar::I32, 0);
        if self.ty.is_float() && op != Binary::Add { self.shuffle(b, all, first) } else { all }
    }

    /// The inclusive prefix sums of the warp.
    fn scan_warp(self, b: &mut Builder, own: Value) -> Value {
        steps().fold(own, |sum, step| {
            let (earlier, is_alone) = self.earlier(b, sum, step);
            let both = b.binary(Binary::Add, earlier, sum);
            b.select(is_alone, sum, both)
        })
    }

    /// The `value` of the lane that lies `step` before the item's, and whether there is none.
    fn earlier(self, b: &mut Builder, value: Value, step: u8) -> (Value, Value) {
        let (lane, source) = (self.lane(b), b.binary_with(Binary::Sub, self.index, step.into()));
        (self.shuffle(b, value, source), b.compare_with(Compare::Lt, lane, step.into()))
    }

    fn shuffle(self, b: &mut Builder, value: Value, lane: Value) -> Value {
        let lane = b.cast(lane, Scalar::U32);
        b.shuffle(value, lane, self.place)
    }
}
