//! The commands that a [`Queue`] takes. Whether one succeeded is known only after a wait.
//!
//! A command that touches the caller's memory blocks. A driver that fails may fail every wait too,
//! and then nothing else could tell when a borrow is safe to end.
#![allow(unsafe_code)]

use super::queue::Command;
use super::shape::Shape;
use super::{Allocation, Label, Queue};
use crate::CommandKind::{FillBuffer, NdRangeKernel, ReadBuffer, WriteBuffer};
use crate::Result;
use crate::call::Call;
use ocl::core::Kernel;
use ocl::ffi;
use std::ptr::null;

/// Device memory, and an offset into it in bytes.
type At<'a> = (&'a Allocation, usize);

impl Queue {
    /// Copies `from` to the start of `to`.
    ///
    /// # Safety
    /// `from` is readable, and nothing changes it during this call.
    pub unsafe fn write(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        from: *const [u8],
        to: &Allocation,
    ) -> Result<()> {
        // SAFETY: it blocks, so the caller's promise is enough.
        unsafe { self.enqueue_write(call, label, true, from, (to, 0)) }
    }

    /// Fills `to` with what is at `from`.
    ///
    /// # Safety
    /// `to` is writable, and nothing else uses it during this call.
    pub unsafe fn read(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        from: At<'_>,
        to: *mut [u8],
    ) -> Result<()> {
        // SAFETY: it blocks, so the caller's promise is enough.
        unsafe { self.enqueue_read(call, label, true, from, to) }
    }

    /// As [`Self::write`], but returns at once.
    ///
    /// # Safety
    /// The same holds until the command has ended, and for ever if the queue is a runaway.
    pub(super) unsafe fn start_write(
        &mut self,
        call: &mut Call<'_>,
        from: *const [u8],
        to: At<'_>,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_write(call, Label::Unlisted, false, from, to) }?;
        self.flush()
    }

    /// As [`Self::read`], but returns at once.
    ///
    /// # Safety
    /// The same holds until the command has ended, and for ever if the queue is a runaway.
    pub(super) unsafe fn start_read(
        &mut self,
        call: &mut Call<'_>,
        from: At<'_>,
        to: *mut [u8],
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_read(call, Label::Unlisted, false, from, to) }?;
        self.flush()
    }

    /// Starts to repeat `element` over the first `bytes` of `to`, which are a multiple of it.
    pub fn fill(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        element: &[u8],
        to: &Allocation,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let memory = to.handle.as_ptr();
        let command =
            |function, bytes| Command { function, kind: FillBuffer, label, bytes, blocks: false };
        // OpenCL repeats only patterns whose size is a power of two up to 128.
        let repeats =
            |&size: &usize| element.chunks(size).all(|part| Some(part) == element.get(..size));
        if let Some(size) = (0..8).rev().map(|power| 1 << power).find(repeats) {
            let pattern = element.as_ptr().cast();
            // SAFETY: `pattern` has `size` bytes, which the driver copies before it returns.
            let fill = |queue, event| unsafe {
                ffi::clEnqueueFillBuffer(queue, memory, pattern, size, 0, bytes, 0, null(), event)
            };
            return self.enqueue(call, command("clEnqueueFillBuffer", bytes), fill);
        }
        // SAFETY: `element` is borrowed.
        unsafe { self.write(call, Label::Unlisted, element, to) }?;
        let mut done = element.len();
        while done < bytes {
            let more = done.min(bytes - done);
            // SAFETY: no host memory takes part.
            self.enqueue(call, command("clEnqueueCopyBuffer", more), |queue, event| unsafe {
                ffi::clEnqueueCopyBuffer(queue, memory, memory, 0, done, more, 0, null(), event)
            })?;
            done += more;
        }
        Ok(())
    }

    /// Starts one pass of `kernel`.
    ///
    /// # Safety
    /// With its present arguments and this shape, the kernel stays within its memory. The memory
    /// among the arguments has not been released.
    pub(super) unsafe fn launch(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        kernel: &Kernel,
        shape: &Shape,
    ) -> Result<()> {
        let function = "clEnqueueNDRangeKernel";
        let command = Command { function, kind: NdRangeKernel, label, bytes: 0, blocks: false };
        let (kernel, dims, size) = (kernel.as_ptr(), shape.dimensions(), shape.global.as_ptr());
        let group = shape.local.as_ref().map_or(null(), |local| local.as_ptr());
        // SAFETY: both sizes have `dims` entries or more, and the caller vouches for the kernel.
        self.enqueue(call, command, |queue, event| unsafe {
            ffi::clEnqueueNDRangeKernel(queue, kernel, dims, null(), size, group, 0, null(), event)
        })
    }

    /// # Safety
    /// `from` stays readable and unchanged for as long as the command uses it.
    unsafe fn enqueue_write(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        blocks: bool,
        from: *const [u8],
        (to, at): At<'_>,
    ) -> Result<()> {
        let (function, to, bytes) = ("clEnqueueWriteBuffer", to.handle.as_ptr(), from.len());
        let command = Command { function, kind: WriteBuffer, label, bytes, blocks };
        let (blocks, from) = (blocks.into(), from.cast());
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue(call, command, |queue, event| unsafe {
            ffi::clEnqueueWriteBuffer(queue, to, blocks, at, bytes, from, 0, null(), event)
        })
    }

    /// # Safety
    /// `to` stays writable and otherwise unused for as long as the command uses it.
    unsafe fn enqueue_read(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        blocks: bool,
        (from, at): At<'_>,
        to: *mut [u8],
    ) -> Result<()> {
        let (function, from, bytes) = ("clEnqueueReadBuffer", from.handle.as_ptr(), to.len());
        let command = Command { function, kind: ReadBuffer, label, bytes, blocks };
        let (blocks, to) = (blocks.into(), to.cast());
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue(call, command, |queue, event| unsafe {
            ffi::clEnqueueReadBuffer(queue, from, blocks, at, bytes, to, 0, null(), event)
        })
    }
}
