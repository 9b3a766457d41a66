//! The adapters of `Iterator`.

use super::counted;
use super::native::{Items, adapter, along, as_counted, disguise, fail, remaining};
use kernite_macros::library;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Inspect, Map,
    MapWhile, Rev, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile, Zip,
};
use std::mem;

/// Takes `count` items from one end of `iterator`, and tells whether it had as many.
#[library]
fn discard<I: Iterator>(iterator: &mut I, backwards: bool, mut count: usize) -> bool {
    if count > 0 {
        for _ in along(iterator, backwards) {
            count -= 1;
            if count == 0 {
                break;
            }
        }
    }
    count == 0
}

/// `left.zip(right)`, where one of them is not counted.
#[library]
fn pairs(left: Items, right: Items) -> Zip<Items, Items> {
    adapter(
        (left, right),
        |(left, right), backwards, give| {
            if backwards {
                let (a, b) = (remaining(&mut *left), remaining(&mut *right));
                discard(left, true, a.saturating_sub(b));
                discard(right, true, b.saturating_sub(a));
            }
            for a in along(left, backwards) {
                let Some(b) = (if backwards { right.next_back() } else { right.next() }) else {
                    break;
                };
                give((a, b));
            }
        },
        |(left, right)| remaining(left).min(remaining(right)),
    )
}

#[library(Adapters)]
impl<I: Iterator> I {
    fn by_ref(&mut self) -> &mut I {
        self
    }

    fn map<B, F: FnMut(I::Item) -> B>(self, f: F) -> Map<I, F> {
        adapter(
            (self, f),
            |(inner, f), backwards, give| {
                for item in along(inner, backwards) {
                    give(f(item));
                }
            },
            |(inner, _)| remaining(inner),
        )
    }

    fn inspect<F: FnMut(&I::Item)>(self, mut f: F) -> Inspect<I, F> {
        disguise(self.map(move |item| {
            f(&item);
            item
        }))
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<I>
    where
        I: Iterator<Item = &'a T>,
    {
        let copy = |item: &T| *item;
        match as_counted(self) {
            Ok(inner) => disguise(counted::map(inner, disguise(copy))),
            Err(inner) => disguise(inner.map(copy)),
        }
    }

    fn cloned<'a, T: Clone + 'a>(self) -> Cloned<I>
    where
        I: Iterator<Item = &'a T>,
    {
        let clone = |item: &T| item.clone();
        match as_counted(self) {
            Ok(inner) => disguise(counted::map(inner, disguise(clone))),
            Err(inner) => disguise(inner.map(clone)),
        }
    }

    fn filter<P: FnMut(&I::Item) -> bool>(self, keeps: P) -> Filter<I, P> {
        adapter(
            (self, keeps),
            |(inner, keeps), backwards, give| {
                for item in along(inner, backwards) {
                    if keeps(&item) {
                        give(item);
                    }
                }
            },
            |_| 0,
        )
    }

    fn filter_map<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> FilterMap<I, F> {
        adapter(
            (self, f),
            |(inner, f), backwards, give| {
                for item in along(inner, backwards) {
                    if let Some(kept) = f(item) {
                        give(kept);
                    }
                }
            },
            |_| 0,
        )
    }

    fn map_while<B, F: FnMut(I::Item) -> Option<B>>(self, f: F) -> MapWhile<I, F> {
        adapter(
            (self, f),
            |(inner, f), _, give| {
                for item in inner {
                    let Some(kept) = f(item) else { break };
                    give(kept);
                }
            },
            |_| 0,
        )
    }

    fn scan<S, B, F: FnMut(&mut S, I::Item) -> Option<B>>(
        self,
        mut state: S,
        mut f: F,
    ) -> Scan<I, S, F> {
        disguise(self.map_while(move |item| f(&mut state, item)))
    }

    fn take_while<P: FnMut(&I::Item) -> bool>(self, holds: P) -> TakeWhile<I, P> {
        adapter(
            (self, holds, false),
            |(inner, holds, is_over), _, give| {
                if *is_over {
                    return;
                }
                for item in inner {
                    if !holds(&item) {
                        *is_over = true;
                        break;
                    }
                    give(item);
                }
            },
            |_| 0,
        )
    }

    fn skip_while<P: FnMut(&I::Item) -> bool>(self, mut holds: P) -> SkipWhile<I, P> {
        let mut has_begun = false;
        disguise(self.filter(move |item| {
            has_begun = has_begun || !holds(item);
            has_begun
        }))
    }

    fn rev(self) -> Rev<I>
    where
        I: DoubleEndedIterator,
    {
        match as_counted(self) {
            Ok(inner) => disguise(counted::rev(inner)),
            Err(inner) => adapter(
                inner,
                |inner, backwards, give| {
                    for item in along(inner, !backwards) {
                        give(item);
                    }
                },
                |inner| remaining(inner),
            ),
        }
    }

    fn enumerate(self) -> Enumerate<I> {
        match as_counted(self) {
            Ok(inner) => disguise(counted::enumerate(inner)),
            Err(inner) => adapter(
                (inner, 0_usize),
                |(inner, count), backwards, give| {
                    for item in along(inner, backwards) {
                        let position = if backwards { *count + remaining(&*inner) } else { *count };
                        *count += usize::from(!backwards);
                        give((position, item));
                    }
                },
                |(inner, _)| remaining(inner),
            ),
        }
    }

    fn take(self, count: usize) -> Take<I> {
        match as_counted(self) {
            Ok(inner) => disguise(counted::take(inner, count)),
            Err(inner) => adapter(
                (inner, count),
                |(inner, left), backwards, give| {
                    if *left == 0 {
                        return;
                    }
                    if backwards {
                        discard(inner, true, remaining(&*inner).saturating_sub(*left));
                    }
                    for item in along(inner, backwards) {
                        *left -= 1;
                        give(item);
                        if *left == 0 {
                            break;
                        }
                    }
                },
                |(inner, left)| remaining(inner).min(*left),
            ),
        }
    }

    fn skip(self, count: usize) -> Skip<I> {
        match as_counted(self) {
            Ok(inner) => disguise(counted::skip(inner, count)),
            Err(inner) => adapter(
                (inner, count),
                |(inner, count), backwards, give| {
                    let has_more = if backwards {
                        remaining(&*inner) > *count
                    } else {
                        discard(inner, false, mem::replace(count, 0))
                    };
                    if has_more {
                        for item in along(inner, backwards) {
                            give(item);
                            if backwards && remaining(&*inner) <= *count {
                                break;
                            }
                        }
                    }
                },
                |(inner, count)| remaining(inner).saturating_sub(*count),
            ),
        }
    }

    fn step_by(self, step: usize) -> StepBy<I> {
        if step == 0 {
            fail::<()>("assertion failed: step != 0");
        }
        match as_counted(self) {
            Ok(inner) => disguise(counted::step_by(inner, step)),
            // `gap` items come before the next one that it gives.
            Err(inner) => adapter(
                (inner, step, 0_usize),
                |(inner, step, gap), backwards, give| {
                    for item in along(inner, backwards) {
                        let is_given = if backwards {
                            remaining(&*inner) % *step == *gap
                        } else {
                            mem::replace(gap, if *gap == 0 { *step } else { *gap } - 1) == 0
                        };
                        if is_given {
                            give(item);
                        }
                    }
                },
                |(inner, step, gap)| remaining(inner).saturating_sub(*gap).div_ceil(*step),
            ),
        }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<I, U::IntoIter> {
        let other = other.into_iter();
        match as_counted(self) {
            Ok(left) => match as_counted(other) {
                Ok(right) => disguise(counted::zip(left, right)),
                Err(right) => disguise(pairs(disguise(left), disguise(right))),
            },
            Err(left) => disguise(pairs(disguise(left), disguise(other))),
        }
    }

    fn chain<U: IntoIterator<Item = I::Item>>(self, other: U) -> Chain<I, U::IntoIter> {
        adapter(
            (self, other.into_iter(), false, false),
            |(first, second, is_first_over, is_second_over), backwards, give| {
                let (near, far): (&mut I, &mut I) =
                    if backwards { (disguise(second), first) } else { (first, disguise(second)) };
                let (is_near_over, is_far_over) = if backwards {
                    (is_second_over, is_first_over)
                } else {
                    (is_first_over, is_second_over)
                };
                if !*is_near_over {
                    for item in along(near, backwards) {
                        give(item);
                    }
                    *is_near_over = true;
                }
                if !*is_far_over {
                    for item in along(far, backwards) {
                        give(item);
                    }
                }
            },
            |_| 0,
        )
    }

    fn flatten(self) -> Flatten<I>
    where
        I::Item: IntoIterator,
    {
        adapter(
            (self, None::<<I::Item as IntoIterator>::IntoIter>, None),
            |(outer, front, back), backwards, give| {
                let (near, far) = if backwards { (back, front) } else { (front, back) };
                let drain = |open: &mut Option<_>| {
                    if let Some(inner) = open {
                        for item in along(inner, backwards) {
                            give(item);
                        }
                    }
                };
                drain(near);
                for items in along(outer, backwards) {
                    *near = Some(items.into_iter());
                    drain(near);
                }
                *near = None;
                drain(far);
            },
            |_| 0,
        )
    }

    fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(self, f: F) -> FlatMap<I, U, F> {
        disguise(self.map(f).flatten())
    }

    fn cycle(self) -> Cycle<I>
    where
        I: Clone,
    {
        adapter(
            (self.clone(), self),
            |(whole, rest), _, give| {
                let mut is_fresh = false;
                loop {
                    for item in &mut *rest {
                        is_fresh = false;
                        give(item);
                    }
                    if mem::replace(&mut is_fresh, true) {
                        break;
                    }
                    *rest = whole.clone();
                }
            },
            |_| 0,
        )
    }
}
