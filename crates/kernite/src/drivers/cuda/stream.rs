//! A stream, and the events that time its commands.
//!
//! CUDA times only the way from one event to another, so a command lies between two. That includes
//! the few microseconds in which the host hands it over, if the device was idle.

use super::api::{Api, Handle, call};
use super::context::Context;
use super::memory::Memory;
use super::module::Launch;
use super::replay::Replay;
use crate::drivers::{Clock, Counters, Function, Grid, Place, Stream};
use crate::memory::{Destination, Source};
use crate::{Error, Result};
use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// A command that follows another within this time starts at that one's last event. An event of
/// its own would add about as much.
const BACK_TO_BACK: Duration = Duration::from_micros(5);
/// Counters may start anywhere but near zero.
const ORIGIN: u64 = 1 << 30;

/// Windows keeps commands back until it is asked about them, under WSL too.
static NEEDS_FLUSHING: LazyLock<bool> =
    LazyLock::new(|| cfg!(windows) || std::path::Path::new("/dev/dxg").exists());

pub(super) struct CudaStream {
    context: Arc<Context>,
    handle: Handle,
    clock: Clock,
    /// The events before and after each command, where it has them.
    commands: Vec<[Option<Handle>; 2]>,
    /// All that have been made, and how many are in use.
    events: Vec<Handle>,
    events_in_use: usize,
    /// When the last command had been handed over, unless it has been waited for.
    handed_over: Option<Instant>,
    /// What went wrong with a command after it had been accepted.
    failure: Option<Error>,
    launch: Launch,
    replay: Replay,
}

impl CudaStream {
    pub fn new(context: &Arc<Context>, clock: Clock) -> Result<Self> {
        const NON_BLOCKING: u32 = 1;
        let mut handle = Handle::NULL;
        // SAFETY: the handle has a place.
        context.enter(|api| unsafe { call!(api, cuStreamCreate(&mut handle, NON_BLOCKING)) })?;
        let (commands, events, events_in_use, handed_over, failure, launch, replay) =
            Default::default();
        let context = context.clone();
        Ok(Self {
            context,
            handle,
            clock,
            commands,
            events,
            events_in_use,
            handed_over,
            failure,
            launch,
            replay,
        })
    }

    /// Runs `work` in the context, after any launches that are held.
    fn enter(&mut self, work: impl FnOnce(&mut Self, &Api) -> Result<()>) -> Result<()> {
        self.context.clone().enter(|api| {
            self.release(api);
            work(self, api)
        })
    }

    fn release(&mut self, api: &Api) {
        let released = self.replay.release(api, self.handle);
        self.fail_later(released);
    }

    /// An error now would say that the command has done nothing.
    fn fail_later<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.failure.get_or_insert(error)).ok()
    }

    /// Lets `start` give the driver one command. With `is_awaited`, a wait may name it.
    fn enqueue(
        &mut self,
        is_awaited: bool,
        start: impl FnOnce(&mut Self, &Api) -> Result<()>,
    ) -> Result<()> {
        self.enter(|this, api| {
            let is_timed = this.clock == Clock::Device;
            let follows = this.handed_over.take().is_some_and(|at| at.elapsed() < BACK_TO_BACK);
            let before = match this.commands.last() {
                _ if !is_timed => None,
                Some(&[_, Some(last)]) if follows => Some(last),
                _ => Some(this.record(api)?),
            };
            start(this, api)?;
            let after = (is_timed || is_awaited).then(|| this.record(api));
            let after = after.and_then(|recorded| this.fail_later(recorded));
            this.commands.push([before, after]);
            this.handed_over = is_timed.then(Instant::now);
            Ok(())
        })
    }

    fn record(&mut self, api: &Api) -> Result<Handle> {
        const DISABLE_TIMING: u32 = 2;
        if self.events_in_use == self.events.len() {
            let flags = if self.clock == Clock::Device { 0 } else { DISABLE_TIMING };
            let mut event = Handle::NULL;
            // SAFETY: the handle has a place.
            unsafe { call!(api, cuEventCreate(&mut event, flags)) }?;
            self.events.push(event);
        }
        let event = self.events[self.events_in_use];
        self.events_in_use += 1;
        // SAFETY: both are live.
        unsafe { call!(api, cuEventRecord(event, self.handle)) }.map(|()| event)
    }

    /// # Safety
    /// `from` stays readable and unchanged for as long as the command uses it.
    unsafe fn enqueue_write(
        &mut self,
        is_awaited: bool,
        from: *const [u8],
        to: Place,
    ) -> Result<()> {
        let to = Memory::address(to, from.len())?;
        // SAFETY: the caller vouches for the host's side, and the device's has been checked.
        self.enqueue(is_awaited, |this, api| unsafe {
            call!(api, cuMemcpyHtoDAsync_v2(to, from.cast(), from.len(), this.handle))
        })
    }

    /// # Safety
    /// `to` stays writable and otherwise unused for as long as the command uses it.
    unsafe fn enqueue_read(&mut self, is_awaited: bool, from: Place, to: *mut [u8]) -> Result<()> {
        let from = Memory::address(from, to.len())?;
        // SAFETY: as above.
        self.enqueue(is_awaited, |this, api| unsafe {
            call!(api, cuMemcpyDtoHAsync_v2(to.cast(), from, to.len(), this.handle))
        })
    }

    fn synchronise(&mut self) -> Result<()> {
        self.handed_over = None;
        // SAFETY: the stream is live.
        self.enter(|this, api| unsafe { call!(api, cuStreamSynchronize(this.handle)) })
    }

    fn outcome(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl Stream for CudaStream {
    fn write(&mut self, from: Source<'_>, to: Place<'_>) -> Result<()> {
        // SAFETY: the wait ends the borrow. If it fails, the context runs nothing any more.
        unsafe { self.enqueue_write(false, slice_from_raw_parts(from.as_ptr(), from.len()), to) }?;
        self.wait()
    }

    fn read(&mut self, from: Place<'_>, mut to: Destination<'_>) -> Result<()> {
        // What a launch that was lost should have written must not reach the host.
        self.enter(|this, _| this.outcome())?;
        // SAFETY: as above.
        unsafe {
            self.enqueue_read(false, from, slice_from_raw_parts_mut(to.as_mut_ptr(), to.len()))
        }?;
        self.wait()
    }

    unsafe fn start_write(&mut self, from: *const [u8], to: Place<'_>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_write(true, from, to) }?;
        self.flush()
    }

    unsafe fn start_read(&mut self, from: Place<'_>, to: *mut [u8]) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.enqueue_read(true, from, to) }?;
        self.flush()
    }

    fn fill(&mut self, pattern: &[u8], to: Place<'_>, bytes: usize) -> Result<()> {
        let (to, count) = (Memory::address(to, bytes)?, bytes / pattern.len());
        // SAFETY: no host memory takes part, and the device's has been checked.
        self.enqueue(false, |this, api| unsafe {
            match *pattern {
                [byte] => call!(api, cuMemsetD8Async(to, byte, count, this.handle)),
                [a, b] => {
                    call!(api, cuMemsetD16Async(to, u16::from_le_bytes([a, b]), count, this.handle))
                }
                [a, b, c, d] => {
                    call!(
                        api,
                        cuMemsetD32Async(to, u32::from_le_bytes([a, b, c, d]), count, this.handle)
                    )
                }
                _ => unreachable!("the pattern is past its limit"),
            }
        })
    }

    fn copy(&mut self, from: Place<'_>, to: Place<'_>, bytes: usize) -> Result<()> {
        let (from, to) = (Memory::address(from, bytes)?, Memory::address(to, bytes)?);
        // SAFETY: as above.
        self.enqueue(false, |this, api| unsafe {
            call!(api, cuMemcpyDtoDAsync_v2(to, from, bytes, this.handle))
        })
    }

    unsafe fn launch(&mut self, function: &dyn Function, grid: &Grid) -> Result<()> {
        let mut has_begun = false;
        let mut start = |this: &mut Self, api: &Api| {
            let Self { launch, replay, handle, clock, .. } = this;
            // SAFETY: the caller vouches for the kernel, and keeps its memory until a wait.
            let outcome = launch.each(function, grid, |part| unsafe {
                has_begun |= replay.is_holding();
                match clock {
                    Clock::Device => part.start(api, *handle),
                    Clock::Host => replay.launch(api, *handle, part),
                }
                .map(|()| has_begun = true)
            });
            if !has_begun {
                return outcome;
            }
            this.fail_later(outcome);
            Ok(())
        };
        if self.clock == Clock::Device {
            return self.enqueue(false, start);
        }
        self.context.clone().enter(|api| start(self, api))?;
        self.commands.push([None; 2]);
        Ok(())
    }

    fn flush(&self) -> Result<()> {
        if !*NEEDS_FLUSHING {
            return Ok(());
        }
        // SAFETY: the stream is live. A wait gives any failure again.
        self.context.enter(|api| Ok(unsafe { (api.cuStreamQuery)(self.handle) })).map(drop)
    }

    fn wait_for(&mut self, command: usize) -> Result<()> {
        let [_, Some(event)] = self.commands[command] else { return self.wait() };
        // SAFETY: the event is live.
        self.enter(|this, api| unsafe { call!(api, cuEventSynchronize(event)) }.and(this.outcome()))
    }

    fn wait(&mut self) -> Result<()> {
        self.synchronise().and(self.outcome())
    }

    fn drain(&mut self) -> bool {
        self.synchronise().is_ok()
    }

    fn counters(&self, command: usize) -> Option<Counters> {
        let (mut milliseconds, [before, after]) = (0.0, self.commands[command]);
        let (before, after) = before.zip(after)?;
        // SAFETY: both events are live.
        let ask =
            |api: &Api| unsafe { call!(api, cuEventElapsedTime(&mut milliseconds, before, after)) };
        self.context.enter(ask).ok()?;
        Some([ORIGIN, ORIGIN, ORIGIN, ORIGIN + (f64::from(milliseconds) * 1e6) as u64])
    }

    fn clear(&mut self) {
        self.commands.clear();
        self.replay.end();
        (self.events_in_use, self.handed_over, self.failure) = (0, None, None);
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        self.context.release(|api| {
            self.replay.forget_from(api, 0);
            // SAFETY: this is the last use of each. The driver keeps them until their commands end.
            unsafe {
                self.events.iter().for_each(|&event| _ = (api.cuEventDestroy_v2)(event));
                call!(api, cuStreamDestroy_v2(self.handle))
            }
        });
    }
}
