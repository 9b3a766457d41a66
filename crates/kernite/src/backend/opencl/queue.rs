//! A call's own command queue: what is outstanding in it, and the wait that times it.
//!
//! This and `commands` go through `ocl::ffi`: `ocl::core` would need host memory as `&[u8]`, which
//! padding is not, and allocates for each counter that it reads.
#![allow(unsafe_code)]

use super::counters::{Aligner, Counters};
use super::driver::{self, Handle};
use super::{Clock, Device};
use crate::call::Call;
use crate::{CommandKind, Result};
use ocl::core::CommandQueue;
use ocl::ffi::{self, cl_command_queue, cl_event};
use std::ptr::null_mut;
use std::time::Duration;

/// What a command is called in the report.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    /// It is for this field or kernel.
    Named(&'static str),
    /// It is kernite's own business, and is left out.
    Unlisted,
}

/// A command as the queue needs to know it.
pub(super) struct Command {
    /// The OpenCL function that enqueues it.
    pub function: &'static str,
    pub kind: CommandKind,
    pub label: Label,
    pub bytes: usize,
    /// Whether the function returns only once the command is done with the host's memory.
    pub blocks: bool,
}

struct Outstanding {
    command: Command,
    /// Null for a launch that went without one.
    event: cl_event,
    queued: Duration,
    /// When the function returned, if it blocks.
    returned: Option<Duration>,
}

pub(crate) struct Queue {
    pub device: &'static Device,
    clock: Clock,
    /// `None` only while dropping.
    handle: Option<Handle<CommandQueue>>,
    /// The commands that have not been waited for, and the events among them.
    commands: Vec<Outstanding>,
    events: Vec<cl_event>,
    aligner: Aligner,
    condition: Condition,
    /// Whether the driver has accepted a launch, so that device memory may have changed.
    pub(super) has_launched: bool,
    /// When the last wait ended. A tiny call cannot afford to read the clock at will.
    pub(super) last_wait: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Sound,
    Failed,
    /// It failed, and the driver would not confirm that its commands have ended.
    Runaway,
}

impl Queue {
    pub fn open(device: &'static Device, call: &Call<'_>) -> Result<Self> {
        let counted = call.device_counters && device.properties.has_timer;
        let clock = if counted { Clock::Device } else { Clock::Host };
        Ok(Self {
            device,
            clock,
            handle: Some(device.take_queue(clock)?),
            commands: Vec::new(),
            events: Vec::new(),
            aligner: Aligner::default(),
            condition: Condition::Sound,
            has_launched: false,
            last_wait: Duration::ZERO,
        })
    }

    /// Calls `enqueue` with the queue and the place for an event, which may be null.
    pub(super) fn enqueue(
        &mut self,
        call: &mut Call<'_>,
        command: Command,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> i32,
    ) -> Result<()> {
        let is_launch = command.kind == CommandKind::NdRangeKernel;
        // Some drivers refuse an empty transfer.
        if command.bytes == 0 && !is_launch {
            return Ok(());
        }
        // An event adds a sixth to a tiny launch, but by the specification nothing else tells of
        // its failure.
        let spare_event =
            is_launch && self.clock == Clock::Host && self.device.properties.finish_tells_failures;
        let (queued, mut event) = (call.now(), null_mut());
        let status = enqueue(self.raw(), if spare_event { null_mut() } else { &raw mut event });
        self.check(command.function, status)?;
        self.has_launched |= is_launch;
        self.events.extend((!spare_event).then_some(event));
        let returned = command.blocks.then(|| call.now());
        self.commands.push(Outstanding { command, event, queued, returned });
        Ok(())
    }

    /// Sends the outstanding commands to the device.
    pub(super) fn flush(&mut self) -> Result<()> {
        // SAFETY: the queue is live.
        self.check("clFlush", unsafe { ffi::clFlush(self.raw()) })
    }

    /// Waits for one outstanding transfer, counted from the last [`Self::wait`].
    pub(super) fn wait_for(&mut self, index: usize) -> Result<()> {
        // SAFETY: the event is live.
        self.check("clWaitForEvents", unsafe { ffi::clWaitForEvents(1, &self.events[index]) })
    }

    /// Waits for every command, and adds them to the call's timeline.
    pub fn wait(&mut self, call: &mut Call<'_>) -> Result<()> {
        if self.commands.is_empty() {
            return Ok(());
        }
        if self.events.len() < self.commands.len() {
            // SAFETY: the queue is live.
            self.check("clFinish", unsafe { ffi::clFinish(self.raw()) })?;
        }
        if let count @ 1.. = self.events.len() as u32 {
            // SAFETY: the events are live, and there are that many.
            let status = unsafe { ffi::clWaitForEvents(count, self.events.as_ptr()) };
            self.check("clWaitForEvents", status)?;
        }
        self.last_wait = call.now();
        self.report(call);
        self.clear();
        Ok(())
    }

    /// Whether, after a failure, commands may still be running.
    pub(super) fn is_runaway(&self) -> bool {
        self.condition == Condition::Runaway
    }

    /// Adds the commands, which have just ended, to the timeline.
    fn report(&mut self, call: &mut Call<'_>) {
        let done = self.last_wait;
        let listed = self.commands.iter().filter_map(|each| match each.command.label {
            Label::Named(label) => Some((label, each)),
            Label::Unlisted => None,
        });
        let mut left = listed.clone().count() as u32;
        for (label, &Outstanding { ref command, event, queued, returned }) in listed {
            let counters = if self.clock == Clock::Device { counters(event) } else { None };
            let at = counters.and_then(|at| self.aligner.place(at, queued, done));
            let at = at.unwrap_or_else(|| match returned {
                Some(returned) => self.aligner.place_by_host(queued, returned, 1),
                None => self.aligner.place_by_host(queued, done, left),
            });
            call.timeline.push(command.kind, label, command.bytes as u64, at);
            call.timeline.device_counters = self.aligner.used_counters_only();
            left -= 1;
        }
    }

    fn check(&mut self, function: &str, status: i32) -> Result<()> {
        driver::check(function, status).inspect_err(|_| self.abort())
    }

    /// Lets the outstanding commands end, whatever comes of them, and retires the queue.
    fn abort(&mut self) {
        // SAFETY: the queue is live.
        let ended = unsafe { ffi::clFinish(self.raw()) } == ffi::CL_SUCCESS;
        self.condition =
            self.condition.max(if ended { Condition::Failed } else { Condition::Runaway });
        self.clear();
    }

    fn clear(&mut self) {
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
        if !self.commands.is_empty() {
            self.abort();
        }
        if let Some(handle) = self.handle.take().filter(|_| self.condition == Condition::Sound) {
            self.device.return_queue(self.clock, handle);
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
