//! Runs whose times are known.
#![allow(dead_code, reason = "each test crate uses its own part")]

use kernite_profile::recording::{self, Run, Timeline};
use kernite_profile::{CommandKind, DeviceInfo, DeviceKind, ProfileRegistry};
use std::time::{Duration, Instant};

pub struct Blur;
pub struct Sum;

pub fn device(name: &str) -> DeviceInfo {
    recording::device(name, DeviceKind::Gpu, "vendor", "1.0")
}

/// A run of `10 * unit` microseconds: 2 of conversion, 1 of upload, 5 of kernel, 1 of download.
pub fn run(device: &DeviceInfo, unit: u64) -> Run {
    let at = |units| Duration::from_micros(units * unit);
    let mut timeline = Timeline::default();
    timeline.push(CommandKind::WriteBuffer, "x", 64, [2, 2, 2, 3].map(at));
    timeline.push(CommandKind::NdRangeKernel, "k", 0, [2, 3, 3, 8].map(at));
    timeline.push(CommandKind::ReadBuffer, "x", 64, [8, 8, 8, 9].map(at));
    Run {
        items: 1000,
        compile: at(1),
        prepare: at(1),
        execution: at(8),
        timeline,
        ..Run::empty(device.clone(), Instant::now())
    }
}

pub fn registry_of(device: &DeviceInfo, units: impl IntoIterator<Item = u64>) -> ProfileRegistry {
    let registry = ProfileRegistry::new();
    for unit in units {
        recording::success::<Blur>(&registry, run(device, unit));
    }
    registry
}
