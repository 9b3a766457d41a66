//! The methods of `Iterator` that take its items.

use super::native::{Items, along, as_counted, disguise, is_greater, leap, remaining};
use crate::Number;
use crate::expansion::{Accumulates, Data, Function, operator};
use kernite_macros::library;
use std::cmp::Ordering;
use std::ops::{Add, Mul};

#[library(Consumers)]
impl<I: Iterator> I {
    fn next(&mut self) -> Option<I::Item> {
        for item in self {
            return Some(item);
        }
        None
    }

    fn next_back(&mut self) -> Option<I::Item>
    where
        I: DoubleEndedIterator,
    {
        for item in along(self, true) {
            return Some(item);
        }
        None
    }

    fn nth(&mut self, mut position: usize) -> Option<I::Item> {
        if leap(self, position) {
            return self.next();
        }
        for item in self {
            if position == 0 {
                return Some(item);
            }
            position -= 1;
        }
        None
    }

    fn last(self) -> Option<I::Item> {
        match as_counted(self) {
            Ok(items) => disguise(disguise::<_, Items>(items).next_back()),
            Err(items) => items.fold(None, |_, item| Some(item)),
        }
    }

    fn count(self) -> usize {
        match as_counted(self) {
            Ok(items) => remaining(items),
            Err(items) => items.fold(0, |count, _| count + 1),
        }
    }

    fn for_each<F: FnMut(I::Item)>(self, mut f: F) {
        for item in self {
            f(item);
        }
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut total: B, mut f: F) -> B {
        for item in self {
            total = f(total, item);
        }
        total
    }

    fn reduce<F: FnMut(I::Item, I::Item) -> I::Item>(mut self, f: F) -> Option<I::Item> {
        let first = self.next()?;
        Some(self.fold(first, f))
    }

    fn any<F: FnMut(I::Item) -> bool>(&mut self, mut holds: F) -> bool {
        for item in self {
            if holds(item) {
                return true;
            }
        }
        false
    }

    fn all<F: FnMut(I::Item) -> bool>(&mut self, mut holds: F) -> bool {
        for item in self {
            if !holds(item) {
                return false;
            }
        }
        true
    }

    fn find<P: FnMut(&I::Item) -> bool>(&mut self, mut holds: P) -> Option<I::Item> {
        for item in self {
            if holds(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(I::Item) -> bool>(&mut self, mut holds: P) -> Option<usize> {
        let mut position = 0;
        for item in self {
            if holds(item) {
                return Some(position);
            }
            position += 1;
        }
        None
    }

    fn rposition<P: FnMut(I::Item) -> bool>(&mut self, mut holds: P) -> Option<usize>
    where
        I: ExactSizeIterator + DoubleEndedIterator,
    {
        for item in along(self, true) {
            if holds(item) {
                return Some(remaining(self));
            }
        }
        None
    }

    fn min(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.reduce(|best, item| if is_greater(&best, &item) { item } else { best })
    }

    fn max(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.reduce(|best, item| if is_greater(&best, &item) { best } else { item })
    }

    fn min_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut compare: F) -> Option<I::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { item } else { best })
    }

    fn max_by<F: FnMut(&I::Item, &I::Item) -> Ordering>(self, mut compare: F) -> Option<I::Item> {
        self.reduce(|best, item| if compare(&best, &item).is_gt() { best } else { item })
    }

    fn min_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|best, next| if is_greater(&best.0, &next.0) { next } else { best })?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&I::Item) -> K>(self, mut key: F) -> Option<I::Item> {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.reduce(|best, next| if is_greater(&best.0, &next.0) { best } else { next })?.1)
    }

    fn eq<U: IntoIterator>(self, other: U) -> bool
    where
        I::Item: PartialEq<U::Item>,
    {
        let mut other = other.into_iter();
        for item in self {
            if other.next().is_none_or(|theirs| item != theirs) {
                return false;
            }
        }
        other.next().is_none()
    }
}

/// A type whose sums and products are those of its operators.
pub trait Summand: Data + Copy + Add<Output = Self> + Mul<Output = Self> {
    /// The sum of nothing.
    const EMPTY_SUM: Self;
    /// The product of nothing.
    const EMPTY_PRODUCT: Self;
}

impl<T: Number> Summand for T {
    const EMPTY_SUM: Self = T::__EMPTY_SUM;
    const EMPTY_PRODUCT: Self = T::ONE;
}

/// Implements `Summand` for types, each with those two values.
macro_rules! summands {
    ($($ty:ty: $zero:expr, $one:expr;)*) => {$(
        impl $crate::library::consumers::Summand for $ty {
            const EMPTY_SUM: Self = $zero;
            const EMPTY_PRODUCT: Self = $one;
        }
    )*};
}

#[allow(unused_imports, reason = "only some features need it")]
pub(super) use summands;

summands! {
    i128: 0, 1;
    u128: 0, 1;
}

#[library]
fn sum<S: Summand>(items: Items) -> S {
    let mut total = S::EMPTY_SUM;
    for item in items {
        total = total + disguise::<_, S>(item);
    }
    total
}

#[library]
fn product<S: Summand>(items: Items) -> S {
    let mut total = S::EMPTY_PRODUCT;
    for item in items {
        total = total * disguise::<_, S>(item);
    }
    total
}

#[diagnostic::do_not_recommend]
impl<S: Summand, A> Accumulates<operator::Sum, A> for S {
    fn function<I: Iterator<Item = A>>() -> Function {
        sum::<S>::sum_kernel_twin()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Summand, A> Accumulates<operator::Product, A> for S {
    fn function<I: Iterator<Item = A>>() -> Function {
        product::<S>::product_kernel_twin()
    }
}
