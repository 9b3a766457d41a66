//! The profile table: a row for each kernel and device, costliest first, in at most 100 columns.

use super::columns;
use super::data::{DeviceEntry, Snapshot};
use crate::figures::Figures;
use crate::text::{Bytes, Count, Time, printable};
use crate::{Stage, Totals};
use std::fmt;

const BAR: usize = 10;
const HEADINGS: [&str; 8] =
    ["kernel", "device", "runs", "total", "convert", "execute", "median", "split"];
const LEGEND: &str = "split: ░ conversion  ▒ upload  █ kernel  ▓ download  · other";

/// Displays a snapshot's table, then its advice.
#[derive(Debug)]
pub struct WithAdvice<'a>(pub &'a Snapshot);

impl fmt::Display for WithAdvice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)?;
        self.0.advice().iter().try_for_each(|advice| columns::write_note(f, "advice: ", advice))
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (names, rows) = (self.display_names(), self.rows_by_cost());
        if rows.is_empty() {
            f.write_str("no runs")?;
        } else {
            let body = rows.iter().map(|(kernel, device)| cells(&names[&*kernel.name], device));
            columns::write_lines(f, HEADINGS, body)?;
            write!(f, "\n{LEGEND}")?;
        }

        let without_runs = self.rows().filter(|(_, device)| device.figures.runs == 0);
        for (kernel, device) in rows.into_iter().chain(without_runs) {
            let remarks = remarks(device);
            if !remarks.is_empty() {
                let (kernel, device) = (&names[&*kernel.name], printable(&device.name));
                let note = format!("{kernel} on {device}: {}", remarks.join("; "));
                columns::write_note(f, "", &note)?;
            }
        }
        for kernel in self.kernels.iter().filter(|kernel| kernel.failures > 0) {
            let calls = if kernel.failures == 1 { "call" } else { "calls" };
            let (name, failures) = (&names[&*kernel.name], Count(kernel.failures));
            columns::write_note(f, "", &format!("{name} failed in {failures} {calls}"))?;
        }
        Ok(())
    }
}

/// The figures of a row that have no column.
fn remarks(DeviceEntry { figures, asides, .. }: &DeviceEntry) -> Vec<String> {
    let moved = |verb: &str, totals: Totals| {
        let rate = Bytes(totals.bytes_per_second()? as u64);
        Some(format!("{verb} {} at {rate}/s", Bytes(totals.bytes())))
    };
    let (traffic, reads, compiles) = (figures.traffic(), asides.buffer_reads, asides.compiles);
    let [fallbacks, runs] = [figures.fallbacks, figures.runs].map(Count);
    let remarks = [
        (figures.fallbacks > 0).then(|| format!("fell back in {fallbacks} of {runs} runs")),
        moved("uploaded", traffic.uploads),
        moved("downloaded", traffic.downloads),
        (compiles.count() > 0).then(|| format!("compiled ahead in {}", Time(compiles.time()))),
        (reads.count() > 0).then(|| {
            format!("Buffer reads fetched {} in {}", Bytes(reads.bytes()), Time(reads.time()))
        }),
    ];
    remarks.into_iter().flatten().collect()
}

fn cells(kernel: &str, DeviceEntry { name, figures, .. }: &DeviceEntry) -> [String; 8] {
    let sum = |stage| Time(figures.stages[stage].sum()).to_string();
    let median = figures.stages[Stage::Total].quantile(0.5).unwrap_or_default();
    [
        kernel.to_owned(),
        printable(name),
        Count(figures.runs).to_string(),
        sum(Stage::Total),
        sum(Stage::Conversion),
        sum(Stage::Execution),
        Time(median).to_string(),
        bar(figures),
    ]
}

/// The shares of the total time, in the order of [`LEGEND`].
fn bar(figures: &Figures) -> String {
    let sum = |stage| figures.stages[stage].sum().as_secs_f64();
    let (execution, busy) =
        (sum(Stage::Execution), [Stage::Upload, Stage::Kernel, Stage::Download]);
    let busy_time: f64 = busy.map(sum).iter().sum();
    // Stages that overlapped share the time that really passed.
    let scale = if busy_time > execution { execution / busy_time } else { 1.0 };
    let [upload, kernel, download] = busy.map(|stage| sum(stage) * scale);
    let other = (execution - busy_time).max(0.0);
    let parts = [sum(Stage::Conversion), upload, kernel, download, other];
    let whole = parts.iter().sum::<f64>();
    if whole == 0.0 {
        return String::new();
    }

    // Each cell goes to the part that is owed most, so a sliver never gets one by its position.
    let (mut owed, mut cells) = (parts.map(|part| part / whole * BAR as f64), [0; 5]);
    for _ in 0..BAR {
        let most = (0..owed.len()).max_by(|&a, &b| owed[a].total_cmp(&owed[b])).unwrap_or(0);
        owed[most] -= 1.0;
        cells[most] += 1;
    }
    ["░", "▒", "█", "▓", "·"].iter().zip(cells).map(|(glyph, count)| glyph.repeat(count)).collect()
}
