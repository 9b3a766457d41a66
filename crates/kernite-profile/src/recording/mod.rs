//! How an executor fills a registry. `kernite` does not export this module, so users cannot forge
//! a figure.

mod account;

use crate::device::Description;
use crate::{
    Choice, Command, CommandKind, DeviceInfo, DeviceKind, Fallback, ProfileRegistry, ProfileReport,
    environment,
};
use std::borrow::Cow;
use std::time::{Duration, Instant};

pub use crate::choice::Reason;
pub use crate::experience::{Experience, Sample};
pub use crate::text::{panic_message, short_name};
pub use account::Account;

/// A successful call, before the registry has numbered it.
#[derive(Clone, Debug)]
pub struct Run {
    /// Where it ran.
    pub device: DeviceInfo,
    /// The work-items of all passes.
    pub items: u64,
    /// [`crate::Stage::Translate`]
    pub translate: Duration,
    /// [`crate::Stage::Compile`]
    pub compile: Duration,
    /// [`crate::Stage::Prepare`]
    pub prepare: Duration,
    /// [`crate::Stage::Execution`]
    pub execution: Duration,
    /// Decides which device ran a kernel last.
    pub ended: Instant,
    /// What the device did.
    pub timeline: Timeline,
    /// The devices passed over.
    pub fallbacks: Vec<Fallback>,
    /// Why a policy tried the device that it tried first.
    pub choice: Option<Choice>,
    /// The fields that are `Buffer`s. It may be left empty if nothing moved.
    pub buffers: Vec<&'static str>,
}

impl Run {
    /// A run of no items that took no time, for `..` to complete another.
    #[inline]
    pub fn empty(device: DeviceInfo, ended: Instant) -> Self {
        Self {
            device,
            items: 0,
            translate: Duration::ZERO,
            compile: Duration::ZERO,
            prepare: Duration::ZERO,
            execution: Duration::ZERO,
            ended,
            timeline: Timeline::default(),
            fallbacks: Vec::new(),
            choice: None,
            buffers: Vec::new(),
        }
    }
}

/// The commands of one call and their totals, which go on counting when the list is full.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub(crate) commands: Vec<Command>,
    launches: usize,
    pub(crate) upload: Duration,
    pub(crate) kernel: Duration,
    pub(crate) download: Duration,
    pub(crate) bytes_uploaded: u64,
    /// What its `ReadBuffer` commands moved.
    pub bytes_downloaded: u64,
    /// Whether the times of the launches come from the device's counters.
    pub device_counters: bool,
}

impl Timeline {
    /// The most launches that a report lists.
    pub const MAX_LAUNCHES: usize = 1024;

    /// Whether any data went either way.
    pub fn has_transfers(&self) -> bool {
        self.bytes_uploaded > 0 || self.bytes_downloaded > 0
    }

    /// Starts again, but for the transfers with these labels. They keep their bytes and add no time
    /// to a stage, because an earlier attempt counts as `Prepare`.
    pub fn restart(&mut self, is_kept: impl Fn(&str) -> bool) {
        for command in std::mem::take(self).commands {
            match command.kind {
                CommandKind::NdRangeKernel => continue,
                _ if !is_kept(&command.label) => continue,
                CommandKind::WriteBuffer => self.bytes_uploaded += command.bytes,
                CommandKind::ReadBuffer => self.bytes_downloaded += command.bytes,
                CommandKind::FillBuffer => {}
            }
            self.commands.push(command);
        }
    }

    /// Adds a command that was queued, submitted, started and ended at these times.
    pub fn push(&mut self, kind: CommandKind, label: &'static str, bytes: u64, at: [Duration; 4]) {
        let [queued, submitted, started, ended] = at;
        let time = ended.saturating_sub(started);
        match kind {
            CommandKind::NdRangeKernel => {
                self.kernel += time;
                if self.launches == Self::MAX_LAUNCHES {
                    return;
                }
                self.launches += 1;
            }
            CommandKind::WriteBuffer => {
                self.upload += time;
                self.bytes_uploaded += bytes;
            }
            CommandKind::ReadBuffer => {
                self.download += time;
                self.bytes_downloaded += bytes;
            }
            CommandKind::FillBuffer => self.upload += time,
        }
        let label = Cow::Borrowed(label);
        self.commands.push(Command { kind, label, bytes, queued, submitted, started, ended });
    }
}

/// Describes a device that differs from every other. The description is never freed.
pub fn device(name: &str, kind: DeviceKind, vendor: &str, driver: &str) -> DeviceInfo {
    let [name, vendor, driver] = [name, vendor, driver].map(str::to_owned);
    DeviceInfo(Box::leak(Box::new(Description { name, kind, vendor, driver })))
}

/// Says why `device` did not run a call.
pub fn fallback(device: DeviceInfo, reason: String) -> Fallback {
    Fallback { device, reason }
}

/// Says why a policy tries `device` first.
pub fn choice(device: DeviceInfo, reason: Reason) -> Choice {
    Choice { device, reason }
}

/// Acts on `KERNITE_PROFILE` and `KERNITE_TRACE`, so that a bad path is reported before any work.
pub fn read_environment() {
    environment::registry();
}

/// Counts a run of `K` on this thread, then tells the observers.
pub fn success<K: ?Sized>(registry: &ProfileRegistry, run: Run) -> ProfileReport {
    let (kernel, name) = (typeid::of::<K>(), std::any::type_name::<K>());
    if let Some(process) = environment::registry() {
        process.record(kernel, name, run.clone());
    }
    registry.record(kernel, name, run)
}
