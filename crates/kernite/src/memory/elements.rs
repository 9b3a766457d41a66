//! Slices of elements whose type is known only by its layout.

use super::bytes::{Destination, Owner, Source};
use super::validity::{self, InvalidVariant};
use crate::{Element, Result};
use kernite_ir::Layout;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

/// A `&'a [T]` without the `T`.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a> {
    start: *mut u8,
    len: usize,
    layout: &'a Layout,
    owner: Option<&'a Owner>,
}

/// A `&'a mut [T]` without the `T`.
pub(crate) struct ElementsMut<'a>(Elements<'a>, PhantomData<&'a mut [u8]>);

/// One valid element, with zeroes for its padding.
#[derive(PartialEq, Eq)]
pub(crate) struct Pattern {
    bytes: Box<[u8]>,
    layout: Layout,
}

impl<'a> Elements<'a> {
    /// # Safety
    /// `start` points to `len` valid elements of this layout, which stay unchanged for `'a`. Any
    /// `owner` keeps them allocated.
    #[inline]
    pub unsafe fn new(
        start: *mut u8,
        len: usize,
        layout: &'a Layout,
        owner: Option<&'a Owner>,
    ) -> Self {
        Self { start, len, layout, owner }
    }

    /// The pointer as it was given, with any right to write that it had.
    pub fn address(self) -> *mut u8 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn bytes(self) -> Source<'a> {
        // SAFETY: these are the bytes of the elements.
        unsafe { Source::new(self.start, self.len * self.layout.size(), self.owner) }
    }
}

impl<'a> ElementsMut<'a> {
    /// # Safety
    /// The elements are writable, and nothing else uses them for `'a`.
    pub unsafe fn new(elements: Elements<'a>) -> Self {
        Self(elements, PhantomData)
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    /// The elements at these indices.
    pub fn slice(&mut self, part: Range<usize>) -> ElementsMut<'_> {
        assert!(part.start <= part.end && part.end <= self.0.len);
        let start = self.0.start.wrapping_add(part.start * self.0.layout.size());
        ElementsMut(Elements { start, len: part.len(), ..self.0 }, PhantomData)
    }

    /// Lets `write` change the bytes, and then makes each element valid again, even if it failed.
    pub fn overwrite(
        self,
        write: impl FnOnce(Destination<'_>) -> Result<()>,
    ) -> Result<Option<InvalidVariant>> {
        struct RepairOnDrop<'a>(Elements<'a>, &'a mut Option<InvalidVariant>);
        impl Drop for RepairOnDrop<'_> {
            fn drop(&mut self) {
                let Elements { start, len, layout, .. } = self.0;
                // SAFETY: the elements are ours, and a `Destination` takes only initialised bytes.
                *self.1 = unsafe { validity::repair(layout, start, len) };
            }
        }
        let mut invalid = None;
        let repair = RepairOnDrop(self.0, &mut invalid);
        // SAFETY: the bytes are ours, and nobody sees them as elements before `repair` is dropped.
        let written = write(unsafe { Destination::new(self.0.bytes()) });
        drop(repair);
        written.map(|()| invalid)
    }

    /// Makes each element `pattern`, doubling what is done at each step.
    pub fn fill(self, pattern: &Pattern) {
        assert_eq!(*self.0.layout, pattern.layout);
        let (start, bytes) = (self.0.start, self.0.bytes().len());
        let mut done = pattern.bytes.len().min(bytes);
        // SAFETY: each copy is of whole valid elements, ends within ours, and reads what is done.
        unsafe {
            ptr::copy_nonoverlapping(pattern.bytes.as_ptr(), start, done);
            while done < bytes {
                let more = done.min(bytes - done);
                ptr::copy_nonoverlapping(start, start.add(done), more);
                done += more;
            }
        }
    }
}

/// The one element that `write` leaves.
pub(crate) fn receive<T: Element>(write: impl FnOnce(ElementsMut<'_>) -> Result<()>) -> Result<T> {
    // SAFETY: zeroes are a valid `Element`.
    let (mut element, layout) = (unsafe { std::mem::zeroed::<T>() }, T::__layout());
    // SAFETY: it has this layout, and is not used again before `write` has returned.
    write(unsafe { ElementsMut::new(Elements::new((&raw mut element).cast(), 1, &layout, None)) })?;
    Ok(element)
}

impl Pattern {
    pub fn zeroed<T: Element>() -> Self {
        Self { bytes: vec![0; size_of::<T>()].into(), layout: T::__layout() }
    }

    pub fn of<T: Element>(value: &T) -> Self {
        Self { bytes: kernite_lang::bytes_of(value).into(), layout: T::__layout() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}
