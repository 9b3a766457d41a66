//! A registry's figures as plain data, which outlives the process.

mod json;
mod table;

pub use json::SnapshotError;

use crate::KernelProfile;
use crate::figures::Figures;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A copy of a registry's figures, to print, save or merge. `Display` gives the table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "json::Document", try_from = "json::Document")]
pub struct Snapshot {
    kernels: Vec<KernelEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct KernelEntry {
    name: String,
    failures: u64,
    devices: Vec<DeviceEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct DeviceEntry {
    name: String,
    figures: Figures,
}

impl Snapshot {
    pub(crate) fn of(profiles: &[KernelProfile]) -> Self {
        let entries = profiles.iter().map(|profile| {
            let devices = profile.device_profiles().into_iter().map(|copy| DeviceEntry {
                name: copy.device().name().to_owned(),
                figures: copy.figures,
            });
            let (name, failures) = (profile.kernel_name().to_owned(), profile.failures());
            KernelEntry { name, failures, devices: devices.collect() }
        });
        let called = |entry: &KernelEntry| entry.failures > 0 || !entry.devices.is_empty();
        Self { kernels: entries.filter(called).collect() }
    }

    /// Adds the figures of `other`, leaving one row for each pair of kernel name and device name.
    /// Every figure, quantiles included, is what one registry would have made of all the runs.
    pub fn merge(&mut self, other: &Snapshot) {
        let mut merged = BTreeMap::<&str, (u64, BTreeMap<&str, Figures>)>::new();
        for kernel in self.kernels.iter().chain(&other.kernels) {
            let (failures, devices) = merged.entry(&kernel.name).or_default();
            *failures = failures.saturating_add(kernel.failures);
            for device in &kernel.devices {
                devices.entry(&device.name).or_default().merge(&device.figures);
            }
        }
        let device = |(name, figures): (&str, _)| DeviceEntry { name: name.to_owned(), figures };
        let kernels = merged.into_iter().map(|(name, (failures, devices))| KernelEntry {
            name: name.to_owned(),
            failures,
            devices: devices.into_iter().map(device).collect(),
        });
        self.kernels = kernels.collect();
    }

    /// The number of successful runs of all kernels.
    pub fn count(&self) -> u64 {
        self.rows().fold(0, |sum, (_, device)| sum.saturating_add(device.figures.runs))
    }

    fn rows(&self) -> impl Iterator<Item = (&KernelEntry, &DeviceEntry)> {
        self.kernels.iter().flat_map(|kernel| kernel.devices.iter().map(move |d| (kernel, d)))
    }
}
