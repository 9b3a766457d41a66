//! Reductions, scans, sorts and selection: kernels in kernite's own language, and for `cpu` also
//! algorithms on rayon.

mod host;
mod reduce;
mod reduction;
mod scan;
mod select;
mod sort;
mod staging;
mod tile;
mod tree;

pub use reduction::Reduction;

use crate::executor::Steps;
use crate::{Device, Element, Executor, NdRange, Number, Queue, Result, View, ViewMut};
use reduction::{Addition, Extreme, Monoid};
use sealed::Sealed;

/// The types whose names the rows of the registry have.
mod rows {
    macro_rules! rows {
        ($($name:ident<$($parameter:ident),*>)*) => {
            $(pub struct $name<$($parameter),*>($(std::marker::PhantomData<$parameter>),*);)*
        };
    }

    rows!(Sum<T> Min<T> Max<T> PrefixSum<T> Sort<T> SortByKey<T, U> Select<T>);
}

mod sealed {
    pub trait Sealed {
        /// Runs `call` on a queue, and waits for it unless `self` is one.
        fn __on_queue<T>(
            &self,
            call: impl FnOnce(&crate::Queue) -> crate::Result<T>,
        ) -> crate::Result<T>;
    }
}

/// Whole algorithms, for an [`Executor`] and for a [`Queue`]. Data in a `Buffer` stays on its device.
///
/// Items combine in order, by a tree that depends on their number alone. So floats give the same
/// bits on every device, with the accuracy of pairwise summation. Any length works.
///
/// Each call is one run in the registry: of `R` for a [`Reduction`], and otherwise of a row such as
/// `Sort<u32>`. It takes the executor's first device that can run it, whatever the
/// [`Policy`](crate::Policy). On a `Queue`, a call waits only if it returns a value or writes to host
/// memory.
///
/// ```
/// use kernite::{Buffer, Executor, Primitives};
///
/// let executor = Executor::new()?;
/// let (mut keys, mut starts) = (Buffer::from(vec![30_u32, 10, 20]), [0; 4]);
/// executor.sort(&mut keys)?;
/// executor.prefix_sum(&keys, &mut starts)?;
/// assert_eq!((starts, executor.max(&keys)?), ([0, 10, 30, 60], Some(30)));
/// # Ok::<(), kernite::Error>(())
/// ```
///
/// # Errors
/// Each fails as [`Executor::execute`] or [`Queue::enqueue`] does. Lengths that do not match, and a
/// range with a group or passes, are [`InvalidRange`](crate::ErrorKind::InvalidRange) and change
/// nothing.
#[allow(clippy::missing_errors_doc, reason = "they are the same for all")]
pub trait Primitives: Sealed {
    /// Combines the values of all items of `range`, dimension 0 fastest.
    fn reduce<R: Reduction>(
        &self,
        reduction: &mut R,
        range: impl Into<NdRange>,
    ) -> Result<R::Value> {
        let mut result = [R::IDENTITY];
        self.reduce_into(reduction, range, &mut result).map(|()| result[0])
    }

    /// As [`reduce`](Self::reduce), into the one element of `result`.
    fn reduce_into<'b, R: Reduction>(
        &self,
        reduction: &mut R,
        range: impl Into<NdRange>,
        result: impl Into<ViewMut<'b, R::Value>>,
    ) -> Result<()> {
        let (range, mut result): (NdRange, ViewMut<_>) = (range.into(), result.into());
        self.__on_queue(|queue| match range.check() {
            _ if range != NdRange::new(range.size).offset(range.origin) => {
                queue.refuse::<R, _>("a reduction has no groups and no passes")
            }
            Err(error) => queue.refuse::<R, _>(error),
            Ok(()) if result.len() != 1 => queue
                .refuse::<R, _>(format_args!("its result needs 1 element, not {}", result.len())),
            Ok(()) => queue.run_steps::<R, _>(
                range.size.iter().product(),
                !result.view().is_resident(),
                |steps| reduce::reduce(steps, reduction, &range, (&mut result).into()),
            ),
        })
    }

    /// Sets element `i` of `output` to the combination of the values of the items `0..=i`.
    fn scan<'b, R: Reduction>(
        &self,
        reduction: &mut R,
        output: impl Into<ViewMut<'b, R::Value>>,
    ) -> Result<()> {
        let mut output: ViewMut<_> = output.into();
        self.__on_queue(|queue| {
            queue.run_steps::<R, _>(output.len(), !output.view().is_resident(), |steps| {
                scan::inclusive(steps, reduction, (&mut output).into())
            })
        })
    }

    /// The sum of `input`. That of integers wraps, and that of nothing is zero.
    fn sum<'a, T: Number>(&self, input: impl Into<View<'a, T>>) -> Result<T> {
        Ok(total::<rows::Sum<T>, Addition<T>>(self, input.into())?.unwrap_or(T::ZERO))
    }

    /// The least element, if there is any. A NaN is passed over for any other number.
    fn min<'a, T: Number>(&self, input: impl Into<View<'a, T>>) -> Result<Option<T>> {
        total::<rows::Min<T>, Extreme<T, false>>(self, input.into())
    }

    /// The greatest element, likewise.
    fn max<'a, T: Number>(&self, input: impl Into<View<'a, T>>) -> Result<Option<T>> {
        total::<rows::Max<T>, Extreme<T, true>>(self, input.into())
    }

    /// Sets element `i` of `output` to the sum of `input[..i]`. `output` is as long as `input`, or
    /// one longer to end with the total.
    fn prefix_sum<'a, 'b, T: Number>(
        &self,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'b, T>>,
    ) -> Result<()> {
        let (input, mut output): (View<T>, ViewMut<T>) = (input.into(), output.into());
        let (len, room) = (input.len(), output.len());
        self.__on_queue(|queue| match room.checked_sub(len) {
            Some(0 | 1) => queue.run_steps::<rows::PrefixSum<T>, _>(
                len,
                !output.view().is_resident(),
                |steps| match is_cpu(steps) {
                    true => host::prefix_sum(steps, input, (&mut output).into()),
                    false => scan::prefix_sum(steps, input, (&mut output).into()),
                },
            ),
            _ => queue.refuse::<rows::PrefixSum<T>, _>(format_args!(
                "an input of {len} elements needs an output of as many or one more, not {room}"
            )),
        })
    }

    /// Sorts `keys` in ascending order, floats as `total_cmp` does. It needs room for a copy of them.
    fn sort<'b, T: Number>(&self, keys: impl Into<ViewMut<'b, T>>) -> Result<()> {
        let mut keys: ViewMut<T> = keys.into();
        self.__on_queue(|queue| {
            queue.run_steps::<rows::Sort<T>, _>(keys.len(), !keys.view().is_resident(), |steps| {
                match is_cpu(steps) {
                    true => host::sort::<T, u8>(steps, (&mut keys).into(), None),
                    false => sort::sort::<T, u8, false>(
                        steps,
                        (&mut keys).into(),
                        (&mut crate::Buffer::default()).into(),
                    ),
                }
            })
        })
    }

    /// As [`sort`](Self::sort), and moves each of `values` with its key. Equal keys keep their order.
    fn sort_by_key<'a, 'b, T: Number, U: Element>(
        &self,
        keys: impl Into<ViewMut<'a, T>>,
        values: impl Into<ViewMut<'b, U>>,
    ) -> Result<()> {
        let (mut keys, mut values): (ViewMut<T>, ViewMut<U>) = (keys.into(), values.into());
        let (len, count) = (keys.len(), values.len());
        let waits = !keys.view().is_resident() || !values.view().is_resident();
        self.__on_queue(|queue| match len == count {
            true => queue.run_steps::<rows::SortByKey<T, U>, _>(len, waits, |steps| {
                match is_cpu(steps) {
                    true => host::sort(steps, (&mut keys).into(), Some((&mut values).into())),
                    false => {
                        sort::sort::<T, U, true>(steps, (&mut keys).into(), (&mut values).into())
                    }
                }
            }),
            false => queue.refuse::<rows::SortByKey<T, U>, _>(format_args!(
                "there are {len} keys but {count} values"
            )),
        })
    }

    /// Copies the elements of `input` whose `keep` is true to the start of `output`, in order, and
    /// gives their number. The rest of `output` stays as it is. It must have room for them.
    fn select<'a, 'b, 'c, T: Element>(
        &self,
        input: impl Into<View<'a, T>>,
        keep: impl Into<View<'b, bool>>,
        output: impl Into<ViewMut<'c, T>>,
    ) -> Result<usize> {
        let (input, keep, mut output): (View<T>, View<bool>, ViewMut<T>) =
            (input.into(), keep.into(), output.into());
        let (len, flags) = (input.len(), keep.len());
        self.__on_queue(|queue| match len == flags {
            true => queue.run_steps::<rows::Select<T>, _>(len, true, |steps| match is_cpu(steps) {
                true => host::select(steps, input, keep, (&mut output).into()),
                false => select::select(steps, input, keep, (&mut output).into()),
            }),
            false => queue.refuse::<rows::Select<T>, _>(format_args!(
                "there are {len} elements but {flags} flags"
            )),
        })
    }
}

impl Primitives for Executor {}
impl Primitives for Queue {}

impl Sealed for Executor {
    fn __on_queue<T>(&self, call: impl FnOnce(&Queue) -> Result<T>) -> Result<T> {
        let queue = self.queue();
        call(&queue).and_then(|result| queue.finish().map(|()| result))
    }
}

impl Sealed for Queue {
    fn __on_queue<T>(&self, call: impl FnOnce(&Queue) -> Result<T>) -> Result<T> {
        call(self)
    }
}

fn is_cpu(steps: &Steps<'_>) -> bool {
    *steps.device() == Device::cpu()
}

/// The combination of the elements of `input` if it has any, as a run of `Row`.
fn total<Row, M: Monoid>(
    on: &(impl Sealed + ?Sized),
    input: View<'_, M::Value>,
) -> Result<Option<M::Value>> {
    let mut result = [M::IDENTITY];
    let work = |steps: &mut Steps<'_>| match input.len() {
        0 => Ok(None),
        _ if is_cpu(steps) => host::total::<M>(steps, input).map(Some),
        _ => {
            let work = |steps: &mut Steps<'_>, result: ViewMut<'_, _>| {
                reduce::total::<M>(steps, input, result)
            };
            staging::writing_one(steps, (&mut result).into(), work).map(|()| Some(result[0]))
        }
    };
    on.__on_queue(|queue| queue.run_steps::<Row, _>(input.len(), true, work))
}
