//! Sums of the work that is not a whole run: transfers, compiling ahead, and failed calls.

use serde::{Deserialize, Serialize};
use std::time::Duration;

/// How often something was done, how long that took in all, and how much data it moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    count: u64,
    sum_ns: u64,
    bytes: u64,
}

impl Totals {
    #[inline]
    pub(crate) fn once(time: Duration, bytes: u64) -> Self {
        Self { count: 1, sum_ns: nanos(time), bytes }
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            count: self.count.saturating_add(other.count),
            sum_ns: self.sum_ns.saturating_add(other.sum_ns),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }

    /// How often it was done.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The exact sum of its times.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.sum_ns)
    }

    /// The bytes that it moved.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The transfer rate, unless nothing moved or no time was measured.
    pub fn bytes_per_second(&self) -> Option<f64> {
        (self.bytes > 0 && self.sum_ns > 0).then(|| self.bytes as f64 / self.time().as_secs_f64())
    }
}

/// What one kernel did on one device outside its successful runs. The fields' names are keys of the
/// snapshot format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Asides {
    pub failures: u64,
    pub compiles: Totals,
    pub buffer_reads: Totals,
}

impl Asides {
    pub fn merge(&mut self, other: &Self) {
        self.failures = self.failures.saturating_add(other.failures);
        self.compiles = self.compiles.plus(other.compiles);
        self.buffer_reads = self.buffer_reads.plus(other.buffer_reads);
    }
}

/// A time as it is summed and saved; 584 years fit.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}
