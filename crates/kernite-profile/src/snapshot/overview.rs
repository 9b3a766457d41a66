//! What a page shows of a snapshot, apart from how it is drawn.

use super::data::{DeviceEntry, Snapshot};
use super::{notes, table};
use crate::Stage;
use crate::diagnosis::Finding;
use crate::distribution::Distribution;
use crate::sizes::Times;
use crate::text::printable;
use std::time::Duration;

/// A snapshot, ready to draw.
#[derive(Debug)]
pub struct Overview {
    /// The costliest first.
    pub rows: Vec<RowView>,
    /// A sentence for each kernel that failed.
    pub failures: Vec<String>,
    /// As [`Snapshot::advice`].
    pub advice: Vec<String>,
}

/// One kernel on one device.
#[derive(Debug)]
pub struct RowView {
    /// The kernel's name, as the table has it.
    pub kernel: String,
    /// The device's.
    pub device: String,
    /// The number of runs.
    pub runs: u64,
    /// Their time.
    pub total: Duration,
    /// Its seconds of conversion, upload, kernel, download and the rest.
    pub split: [f64; 5],
    /// Fallbacks, transfers and work outside runs.
    pub notes: Vec<String>,
    /// Its main sizes, or one entry for all runs if the snapshot has no times by size.
    pub sizes: Vec<SizeView>,
}

/// The runs of one size.
#[derive(Debug)]
pub struct SizeView {
    /// The size, in words.
    pub items: String,
    /// The number of runs.
    pub runs: u64,
    /// Their median execution.
    pub median: Duration,
    /// Times of execution in ascending order, each with the number of runs that took about so long.
    pub histogram: Vec<(Duration, u64)>,
    /// The rates of the best kernel, in words.
    pub speed: Option<String>,
    /// The share of the device's memory bandwidth that it used.
    pub bandwidth_used: Option<f64>,
    /// The costliest first.
    pub remarks: Vec<Finding>,
}

impl Overview {
    /// The overview of `snapshot`.
    pub fn of(snapshot: &Snapshot) -> Self {
        let names = snapshot.display_names();
        let rows = snapshot.rows_by_cost().into_iter();
        let rows = rows.map(|(kernel, device)| RowView::of(&names[&*kernel.name], device));
        Self { rows: rows.collect(), failures: snapshot.failures(), advice: snapshot.advice() }
    }
}

impl RowView {
    fn of(kernel: &str, device: &DeviceEntry) -> Self {
        let figures = &device.figures;
        let sizes = figures.main_sizes().into_iter().map(|(_, times)| SizeView::of(device, times));
        let mut sizes = Vec::from_iter(sizes);
        if sizes.is_empty() {
            sizes.push(SizeView::timed("all sizes".into(), &figures.stages[Stage::Execution]));
        }
        Self {
            kernel: kernel.to_owned(),
            device: printable(&device.name),
            runs: figures.runs,
            total: figures.stages[Stage::Total].sum(),
            split: table::split(figures),
            notes: notes::of(device),
            sizes,
        }
    }
}

impl SizeView {
    fn of(device: &DeviceEntry, times: &Times) -> Self {
        Self {
            speed: notes::speed(device, times),
            bandwidth_used: device.bandwidth_used(times),
            remarks: times.diagnosis.iter().flat_map(|it| it.remarks.clone()).collect(),
            ..Self::timed(notes::items(times), &times.execution)
        }
    }

    fn timed(items: String, execution: &Distribution) -> Self {
        Self {
            items,
            runs: execution.count(),
            median: execution.median(),
            histogram: execution.histogram().collect(),
            speed: None,
            bandwidth_used: None,
            remarks: Vec::new(),
        }
    }
}
