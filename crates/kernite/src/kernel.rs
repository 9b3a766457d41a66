//! What a user implements.

use crate::{KernelArgs, NdRange, OpenClSource, WorkItem};

/// Work that is done once for each item of an [`NdRange`].
///
/// Put [`#[kernel]`](macro@crate::kernel) on the `impl` to run it on GPUs and in SIMD lanes.
/// Without that, `run` may be any Rust but group operations, and runs as written on one
/// host thread.
pub trait Kernel: KernelArgs + Sized {
    /// Does the share of one work-item.
    fn run(&mut self, item: WorkItem);

    /// Hand-written OpenCL C, which OpenCL devices use in place of the translation of `run`. If
    /// `run` does not do the same, say so with [`OpenClSource::only`].
    fn opencl_source() -> Option<OpenClSource<Self>> {
        None
    }

    /// A whole-range algorithm in any Rust. [`Device::cpu`](crate::Device::cpu) calls it once, for
    /// all passes, in place of `run`, unless the range has an offset.
    fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
        None
    }

    #[doc(hidden)]
    fn __twin() -> Option<kernite_lang::Twin<Self>> {
        None
    }
}
