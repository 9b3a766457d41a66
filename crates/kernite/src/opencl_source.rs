//! OpenCL C that a user has written, and the group memory that it is given.
#![allow(unsafe_code)]

use crate::Element;
use kernite_lang::args::{Argument, By, Field, FieldType, Hold};
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Hand-written OpenCL C for the kernel `K`.
///
/// The entry's parameters are the fields of `K` in order: a `global` or `constant` pointer for each
/// that holds elements, a `local` pointer for a [`LocalMemory`], and the value for the rest, with
/// `bool` as `uchar` and `usize` as `ulong`. An array or a struct also fits a pointer. A parameter
/// that does not match its field is a [`Build`](crate::ErrorKind::Build) error. The range is never
/// padded.
pub struct OpenClSource<K> {
    pub(crate) code: Handwritten,
    /// Invariant, because the promise of `new` is about exactly this type.
    kernel: PhantomData<fn(K) -> K>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Handwritten {
    pub text: Cow<'static, str>,
    pub entry: &'static str,
    pub options: Vec<Cow<'static, str>>,
    pub headers: Vec<(&'static str, Cow<'static, str>)>,
    /// Whether `run` is no stand-in for it.
    pub is_only: bool,
}

impl<K> OpenClSource<K> {
    /// The kernel named `entry` in `source`. Devices without OpenCL run [`Kernel::run`] instead, so
    /// add [`Self::only`] unless that does the same.
    ///
    /// [`Kernel::run`]: crate::Kernel::run
    ///
    /// # Safety
    /// For any range, and given the invariants that `K` keeps, the kernel stays within the bounds
    /// of every field, and writes to no field that `K` only shares. That holds with whatever
    /// options and headers it is given.
    pub unsafe fn new(source: impl Into<Cow<'static, str>>, entry: &'static str) -> Self {
        let (options, headers) = Default::default();
        let code = Handwritten { text: source.into(), entry, options, headers, is_only: false };
        Self { code, kernel: PhantomData }
    }

    /// Adds options for the driver's compiler, such as `"-D WIDTH=16 -I kernels"`.
    #[must_use]
    pub fn options(mut self, options: impl Into<Cow<'static, str>>) -> Self {
        self.code.options.push(options.into());
        self
    }

    /// Makes `text` what `#include "name"` finds.
    #[must_use]
    pub fn header(mut self, name: &'static str, text: impl Into<Cow<'static, str>>) -> Self {
        self.code.headers.retain(|(known, _)| *known != name);
        self.code.headers.push((name, text.into()));
        self
    }

    /// Says that the kernel exists only as OpenCL C. Every other device then gives
    /// [`Unsupported`](crate::ErrorKind::Unsupported) and never calls `run`, and
    /// [`Executor::new`](crate::Executor::new) goes on to OpenCL's CPUs.
    #[must_use]
    pub fn only(mut self) -> Self {
        self.code.is_only = true;
        self
    }
}

impl<K> Clone for OpenClSource<K> {
    fn clone(&self) -> Self {
        Self { code: self.code.clone(), kernel: PhantomData }
    }
}

impl<K> fmt::Debug for OpenClSource<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Handwritten { text, entry, .. } = &self.code;
        let mut fields = f.debug_struct("OpenClSource");
        fields.field("source", text).field("entry", entry).finish_non_exhaustive()
    }
}

/// The field for a `local T*` parameter of an [`OpenClSource`]: so many elements for each group,
/// which start with any contents. A `#[kernel]` has [`WorkItem::local_slice`] instead.
///
/// [`WorkItem::local_slice`]: crate::WorkItem::local_slice
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalMemory<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> LocalMemory<T> {
    /// Room for `len` elements.
    pub fn new(len: usize) -> Self {
        Self { len, element: PhantomData }
    }
}

// SAFETY: one field, which has no data on the host.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Field<By<'l'>> for LocalMemory<T> {
    fn ty(_: Hold) -> FieldType {
        FieldType::Local(T::__type())
    }

    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        arguments.push(Argument::Local(self.len));
    }
}
