//! Owned elements, parts of which may be stale and can be brought up to date through a shared
//! reference.
//!
//! Only `&mut self` makes a part stale, and only current parts are lent out. So nobody has a
//! reference to elements that are being refreshed.

use super::bytes::Owner;
use super::elements::{Elements, ElementsMut};
use crate::{Element, Result};
use kernite_ir::Layout;
use parking_lot::Mutex;
use rangemap::RangeSet;
use std::any::TypeId;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) struct HostCopy {
    start: *mut u8,
    len: usize,
    layout: Layout,
    element: TypeId,
    /// The `Vec` behind `start`, which is never used as one while this lives. A driver that has
    /// pinned the memory shares in it.
    owner: Owner,
    /// Is locked during a refresh.
    stale: Mutex<RangeSet<usize>>,
    /// Whether nothing is stale, which spares most uses the lock.
    is_whole: AtomicBool,
}

// SAFETY: the pointer stands for owned plain data, which is shared by the rules above.
unsafe impl Send for HostCopy {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostCopy {}

impl HostCopy {
    pub fn new<T: Element>(mut elements: Vec<T>) -> Self {
        Self {
            start: elements.as_mut_ptr().cast(),
            len: elements.len(),
            layout: T::__layout(),
            element: TypeId::of::<T>(),
            owner: Arc::new(elements),
            stale: Mutex::default(),
            is_whole: true.into(),
        }
    }

    pub fn zeroed<T: Element>(len: usize) -> Self {
        // SAFETY: zeroes are a valid `Element`.
        Self::new::<T>(unsafe { Box::new_zeroed_slice(len).assume_init() }.into_vec())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn element_size(&self) -> usize {
        self.layout.size()
    }

    /// Where the element at `index` lies, current or not.
    pub fn address(&self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.layout.size())
    }

    #[inline]
    pub fn is_current(&self, part: &Range<usize>) -> bool {
        self.is_whole.load(Ordering::Acquire)
            || part.is_empty()
            || !self.stale.lock().overlaps(part)
    }

    /// The pieces of `part` that are stale.
    pub fn stale(&self, part: &Range<usize>) -> Vec<Range<usize>> {
        pieces(&self.stale.lock(), part)
    }

    /// `part` is not empty.
    pub fn make_stale(&mut self, part: Range<usize>) {
        self.stale.get_mut().insert(part);
        *self.is_whole.get_mut() = false;
    }

    /// Takes the elements of `part` to be current as they are.
    #[inline]
    pub fn make_current(&mut self, part: Range<usize>) {
        if !*self.is_whole.get_mut() && !part.is_empty() {
            self.stale.get_mut().remove(part);
            *self.is_whole.get_mut() = self.stale.get_mut().is_empty();
        }
    }

    /// The elements of `part`, whose stale pieces `refresh` first writes. If it fails, that piece
    /// stays stale.
    pub fn get_or_refresh(
        &self,
        part: Range<usize>,
        mut refresh: impl FnMut(usize, ElementsMut<'_>) -> Result<()>,
    ) -> Result<Elements<'_>> {
        let mut stale = self.stale.lock();
        for piece in pieces(&stale, &part) {
            // SAFETY: they are stale, and the lock lets in one thread at a time.
            refresh(piece.start, unsafe { ElementsMut::new(self.elements(&piece)) })?;
            stale.remove(piece);
        }
        self.is_whole.store(stale.is_empty(), Ordering::Release);
        // SAFETY: they stay current while `self` is borrowed.
        Ok(unsafe { self.elements(&part) })
    }

    /// # Safety
    /// No other thread refreshes `part` while the result is in use.
    unsafe fn elements(&self, part: &Range<usize>) -> Elements<'_> {
        assert!(part.start <= part.end && part.end <= self.len);
        let start = self.address(part.start);
        // SAFETY: even stale elements are valid, and nothing but a refresh changes them.
        unsafe { Elements::new(start, part.len(), &self.layout, Some(&self.owner)) }
    }

    /// `None` if some of `part` is stale.
    #[inline]
    pub fn as_slice<T: Element>(&self, part: Range<usize>) -> Option<&[T]> {
        assert!(self.element == TypeId::of::<T>() && part.end <= self.len);
        let start = self.start.cast::<T>().wrapping_add(part.start.min(part.end));
        // SAFETY: they are valid `T`s, and stay current while `self` is borrowed.
        self.is_current(&part).then(|| unsafe { slice::from_raw_parts(start, part.len()) })
    }

    /// The elements, current or not.
    #[inline]
    pub fn as_mut_slice<T: Element>(&mut self) -> &mut [T] {
        assert!(self.element == TypeId::of::<T>());
        // SAFETY: they are valid `T`s, and `&mut self` excludes every other use.
        unsafe { slice::from_raw_parts_mut(self.start.cast(), self.len) }
    }

    /// The elements, current or not. They are copied only if a driver still shares in them.
    pub fn into_vec<T: Element>(self) -> Vec<T> {
        Arc::unwrap_or_clone(self.owner.downcast().expect("the elements are of this type"))
    }
}

/// The pieces of `part` that are in `set`.
pub(crate) fn pieces(set: &RangeSet<usize>, part: &Range<usize>) -> Vec<Range<usize>> {
    let within = |piece: &Range<usize>| piece.start.max(part.start)..piece.end.min(part.end);
    set.overlapping(part).map(within).filter(|piece| !piece.is_empty()).collect()
}
