//! What `into_iter` makes of std's types, and the free functions of std.

use super::native::{
    Any, Counted, Counts, Items, adapter, array_of, copy_of_element, counted, disguise, element,
};
use crate::expansion::Data;
use kernite_macros::library;
use std::iter::Zip;
use std::mem;

#[library]
pub fn of_range(counts: Counts) -> Counted {
    counted(counts, |count: Any| count)
}

#[library]
pub fn of_slice(slice: &[Any]) -> Counted {
    counted(0..slice.len(), move |index| -> Any { element(slice, index) })
}

#[library]
pub fn of_array(array: [Any; 1]) -> Counted {
    counted(0..array.len(), move |index| copy_of_element(&array, index))
}

#[library]
pub fn of_option(option: Option<Any>) -> Items {
    adapter(
        option,
        |option, _, give| {
            if let Some(item) = option.take() {
                give(item);
            }
        },
        |option| option.is_some().into(),
    )
}

#[library]
pub fn of_borrowed_option(option: &mut Option<Any>) -> Items {
    of_option(disguise(option.as_mut()))
}

#[library]
pub fn once(item: Any) -> Items {
    of_option(Some(item))
}

#[library]
pub fn repeat<T: Clone>(item: T) -> Counted {
    counted(0_usize.., move |_: usize| item.clone())
}

#[library]
pub fn repeat_n<T: Copy>(item: T, count: usize) -> Counted {
    counted(0..count, move |_: usize| item)
}

#[library]
pub fn repeat_with(make: fn() -> Any) -> Items {
    adapter(
        make,
        |make, _, give| loop {
            give(make());
        },
        |_| 0,
    )
}

#[library]
pub fn from_fn(next: fn() -> Option<Any>) -> Items {
    adapter(
        next,
        |next, _, give| {
            while let Some(item) = next() {
                give(item);
            }
        },
        |_| 0,
    )
}

#[library]
pub fn successors(first: Option<Any>, successor: fn(&Any) -> Option<Any>) -> Items {
    adapter(
        (first, successor),
        |(next, successor), _, give| {
            while let Some(item) = *next {
                *next = successor(&item);
                give(item);
            }
        },
        |_| 0,
    )
}

#[library]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

#[library]
pub fn array_from_fn<const N: usize>(mut make: fn(usize) -> Any) -> Any {
    array_of(N, &mut make)
}

#[library]
pub fn take<T: Data + Default>(place: &mut T) -> T {
    mem::replace(place, T::default())
}
