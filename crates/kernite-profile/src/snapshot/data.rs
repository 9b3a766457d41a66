//! The rows of a snapshot, and how they merge.

use crate::figures::Figures;
use crate::statistics::{self, Row};
use crate::text::{printable, short_name};
use crate::totals::Asides;
use crate::{DeviceInfo, KernelProfile, Stage};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// A copy of a registry's figures, to print, save or merge. `Display` gives the table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub(super) kernels: Vec<KernelEntry>,
    /// Whether any of the runs were made by a build without optimisation.
    pub(super) unoptimised: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct KernelEntry {
    pub name: String,
    pub failures: u64,
    pub devices: Vec<DeviceEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct DeviceEntry {
    pub name: String,
    pub figures: Figures,
    pub asides: Asides,
}

impl Snapshot {
    pub(crate) fn of(profiles: &[KernelProfile]) -> Self {
        let called = |entry: &KernelEntry| entry.failures > 0 || !entry.devices.is_empty();
        let kernels = profiles.iter().map(KernelEntry::of).filter(called).collect();
        let mut snapshot = Self { kernels, unoptimised: false };
        snapshot.unoptimised = env!("KERNITE_OPT_LEVEL") == "0" && snapshot.count() > 0;
        snapshot
    }

    /// Adds the figures of `other`, leaving one row for each pair of kernel name and device name.
    /// Every figure, quantiles included, is what one registry would have made of all the runs.
    pub fn merge(&mut self, other: &Snapshot) {
        *self = Self::merged([&*self, other]);
    }

    pub(super) fn merged<'a>(snapshots: impl IntoIterator<Item = &'a Snapshot>) -> Self {
        let mut merged = BTreeMap::<&str, (u64, BTreeMap<&str, DeviceEntry>)>::new();
        let mut unoptimised = false;
        for snapshot in snapshots {
            unoptimised |= snapshot.unoptimised;
            for kernel in &snapshot.kernels {
                let (failures, devices) = merged.entry(&kernel.name).or_default();
                *failures = failures.saturating_add(kernel.failures);
                for device in &kernel.devices {
                    let own = devices.entry(&device.name).or_default();
                    own.name.clone_from(&device.name);
                    own.figures.merge(&device.figures);
                    own.asides.merge(&device.asides);
                }
            }
        }
        let kernels = merged.into_iter().map(|(name, (failures, devices))| KernelEntry {
            name: name.to_owned(),
            failures,
            devices: devices.into_values().collect(),
        });
        Self { kernels: kernels.collect(), unoptimised }
    }

    /// The number of successful runs of all kernels.
    pub fn count(&self) -> u64 {
        self.rows().fold(0, |sum, (_, device)| sum.saturating_add(device.figures.runs))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = (&KernelEntry, &DeviceEntry)> {
        self.kernels.iter().flat_map(|kernel| kernel.devices.iter().map(move |d| (kernel, d)))
    }

    /// The rows that have runs, costliest first.
    pub(super) fn rows_by_cost(&self) -> Vec<(&KernelEntry, &DeviceEntry)> {
        let mut rows: Vec<_> = self.rows().filter(|(_, device)| device.figures.runs > 0).collect();
        rows.sort_by_key(|(_, device)| Reverse(device.figures.stages[Stage::Total].sum()));
        rows
    }

    /// What to call each kernel: its short name, unless another kernel has that too.
    pub(super) fn display_names(&self) -> HashMap<&str, String> {
        let mut namesakes = HashMap::<String, Vec<&str>>::new();
        for kernel in &self.kernels {
            namesakes.entry(short_name(&kernel.name)).or_default().push(&kernel.name);
        }
        let mut names = HashMap::new();
        for (short, paths) in &namesakes {
            let unique = paths.iter().all(|path| *path == paths[0]);
            let name = |path| printable(if unique { short } else { path });
            names.extend(paths.iter().map(|&path| (path, name(path))));
        }
        names
    }
}

impl KernelEntry {
    fn of(profile: &KernelProfile) -> Self {
        let row = |rows: &Vec<&Row>| {
            Some((
                rows.first()?.last.device().clone(),
                statistics::figures(rows),
                Asides::default(),
            ))
        };
        let mut rows: Vec<(DeviceInfo, _, _)> =
            profile.statistics().read(|devices| devices.iter().filter_map(row).collect());
        for (device, asides) in profile.statistics().asides() {
            match rows.iter_mut().find(|row| row.0 == device) {
                Some(row) => row.2 = asides,
                None => rows.push((device, Figures::default(), asides)),
            }
        }
        let devices = rows.into_iter().map(|(device, figures, asides)| DeviceEntry {
            name: device.name().to_owned(),
            figures,
            asides,
        });
        let (name, failures) = (profile.kernel_name().to_owned(), profile.failures());
        Self { name, failures, devices: devices.collect() }
    }
}
