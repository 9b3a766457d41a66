//! The profile table: a row for each kernel and device, costliest first, in at most 100 columns.

use super::data::{DeviceEntry, Snapshot};
use super::{columns, notes};
use crate::Stage;
use crate::figures::Figures;
use crate::sizes::Times;
use crate::text::{Count, Time, printable};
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
            let body =
                rows.iter().flat_map(|(kernel, device)| lines(&names[&*kernel.name], device));
            columns::write_lines(f, HEADINGS, body)?;
            write!(f, "\n{LEGEND}")?;
        }

        let without_runs = self.rows().filter(|(_, device)| device.figures.runs == 0);
        for (kernel, device) in rows.into_iter().chain(without_runs) {
            let notes = Vec::from_iter(speed(device).into_iter().chain(notes::of(device)));
            if !notes.is_empty() {
                let (kernel, device) = (&names[&*kernel.name], printable(&device.name));
                columns::write_note(f, "", &format!("{kernel} on {device}: {}", notes.join("; ")))?;
            }
        }
        self.failures().iter().try_for_each(|failures| columns::write_note(f, "", failures))
    }
}

/// That of the costliest size.
fn speed(device: &DeviceEntry) -> Option<String> {
    let (_, times) = *device.figures.main_sizes().first()?;
    let size = match device.figures.sizes.len() {
        1 => String::new(),
        _ => format!(", with {},", notes::items(times)),
    };
    Some(format!("its best kernel{size} did {}", notes::speed(device, times)?))
}

/// A row, and under it its main sizes if it has several. One median would stand for none of them.
fn lines(kernel: &str, DeviceEntry { name, figures, .. }: &DeviceEntry) -> Vec<[String; 8]> {
    let mut sizes = figures.main_sizes();
    sizes.retain(|_| figures.sizes.len() > 1);
    let sum = |stage| Time(figures.stages[stage].sum()).to_string();
    let median = Time(figures.stages[Stage::Total].median()).to_string();
    let row = [
        kernel.to_owned(),
        printable(name),
        Count(figures.runs).to_string(),
        sum(Stage::Total),
        sum(Stage::Conversion),
        sum(Stage::Execution),
        if sizes.is_empty() { median } else { "-".to_owned() },
        bar(figures),
    ];
    [row].into_iter().chain(sizes.into_iter().map(|(_, times)| size_line(times))).collect()
}

fn size_line(times: &Times) -> [String; 8] {
    let (total, execution) = (times.total.sum(), times.execution.sum());
    let [total, convert, execute, median] =
        [total, total.saturating_sub(execution), execution, times.total.median()]
            .map(|time| Time(time).to_string());
    let (items, runs) = (format!("  {}", notes::items(times)), Count(times.runs()).to_string());
    [items, String::new(), runs, total, convert, execute, median, String::new()]
}

/// The seconds of conversion, upload, kernel, download and the rest, which add up to the total.
pub(super) fn split(figures: &Figures) -> [f64; 5] {
    let sum = |stage| figures.stages[stage].sum().as_secs_f64();
    let (execution, busy) =
        (sum(Stage::Execution), [Stage::Upload, Stage::Kernel, Stage::Download]);
    let busy_time: f64 = busy.map(sum).iter().sum();
    // Stages that overlapped share the time that really passed.
    let scale = if busy_time > execution { execution / busy_time } else { 1.0 };
    let [upload, kernel, download] = busy.map(|stage| sum(stage) * scale);
    [sum(Stage::Conversion), upload, kernel, download, (execution - busy_time).max(0.0)]
}

/// The shares of the total time, in the order of [`LEGEND`].
fn bar(figures: &Figures) -> String {
    let parts = split(figures);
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
