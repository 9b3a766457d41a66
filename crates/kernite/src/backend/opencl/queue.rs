//! A call's own command queue.
//!
//! This goes through `ocl::ffi`: `ocl::core` would need host memory as `&[u8]`, which padding is
//! not, and allocates for each counter that it reads.
//!
//! Once [`Queue::wait`] has returned, or any method has failed, or the queue is dropped, no command
//! is left that could touch host memory.
#![allow(unsafe_code)]

use super::counters::{Aligner, Counters};
use super::driver::{self, Handle};
use super::shape::Shape;
use super::{Allocation, Device};
use crate::call::Call;
use crate::{CommandKind, Result};
use ocl::core::{CommandQueue, Kernel};
use ocl::ffi::{self, cl_command_queue, cl_event};
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// What a command is called in the report.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    /// It is for this field or kernel.
    Named(&'static str),
    /// It is kernite's own business, and is left out.
    Unlisted,
}

pub(crate) struct Queue {
    pub device: &'static Device,
    /// `None` only while dropping.
    handle: Option<Handle<CommandQueue>>,
    /// The commands that have not been waited for, and their events.
    commands: Vec<Outstanding>,
    events: Vec<cl_event>,
    aligner: Aligner,
    failed: bool,
    /// Whether the driver has accepted a launch, so that device memory may have changed.
    pub(super) has_launched: bool,
}

struct Outstanding {
    kind: CommandKind,
    label: Label,
    bytes: usize,
    queued: Duration,
}

impl Queue {
    pub fn open(device: &'static Device) -> Result<Self> {
        let (handle, aligner) = (Some(device.take_queue()?), Aligner::default());
        Ok(Self {
            device,
            handle,
            commands: Vec::new(),
            events: Vec::new(),
            aligner,
            failed: false,
            has_launched: false,
        })
    }

    /// Starts to copy `from` to the start of `to`.
    ///
    /// # Safety
    /// `from` stays readable and unchanged until the queue has been waited for.
    pub unsafe fn write(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        from: *const [u8],
        to: &Allocation,
    ) -> Result<()> {
        let (kind, to, bytes) = (CommandKind::WriteBuffer, to.handle.as_ptr(), from.len());
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue(call, "clEnqueueWriteBuffer", kind, label, bytes, |queue, event| unsafe {
            ffi::clEnqueueWriteBuffer(queue, to, 0, 0, bytes, from.cast(), 0, null(), event)
        })
    }

    /// Starts to fill `to` with what `from` holds at `offset`.
    ///
    /// # Safety
    /// `to` stays writable, and nothing else uses it, until the queue has been waited for.
    pub unsafe fn read(
        &mut self,
        call: &mut Call<'_>,
        label: Label,
        (from, offset): (&Allocation, usize),
        to: *mut [u8],
    ) -> Result<()> {
        let (kind, from, bytes) = (CommandKind::ReadBuffer, from.handle.as_ptr(), to.len());
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue(call, "clEnqueueReadBuffer", kind, label, bytes, |queue, event| unsafe {
            ffi::clEnqueueReadBuffer(queue, from, 0, offset, bytes, to.cast(), 0, null(), event)
        })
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
        const FILL: &str = "clEnqueueFillBuffer";
        let (kind, memory) = (CommandKind::FillBuffer, to.handle.as_ptr());
        // OpenCL repeats only patterns whose size is a power of two up to 128.
        let repeats =
            |&size: &usize| element.chunks(size).all(|part| Some(part) == element.get(..size));
        if let Some(size) = (0..8).rev().map(|power| 1 << power).find(repeats) {
            let pattern = element.as_ptr().cast();
            // SAFETY: `pattern` has `size` bytes, which the driver copies before it returns.
            return self.enqueue(call, FILL, kind, label, bytes, |queue, event| unsafe {
                ffi::clEnqueueFillBuffer(queue, memory, pattern, size, 0, bytes, 0, null(), event)
            });
        }
        // SAFETY: `element` is borrowed until the wait is over.
        unsafe { self.write(call, Label::Unlisted, element, to) }?;
        self.wait(call)?;
        let mut done = element.len();
        while done < bytes {
            let more = done.min(bytes - done);
            // SAFETY: no host memory takes part.
            self.enqueue(call, "clEnqueueCopyBuffer", kind, label, more, |queue, event| unsafe {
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
        let (kind, kernel, dims) =
            (CommandKind::NdRangeKernel, kernel.as_ptr(), shape.dimensions());
        let global = shape.global.as_ptr();
        let local = shape.local.as_ref().map_or(null(), |local| local.as_ptr());
        // SAFETY: both sizes have `dims` entries or more, and the caller vouches for the kernel.
        self.enqueue(call, "clEnqueueNDRangeKernel", kind, label, 0, |queue, event| unsafe {
            ffi::clEnqueueNDRangeKernel(
                queue,
                kernel,
                dims,
                null(),
                global,
                local,
                0,
                null(),
                event,
            )
        })
    }

    fn enqueue(
        &mut self,
        call: &mut Call<'_>,
        function: &str,
        kind: CommandKind,
        label: Label,
        bytes: usize,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> i32,
    ) -> Result<()> {
        // Some drivers refuse an empty transfer.
        if bytes == 0 && kind != CommandKind::NdRangeKernel {
            return Ok(());
        }
        let (queued, mut event) = (call.now(), null_mut());
        driver::check(function, enqueue(self.raw(), &mut event)).inspect_err(|_| self.abort())?;
        self.commands.push(Outstanding { kind, label, bytes, queued });
        self.events.push(event);
        self.has_launched |= kind == CommandKind::NdRangeKernel;
        // The host's clock can tell commands apart only if they run one at a time.
        if self.device.counters_work.load(Relaxed) { Ok(()) } else { self.wait(call) }
    }

    /// Waits for every command, and adds them to the call's timeline.
    pub fn wait(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.events.is_empty() {
            return Ok(());
        }
        // Unlike `clFinish`, this fails if any of the commands did.
        // SAFETY: the events are live, and there are that many.
        let status =
            unsafe { ffi::clWaitForEvents(self.events.len() as u32, self.events.as_ptr()) };
        driver::check("clWaitForEvents", status).inspect_err(|_| self.abort())?;
        let done = call.now();
        for (index, (command, &event)) in self.commands.iter().zip(&self.events).enumerate() {
            let Label::Named(label) = command.label else { continue };
            let next = self.commands.get(index + 1).map_or(done, |next| next.queued);
            let counters = if self.device.properties.has_timer { counters(event) } else { None };
            let aligned = counters.and_then(|at| self.aligner.place(at, command.queued, done));
            if self.device.counters_work.load(Relaxed) != aligned.is_some() {
                self.device.counters_work.store(aligned.is_some(), Relaxed);
            }
            let at = aligned.unwrap_or_else(|| self.aligner.place_by_host(command.queued, next));
            call.timeline.push(command.kind, label, command.bytes as u64, at);
            call.timeline.device_counters = self.aligner.used_counters_only();
        }
        self.release_events();
        Ok(())
    }

    /// Lets the outstanding commands end, whatever comes of them, and retires the queue.
    fn abort(&mut self) {
        self.failed = true;
        // SAFETY: the queue and the events are live.
        unsafe {
            if ffi::clFinish(self.raw()) != ffi::CL_SUCCESS {
                self.events.iter().for_each(|event| _ = ffi::clWaitForEvents(1, event));
            }
        }
        self.release_events();
    }

    fn release_events(&mut self) {
        self.commands.clear();
        for event in self.events.drain(..) {
            // SAFETY: this is the one reference that the driver gave. A failure only leaks it.
            unsafe { ffi::clReleaseEvent(event) };
        }
    }

    fn raw(&self) -> cl_command_queue {
        self.handle.as_ref().expect("only `drop` takes the handle").as_ptr()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.events.is_empty() {
            self.abort();
        }
        if let Some(handle) = self.handle.take().filter(|_| !self.failed) {
            self.device.return_queue(handle);
        }
    }
}

fn counters(event: cl_event) -> Option<Counters> {
    let counter = |query| {
        let mut nanos = 0_u64;
        // SAFETY: the event is live, and `nanos` has the size that is given.
        let status = unsafe {
            let answer = (&raw mut nanos).cast();
            ffi::clGetEventProfilingInfo(event, query, size_of::<u64>(), answer, null_mut())
        };
        (status == ffi::CL_SUCCESS).then_some(nanos)
    };
    Some([
        counter(ffi::CL_PROFILING_COMMAND_QUEUED)?,
        counter(ffi::CL_PROFILING_COMMAND_SUBMIT)?,
        counter(ffi::CL_PROFILING_COMMAND_START)?,
        counter(ffi::CL_PROFILING_COMMAND_END)?,
    ])
}
