//! What is combined, and how.

use crate::{Element, KernelArgs, Number, View, WorkItem, kernel};
use kernite_lang::expansion::primitive::wrapping_sum;
use std::marker::PhantomData;

/// A value for each work-item and a way to combine two, for [`Primitives`](crate::Primitives).
///
/// Its `impl` needs `#[kernel]`. It has fields as a [`Kernel`](crate::Kernel) has.
///
/// ```
/// use kernite::prelude::*;
/// use kernite::{Primitives, Reduction};
///
/// #[derive(KernelArgs)]
/// struct Dot<'a>(&'a [f32], &'a [f32]);
///
/// #[kernel]
/// impl Reduction for Dot<'_> {
///     type Value = f32;
///     const IDENTITY: f32 = 0.0;
///
///     fn value(&mut self, item: WorkItem) -> f32 {
///         self.0[item.global_id(0)] * self.1[item.global_id(0)]
///     }
///
///     fn combine(left: f32, right: f32) -> f32 {
///         left + right
///     }
/// }
///
/// assert_eq!(Executor::new()?.reduce(&mut Dot(&[1.0, 2.0], &[3.0, 4.0]), 2)?, 11.0);
/// # Ok::<(), kernite::Error>(())
/// ```
#[kernel]
pub trait Reduction: KernelArgs {
    /// What is combined. Group memory must have room for four.
    type Value: Element;

    /// The neutral value, which may be combined any number of times.
    const IDENTITY: Self::Value;

    /// The value of one item. It is called once for each, and may write to fields as
    /// [`Kernel::run`](crate::Kernel::run) does. The item has no group.
    fn value(&mut self, item: WorkItem) -> Self::Value;

    /// Joins the values of two stretches of items that follow each other. It must be associative,
    /// and need not commute.
    fn combine(left: Self::Value, right: Self::Value) -> Self::Value;
}

/// The half of a [`Reduction`] that needs no fields.
#[kernel]
pub(super) trait Monoid {
    type Value: Element;
    const IDENTITY: Self::Value;
    /// What an exclusive scan starts with. The identity of a sum of floats is `-0.0`.
    const FIRST: Self::Value = Self::IDENTITY;
    /// Whether every tree is known to give the same bits.
    const IS_EXACT: bool = false;

    fn combine(left: Self::Value, right: Self::Value) -> Self::Value;
}

pub(super) struct Of<R>(PhantomData<R>);

#[kernel]
impl<R: Reduction> Monoid for Of<R> {
    type Value = R::Value;
    const IDENTITY: R::Value = R::IDENTITY;

    fn combine(left: R::Value, right: R::Value) -> R::Value {
        R::combine(left, right)
    }
}

pub(super) struct Addition<T>(PhantomData<T>);

#[kernel]
impl<T: Number> Monoid for Addition<T> {
    type Value = T;
    const IDENTITY: T = T::__EMPTY_SUM;
    const FIRST: T = T::ZERO;
    const IS_EXACT: bool = !T::__SCALAR.is_float();

    #[inline]
    fn combine(left: T, right: T) -> T {
        wrapping_sum(left, right)
    }
}

/// The least or the greatest. Of equal numbers it takes the first, so that devices agree on zeroes.
pub(super) struct Extreme<T, const IS_GREATEST: bool>(PhantomData<T>);

#[kernel]
impl<T: Number, const IS_GREATEST: bool> Monoid for Extreme<T, IS_GREATEST> {
    type Value = T;
    const IDENTITY: T = T::__EMPTY_EXTREMES[IS_GREATEST as usize];
    const IS_EXACT: bool = !T::__SCALAR.is_float();

    #[inline]
    #[expect(clippy::eq_op, reason = "it tells a NaN")]
    fn combine(left: T, right: T) -> T {
        let is_beaten = if IS_GREATEST { left < right } else { right < left };
        if is_beaten | (left != left) { right } else { left }
    }
}

/// The reduction of values that are in memory.
#[derive(KernelArgs)]
pub(super) struct Stored<'a, M: Monoid>(pub View<'a, M::Value>);

#[kernel]
impl<M: Monoid> Reduction for Stored<'_, M> {
    type Value = M::Value;
    const IDENTITY: M::Value = M::IDENTITY;

    fn value(&mut self, item: WorkItem) -> M::Value {
        self.0[item.global_id(0)]
    }

    fn combine(left: M::Value, right: M::Value) -> M::Value {
        M::combine(left, right)
    }
}
