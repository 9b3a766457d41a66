//! Data that stays where it was last used.
#![allow(unsafe_code)]

mod field;

use crate::backend::Storage;
use crate::{Element, Error, ErrorKind, Result};
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Index, IndexMut};
use std::slice::{self, SliceIndex};
use std::sync::Arc;

/// Elements that stay on the device between calls, and move only when another side needs them.
///
/// A kernel indexes it like a slice. Outside kernels, indexing is [`Self::read`] or [`Self::write`]
/// with a panic in place of their error.
///
/// ```
/// let mut counts = kernite::Buffer::<u32>::zeroed(4);
/// counts.write()?[2] = 7;
/// assert_eq!(counts.read()?, [0, 0, 7, 0]);
/// # Ok::<(), kernite::Error>(())
/// ```
pub struct Buffer<T> {
    storage: Storage,
    /// Owns the host's copy. Only the storage's pointer reaches its elements, as they may be stale.
    /// A driver that has pinned them shares in this.
    elements: Arc<Vec<T>>,
}

impl<T: Element> Buffer<T> {
    /// `len` elements whose bytes are zero. A device makes its own zeroes; none are uploaded.
    ///
    /// # Panics
    /// If they would take more than `isize::MAX` bytes.
    pub fn zeroed(len: usize) -> Self {
        // SAFETY: zeroes are a valid `Element`.
        let mut buffer = Self::from(unsafe { Box::new_zeroed_slice(len).assume_init() }.into_vec());
        buffer.storage.note_zeroes();
        buffer
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.storage.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, downloaded first if a device has changed them.
    ///
    /// # Errors
    /// If the download fails, or a device that held the only copy has failed.
    #[inline]
    pub fn read(&self) -> Result<&[T]> {
        let start = self.storage.read()?;
        // SAFETY: the host's copy is current and valid, and only `&mut self` can make it stale.
        Ok(unsafe { slice::from_raw_parts(start.cast(), self.len()) })
    }

    /// The elements, to change. The next kernel on a device uploads them all.
    ///
    /// # Errors
    /// As [`Self::read`].
    #[inline]
    pub fn write(&mut self) -> Result<&mut [T]> {
        let start = self.storage.write()?;
        // SAFETY: the host's copy is current and valid, and `&mut self` excludes every other use.
        Ok(unsafe { slice::from_raw_parts_mut(start.cast(), self.len()) })
    }

    /// One element, without moving the rest.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] past the end, or as [`Self::read`].
    pub fn get(&self, index: usize) -> Result<T> {
        if index >= self.len() {
            let cause =
                format!("index out of bounds: the len is {} but the index is {index}", self.len());
            return Err(Error::new(ErrorKind::InvalidRange, cause));
        }
        let mut element = MaybeUninit::<T>::uninit();
        // SAFETY: the index is in bounds, and `element` has room for a `T`, which success leaves there.
        unsafe {
            self.storage.get(index, element.as_mut_ptr().cast())?;
            Ok(element.assume_init())
        }
    }

    /// Sets every element to `value`. Only the value travels, to whichever side next needs the data.
    ///
    /// # Errors
    /// None at present: a failure belongs to that later use.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // SAFETY: `value` is an element of the storage's type.
        unsafe { self.storage.fill((&raw const value).cast()) };
        Ok(())
    }

    /// The elements. They are not copied on the host, unless a driver is slow to unpin them.
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn into_vec(self) -> Result<Vec<T>> {
        self.storage.read()?;
        drop(self.storage);
        Ok(Arc::unwrap_or_clone(self.elements))
    }
}

impl<T: Element> From<Vec<T>> for Buffer<T> {
    fn from(mut elements: Vec<T>) -> Self {
        let (start, len, elements) = (elements.as_mut_ptr(), elements.len(), Arc::new(elements));
        // SAFETY: the vector never grows, and is not used while the storage lives.
        let storage = unsafe { Storage::new(start.cast(), len, T::__layout(), elements.clone()) };
        Self { storage, elements }
    }
}

impl<T: Element> From<&[T]> for Buffer<T> {
    fn from(elements: &[T]) -> Self {
        elements.to_vec().into()
    }
}

impl<T: Element> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Vec::from_iter(elements).into()
    }
}

impl<T: Element> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Element, I: SliceIndex<[T]>> Index<I> for Buffer<T> {
    type Output = I::Output;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        &self.read().expect("a `Buffer` could not be read")[index]
    }
}

impl<T: Element, I: SliceIndex<[T]>> IndexMut<I> for Buffer<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut self.write().expect("a `Buffer` could not be read")[index]
    }
}

/// Without the elements, so that printing moves nothing.
impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.storage.len()).finish_non_exhaustive()
    }
}
