//! Two snapshots side by side, for `kernite diff`.
//!
//! Rows are compared by the median of `Execution`. Unlike a sum, that does not depend on the number
//! of runs, on one run that was disturbed, or on whether the driver had the build in its cache.

use super::columns;
use super::data::Snapshot;
use crate::Stage;
use crate::text::{Count, Time, printable};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::time::Duration;

const HEADINGS: [&str; 7] = ["kernel", "device", "old runs", "new runs", "old", "new", "change"];

/// The rows of an old and a new snapshot, paired by name. `Display` gives a table.
#[derive(Debug)]
pub struct Comparison(Vec<Pair>);

#[derive(Debug)]
struct Pair {
    kernel: String,
    device: String,
    /// The runs and their median, before and after.
    sides: [Option<(u64, Duration)>; 2],
    /// Whether the new snapshot has the kernel at all, if only as failures.
    is_still_called: bool,
}

impl Comparison {
    /// Pairs the rows of the same kernel name and device name.
    pub fn new(old: &Snapshot, new: &Snapshot) -> Self {
        // Merging leaves one row for each pair of names.
        let [old, new] = [old, new].map(|snapshot| Snapshot::merged([snapshot]));
        let both = Snapshot::merged([&old, &new]);
        let names = both.display_names();
        let called: HashSet<_> = new.kernels.iter().map(|kernel| &kernel.name).collect();
        let mut rows = BTreeMap::<_, [_; 2]>::new();
        for (side, snapshot) in [&old, &new].into_iter().enumerate() {
            for (kernel, device) in snapshot.rows_by_cost() {
                let median = device.figures.stages[Stage::Execution].quantile(0.5);
                rows.entry((&kernel.name, &device.name)).or_default()[side] =
                    median.map(|median| (device.figures.runs, median));
            }
        }
        let pairs = rows.into_iter().map(|((kernel, device), sides)| Pair {
            kernel: names[kernel.as_str()].clone(),
            device: printable(device),
            sides,
            is_still_called: called.contains(kernel),
        });
        let mut pairs: Vec<_> = pairs.collect();
        let change = |pair: &Pair| pair.percent().unwrap_or(f64::NEG_INFINITY);
        pairs.sort_by(|a, b| change(b).total_cmp(&change(a)));
        Self(pairs)
    }

    /// Whether any kernel ran on the same device both times.
    pub fn has_common_rows(&self) -> bool {
        self.0.iter().any(|pair| pair.percent().is_some())
    }

    /// A sentence for each row that became more than `percent` slower. A kernel that has left a
    /// device counts too, or a fallback would pass as a new row.
    pub fn regressions(&self, percent: f64) -> Vec<String> {
        let regression = |pair: &Pair| {
            let Pair { kernel, device, .. } = pair;
            match pair.percent() {
                Some(change) if change > percent => {
                    Some(format!("{kernel} on {device} is {change:.1}% slower"))
                }
                None if pair.sides[1].is_none() && pair.is_still_called => {
                    Some(format!("{kernel} no longer runs on {device}"))
                }
                _ => None,
            }
        };
        self.0.iter().filter_map(regression).collect()
    }
}

impl Pair {
    fn percent(&self) -> Option<f64> {
        let [old, new] = [self.sides[0]?, self.sides[1]?].map(|(_, t)| t.as_nanos().max(1) as f64);
        Some((new - old) * 100.0 / old)
    }

    fn cells(&self) -> [String; 7] {
        let [(old_runs, old), (new_runs, new)] = self.sides.map(|side| match side {
            Some((runs, median)) => (Count(runs).to_string(), Time(median).to_string()),
            None => ("0".to_owned(), "-".to_owned()),
        });
        let change = match (self.percent(), self.sides[0]) {
            (Some(percent), _) => format!("{percent:+.1}%"),
            (None, Some(_)) => "gone".to_owned(),
            (None, None) => "new".to_owned(),
        };
        [self.kernel.clone(), self.device.clone(), old_runs, new_runs, old, new, change]
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        columns::write_lines(f, HEADINGS, self.0.iter().map(Pair::cells))?;
        columns::write_note(f, "", "old and new: the median execution time of one run")
    }
}
