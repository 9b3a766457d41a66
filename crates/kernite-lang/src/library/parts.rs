//! The methods of slices that take them apart.

use super::native::{Any, Counted, adapter, counted, counted_with, disguise, fail, part};
use kernite_macros::library;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Split, Windows};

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
    let count = slice.len() / size;
    let remainder: Any = part(slice, count * size, slice.len() - count * size);
    counted_with(
        0..count,
        move |index: usize| -> Any { part(slice, index * size, size) },
        remainder,
    )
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

    fn split<F: FnMut(&T) -> bool>(&self, separates: F) -> Split<'_, T, F> {
        adapter(
            (self, separates, false),
            |(rest, separates, is_over), backwards, give| {
                while !*is_over {
                    let (all, mut items) = (*rest, rest.iter());
                    let found = if backwards {
                        items.rposition(&mut *separates)
                    } else {
                        items.position(&mut *separates)
                    };
                    *is_over = found.is_none();
                    let (end, start) = found.map_or((all.len(), 0), |at| (at, at + 1));
                    let (before, after): (&[T], &[T]) =
                        (part(all, 0, end), part(all, start, all.len() - start));
                    *rest = if backwards { before } else { after };
                    give(if backwards { after } else { before });
                }
            },
            |_| 0,
        )
    }
}

#[library(ExactChunks)]
impl<'a, T> ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {
        let &(_, _, remainder): &(Any, Any, &[T]) = disguise(self);
        remainder
    }
}
