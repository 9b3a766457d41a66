//! A command queue, and the events of its commands.
//!
//! This goes through `ocl::ffi`: `ocl::core` would need host memory as `&[u8]`, which padding is
//! not, and allocates for each counter that it reads.

use super::device::Quirks;
use super::handle::{Handle, buffer};
use super::program::Kernel;
use super::status;
use crate::Result;
use crate::drivers::{Clock, Counters, Function, Grid, Place, Stream};
use crate::memory::{Destination, Source};
use ocl::core;
use ocl::ffi::{self, cl_command_queue, cl_event};
use std::ptr::{null, null_mut, slice_from_raw_parts, slice_from_raw_parts_mut};

pub(super) struct CommandQueue {
    handle: Handle<core::CommandQueue>,
    launches_need_events: bool,
    needs_flushing: bool,
    /// The position in `events` of each command's event, if it has one.
    commands: Vec<Option<usize>>,
    /// Each is a reference that the queue owns.
    events: Vec<cl_event>,
}

// SAFETY: OpenCL lets any thread use an event.
unsafe impl Send for CommandQueue {}

impl CommandQueue {
    pub fn new(handle: Handle<core::CommandQueue>, clock: Clock, quirks: Quirks) -> Self {
        // An event adds a sixth to a tiny launch, but by the specification nothing else tells of
        // its failure. NVIDIA's `clFinish` does.
        let launches_need_events = clock == Clock::Device || !quirks.is_nvidia;
        // A flush adds as much again, and on Linux NVIDIA's driver starts a command without one.
        let needs_flushing = !(quirks.is_nvidia && cfg!(target_os = "linux"));
        let (commands, events) = Default::default();
        Self { handle, launches_need_events, needs_flushing, commands, events }
    }

    /// Calls `enqueue`, which calls `function`, with the queue and the place for an event.
    fn enqueue(
        &mut self,
        function: &str,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> i32,
    ) -> Result<()> {
        let mut event = null_mut();
        status::check(function, enqueue(self.handle.as_ptr(), &raw mut event))?;
        self.commands.push((!event.is_null()).then_some(self.events.len()));
        self.events.extend((!event.is_null()).then_some(event));
        Ok(())
    }

    /// # Safety
    /// `from` stays readable and unchanged for as long as the command uses it.
    unsafe fn enqueue_write(&mut self, blocks: bool, from: *const [u8], to: Place) -> Result<()> {
        let (blocks, bytes, from) = (blocks.into(), from.len(), from.cast());
        let (to, at) = (buffer(to.0).as_ptr(), to.1);
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue("clEnqueueWriteBuffer", |queue, event| unsafe {
            ffi::clEnqueueWriteBuffer(queue, to, blocks, at, bytes, from, 0, null(), event)
        })
    }

    /// # Safety
    /// `to` stays writable and otherwise unused for as long as the command uses it.
    unsafe fn enqueue_read(&mut self, blocks: bool, from: Place, to: *mut [u8]) -> Result<()> {
        let (blocks, bytes, to) = (blocks.into(), to.len(), to.cast());
        let (from, at) = (buffer(from.0).as_ptr(), from.1);
        // SAFETY: the caller vouches for the host's side, and the driver checks its own.
        self.enqueue("clEnqueueReadBuffer", |queue, event| unsafe {
            ffi::clEnqueueReadBuffer(queue, from, blocks, at, bytes, to, 0, null(), event)
        })
    }

    fn submit(&self) -> Result<()> {
        // SAFETY: the queue is live.
        status::check("clFlush", unsafe { ffi::clFlush(self.handle.as_ptr()) })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        status::check("clFinish", unsafe { ffi::clFinish(self.handle.as_ptr()) })
    }

    fn wait_for_events(&self, positions: std::ops::Range<usize>) -> Result<()> {
        let events = &self.events[positions];
        // SAFETY: the events are live, and there are that many.
        let code = unsafe { ffi::clWaitForEvents(events.len() as u32, events.as_ptr()) };
        status::check("clWaitForEvents", code)
    }
}

impl Stream for CommandQueue {
    fn write(&mut self, from: Source<'_>, to: Place<'_>) -> Result<()> {
        // SAFETY: it blocks, so the borrow is enough.
        unsafe { self.enqueue_write(true, slice_from_raw_parts(from.as_ptr(), from.len()), to) }
    }

    fn read(&mut self, from: Place<'_>, mut to: Destination<'_>) -> Result<()> {
        let to = slice_from_raw_parts_mut(to.as_mut_ptr(), to.len());
        // SAFETY: it blocks, so the borrow is enough.
        unsafe { self.enqueue_read(true, from, to) }
    }

    unsafe fn start_write(&mut self, from: *const [u8], to: Place<'_>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_write(false, from, to) }?;
        self.submit()
    }

    unsafe fn start_read(&mut self, from: Place<'_>, to: *mut [u8]) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_read(false, from, to) }?;
        self.submit()
    }

    fn fill(&mut self, pattern: &[u8], (to, at): Place<'_>, bytes: usize) -> Result<()> {
        let (to, size, pattern) = (buffer(to).as_ptr(), pattern.len(), pattern.as_ptr().cast());
        // SAFETY: `pattern` has `size` bytes, which the driver copies before it returns.
        self.enqueue("clEnqueueFillBuffer", |queue, event| unsafe {
            ffi::clEnqueueFillBuffer(queue, to, pattern, size, at, bytes, 0, null(), event)
        })
    }

    fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()> {
        let [source, target] = [from, to].map(|(memory, _)| buffer(memory).as_ptr());
        // SAFETY: no host memory takes part.
        self.enqueue("clEnqueueCopyBuffer", |queue, event| unsafe {
            ffi::clEnqueueCopyBuffer(queue, source, target, from.1, to.1, bytes, 0, null(), event)
        })
    }

    unsafe fn launch(&mut self, function: &dyn Function, grid: &Grid) -> Result<()> {
        let (kernel, size) = (Kernel::of(function).handle().as_ptr(), grid.size.as_ptr());
        let dims = (0..3).rfind(|&dim| grid.size[dim] > 1 || grid.origin[dim] > 0);
        let dims = dims.map_or(1, |last| last as u32 + 1);
        let origin = if grid.origin == [0; 3] { null() } else { grid.origin.as_ptr() };
        let group = grid.group.as_ref().map_or(null(), |group| group.as_ptr());
        let needs_event = self.launches_need_events;
        // SAFETY: the three lists have `dims` entries or more, and the caller vouches for the kernel.
        self.enqueue("clEnqueueNDRangeKernel", |queue, event| unsafe {
            let event = if needs_event { event } else { null_mut() };
            ffi::clEnqueueNDRangeKernel(queue, kernel, dims, origin, size, group, 0, null(), event)
        })
    }

    fn flush(&self) -> Result<()> {
        if self.needs_flushing { self.submit() } else { Ok(()) }
    }

    fn wait_for(&mut self, command: usize) -> Result<()> {
        match self.commands[command] {
            Some(event) => self.wait_for_events(event..event + 1),
            None => self.finish(),
        }
    }

    fn wait(&mut self) -> Result<()> {
        if self.events.len() < self.commands.len() {
            self.finish()?;
        }
        if self.events.is_empty() { Ok(()) } else { self.wait_for_events(0..self.events.len()) }
    }

    fn drain(&mut self) -> bool {
        self.finish().is_ok()
    }

    fn counters(&self, command: usize) -> Option<Counters> {
        let event = self.events[self.commands[command]?];
        let counter = |query| {
            let mut nanos = 0_u64;
            // SAFETY: the event is live, and `nanos` has the size that is given.
            let code = unsafe {
                let answer = (&raw mut nanos).cast();
                ffi::clGetEventProfilingInfo(event, query, size_of::<u64>(), answer, null_mut())
            };
            (code == ffi::CL_SUCCESS).then_some(nanos)
        };
        Some([
            counter(ffi::CL_PROFILING_COMMAND_QUEUED)?,
            counter(ffi::CL_PROFILING_COMMAND_SUBMIT)?,
            counter(ffi::CL_PROFILING_COMMAND_START)?,
            counter(ffi::CL_PROFILING_COMMAND_END)?,
        ])
    }

    fn clear(&mut self) {
        self.commands.clear();
        for event in self.events.drain(..) {
            // SAFETY: this is the one reference that the driver gave. A failure only leaks it.
            unsafe { ffi::clReleaseEvent(event) };
        }
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        self.clear();
    }
}
