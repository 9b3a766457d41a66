//! Data that stays where it was last used.

mod copies;
mod field;
mod storage;
mod transfers;
mod uses;

pub(crate) use storage::Storage;
pub(crate) use transfers::Fill;

use crate::memory::{HostCopy, Pattern};
use crate::recorder::Recorder;
use crate::{Element, Error, ErrorKind, Result};
use copies::Filler;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::slice::SliceIndex;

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
    pub(crate) storage: Storage,
    /// Behind a pointer, so that a `Buffer` is `Unpin` whatever its elements.
    element: PhantomData<std::sync::Arc<T>>,
}

impl<T: Element> Buffer<T> {
    /// `len` elements whose bytes are zero. A device makes its own zeroes; none are uploaded.
    ///
    /// # Panics
    /// If they would take more than `isize::MAX` bytes.
    pub fn zeroed(len: usize) -> Self {
        let zeroes = Filler::Pattern(Pattern::zeroed::<T>().into());
        Self { storage: Storage::filled::<T>(len, zeroes), element: PhantomData }
    }

    /// `len` elements that kernels write before they read them.
    pub(crate) fn scratch(len: usize) -> Self {
        Self { storage: Storage::filled::<T>(len, Filler::Anything), element: PhantomData }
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
    /// If the download fails, or a device that held the only copy has failed. Also if queued work
    /// that writes to it has failed, until its queue has said so.
    #[inline]
    pub fn read(&self) -> Result<&[T]> {
        self.storage.read(0..self.len())
    }

    /// The elements, to change. The next kernel on a device uploads them all.
    ///
    /// # Errors
    /// As [`Self::read`].
    #[inline]
    pub fn write(&mut self) -> Result<&mut [T]> {
        self.storage.write(0..self.len())
    }

    /// An iterator over the elements. Outside kernels, it reads as indexing does.
    #[track_caller]
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self[..].iter()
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
        self.storage.get(index)
    }

    /// The element at `index`, as the field `name` of the call that `recorder` times.
    pub(crate) fn get_in_call(
        &self,
        recorder: &mut Recorder,
        name: &'static str,
        index: usize,
    ) -> Result<T> {
        self.storage.fetch_to_host(recorder, name, index..index + 1)?;
        self.get(index)
    }

    /// Sets every element to `value`. Only the value travels, to whichever side next needs the data.
    ///
    /// # Errors
    /// If queued work that writes to it is known to have failed, and its queue has yet to say so.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.storage.fill(0..self.len(), Pattern::of(&value))
    }

    /// The elements. They are not copied on the host, unless a driver is slow to unpin them.
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn into_vec(self) -> Result<Vec<T>> {
        self.storage.into_vec()
    }
}

impl<T: Element> From<Vec<T>> for Buffer<T> {
    fn from(elements: Vec<T>) -> Self {
        Self { storage: Storage::new(HostCopy::new(elements)), element: PhantomData }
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
