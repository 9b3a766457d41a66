//! What the translator lends the library. None of it is ever run, and none of it checks anything.
#![allow(unused_variables, dead_code, clippy::mut_from_ref)]

use crate::expansion::intrinsic::intrinsics;
use crate::expansion::{Callee, Described, Resolution, Target, Type, diverge};
use std::any::TypeId;
use std::marker::PhantomData;

/// Stands for a value of any type. Code that has only these is compiled once, and not for each of
/// its users' types.
#[derive(Clone, Copy, Debug)]
pub struct Any(());

/// Stands for any iterator.
pub type Items = std::iter::Empty<Any>;

/// A range of any integers, which may be reversed and have a step.
#[derive(Clone, Copy, Debug)]
pub struct Counts(());

/// An iterator whose items are what a rule without effects makes of some counts. Any of them can be
/// had without the others, so its adapters only do arithmetic on the counts.
#[derive(Clone, Copy, Debug)]
pub struct Counted(pub Counts, pub fn(Any) -> Any);

intrinsics! {
    "library";

    /// `value` itself.
    pub fn disguise[A, B](value: A) -> B { diverge() }
    /// Faults.
    pub fn fail[R](cause: &str) -> R { diverge() }
    /// `a.cmp(b).is_gt()`
    pub fn is_greater[T](a: &T, b: &T) -> bool { diverge() }

    /// An iterator. `each(state, backwards, give)` gives its items in turn. It may be stopped in any
    /// `give`, and must then have left `state` ready to go on. `len` is asked only where std has one.
    pub fn adapter[S, E, L, I](state: S, each: E, len: L) -> I
    where [I: Iterator, E: Fn(&mut S, bool, fn(I::Item)), L: Fn(&S) -> usize] { diverge() }
    /// What a `for` runs over to take items from `iterator`, from the front or from the back.
    pub fn along[I](iterator: &mut I, backwards: bool) -> I { diverge() }
    /// The number of items that `iterator` has left.
    pub fn remaining[I](iterator: I) -> usize { diverge() }

    /// The iterator of what `rule` makes of each count.
    pub fn counted[C, F, A, B](counts: C, rule: F) -> Counted where [F: Fn(A) -> B] { diverge() }
    /// The same, with a third part that stays as it is.
    pub fn counted_with[C, F, A, B](counts: C, rule: F, more: Any) -> Counted where [F: Fn(A) -> B] { diverge() }
    /// `iterator`, by whether it is counted. The translator knows, and takes only that arm.
    pub fn as_counted[I](iterator: I) -> Result<Counted, I> { diverge() }
    /// Drops up to `count` items at once if `iterator` is counted, and tells whether it is.
    pub fn leap[I](iterator: &mut I, count: usize) -> bool { diverge() }
    /// The count at this position.
    pub fn count_at[](counts: Counts, position: usize) -> Any { diverge() }
    /// Whether they have a step. That is a constant.
    pub fn is_stepped[](counts: Counts) -> bool { diverge() }
    /// The same counts, from the other end.
    pub fn turned[](counts: Counts) -> Counts { diverge() }
    /// Every `step`th of counts that have no step yet.
    pub fn stepped[](counts: Counts, step: usize) -> Counts { diverge() }

    /// `&slice[index]`, or `&mut slice[index]`.
    pub fn element[T, R](slice: &[T], index: usize) -> R { diverge() }
    /// `array[index]`
    pub fn copy_of_element[A](array: &A, index: usize) -> Any { diverge() }
    /// `&slice[start..][..len]`
    pub fn part[T, R](slice: &[T], start: usize, len: usize) -> R { diverge() }
    /// The first index in a range of any kind.
    pub fn start_of[R](range: &R) -> usize { diverge() }
    /// The array of what `make` gives for each index up to a constant `len`.
    pub fn array_of[F, T, R](len: usize, make: F) -> R where [F: FnMut(usize) -> T] { diverge() }

    /// The array of the fields of a struct.
    pub fn components[V, R](vector: V) -> R { diverge() }
    /// The vector of what `combine` makes of the components of two others.
    pub fn each_component[V, F, T](a: V, b: V, combine: F) -> V where [F: Fn(T, T) -> T] { diverge() }
    /// The components of a vector, combined from the first to the last.
    pub fn fold_components[V, F, T](vector: V, combine: F) -> T where [F: Fn(T, T) -> T] { diverge() }
}

/// The struct `T` with the parts of a record or an array as its fields.
pub fn assemble<A, T: Described>(parts: A) -> T {
    diverge()
}

#[doc(hidden)]
#[allow(non_camel_case_types)]
pub struct assemble<A, T> {
    arguments: PhantomData<(A, T)>,
}

impl<A, T> assemble<A, T> {
    pub fn stub_in_kernel<Z>(self, _: (A,), _: (Z, Z)) -> Resolution<T, Assemble<T>> {
        diverge()
    }
}

/// The callee of [`assemble()`], which needs the type that it produces.
pub struct Assemble<T>(PhantomData<T>);

impl<T: Described> Callee for Assemble<T> {
    fn target(_: Option<TypeId>) -> Target {
        Target::Builtin(Some(Type::described::<T>()))
    }
}
