//! The rows of a snapshot, and how they merge.

use super::notes;
use crate::figures::Figures;
use crate::sizes::Times;
use crate::statistics::{self, Row};
use crate::text::{Count, printable, short_name};
use crate::totals::Asides;
use crate::{DeviceInfo, KernelProfile, Stage};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The kernel time of one size from which the compiler is asked about it.
const WORTH_A_DIAGNOSIS: Duration = Duration::from_micros(200);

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
    /// Of the device's memory, in bytes a second, if someone had it measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bandwidth: Option<NonZeroU64>,
}

/// Gives each device of `snapshot` that lacks a bandwidth what `measure` finds for its name.
pub fn with_bandwidths<E>(
    mut snapshot: Snapshot,
    mut measure: impl FnMut(&str) -> Result<Option<f64>, E>,
) -> Result<Snapshot, E> {
    let mut known = HashMap::new();
    for device in snapshot.kernels.iter_mut().flat_map(|kernel| &mut kernel.devices) {
        if device.bandwidth.is_none() {
            device.bandwidth = *match known.entry(device.name.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(measure(&device.name)?.and_then(|it| NonZeroU64::new(it as u64)))
                }
            };
        }
    }
    Ok(snapshot)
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
                    own.bandwidth = own.bandwidth.max(device.bandwidth);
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

    /// A sentence for each kernel that has failed.
    pub(super) fn failures(&self) -> Vec<String> {
        let names = self.display_names();
        let sentence = |kernel: &KernelEntry| {
            let calls = if kernel.failures == 1 { "call" } else { "calls" };
            format!("{} failed in {} {calls}", names[&*kernel.name], Count(kernel.failures))
        };
        self.kernels.iter().filter(|kernel| kernel.failures > 0).map(sentence).collect()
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
            let figures = statistics::figures(rows);
            let sizes = figures.main_sizes().into_iter();
            let sizes = sizes.filter(|(_, times)| times.kernel.sum() >= WORTH_A_DIAGNOSIS);
            let cases = sizes.filter_map(|(log, _)| Some((log, statistics::case(rows, log)?)));
            Some((rows.first()?.device.clone(), Vec::from_iter(cases), figures))
        };
        let rows: Vec<_> =
            profile.statistics().read(|devices| devices.iter().filter_map(row).collect());
        let mut devices = Vec::new();
        for (device, cases, mut figures) in rows {
            for (log, case) in cases {
                let times = figures.sizes.get_mut(&log).and_then(|size| size.times.as_mut());
                times.expect("a main size has times").diagnosis = case.diagnosis();
            }
            let entry = DeviceEntry { figures, ..DeviceEntry::new(&device) };
            devices.push((device, entry));
        }
        for (device, asides) in profile.statistics().asides() {
            match devices.iter_mut().find(|row| row.0 == device) {
                Some(row) => row.1.asides = asides,
                None => devices
                    .push((device.clone(), DeviceEntry { asides, ..DeviceEntry::new(&device) })),
            }
        }
        let (name, failures) = (profile.kernel_name().to_owned(), profile.failures());
        Self { name, failures, devices: devices.into_iter().map(|(_, entry)| entry).collect() }
    }
}

impl DeviceEntry {
    fn new(device: &DeviceInfo) -> Self {
        let bandwidth = NonZeroU64::new(device.0.bandwidth.load(Relaxed));
        Self { name: device.name().to_owned(), bandwidth, ..Self::default() }
    }

    /// The share of the memory's bandwidth that the best kernel of one size used.
    pub fn bandwidth_used(&self, times: &Times) -> Option<f64> {
        Some(notes::bytes_per_second(times)? / self.bandwidth?.get() as f64)
    }
}
