//! The methods of arrays and slices that search or move their elements.

use super::native::{array_of, copy_of_element, disguise, element, fail, part, start_of};
use kernite_macros::library;
use std::mem;
use std::ops::{Range, RangeBounds};

/// Swaps two elements that are within `slice`.
#[library]
pub fn exchange<T>(slice: &mut [T], a: usize, b: usize) {
    mem::swap::<T>(element(slice, a), element(slice, b));
}

#[library(SliceContents)]
impl<T> [T] {
    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        for item in self {
            if item == wanted {
                return true;
            }
        }
        false
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= prefix.len() && prefix == part::<T, &[T]>(self, 0, prefix.len())
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        let len = suffix.len();
        self.len() >= len && suffix == part::<T, &[T]>(self, self.len() - len, len)
    }

    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize)
    where
        T: Copy,
    {
        let source: Range<usize> = disguise(source);
        let (from, len) = (start_of(&source), self[source].len());
        if to > self.len() - len {
            fail::<()>("dest is out of bounds");
        }
        for count in 0..len {
            let offset = if to <= from { count } else { len - 1 - count };
            *element::<T, &mut T>(self, to + offset) = *element::<T, &T>(self, from + offset);
        }
    }

    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            exchange(self, index, self.len() - 1 - index);
        }
    }

    fn rotate_left(&mut self, middle: usize) {
        if middle > self.len() {
            fail::<()>("assertion failed: mid <= self.len()");
        }
        part::<T, &mut [T]>(self, 0, middle).reverse();
        part::<T, &mut [T]>(self, middle, self.len() - middle).reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, count: usize) {
        if count > self.len() {
            fail::<()>("assertion failed: k <= self.len()");
        }
        self.rotate_left(self.len() - count);
    }
}

#[library(ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] {
        array_of(N, |index| f(disguise(copy_of_element(&self, index))))
    }

    fn as_slice(&self) -> &[T] {
        &self[..]
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self[..]
    }
}
