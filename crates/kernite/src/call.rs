//! The clock and the progress of one call, which a backend fills in as it goes.
//!
//! A call has two phases, conversion and execution, parted by one reading of the clock. `Prepare`
//! is what remains of conversion after `Translate` and `Compile`, so the sums are exact.

use crate::{DeviceInfo, Error, Fallback, NdRange, Result, exit};
use kernite_profile::recording::{Run, Timeline};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tracing::span::EnteredSpan;

/// Enters the span of a stage, until the result is dropped.
macro_rules! stage {
    ($name:literal) => {
        tracing::info_span!(target: "kernite", $name).entered()
    };
}
pub(crate) use stage;

/// What a call shares with whoever watches it from another thread. None of it guards other data.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    pub running: AtomicBool,
    pub passes: AtomicUsize,
    pub cancelled: AtomicBool,
}

pub(crate) struct Call<'a> {
    pub range: NdRange,
    pub timeline: Timeline,
    /// Whether a device's own counters should time the commands.
    pub device_counters: bool,
    /// Whether another device would get its turn if this attempt failed.
    pub can_fall_back: bool,
    progress: &'a Progress,
    began: Instant,
    translate: Duration,
    compile: Duration,
    conversion: Duration,
    preparing: Option<EnteredSpan>,
}

impl<'a> Call<'a> {
    pub fn begin(range: NdRange, progress: &'a Progress) -> Self {
        Self {
            range,
            timeline: Timeline::default(),
            device_counters: true,
            can_fall_back: false,
            progress,
            began: Instant::now(),
            translate: Duration::ZERO,
            compile: Duration::ZERO,
            conversion: Duration::ZERO,
            preparing: None,
        }
    }

    /// The time since the call began.
    pub fn now(&self) -> Duration {
        self.began.elapsed()
    }

    /// Starts an attempt on a device. Whatever earlier attempts took becomes part of conversion.
    pub fn begin_attempt(&mut self) {
        self.begin_attempt_keeping(|_| false);
    }

    /// As [`Self::begin_attempt`], but the transfers with these labels stay in the report.
    pub fn begin_attempt_keeping(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.timeline.restart(is_kept);
        self.progress.passes.store(0, Relaxed);
        self.preparing.get_or_insert_with(|| stage!("prepare"));
    }

    /// Counts `work` as `Translate`.
    pub fn translating<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (_span, start) = (stage!("translate"), Instant::now());
        let result = work();
        self.translate += start.elapsed();
        result
    }

    /// Counts `work` as `Compile`.
    pub fn compiling<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (_span, start) = (stage!("compile"), Instant::now());
        let result = work();
        self.compile += start.elapsed();
        result
    }

    /// Counts the time since `start` as `Compile`, for work that only afterwards proves to be that.
    pub fn compiled_since(&mut self, start: Duration) {
        self.compile += self.now() - start;
    }

    /// Ends conversion, and tells when.
    pub fn begin_execution(&mut self) -> Duration {
        self.preparing = None;
        self.progress.running.store(true, Relaxed);
        self.conversion = self.now();
        self.conversion
    }

    /// Announces that `passes` are complete. Fails if others remain and the call is cancelled.
    pub fn reach(&self, passes: usize) -> Result<()> {
        exit::checkpoint();
        self.progress.passes.store(passes, Relaxed);
        if passes < self.range.passes && self.progress.cancelled.load(Relaxed) {
            return Err(Error::cancelled(passes));
        }
        Ok(())
    }

    /// Stops the clock.
    pub fn end(self, device: DeviceInfo, fallbacks: Vec<Fallback>) -> Run {
        let Self { timeline, began, translate, compile, conversion, .. } = self;
        let (ended, items) = (Instant::now(), self.range.items_in_all_passes());
        let prepare = conversion - translate - compile;
        let execution = ended - began - conversion;
        let run = Run::empty(device, ended);
        Run { items, translate, compile, prepare, execution, timeline, fallbacks, ..run }
    }
}
