//! Collectives of a warp on a device without shuffles: each lane reads what it needs from memory.

use super::Tree;
use crate::{Binary, Builder, Compare, InWarp, Scalar, Value, WARP};

impl Tree {
    pub(super) fn in_memory(self, b: &mut Builder, op: InWarp, own: Value) -> Value {
        let lane = self.lane(b);
        if op == InWarp::Ballot {
            let [vote, position] = [own, lane].map(|value| b.cast(value, Scalar::U32));
            let bit = b.binary(Binary::Shl, vote, position);
            return self.in_memory(b, InWarp::Reduce(Binary::Add), bit);
        }
        self.publish(b, own);
        let first = b.exact(Binary::Sub, self.index, lane);
        let result = match op {
            InWarp::Shuffle(source) => {
                let source = b.binary_with(Binary::And, source, WARP as u64 - 1);
                let source = b.cast(source, Scalar::I32);
                let index = b.exact(Binary::Add, first, source);
                self.load(b, index)
            }
            InWarp::Reduce(op) => self.every_other(b, op, first, 0, 1),
            _ => {
                let (sum, zero) = (self.window(b, lane, 1, WARP as u64), b.constant(self.ty, 0));
                let is_first = b.compare_with(Compare::Eq, lane, 0);
                b.select(is_first, zero, sum)
            }
        };
        self.release(b, result)
    }

    /// The tree over `lane` and those that follow it by multiples of `step`.
    fn every_other(self, b: &mut Builder, op: Binary, first: Value, lane: u64, step: u64) -> Value {
        if step == WARP as u64 {
            let index = b.binary_with(Binary::Add, first, lane);
            return self.load(b, index);
        }
        let [low, high] =
            [lane, lane + step].map(|it| self.every_other(b, op, first, it, 2 * step));
        b.binary(op, low, high)
    }

    /// The sum of up to `len` lanes, of which the last lies `back` before the item's own.
    fn window(self, b: &mut Builder, lane: Value, back: u64, len: u64) -> Value {
        let distance = b.constant(Scalar::I32, back);
        if len == 1 {
            let distance = b.binary(Binary::Min, lane, distance);
            let index = b.exact(Binary::Sub, self.index, distance);
            return self.load(b, index);
        }
        let [later, earlier] = [back, back + len / 2].map(|it| self.window(b, lane, it, len / 2));
        let (both, is_alone) = (
            b.binary(Binary::Add, earlier, later),
            b.compare_with(Compare::Lt, lane, back + len / 2),
        );
        b.select(is_alone, later, both)
    }
}
