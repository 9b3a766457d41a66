//! Arrays and slices that are indexed by an enum.
//!
//! The user's `impl Index` for these can have no twin: a mirror of it would be an orphan. So the
//! host runs it, and a kernel takes a variant for its discriminant only if the `impl` does.

use super::data::Printable;
use super::operator::Question;
use super::probe::Probe;
use crate::facts::Target;
use crate::{Element, Local, LocalSlice};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::{iter, panic, ptr};

/// The largest discriminant for which slices are tried.
const MAX_POSITION: usize = 1 << 16;

/// An enum without fields.
pub trait Enumeration: Copy + 'static {
    /// Its variants, with their discriminants.
    const VARIANTS: &[(Self, u32)];
}

/// What a kernel indexes as an array or a slice.
pub trait Indexed {
    /// The type of its elements.
    type Element: Element;
    /// The type whose `Index` rustc calls.
    type Whole: AsRef<[Self::Element]> + ?Sized;

    /// The first `len` of `elements`, or as many as an array has.
    fn sample(elements: impl Iterator<Item = Self::Element>, len: usize) -> Box<Self::Whole>;
}

impl<T: Element, const N: usize> Indexed for [T; N] {
    type Element = T;
    type Whole = Self;

    fn sample(elements: impl Iterator<Item = T>, _: usize) -> Box<Self> {
        let elements: Box<[T]> = elements.take(N).collect();
        elements.try_into().ok().expect("the elements never end")
    }
}

impl<T: Element> Indexed for [T] {
    type Element = T;
    type Whole = Self;

    fn sample(elements: impl Iterator<Item = T>, len: usize) -> Box<Self> {
        elements.take(len).collect()
    }
}

impl<T: Element> Indexed for Vec<T> {
    type Element = T;
    type Whole = Self;

    fn sample(elements: impl Iterator<Item = T>, len: usize) -> Box<Self> {
        Box::new(elements.take(len).collect())
    }
}

macro_rules! through {
    ($([$($generics:tt)*] $pointer:ty => $target:ty;)*) => {$(
        impl<$($generics)*> Indexed for $pointer {
            type Element = <$target as Indexed>::Element;
            type Whole = <$target as Indexed>::Whole;

            fn sample(elements: impl Iterator<Item = Self::Element>, len: usize) -> Box<Self::Whole> {
                <$target>::sample(elements, len)
            }
        }
    )*};
}

through! {
    [A: Indexed + ?Sized] &A => A;
    [A: Indexed + ?Sized] &mut A => A;
    [A: Indexed + ?Sized] Box<A> => A;
    [A: Indexed + ?Sized] Arc<A> => A;
    [T: Element, const N: usize] Local<T, N> => [T; N];
    [T: Element] LocalSlice<T> => [T];
}

/// Built-in indexing, if `find` gives the element at each variant's discriminant. Trying several
/// lengths and contents shows an `impl` that depends on either.
fn by_position<A: Indexed + ?Sized, E: Enumeration>(
    find: fn(&mut A::Whole, E) -> [*const A::Element; 2],
) -> Target {
    let last = E::VARIANTS.iter().map(|&(_, position)| position as usize).max().unwrap_or(0);
    let agrees = |len: usize, step: u64| {
        let mut bits = iter::successors(Some(step), |bits: &u64| Some(bits.wrapping_add(step)));
        let mut whole = A::sample(iter::repeat_with(|| Printable::__decode(&mut bits)), len);
        E::VARIANTS.iter().all(|&(variant, position)| {
            // Beyond the end a kernel faults, and so gives no wrong value.
            let expected = (*whole).as_ref().get(position as usize).map(ptr::from_ref);
            expected.is_none_or(|expected| find(&mut whole, variant) == [expected; 2])
        })
    };
    // Equal, rising, falling, and twice scattered.
    let steps = [0, 1, u64::MAX, 0x9E37_79B9_7F4A_7C15, 0x2545_F491_4F6C_DD1D];
    let all_agree =
        || [1, 2, last + 9].iter().all(|more| steps.iter().all(|&step| agrees(last + more, step)));
    match last <= MAX_POSITION && panic::catch_unwind(all_agree).unwrap_or(false) {
        true => Target::Builtin(None),
        false => Target::Unmarked,
    }
}

impl<A: ?Sized, I> Probe<(PhantomData<A>, I)> {
    /// Catches the type of what is indexed, or of a pointer that is followed.
    pub fn indexed(self, base: &A) -> &A {
        base
    }
}

impl<A: Indexed + ?Sized, E: Enumeration> Question<(), PhantomData<A>, E>
where
    A::Whole: IndexMut<E, Output = A::Element>,
{
    /// What indexing by an enum stands for.
    pub fn indexing_in_kernel(self) -> fn() -> Target {
        || by_position::<A, E>(|whole, at| [&raw const whole[at], &raw mut whole[at]])
    }
}

/// Applies, one step of lookup later, where there is no `IndexMut`.
pub trait OnlyRead {
    /// What indexing by an enum stands for.
    fn indexing_in_kernel(&self) -> fn() -> Target;
}

impl<A: Indexed + ?Sized, E: Enumeration> OnlyRead for Question<(), PhantomData<A>, E>
where
    A::Whole: Index<E, Output = A::Element>,
{
    fn indexing_in_kernel(&self) -> fn() -> Target {
        || by_position::<A, E>(|whole, at| [&raw const whole[at]; 2])
    }
}

/// Applies, later still, to all other indexing.
pub trait NotByEnum {
    /// Leaves it to the operands' types.
    fn indexing_in_kernel(&mut self) -> fn() -> Target {
        || Target::Deferred
    }
}

impl<O, A, B> NotByEnum for Question<O, A, B> {}
