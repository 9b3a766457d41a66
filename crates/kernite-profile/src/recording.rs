//! How an executor fills a registry. `kernite` does not export this module, so users cannot forge
//! a figure.

use crate::device::Description;
use crate::{
    Command, CommandKind, DeviceInfo, DeviceKind, Fallback, ProfileRegistry, ProfileReport,
};
use std::borrow::Cow;
use std::time::{Duration, Instant};

pub use crate::text::{panic_message, short_name};

/// A successful call, before the registry has numbered it.
#[derive(Debug)]
pub struct Run {
    /// Where it ran.
    pub device: DeviceInfo,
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
}

/// The commands of one call and their totals, which go on counting when the list is full.
#[derive(Debug, Default)]
pub struct Timeline {
    pub(crate) commands: Vec<Command>,
    launches: usize,
    pub(crate) upload: Duration,
    pub(crate) kernel: Duration,
    pub(crate) download: Duration,
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_downloaded: u64,
    /// Whether the times of the launches come from the device's counters.
    pub device_counters: bool,
}

impl Timeline {
    /// The most launches that a report lists.
    pub const MAX_LAUNCHES: usize = 1024;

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

/// Counts a run of `K` on this thread, then tells the observers.
pub fn success<K: ?Sized>(registry: &ProfileRegistry, run: Run) -> ProfileReport {
    registry.record(typeid::of::<K>(), std::any::type_name::<K>(), run)
}

/// Counts a call of `K` that returned an error.
pub fn failure<K: ?Sized>(registry: &ProfileRegistry) {
    registry.profile::<K>().ledger().record_failure();
}
