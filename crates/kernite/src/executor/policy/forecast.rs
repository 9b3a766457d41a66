//! How long one call will take on one device. All times are in seconds.
//!
//! Measured runs give the likely time. The bounds rest on two assumptions: more items take no less
//! time, and no more for each item. Where there is no run of a like size, they are narrowed by what
//! devices of the two classes usually make of one kernel. The constants only ever decide when a
//! device is tried or a `Buffer` moved.

use crate::DeviceInfo;
use kernite_profile::recording::{Account, Experience, Sample};
use std::cmp::Ordering;
use std::time::Duration;

/// A launch through a driver, waited for.
const DRIVER_LATENCY: f64 = 15e-6;
const DRIVER_COMPILE: f64 = 0.2;
const HOST_COMPILE: f64 = 1e-3;
/// In bytes a second, until transfers of [`LARGE_TRANSFER`] have been timed.
const TRANSFER_RATE: f64 = 8e9;
/// The rate of smaller transfers is mostly their latency.
const LARGE_TRANSFER: u64 = 256 << 10;
/// A CPU that was busy for this long was using all its threads, and gains little from more items.
const SATURATED: Duration = Duration::from_millis(1);

/// How much of a call a device can work on at once, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::executor) enum Class {
    OneThread,
    Threads,
    Gpu,
}

/// A device, as one call would meet it.
pub(in crate::executor) struct Candidate<'a> {
    pub device: &'a DeviceInfo,
    pub class: Class,
    /// Whether calls reach it through a driver, which is slow to launch and to compile.
    pub has_driver: bool,
    /// What every such call would move, both ways.
    pub slice_bytes: f64,
    /// Of the `Buffer`s that are elsewhere.
    pub missing_bytes: f64,
}

pub(super) struct Forecast<'a> {
    candidate: &'a Candidate<'a>,
    known: Experience,
    items: f64,
}

impl<'a> Forecast<'a> {
    pub fn new(candidate: &'a Candidate<'a>, account: &Account, items: u64) -> Self {
        Self { candidate, known: account.experience(candidate.device, items), items: items as f64 }
    }

    pub fn device(&self) -> &DeviceInfo {
        self.candidate.device
    }

    /// Orders devices when none has been timed.
    pub fn promise(&self) -> impl Ord {
        (self.candidate.class, !self.candidate.has_driver)
    }

    /// Whether it works on less at once than `rival` does.
    pub fn is_weaker(&self, rival: &Self) -> bool {
        self.candidate.class < rival.candidate.class
    }

    /// The time of the call once its `Buffer`s are here, if the device has run the kernel.
    pub fn likely(&self) -> Option<f64> {
        let time = self.at_this_size(|s| s.time - s.busy, |s| s.busy)?;
        // A program that reads the result after its calls will do so after this one.
        let reads = self.known.buffer_reads.time().as_secs_f64();
        Some(time + reads * self.items / self.known.items.max(1.0))
    }

    /// When the call would likely end, with its `Buffer`s where they are.
    pub fn end(&self) -> f64 {
        self.likely().map_or(f64::INFINITY, |time| time + self.moving(self.candidate.missing_bytes))
    }

    /// What is paid once, for coming here.
    pub fn entry_cost(&self) -> f64 {
        let compile = match (self.known.is_compiled, self.candidate.has_driver) {
            (true, _) => 0.0,
            (false, true) => DRIVER_COMPILE,
            (false, false) => HOST_COMPILE,
        };
        compile + self.moving(self.candidate.missing_bytes)
    }

    /// Whether several runs of a like size back [`Self::likely`].
    pub fn is_certain(&self) -> bool {
        self.alike().any(|sample| sample.is_settled)
    }

    /// The least and the most that [`Self::likely`] could turn out to be. `rival` has been timed.
    pub fn bounds(&self, rival: &Forecast<'_>) -> (f64, f64) {
        let latency = if self.candidate.has_driver { DRIVER_LATENCY } else { 0.0 };
        let likely = self.likely().unwrap_or(f64::INFINITY);
        if self.is_certain() {
            return (likely, likely);
        }
        if let Some(cold) = self.alike().next() {
            // A driver may finish compiling at the first launch, while the device stands idle.
            let warm = latency + cold.busy.as_secs_f64() * self.scale(cold);
            return ((warm / 2.0).min(likely), (warm * 2.0).min(likely));
        }

        let (least, most) = match self.candidate.class.cmp(&rival.candidate.class) {
            Ordering::Greater => (1.0 / 64.0, 1.0),
            Ordering::Equal => (0.25, 3.0),
            Ordering::Less if self.candidate.class == Class::OneThread => (1.0, 64.0),
            Ordering::Less => (0.5, 64.0),
        };
        let kernel = rival.at_this_size(|_| Duration::ZERO, |s| s.kernel).unwrap_or(0.0);
        let base = latency + self.moving(self.candidate.slice_bytes);
        let (mut low, mut high) = (base + kernel * least, base + kernel * most);
        if let Some(below) = self.known.below {
            let in_proportion = below.time.as_secs_f64() * self.scale(below);
            let is_saturated = below.kernel >= SATURATED && self.candidate.class != Class::Gpu;
            let gain = if is_saturated { (self.scale(below) / 2.0).max(1.0) } else { 1.0 };
            (low, high) = (low.max(below.busy.as_secs_f64() * gain), high.min(in_proportion));
        }
        if let Some(above) = self.known.above {
            low = low.max(above.busy.as_secs_f64() * self.scale(above) / 2.0);
            high = high.min(above.time.as_secs_f64());
        }
        (low, high.max(low))
    }

    /// Interpolates between two samples. From one alone, only the `growing` part is scaled.
    fn at_this_size(
        &self,
        fixed: fn(Sample) -> Duration,
        growing: fn(Sample) -> Duration,
    ) -> Option<f64> {
        let whole = |sample| (fixed(sample) + growing(sample)).as_secs_f64();
        match (self.known.below, self.known.above) {
            (Some(below), Some(above)) => {
                let way = (self.items - below.items as f64) / (above.items - below.items) as f64;
                Some(whole(below) + (whole(above) - whole(below)) * way)
            }
            (below, above) => below.or(above).map(|only| {
                fixed(only).as_secs_f64() + growing(only).as_secs_f64() * self.scale(only)
            }),
        }
    }

    /// The samples within a factor of two of this size.
    fn alike(&self) -> impl Iterator<Item = Sample> {
        let samples = self.known.below.into_iter().chain(self.known.above);
        samples.filter(|&sample| (0.5..=2.0).contains(&self.scale(sample)))
    }

    fn scale(&self, sample: Sample) -> f64 {
        self.items / sample.items as f64
    }

    fn moving(&self, bytes: f64) -> f64 {
        let timed = self.known.transfers;
        let are_large = timed.bytes() / timed.count().max(1) >= LARGE_TRANSFER;
        bytes / timed.bytes_per_second().filter(|_| are_large).unwrap_or(TRANSFER_RATE)
    }
}
