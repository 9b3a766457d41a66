//! A view's elements on the host. As with a `Buffer`, an error in fetching them is a panic.

use super::{View, ViewMut, shape};
use crate::Element;
use std::ops::{self, Index, IndexMut};
use std::slice;

const UNREADABLE: &str = "a `Buffer` could not be read";

#[inline]
#[track_caller]
fn position<const D: usize>(shape: [usize; D], index: [usize; D]) -> usize {
    match shape::position(shape, index) {
        Some(position) => position,
        None => panic!("index out of bounds: the shape is {shape:?} but the index is {index:?}"),
    }
}

#[inline]
#[track_caller]
fn row([rows, len]: [usize; 2], y: usize) -> ops::Range<usize> {
    assert!(y < rows, "index out of bounds: the len is {rows} but the index is {y}");
    y * len..(y + 1) * len
}

impl<'a, T: Element, const D: usize> View<'a, T, D> {
    /// The elements in order.
    #[inline]
    #[track_caller]
    pub fn as_slice(self) -> &'a [T] {
        self.data.read().expect(UNREADABLE)
    }

    /// An iterator over [`Self::as_slice`].
    pub fn iter(self) -> slice::Iter<'a, T> {
        self.as_slice().iter()
    }

    /// The element at `index`, if each axis has that.
    #[inline]
    pub fn get(self, index: [usize; D]) -> Option<&'a T> {
        shape::position(self.shape, index).map(|position| &self.as_slice()[position])
    }
}

impl<T: Element, const D: usize> ViewMut<'_, T, D> {
    /// As [`View::as_slice`].
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        self.view().as_slice()
    }

    /// The elements in order, to change.
    #[inline]
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.data.reborrow().write().expect(UNREADABLE)
    }

    /// As [`View::iter`].
    pub fn iter(&self) -> slice::Iter<'_, T> {
        self.as_slice().iter()
    }

    /// As [`View::get`].
    #[inline]
    pub fn get(&self, index: [usize; D]) -> Option<&T> {
        self.view().get(index)
    }

    /// The element at `index` to change, if each axis has that.
    #[inline]
    pub fn get_mut(&mut self, index: [usize; D]) -> Option<&mut T> {
        shape::position(self.shape, index).map(|position| &mut self.as_mut_slice()[position])
    }
}

impl<'a, T: Element> View<'a, T, 2> {
    /// The elements whose first index is `y`.
    ///
    /// # Panics
    /// If there is no such row.
    #[track_caller]
    pub fn row(self, y: usize) -> &'a [T] {
        &self.as_slice()[row(self.shape, y)]
    }
}

impl<T: Element> ViewMut<'_, T, 2> {
    /// As [`View::row`].
    #[track_caller]
    pub fn row(&self, y: usize) -> &[T] {
        self.view().row(y)
    }

    /// The same, to change.
    #[track_caller]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        let row = row(self.shape, y);
        &mut self.as_mut_slice()[row]
    }
}

impl<T: Element, const D: usize> Index<[usize; D]> for View<'_, T, D> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; D]) -> &T {
        &self.as_slice()[position(self.shape, index)]
    }
}

impl<T: Element, const D: usize> Index<[usize; D]> for ViewMut<'_, T, D> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; D]) -> &T {
        &self.as_slice()[position(self.shape, index)]
    }
}

impl<T: Element, const D: usize> IndexMut<[usize; D]> for ViewMut<'_, T, D> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; D]) -> &mut T {
        let position = position(self.shape, index);
        &mut self.as_mut_slice()[position]
    }
}

/// Lets a view of one axis be indexed as a slice is.
macro_rules! as_slices {
    ($($index:ty => $output:ty,)*) => {$(
        as_slices!(View, $index, $output);
        as_slices!(ViewMut, $index, $output);

        impl<T: Element> IndexMut<$index> for ViewMut<'_, T> {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, index: $index) -> &mut $output {
                &mut self.as_mut_slice()[index]
            }
        }
    )*};
    ($view:ident, $index:ty, $output:ty) => {
        impl<T: Element> Index<$index> for $view<'_, T> {
            type Output = $output;

            #[inline]
            #[track_caller]
            fn index(&self, index: $index) -> &$output {
                &self.as_slice()[index]
            }
        }
    };
}

as_slices! {
    usize => T,
    ops::Range<usize> => [T],
    ops::RangeFrom<usize> => [T],
    ops::RangeFull => [T],
    ops::RangeInclusive<usize> => [T],
    ops::RangeTo<usize> => [T],
    ops::RangeToInclusive<usize> => [T],
}
