//! The record of one successful run.

use crate::run::Run;
use crate::text::{Bytes, Time, printable, short_name};
use crate::{Choice, Command, DeviceInfo, Fallback, Stage};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Where one call ran, how long each stage took and what moved. It never changes, and is cheap to
/// clone.
#[derive(Clone, Debug)]
pub struct ProfileReport(Arc<Record>);

#[derive(Debug)]
struct Record {
    /// Set once, before any other thread has the report.
    id: AtomicU64,
    kernel: &'static str,
    thread: ThreadId,
    run: Run,
}

impl ProfileReport {
    /// The report of a run of this thread, which has yet to be numbered.
    #[inline]
    pub(crate) fn new(kernel: &'static str, run: Run) -> Self {
        thread_local! {
            /// Asking for the current thread counts a reference to it, twice.
            static THREAD: ThreadId = thread::current().id();
        }
        Self(Arc::new(Record { id: 0.into(), kernel, thread: THREAD.with(|id| *id), run }))
    }

    pub(crate) fn number(&self, id: u64) {
        self.0.id.store(id, Relaxed);
    }

    pub(crate) fn run(&self) -> &Run {
        &self.0.run
    }

    pub(crate) fn ended(&self) -> Instant {
        self.0.run.ended
    }

    /// The number of this run among those of its kernel on its device, from 1.
    pub fn id(&self) -> u64 {
        self.0.id.load(Relaxed)
    }

    /// The kernel's type, as [`std::any::type_name`] gives it.
    pub fn kernel_name(&self) -> &'static str {
        self.0.kernel
    }

    /// Where it really ran.
    pub fn device(&self) -> &DeviceInfo {
        &self.0.run.device
    }

    /// The thread that made the call.
    pub fn thread(&self) -> ThreadId {
        self.0.thread
    }

    /// How long `stage` took.
    pub fn time(&self, stage: Stage) -> Duration {
        let run = &self.0.run;
        match stage {
            Stage::Translate => run.translate,
            Stage::Compile => run.compile,
            Stage::Prepare => run.prepare,
            Stage::Conversion => self.conversion_time(),
            Stage::Upload => run.timeline.upload,
            Stage::Kernel => run.timeline.kernel,
            Stage::Download => run.timeline.download,
            Stage::Execution => run.execution,
            Stage::Total => self.total_time(),
        }
    }

    /// The time of [`Stage::Conversion`].
    pub fn conversion_time(&self) -> Duration {
        self.0.run.translate + self.0.run.compile + self.0.run.prepare
    }

    /// The time of [`Stage::Execution`].
    pub fn execution_time(&self) -> Duration {
        self.0.run.execution
    }

    /// The time of [`Stage::Total`].
    pub fn total_time(&self) -> Duration {
        self.conversion_time() + self.execution_time()
    }

    /// The bytes of slices and `Buffer`s that went to the device.
    pub fn bytes_uploaded(&self) -> u64 {
        self.0.run.timeline.bytes_uploaded
    }

    /// The bytes of slices and `Buffer`s that came back to the host.
    pub fn bytes_downloaded(&self) -> u64 {
        self.0.run.timeline.bytes_downloaded
    }

    /// The transfers and launches, in order. Only the first 1,024 passes are listed;
    /// [`Stage::Kernel`] counts them all.
    pub fn commands(&self) -> &[Command] {
        &self.0.run.timeline.commands
    }

    /// Whether the device's own counters timed the commands. If not, the host's clock did: the
    /// device is the host, the executor goes without counters, or they were missing or made no sense.
    /// A staged transfer is timed by the host either way, as part of it is the host's copying.
    pub fn has_device_counters(&self) -> bool {
        self.0.run.timeline.device_counters
    }

    /// The devices that were passed over, in order. The last is [`Self::device`] itself if that ran
    /// slower code than it should have.
    pub fn fallbacks(&self) -> &[Fallback] {
        &self.0.run.fallbacks
    }

    /// Why `Policy::Fastest` chose as it did; `None` if there was no choice to make.
    pub fn choice(&self) -> Option<&Choice> {
        self.0.run.choice.as_ref()
    }
}

/// One line, and one more for a policy's choice and for each fallback.
impl fmt::Display for ProfileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |stage| Time(self.time(stage));
        let (kernel, device) = (short_name(self.kernel_name()), printable(self.device().name()));
        write!(f, "{kernel} #{} on {device}: {}", self.id(), time(Stage::Total))?;
        write!(f, " = conversion {}", time(Stage::Conversion))?;
        write!(f, " + execution {} (", time(Stage::Execution))?;
        if self.bytes_uploaded() > 0 {
            write!(f, "upload {} in {}, ", Bytes(self.bytes_uploaded()), time(Stage::Upload))?;
        }
        write!(f, "kernel {}", time(Stage::Kernel))?;
        if self.bytes_downloaded() > 0 {
            let bytes = Bytes(self.bytes_downloaded());
            write!(f, ", download {bytes} in {}", time(Stage::Download))?;
        }
        f.write_str(if self.has_device_counters() { ")" } else { "; host clock)" })?;
        self.choice().iter().try_for_each(|choice| write!(f, "\n  chose {choice}"))?;
        self.fallbacks().iter().try_for_each(|fallback| {
            let verb = if fallback.device == *self.device() { "slowed on" } else { "passed over" };
            write!(f, "\n  {verb} {fallback}")
        })
    }
}
