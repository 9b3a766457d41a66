//! The order in which values combine, on every device.
//!
//! The total of a stretch joins that of its longest start whose length is a power of two with that
//! of the rest. What comes before a value joins the totals of such stretches from the longest to
//! the shortest, as Blelloch's scan does. Neither changes if the work is cut into aligned powers of
//! two, or is padded with the identity.

use super::reduction::Monoid;
use crate::kernel;
use std::marker::PhantomData;

/// The trees of from 1 to `LEN` values, written out.
#[kernel]
pub(super) trait Tree {
    const LEN: usize;

    fn total<M: Monoid>(values: &[M::Value]) -> M::Value;

    /// Replaces each value by `before` joined with all that precede it, and with itself too if
    /// `INCLUSIVE`. Gives their total.
    fn scan<M: Monoid, const INCLUSIVE: bool>(
        values: &mut [M::Value],
        before: M::Value,
    ) -> M::Value;
}

pub(super) struct Leaf;
pub(super) struct Twice<Half>(PhantomData<Half>);
pub(super) type Sixteen = Twice<Twice<Twice<Twice<Leaf>>>>;

#[kernel]
impl Tree for Leaf {
    const LEN: usize = 1;

    #[inline(always)]
    fn total<M: Monoid>(values: &[M::Value]) -> M::Value {
        values[0]
    }

    #[inline(always)]
    fn scan<M: Monoid, const INCLUSIVE: bool>(
        values: &mut [M::Value],
        before: M::Value,
    ) -> M::Value {
        let own = values[0];
        values[0] = if INCLUSIVE { M::combine(before, own) } else { before };
        own
    }
}

#[kernel]
impl<Half: Tree> Tree for Twice<Half> {
    const LEN: usize = 2 * Half::LEN;

    #[inline(always)]
    fn total<M: Monoid>(values: &[M::Value]) -> M::Value {
        let (low, high) = values.split_at(values.len().min(Half::LEN));
        let first = Half::total::<M>(low);
        if high.is_empty() { first } else { M::combine(first, Half::total::<M>(high)) }
    }

    #[inline(always)]
    fn scan<M: Monoid, const INCLUSIVE: bool>(
        values: &mut [M::Value],
        before: M::Value,
    ) -> M::Value {
        let middle = values.len().min(Half::LEN);
        let (low, high) = values.split_at_mut(middle);
        let first = Half::scan::<M, INCLUSIVE>(low, before);
        if high.is_empty() {
            return first;
        }
        M::combine(first, Half::scan::<M, INCLUSIVE>(high, M::combine(before, first)))
    }
}
