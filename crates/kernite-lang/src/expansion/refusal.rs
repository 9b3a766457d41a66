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

/// What no collection is.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot collect, since it cannot allocate",
    label = "this needs a heap",
    note = "make an array with `std::array::from_fn`, or go on with the iterator itself"
)]
pub trait IsCollected {}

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

/// Methods of slices.
pub trait RefusedSlice<T> {
    stubs! {
        fn to_vec(&self) -> Resolution<Vec<T>, Builtin, &Self> where [Self: NeedsNoHeap];
    }
}

impl<T> RefusedSlice<T> for [T] {}

/// Methods of iterators.
pub trait RefusedIterator: Iterator + Sized {
    stubs! {
        fn collect[B](self) -> Resolution<B, Builtin, Self> where [B: IsCollected];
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

impl<R, C, S, const WRITES: bool, const OPAQUE: bool> AllowedInBranches
    for Resolution<R, C, S, WRITES, OPAQUE>
{
}

/// What no type is. A body has a stub of each name that it calls for all that are, so rustc says
/// this where it finds no other.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this on `{Self}`",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on the `impl` that it is in, and on any trait of yours that it belongs to",
    note = "of the methods of other crates, a kernel has those that docs/language.md lists"
)]
pub trait MarkedAsKernel {}
