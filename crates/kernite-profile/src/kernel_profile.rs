//! The live view of one kernel type.

use crate::observer::Observers;
use crate::statistics::{self, Row, Statistics};
use crate::{DeviceInfo, DeviceProfile, ObserverId, ProfileReport, ReportObserver, Stage, Totals};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A live handle to the figures of one kernel type. Sums are over all devices and threads.
#[derive(Clone)]
pub struct KernelProfile(Arc<Shared>);

struct Shared {
    name: &'static str,
    statistics: Arc<Statistics>,
    observers: Observers,
}

impl KernelProfile {
    pub(crate) fn new(name: &'static str) -> Self {
        Self(Arc::new(Shared { name, statistics: Arc::default(), observers: Observers::default() }))
    }

    pub(crate) fn statistics(&self) -> &Arc<Statistics> {
        &self.0.statistics
    }

    /// The kernel's type, as [`std::any::type_name`] gives it.
    pub fn kernel_name(&self) -> &str {
        self.0.name
    }

    /// The number of successful runs.
    pub fn count(&self) -> u64 {
        self.statistics().read(|devices| devices.iter().flatten().map(|row| row.tallies.runs).sum())
    }

    /// The number of calls that returned an error.
    pub fn failures(&self) -> u64 {
        self.statistics().failures()
    }

    /// The number of those calls whose error came from `device`.
    pub fn failures_on(&self, device: impl AsRef<DeviceInfo>) -> u64 {
        self.statistics().asides_on(device.as_ref()).failures
    }

    /// The successful calls of `Executor::compile` for `device`, which are no runs.
    pub fn compiles_on(&self, device: impl AsRef<DeviceInfo>) -> Totals {
        self.statistics().asides_on(device.as_ref()).compiles
    }

    /// The downloads that the host's use of a `Buffer` caused after this kernel had written it on
    /// `device`. They belong to no run, and are timed by the host's clock.
    pub fn buffer_reads_on(&self, device: impl AsRef<DeviceInfo>) -> Totals {
        self.statistics().asides_on(device.as_ref()).buffer_reads
    }

    /// The time of [`Stage::Conversion`] in the last run.
    pub fn last_conversion_time(&self) -> Option<Duration> {
        self.last_report().map(|report| report.conversion_time())
    }

    /// The time of [`Stage::Execution`] in the last run.
    pub fn last_execution_time(&self) -> Option<Duration> {
        self.last_report().map(|report| report.execution_time())
    }

    /// The time of [`Stage::Total`] in the last run.
    pub fn last_total_time(&self) -> Option<Duration> {
        self.last_report().map(|report| report.total_time())
    }

    /// The sum of [`Stage::Conversion`] over all runs.
    pub fn accumulated_conversion_time(&self) -> Duration {
        self.accumulated(Stage::Conversion)
    }

    /// The sum of [`Stage::Execution`] over all runs.
    pub fn accumulated_execution_time(&self) -> Duration {
        self.accumulated(Stage::Execution)
    }

    /// The sum of [`Stage::Total`] over all runs.
    pub fn accumulated_total_time(&self) -> Duration {
        self.accumulated(Stage::Total)
    }

    fn accumulated(&self, stage: Stage) -> Duration {
        let sum = |row: &&Row| Duration::from_nanos(row.tallies.sum(stage));
        self.statistics().read(|devices| devices.iter().flatten().map(sum).sum())
    }

    /// The report of the last run on any thread.
    pub fn last_report(&self) -> Option<ProfileReport> {
        self.statistics().read(|devices| statistics::last_report(last_used(devices)?).cloned())
    }

    /// The report of the last run that this thread made.
    pub fn last_report_on_this_thread(&self) -> Option<ProfileReport> {
        self.statistics().read(|devices| {
            let shares = devices.iter().flat_map(|rows| statistics::own_shares(rows));
            shares.map(|share| &share.last).max_by_key(|last| (last.ended(), last.id())).cloned()
        })
    }

    /// Where the kernel has run, in order of first use.
    pub fn devices(&self) -> Vec<DeviceInfo> {
        let device = |rows: &Vec<&Row>| Some(rows.first()?.device.clone());
        self.statistics().read(|devices| devices.iter().filter_map(device).collect())
    }

    /// A copy of the figures on `device`, if the kernel has run there.
    pub fn device_profile(&self, device: impl AsRef<DeviceInfo>) -> Option<DeviceProfile> {
        let device = device.as_ref();
        let wanted = |rows: &&Vec<&Row>| rows.iter().any(|row| row.device == *device);
        self.statistics().read(|devices| DeviceProfile::of(devices.iter().find(wanted)?))
    }

    /// A copy of the figures on each of [`Self::devices`].
    pub fn device_profiles(&self) -> Vec<DeviceProfile> {
        self.statistics()
            .read(|devices| devices.iter().filter_map(|d| DeviceProfile::of(d)).collect())
    }

    /// A copy of the figures on the device of the last run.
    pub fn last_device_profile(&self) -> Option<DeviceProfile> {
        self.statistics().read(|devices| DeviceProfile::of(last_used(devices)?))
    }

    /// Shows `observer` each later run of this kernel.
    pub fn add_observer(&self, observer: impl ReportObserver) -> ObserverId {
        self.0.observers.add(Arc::new(observer))
    }

    /// Removes an observer of this kernel, and tells whether it was there. It may still hear a run
    /// that is being announced at that moment.
    pub fn remove_observer(&self, id: ObserverId) -> bool {
        self.0.observers.remove(id)
    }

    /// The observers of this kernel, oldest first, without those of the whole registry.
    pub fn observers(&self) -> Vec<Arc<dyn ReportObserver>> {
        self.0.observers.list()
    }
}

/// The rows of the device whose last run ended latest.
fn last_used<'a>(devices: &'a [Vec<&'a Row>]) -> Option<&'a Vec<&'a Row>> {
    devices.iter().max_by_key(|rows| statistics::last_report(rows).map(ProfileReport::ended))
}

impl fmt::Debug for KernelProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelProfile")
            .field("kernel_name", &self.kernel_name())
            .field("count", &self.count())
            .field("failures", &self.failures())
            .finish_non_exhaustive()
    }
}
