//! The profile table: a row for each kernel and device, costliest first, in at most 100 columns.

use super::{DeviceEntry, KernelEntry, Snapshot};
use crate::Stage;
use crate::figures::Figures;
use crate::text::{Count, Time, printable, short_name};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 100;
const GAP: &str = "  ";
const BAR: usize = 10;
const HEADINGS: [&str; 8] =
    ["kernel", "device", "runs", "total", "convert", "execute", "median", "split"];
const LEGEND: &str = "split: ░ conversion  ▒ upload  █ kernel  ▓ download  · other";
/// The most columns that a name takes in a note under the table.
const NOTE_NAME: usize = 28;

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = display_names(&self.kernels);
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_by_key(|(_, device)| Reverse(device.figures.stages[Stage::Total].sum()));

        if rows.is_empty() {
            f.write_str("no runs")?;
        } else {
            let body = rows.iter().map(|(kernel, device)| cells(&names[&*kernel.name], device));
            let lines: Vec<_> = [HEADINGS.map(String::from)].into_iter().chain(body).collect();
            let widths = widths(&lines);
            lines.iter().try_for_each(|line| write_line(f, line, widths))?;
            f.write_str(LEGEND)?;
        }

        let name = |kernel: &KernelEntry| clip(&names[&*kernel.name], NOTE_NAME);
        for (kernel, device) in rows.iter().filter(|(_, device)| device.figures.fallbacks > 0) {
            let (kernel, to) = (name(kernel), clip(&printable(&device.name), NOTE_NAME));
            let [some, all] = [device.figures.fallbacks, device.figures.runs].map(Count);
            write!(f, "\n{kernel} fell back to {to} in {some} of {all} runs")?;
        }
        for kernel in self.kernels.iter().filter(|kernel| kernel.failures > 0) {
            let calls = if kernel.failures == 1 { "call" } else { "calls" };
            write!(f, "\n{} failed in {} {calls}", name(kernel), Count(kernel.failures))?;
        }
        Ok(())
    }
}

/// What to call each kernel: its short name, unless another kernel has that too.
fn display_names(kernels: &[KernelEntry]) -> HashMap<&str, String> {
    let mut namesakes = HashMap::<String, Vec<&str>>::new();
    for kernel in kernels {
        namesakes.entry(short_name(&kernel.name)).or_default().push(&kernel.name);
    }
    let mut names = HashMap::new();
    for (short, paths) in &namesakes {
        let unique = paths.iter().all(|path| *path == paths[0]);
        names
            .extend(paths.iter().map(|&path| (path, printable(if unique { short } else { path }))));
    }
    names
}

fn cells(kernel: &str, DeviceEntry { name, figures }: &DeviceEntry) -> [String; 8] {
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
    let whole = parts.iter().sum::<f64>().max(f64::MIN_POSITIVE);

    // Rounding the running sum, not each part, makes every bar the same length.
    let (mut bar, mut passed) = (Vec::new(), 0.0);
    for (part, glyph) in parts.into_iter().zip(['░', '▒', '█', '▓', '·']) {
        passed += part;
        bar.resize((passed / whole * BAR as f64).round() as usize, glyph);
    }
    bar.into_iter().collect()
}

/// Numbers get the room that they need; the two names share the rest.
fn widths(lines: &[[String; 8]]) -> [usize; 8] {
    let widest = |column: usize| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
    let mut widths: [usize; 8] = std::array::from_fn(widest);
    let room = WIDTH - widths[2..].iter().sum::<usize>() - GAP.len() * (widths.len() - 1);
    widths[0] = widths[0].min(room - widths[1].min(room / 2));
    widths[1] = widths[1].min(room - widths[0]);
    widths
}

fn write_line(f: &mut fmt::Formatter<'_>, line: &[String; 8], widths: [usize; 8]) -> fmt::Result {
    let [kernel, device, numbers @ .., bar] = line;
    for (name, width) in [kernel, device].into_iter().zip(widths) {
        let name = clip(name, width);
        write!(f, "{name}{:padding$}{GAP}", "", padding = width - name.width())?;
    }
    for (number, &width) in numbers.iter().zip(&widths[2..]) {
        write!(f, "{number:>width$}{GAP}")?;
    }
    writeln!(f, "{bar}")
}

/// Cuts the middle out of a name that is too wide: models and type arguments differ at the end.
fn clip(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let chars: Vec<char> = name.chars().collect();
    let keeping = |kept: usize| -> String {
        let (head, tail) = (&chars[..kept.div_ceil(2)], &chars[chars.len() - kept / 2..]);
        head.iter().chain(&['…']).chain(tail).collect()
    };
    let mut shorter = (0..width.min(chars.len())).rev().map(keeping);
    shorter.find(|clipped| clipped.width() <= width).unwrap_or_default()
}
