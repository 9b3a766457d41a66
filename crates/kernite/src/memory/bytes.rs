//! The host's end of a transfer.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// Keeps host memory allocated.
pub(crate) type Owner = Arc<dyn Any + Send + Sync>;

/// Bytes that stay readable and unchanged for `'a`. Some may be uninitialised.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    start: *const u8,
    len: usize,
    owner: Option<&'a Owner>,
}

/// Bytes that nothing else uses for `'a`, and that may be given any initialised values.
pub(crate) struct Destination<'a> {
    bytes: Source<'a>,
    borrow: PhantomData<&'a mut [u8]>,
}

/// A [`Source`] whose memory can be kept allocated beyond `'a`, as pinning needs.
#[derive(Clone, Copy)]
pub(crate) struct Lease<'a> {
    bytes: Source<'a>,
    owner: &'a Owner,
}

impl<'a> Source<'a> {
    /// # Safety
    /// The bytes are as the type says, and any `owner` keeps them allocated.
    pub(super) unsafe fn new(start: *const u8, len: usize, owner: Option<&'a Owner>) -> Self {
        Self { start, len, owner }
    }

    pub fn as_ptr(self) -> *const u8 {
        self.start
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self { start: self.start.wrapping_add(range.start), len: range.len(), ..self }
    }

    /// `None` if the memory is only borrowed.
    pub fn lease(self) -> Option<Lease<'a>> {
        self.owner.map(|owner| Lease { bytes: self, owner })
    }
}

impl<'a> From<&'a [u8]> for Source<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr(), len: bytes.len(), owner: None }
    }
}

impl<'a> Destination<'a> {
    /// # Safety
    /// The bytes are writable, and as the type says.
    pub(super) unsafe fn new(bytes: Source<'a>) -> Self {
        Self { bytes, borrow: PhantomData }
    }

    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.bytes.start.cast_mut()
    }

    pub fn len(&self) -> usize {
        self.bytes.len
    }

    pub fn as_source(&self) -> Source<'_> {
        self.bytes
    }
}

impl<'a> From<&'a mut [u64]> for Destination<'a> {
    fn from(words: &'a mut [u64]) -> Self {
        let (len, start) = (size_of_val(words), words.as_mut_ptr().cast());
        Self { bytes: Source { start, len, owner: None }, borrow: PhantomData }
    }
}

impl<'a> From<&'a mut [u8]> for Destination<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        let (len, start) = (size_of_val(bytes), bytes.as_mut_ptr().cast());
        Self { bytes: Source { start, len, owner: None }, borrow: PhantomData }
    }
}

impl<'a> Lease<'a> {
    pub fn bytes(self) -> Source<'a> {
        self.bytes
    }

    pub fn owner(self) -> &'a Owner {
        self.owner
    }
}
