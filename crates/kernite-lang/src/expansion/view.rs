//! The stubs of the methods of views, whose types `kernite` has.

use super::callee::{Builtin, Callee, Resolution, stubs};
use crate::facts::Target;
use std::any::TypeId;
use std::slice;

/// The methods of a `View`.
pub trait ViewMethods<'a, T: 'a, const D: usize>: Sized {
    stubs! {
        fn shape(self) -> Resolution<[usize; D], Builtin, Self>;
        fn len(self) -> Resolution<usize, Builtin, Self>;
        fn is_empty(self) -> Resolution<bool, Builtin, Self>;
        fn get(self, _: [usize; D]) -> Resolution<Option<&'a T>, Builtin, Self>;
        fn as_slice(self) -> Resolution<&'a [T], Builtin, Self>;
        fn iter(self) -> Resolution<slice::Iter<'a, T>, Builtin, Self>;
    }
}

/// The methods of a `ViewMut`.
pub trait ViewMutMethods<T, const D: usize> {
    /// The `View` of the same elements.
    type Shared<'a>
    where
        Self: 'a;

    stubs! {
        fn shape(&self) -> Resolution<[usize; D], Builtin, &Self>;
        fn len(&self) -> Resolution<usize, Builtin, &Self>;
        fn is_empty(&self) -> Resolution<bool, Builtin, &Self>;
        fn view(&self) -> Resolution<Self::Shared<'_>, Builtin, &Self>;
        fn get(&self, _: [usize; D]) -> Resolution<Option<&T>, Builtin, &Self>;
        fn as_slice(&self) -> Resolution<&[T], Builtin, &Self>;
        fn iter(&self) -> Resolution<slice::Iter<'_, T>, Builtin, &Self>;
        fn get_mut(&mut self, _: [usize; D]) -> Resolution<Option<&mut T>, Builtin, &mut Self, true>;
        fn as_mut_slice(&mut self) -> Resolution<&mut [T], Builtin, &mut Self, true>;
    }
}

/// The method of a `View` of two axes.
pub trait RowMethods<'a, T: 'a>: Sized {
    stubs! {
        fn row(self, _: usize) -> Resolution<&'a [T], Builtin, Self>;
    }
}

/// The methods of a `ViewMut` of two axes.
pub trait RowMutMethods<T> {
    stubs! {
        fn row(&self, _: usize) -> Resolution<&[T], Builtin, &Self>;
        fn row_mut(&mut self, _: usize) -> Resolution<&mut [T], Builtin, &mut Self, true>;
    }
}

/// The `iter` of a `Buffer`.
pub trait ToIter<T> {
    stubs! {
        fn iter(&self) -> Resolution<slice::Iter<'_, T>, Builtin, &Self>;
    }
}

/// How a kernel that is a function hands a field to each call. A `ViewMut` is not `Copy`, and has
/// an inherent method of this name.
pub trait Lend: Copy {
    /// A copy of the field.
    #[inline]
    fn lend_in_kernel(&self) -> Self {
        *self
    }

    stubs! {
        fn lend_in_kernel(&self) -> Resolution<Self, Lent, &Self>;
    }
}

impl<T: Copy> Lend for T {}

/// The callee of [`Lend`].
#[derive(Debug)]
pub struct Lent;

impl Callee for Lent {
    fn target(_: Option<TypeId>) -> Target {
        Target::Intrinsic("view", "lend")
    }
}
