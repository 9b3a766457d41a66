//! A copy of one kernel's figures on one device.

use crate::figures::Figures;
use crate::stage::PerStage;
use crate::statistics::{self, Row};
use crate::{DeviceInfo, ProfileReport, Stage, Totals};
use std::time::Duration;

/// One consistent copy of the figures of one kernel on one device. Later runs do not change it.
#[derive(Clone, Debug)]
pub struct DeviceProfile {
    figures: Figures,
    last: ProfileReport,
    thread_sums: PerStage<u64>,
}

impl DeviceProfile {
    /// Adds up the rows of one device, if there are any.
    pub(crate) fn of(rows: &[&Row]) -> Option<Self> {
        let last = statistics::last_report(rows)?.clone();
        let figures = statistics::figures(rows);
        let mut thread_sums = PerStage::<u64>::default();
        for share in statistics::own_shares(rows) {
            thread_sums.add(&share.sums, |sum, nanos| *sum = sum.saturating_add(nanos));
        }
        Some(Self { figures, last, thread_sums })
    }

    /// The device.
    pub fn device(&self) -> &DeviceInfo {
        self.last.device()
    }

    /// The number of successful runs.
    pub fn count(&self) -> u64 {
        self.figures.runs
    }

    /// The number of those runs that came here after passing over another device, or that ran
    /// slower code than this one could have.
    pub fn fallbacks(&self) -> u64 {
        self.figures.fallbacks
    }

    /// The runs' `WriteBuffer` commands: their number, time, bytes and rate.
    pub fn uploads(&self) -> Totals {
        self.figures.traffic().uploads
    }

    /// The runs' `ReadBuffer` commands: their number, time, bytes and rate.
    pub fn downloads(&self) -> Totals {
        self.figures.traffic().downloads
    }

    /// The time of `stage` in the last run.
    pub fn last(&self, stage: Stage) -> Option<Duration> {
        Some(self.last.time(stage))
    }

    /// The exact sum of `stage` over all reports.
    pub fn accumulated(&self, stage: Stage) -> Duration {
        self.figures.stages[stage].sum()
    }

    /// The sum of `stage` over the runs of the thread that asked for this copy.
    pub fn accumulated_on_this_thread(&self, stage: Stage) -> Duration {
        Duration::from_nanos(self.thread_sums[stage])
    }

    /// The mean time of `stage`, rounded down to a nanosecond.
    pub fn mean(&self, stage: Stage) -> Option<Duration> {
        self.figures.stages[stage].mean()
    }

    /// The shortest time of `stage`.
    pub fn min(&self, stage: Stage) -> Option<Duration> {
        self.figures.stages[stage].min()
    }

    /// The longest time of `stage`.
    pub fn max(&self, stage: Stage) -> Option<Duration> {
        self.figures.stages[stage].max()
    }

    /// The time of `stage` that a share `q` of the runs did not exceed, within 2%. `None` unless
    /// `q` is between 0 and 1.
    pub fn quantile(&self, stage: Stage, q: f64) -> Option<Duration> {
        self.figures.stages[stage].quantile(q)
    }
}
