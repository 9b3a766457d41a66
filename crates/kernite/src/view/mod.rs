//! Host memory or a `Buffer`, whole or in part, with a shape.

mod field;
mod indexing;
#[cfg(feature = "ndarray")]
mod ndarray;
mod shape;

use crate::buffer::Storage;
use crate::memory::Pattern;
use crate::{Buffer, Element, Error, ErrorKind, NdRange, Result};
use std::fmt;
use std::ops::{Range, RangeBounds};

/// Contiguous elements in host memory or in a [`Buffer`], with a shape whose last axis is fastest.
///
/// As a kernel's field, only the part that it covers travels, and of a `Buffer` only what is stale.
///
/// ```
/// use kernite::{Buffer, View};
///
/// let image = Buffer::from_iter(0..12_u32);
/// let rows = View::from(&image).reshape([3, 4])?.slice(1..)?;
/// assert_eq!((rows.shape(), rows[[0, 2]]), ([2, 4], 6));
/// # Ok::<(), kernite::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T: Element, const D: usize = 1> {
    data: Source<'a, T>,
    shape: [usize; D],
}

/// A [`View`] whose elements may be written.
pub struct ViewMut<'a, T: Element, const D: usize = 1> {
    data: Target<'a, T>,
    shape: [usize; D],
}

#[derive(Clone, Copy)]
enum Source<'a, T> {
    Host(&'a [T]),
    /// From the first index up to the second.
    Resident(&'a Storage, usize, usize),
}

enum Target<'a, T> {
    Host(&'a mut [T]),
    Resident(&'a mut Storage, Range<usize>),
}

impl<'a, T: Element> Source<'a, T> {
    fn part(self, part: Range<usize>) -> Self {
        match self {
            Self::Host(elements) => Self::Host(&elements[part]),
            Self::Resident(all, start, _) => {
                Self::Resident(all, start + part.start, start + part.end)
            }
        }
    }

    #[inline]
    fn read(self) -> Result<&'a [T]> {
        match self {
            Self::Host(elements) => Ok(elements),
            Self::Resident(storage, start, end) => storage.read(start..end),
        }
    }
}

impl<'a, T: Element> Target<'a, T> {
    fn part(self, part: Range<usize>) -> Self {
        match self {
            Self::Host(elements) => Self::Host(&mut elements[part]),
            Self::Resident(all, own) => {
                Self::Resident(all, own.start + part.start..own.start + part.end)
            }
        }
    }

    fn reborrow(&mut self) -> Target<'_, T> {
        match self {
            Self::Host(elements) => Target::Host(elements),
            Self::Resident(storage, part) => Target::Resident(storage, part.clone()),
        }
    }

    #[inline]
    fn write(self) -> Result<&'a mut [T]> {
        match self {
            Self::Host(elements) => Ok(elements),
            Self::Resident(storage, part) => storage.write(part),
        }
    }
}

impl<'a, T: Element, const D: usize> View<'a, T, D> {
    /// The length of each axis.
    pub fn shape(self) -> [usize; D] {
        self.shape
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        match self.data {
            Source::Host(elements) => elements.len(),
            Source::Resident(_, start, end) => end - start,
        }
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// A work-item for each element, to which [`WorkItem::index`](crate::WorkItem::index) gives
    /// that element's index. A view of more than three axes has none, which is a compile error.
    pub fn range(self) -> NdRange {
        shape::range(self.shape)
    }

    /// The same elements in another shape.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] if that has another number of elements.
    pub fn reshape<const E: usize>(self, shape: [usize; E]) -> Result<View<'a, T, E>> {
        shape::check_len(shape, self.len()).map(|()| View { data: self.data, shape })
    }

    /// The same elements along one axis.
    pub fn flatten(self) -> View<'a, T> {
        View { data: self.data, shape: [self.len()] }
    }

    /// A part along the first axis.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] if the axis does not have it.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (shape, part) = shape::slice(self.shape, range)?;
        Ok(Self { data: self.data.part(part), shape })
    }

    /// A copy of the elements. No more of a `Buffer` is downloaded than those.
    ///
    /// # Errors
    /// As [`Buffer::read`].
    pub fn to_vec(self) -> Result<Vec<T>> {
        self.data.read().map(<[T]>::to_vec)
    }

    /// Whether it is of a `Buffer`.
    pub(crate) fn is_resident(self) -> bool {
        matches!(self.data, Source::Resident(..))
    }
}

impl<'a, T: Element, const D: usize> ViewMut<'a, T, D> {
    /// The same elements, to read.
    pub fn view(&self) -> View<'_, T, D> {
        let data = match &self.data {
            Target::Host(elements) => Source::Host(elements),
            Target::Resident(storage, part) => Source::Resident(storage, part.start, part.end),
        };
        View { data, shape: self.shape }
    }

    /// As [`View::shape`].
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    /// As [`View::len`].
    pub fn len(&self) -> usize {
        self.view().len()
    }

    /// As [`View::is_empty`].
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// As [`View::range`].
    pub fn range(&self) -> NdRange {
        shape::range(self.shape)
    }

    /// As [`View::reshape`].
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] if `shape` has another number of elements.
    pub fn reshape<const E: usize>(self, shape: [usize; E]) -> Result<ViewMut<'a, T, E>> {
        shape::check_len(shape, self.len()).map(|()| ViewMut { data: self.data, shape })
    }

    /// As [`View::flatten`].
    pub fn flatten(self) -> ViewMut<'a, T> {
        ViewMut { shape: [self.len()], data: self.data }
    }

    /// As [`View::slice`].
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] if the first axis does not have `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let (shape, part) = shape::slice(self.shape, range)?;
        Ok(Self { data: self.data.part(part), shape })
    }

    /// As [`View::to_vec`].
    ///
    /// # Errors
    /// As [`Buffer::read`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }

    /// Sets every element to `value`. For a `Buffer`, only the value travels.
    ///
    /// # Errors
    /// As [`Buffer::fill`].
    pub fn fill(&mut self, value: T) -> Result<()> {
        match self.data.reborrow() {
            Target::Host(elements) => elements.fill(value),
            Target::Resident(storage, part) => storage.fill(part, Pattern::of(&value))?,
        }
        Ok(())
    }

    /// Copies the elements of `source`. Between `Buffer`s on one device, that neither waits nor
    /// goes through the host.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidRange`] if the shapes differ, or as [`Buffer::read`].
    pub fn copy_from<'b>(&mut self, source: impl Into<View<'b, T, D>>) -> Result<()> {
        let View { data: source, shape } = source.into();
        if shape != self.shape {
            let cause = format!("a view of {shape:?} cannot be copied to one of {:?}", self.shape);
            return Err(Error::new(ErrorKind::InvalidRange, cause));
        }
        match self.data.reborrow() {
            Target::Host(elements) => elements.copy_from_slice(source.read()?),
            Target::Resident(storage, part) => {
                if let Source::Resident(other, start, _) = source
                    && storage.copy_on_device(part.clone(), other, start)?
                {
                    return Ok(());
                }
                let elements = source.read()?;
                storage.overwrite(part)?.copy_from_slice(elements);
            }
        }
        Ok(())
    }
}

impl<'a, T: Element> From<&'a [T]> for View<'a, T> {
    fn from(elements: &'a [T]) -> Self {
        Self { data: Source::Host(elements), shape: [elements.len()] }
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(elements: &'a mut [T]) -> Self {
        Self { shape: [elements.len()], data: Target::Host(elements) }
    }
}

/// Implements `From` for references to what holds a slice.
macro_rules! from_slices {
    ($([$($generics:tt)*] $owner:ty;)*) => {$(
        impl<'a, T: Element, $($generics)*> From<&'a $owner> for View<'a, T> {
            fn from(elements: &'a $owner) -> Self {
                Self::from(&elements[..])
            }
        }

        impl<'a, T: Element, $($generics)*> From<&'a mut $owner> for ViewMut<'a, T> {
            fn from(elements: &'a mut $owner) -> Self {
                (&mut elements[..]).into()
            }
        }
    )*};
}

from_slices! {
    [] Vec<T>;
    [const N: usize] [T; N];
}

impl<'a, T: Element> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self { data: Source::Resident(&buffer.storage, 0, buffer.len()), shape: [buffer.len()] }
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        let len = buffer.len();
        Self { data: Target::Resident(&mut buffer.storage, 0..len), shape: [len] }
    }
}

impl<'a, T: Element, const D: usize> From<&'a ViewMut<'_, T, D>> for View<'a, T, D> {
    fn from(view: &'a ViewMut<'_, T, D>) -> Self {
        view.view()
    }
}

impl<'a, T: Element, const D: usize> From<&'a mut ViewMut<'_, T, D>> for ViewMut<'a, T, D> {
    fn from(view: &'a mut ViewMut<'_, T, D>) -> Self {
        Self { data: view.data.reborrow(), shape: view.shape }
    }
}

/// Without the elements, so that printing moves nothing.
impl<T: Element, const D: usize> fmt::Debug for View<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("shape", &self.shape).finish_non_exhaustive()
    }
}

impl<T: Element, const D: usize> fmt::Debug for ViewMut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ViewMut").field("shape", &self.shape).finish_non_exhaustive()
    }
}
