//! The clock of one piece of work, and the commands that it has seen.
//!
//! A call has two phases, conversion and execution, parted by one reading of the clock. `Prepare`
//! is what remains of conversion after `Translate` and `Compile`, so the sums are exact.

use crate::DeviceInfo;
use kernite_profile::recording::{Run, Subject, Timeline};
use std::time::{Duration, Instant};
use tracing::span::EnteredSpan;

/// Enters the span of a stage, until the result is dropped.
macro_rules! stage {
    ($name:literal) => {
        tracing::info_span!(target: "kernite", $name).entered()
    };
}
pub(crate) use stage;

pub(crate) struct Recorder {
    pub timeline: Timeline,
    /// Whether a device's own counters should time the commands.
    pub device_counters: bool,
    /// Why the device runs slower code than it should, if it does.
    pub slow_path: Option<String>,
    /// The launch, for a profile to ask about.
    pub subject: Option<Subject>,
    began: Instant,
    translate: Duration,
    compile: Duration,
    conversion: Duration,
    preparing: Option<EnteredSpan>,
}

impl Recorder {
    pub fn start(device_counters: bool) -> Self {
        Self::since(Instant::now(), device_counters)
    }

    /// A recorder whose clock has run since `began`.
    pub fn since(began: Instant, device_counters: bool) -> Self {
        Self {
            timeline: Timeline::default(),
            device_counters,
            slow_path: None,
            subject: None,
            began,
            translate: Duration::ZERO,
            compile: Duration::ZERO,
            conversion: Duration::ZERO,
            preparing: None,
        }
    }

    /// The time since the start.
    pub fn now(&self) -> Duration {
        self.began.elapsed()
    }

    /// Makes all the time so far part of conversion. Only the transfers with these labels stay in
    /// the timeline.
    pub fn begin_conversion(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.timeline.restart(is_kept);
        (self.slow_path, self.subject) = (None, None);
        self.preparing.get_or_insert_with(|| stage!("prepare"));
    }

    /// Notes what kept a faster variant from being built, if anything did.
    pub fn note_setback(&mut self, setback: Option<&str>) {
        self.slow_path =
            setback.map(|cause| format!("its faster variant failed to build: {cause}"));
    }

    /// Stops the clock for `work`, which waits for earlier runs.
    pub fn pausing<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.began += start.elapsed();
        result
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
    pub fn end_conversion(&mut self) -> Duration {
        self.preparing = None;
        self.conversion = self.now();
        self.conversion
    }

    /// Stops the clock, and gives the times and commands as a run on `device`.
    pub fn stop(self, device: DeviceInfo) -> Run {
        let Self { timeline, subject, began, translate, compile, conversion, .. } = self;
        let ended = Instant::now();
        let prepare = conversion - translate - compile;
        let execution = ended - began - conversion;
        Run {
            translate,
            compile,
            prepare,
            execution,
            timeline,
            subject,
            ..Run::empty(device, ended)
        }
    }
}
