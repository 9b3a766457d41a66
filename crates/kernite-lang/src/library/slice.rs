//! The methods of arrays and slices that are no part of the translator.

use super::native::{
    Any, Counted, array_of, copy_of_element, counted, disguise, element, fail, part,
};
use kernite_macros::library;
use std::mem;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Windows};

#[library]
fn chunks(slice: &[Any], size: usize) -> Counted {
    if size == 0 {
        fail::<()>("chunk size must be non-zero");
    }
    counted(0..slice.len().div_ceil(size), move |index: usize| -> Any {
        part(slice, index * size, size.min(slice.len() - index * size))
    })
}

#[library]
fn chunks_exact(slice: &[Any], size: usize) -> Counted {
    if size == 0 {
        fail::<()>("chunk size must be non-zero");
    }
    counted(0..slice.len() / size, move |index: usize| -> Any { part(slice, index * size, size) })
}

#[library]
fn windows(slice: &[Any], size: usize) -> Counted {
    if size == 0 {
        fail::<()>("window size must be non-zero");
    }
    counted(0..slice.len().saturating_sub(size - 1), move |start| -> Any {
        part(slice, start, size)
    })
}

/// Swaps two elements that are within `slice`.
#[library]
pub fn exchange<T>(slice: &mut [T], a: usize, b: usize) {
    mem::swap::<T>(element(slice, a), element(slice, b));
}

#[library(SliceParts)]
impl<T> [T] {
    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        disguise(chunks(disguise(self), size))
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        disguise(chunks(disguise(self), size))
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        disguise(chunks_exact(disguise(self), size))
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        disguise(chunks_exact(disguise(self), size))
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        disguise(windows(disguise(self), size))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = self { Some((last, rest)) } else { None }
    }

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
