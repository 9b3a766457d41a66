//! Owned elements that may be stale, and can then be brought up to date through a shared reference.
//!
//! Only `&mut self` makes them stale, and only current elements are lent out. So nobody has a
//! reference to elements that are being refreshed.

use super::bytes::Owner;
use super::elements::{Elements, ElementsMut};
use crate::{Element, Result};
use kernite_ir::Layout;
use once_cell::sync::OnceCell;
use std::any::TypeId;
use std::slice;
use std::sync::Arc;

pub(crate) struct HostCopy {
    start: *mut u8,
    len: usize,
    layout: Layout,
    element: TypeId,
    /// The `Vec` behind `start`, which is never used as one while this lives. A driver that has
    /// pinned the memory shares in it.
    owner: Owner,
    /// Set while the elements are current.
    current: OnceCell<()>,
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
            current: OnceCell::with_value(()),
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

    /// Where the elements lie, current or not.
    pub fn address(&self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn is_current(&self) -> bool {
        self.current.get().is_some()
    }

    pub fn make_stale(&mut self) {
        self.current.take();
    }

    /// `None` if the elements are stale.
    pub fn get(&self) -> Option<Elements<'_>> {
        // SAFETY: they stay current while `self` is borrowed.
        self.is_current().then(|| unsafe { self.elements() })
    }

    /// The elements, which `refresh` first writes if they are stale. If it fails they stay so.
    pub fn get_or_refresh(
        &self,
        refresh: impl FnOnce(ElementsMut<'_>) -> Result<()>,
    ) -> Result<Elements<'_>> {
        // SAFETY: they are stale, and the cell lets in one thread at a time.
        self.current.get_or_try_init(|| refresh(unsafe { ElementsMut::new(self.elements()) }))?;
        Ok(self.get().expect("they have been refreshed"))
    }

    /// # Safety
    /// No other thread refreshes the elements while the result is in use.
    unsafe fn elements(&self) -> Elements<'_> {
        // SAFETY: even stale elements are valid, and nothing but a refresh changes them.
        unsafe { Elements::new(self.start, self.len, &self.layout, Some(&self.owner)) }
    }

    /// `None` if the elements are stale.
    #[inline]
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        assert!(self.element == TypeId::of::<T>());
        // SAFETY: they are valid `T`s, and stay current while `self` is borrowed.
        self.is_current().then(|| unsafe { slice::from_raw_parts(self.start.cast(), self.len) })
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
