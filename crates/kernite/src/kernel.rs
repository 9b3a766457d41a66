//! What a user implements.

use crate::{KernelArgs, NdRange, WorkItem};
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Work that is done once for each item of an [`NdRange`].
///
/// Put [`#[kernel]`](macro@crate::kernel) on the `impl` to run it on OpenCL devices and in SIMD
/// lanes. Without that, `run` may be any Rust but group operations, and runs as written on one
/// host thread.
pub trait Kernel: KernelArgs + Sized {
    /// Does the share of one work-item.
    fn run(&mut self, item: WorkItem);

    /// Hand-written OpenCL C, which OpenCL devices use in place of the translation of `run`.
    fn opencl_source() -> Option<OpenClSource<Self>> {
        None
    }

    /// A whole-range algorithm in any Rust. [`Device::cpu`](crate::Device::cpu) calls it once, for
    /// all passes, in place of `run`.
    fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
        None
    }

    #[doc(hidden)]
    fn __twin() -> Option<kernite_lang::Twin<Self>> {
        None
    }
}

/// Hand-written OpenCL C for the kernel `K`.
///
/// The entry's parameters are the fields of `K` in order: a `global` pointer for each that holds
/// elements, and the value for the rest, with `bool` as `uchar` and `usize` as `ulong`. Its range
/// is never padded.
pub struct OpenClSource<K> {
    pub(crate) code: Handwritten,
    /// Invariant, because the promise of `new` is about exactly this type.
    kernel: PhantomData<fn(K) -> K>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Handwritten {
    pub text: Cow<'static, str>,
    pub entry: &'static str,
}

impl<K> OpenClSource<K> {
    /// The kernel named `entry` in `source`.
    ///
    /// # Safety
    /// For any range, and given the invariants that `K` keeps, the kernel stays within the bounds
    /// of every field, and writes to no field that `K` only shares.
    #[expect(unsafe_code, reason = "it only takes the user's promise")]
    pub unsafe fn new(source: impl Into<Cow<'static, str>>, entry: &'static str) -> Self {
        Self { code: Handwritten { text: source.into(), entry }, kernel: PhantomData }
    }
}

impl<K> Clone for OpenClSource<K> {
    fn clone(&self) -> Self {
        Self { code: self.code.clone(), kernel: PhantomData }
    }
}

impl<K> fmt::Debug for OpenClSource<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Handwritten { text, entry } = &self.code;
        f.debug_struct("OpenClSource").field("source", text).field("entry", entry).finish()
    }
}
