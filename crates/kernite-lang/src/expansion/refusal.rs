//! Stubs for what people reach for first and a kernel lacks. Each has a bound that never holds,
//! whose error says what to write instead.

use super::callee::{Builtin, Resolution, stubs};
use crate::WorkItem;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

/// What nothing that allocates is.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot allocate",
    label = "this needs a heap",
    note = "use an array such as `[0.0; 16]`, or a slice field"
)]
pub trait NeedsNoHeap {}

/// What nothing that is cloned is.
#[diagnostic::on_unimplemented(
    message = "a kernel's values are `Copy`",
    label = "remove `.clone()`"
)]
pub trait NeedsNoClone {}

/// What no iterator of another kind is.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this method of iterators or slices",
    label = "write a `for` loop, and do this in its body",
    note = "a kernel's loops take `rev`, `step_by`, `enumerate`, `zip`, `take`, `skip` and `copied`"
)]
pub trait FitsALoop {}

/// What no declaration of group memory in a loop or a branch is.
#[diagnostic::on_unimplemented(
    message = "group memory must be declared outside loops and branches",
    label = "move this to the start of the function"
)]
pub trait IsUnconditional {}

/// Writes stubs that need `$bound`, from their names and the types of their arguments.
macro_rules! refused {
    ($bound:ident: $($name:ident $([$($generics:tt)*])? ($($parameters:tt)*) -> $result:ty;)*) => {
        stubs!($(
            fn $name $([$($generics)*])? ($($parameters)*) -> Resolution<$result, Builtin, Self>
            where [Self: $bound];
        )*);
    };
}

/// The constructors of collections.
pub trait RefusedCollection: Sized {
    refused! { NeedsNoHeap:
        new() -> Self; with_capacity(_: usize) -> Self;
    }
}

impl RefusedCollection for String {}
impl<T> RefusedCollection for Vec<T> {}
impl<T> RefusedCollection for VecDeque<T> {}
impl<T> RefusedCollection for HashSet<T> {}
impl<T> RefusedCollection for BTreeSet<T> {}
impl<K, V> RefusedCollection for HashMap<K, V> {}
impl<K, V> RefusedCollection for BTreeMap<K, V> {}

/// The constructors of pointers that own a `T`.
pub trait RefusedBox<T>: Sized {
    refused! { NeedsNoHeap:
        new(_: T) -> Self;
    }
}

impl<T> RefusedBox<T> for Box<T> {}
impl<T> RefusedBox<T> for Rc<T> {}
impl<T> RefusedBox<T> for Arc<T> {}

/// The method of `ToString`.
pub trait RefusedText {
    stubs! {
        fn to_string(&self) -> Resolution<String, Builtin, &Self> where [Self: NeedsNoHeap];
    }
}

impl<T: ToString> RefusedText for T {}

/// The method of `Clone`.
pub trait RefusedClone: Sized {
    stubs! {
        fn clone(&self) -> Resolution<Self, Builtin, &Self> where [Self: NeedsNoClone];
    }
}

impl<T: Clone> RefusedClone for T {}

/// Methods of slices.
pub trait RefusedSlice<T> {
    stubs! {
        fn to_vec(&self) -> Resolution<Vec<T>, Builtin, &Self> where [Self: NeedsNoHeap];
        fn chunks(&self, _: usize) -> Resolution<Vec<&[T]>, Builtin, &Self> where [Self: FitsALoop];
        fn chunks_exact(&self, _: usize) -> Resolution<Vec<&[T]>, Builtin, &Self> where [Self: FitsALoop];
        fn windows(&self, _: usize) -> Resolution<Vec<&[T]>, Builtin, &Self> where [Self: FitsALoop];
    }
}

impl<T> RefusedSlice<T> for [T] {}

/// Methods of iterators. Those that take a closure are refused for that.
pub trait RefusedIterator: Iterator + Sized {
    refused! { FitsALoop:
        chain[U](self, _: U) -> Self; sum[S](self) -> S; product[P](self) -> P; count(self) -> usize;
    }
}

impl<I: Iterator> RefusedIterator for I {}

impl<R, C> Resolution<R, C, WorkItem> {
    /// Refuses a declaration of group memory that only some items may get to.
    pub fn in_branch(&self)
    where
        R: IsUnconditional,
    {
    }
}

/// Applies to the methods of the same names on other types.
pub trait AllowedInBranches {
    /// Allows the call.
    fn in_branch(&self) {}
}

impl<R, C, S, const WRITES: bool> AllowedInBranches for Resolution<R, C, S, WRITES> {}
