//! Two snapshots side by side, for `kernite diff`.
//!
//! The runs of each size are compared by the median of `Execution`. Unlike a sum, that does not
//! depend on the number of runs, on one run that was disturbed, or on whether the driver had the
//! build in its cache. A change is noise if the ranges in which the two medians may lie overlap.

use super::columns;
use super::data::Snapshot;
use crate::Stage;
use crate::distribution::Distribution;
use crate::figures::Figures;
use crate::text::{Count, Time, printable};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::time::Duration;

const HEADINGS: [&str; 9] =
    ["kernel", "device", "items", "old runs", "new runs", "old", "new", "change", ""];
const LEGEND: &str = "old and new: the median execution time of one run, or with * the shortest. \
                      The total is of the new runs at the old times and at the new.";

/// The rows of an old and a new snapshot, paired by name and size. `Display` gives a table.
#[derive(Debug)]
pub struct Comparison(Vec<Pair>);

/// Before and after, by kernel, device and class of size.
type Rows<'a> = BTreeMap<(&'a String, &'a String, Option<u32>), [Option<Side>; 2]>;

#[derive(Debug)]
struct Pair {
    kernel: String,
    device: String,
    /// Before and after.
    sides: [Option<Side>; 2],
    /// Whether the new snapshot has these calls on another device, or only as failures.
    has_left: bool,
}

/// The runs of one size in one snapshot.
#[derive(Clone, Copy, Debug)]
struct Side {
    runs: u64,
    /// `None` if its row has several sizes, and the snapshot no times for each.
    median: Option<Timing>,
    best: Timing,
}

/// A time in nanoseconds for so many items, and how far noise could have put it.
#[derive(Clone, Copy, Debug)]
struct Timing {
    items: u64,
    nanos: f64,
    range: [f64; 2],
}

impl Comparison {
    /// Pairs the runs of the same kernel name, device name and class of size.
    pub fn new(old: &Snapshot, new: &Snapshot) -> Self {
        // Merging leaves one row for each pair of names.
        let [old, new] = [old, new].map(|snapshot| Snapshot::merged([snapshot]));
        let both = Snapshot::merged([&old, &new]);
        let names = both.display_names();
        let mut rows = Rows::new();
        for (index, snapshot) in [&old, &new].into_iter().enumerate() {
            for (kernel, device) in snapshot.rows_by_cost() {
                for (class, side) in sides(&device.figures) {
                    rows.entry((&kernel.name, &device.name, class)).or_default()[index] =
                        Some(side);
                }
            }
        }
        join_neighbours(&mut rows);
        let failed: HashMap<_, _> = old.kernels.iter().map(|it| (&it.name, it.failures)).collect();
        let failing =
            new.kernels.iter().filter(|it| it.failures > *failed.get(&it.name).unwrap_or(&0));
        let failing: HashSet<_> = failing.map(|kernel| &kernel.name).collect();
        let current = || rows.iter().filter(|(_, sides)| sides[1].is_some()).map(|(key, _)| *key);
        let called: HashSet<_> = new.kernels.iter().map(|kernel| &kernel.name).collect();
        let places: HashSet<_> = current().map(|(kernel, device, _)| (kernel, device)).collect();
        let sizes: HashSet<_> = current().map(|(kernel, _, class)| (kernel, class)).collect();
        let pairs = rows.iter().map(|(&(kernel, device, class), &sides)| Pair {
            kernel: names[kernel.as_str()].clone(),
            device: printable(device),
            sides,
            has_left: sides[1].is_none()
                && called.contains(kernel)
                && (!places.contains(&(kernel, device))
                    || sizes.contains(&(kernel, class))
                    || failing.contains(kernel)),
        });
        let mut pairs: Vec<_> = pairs.collect();
        let change = |pair: &Pair| pair.change().map_or(f64::NEG_INFINITY, |it| it.percent);
        pairs.sort_by(|a, b| change(b).total_cmp(&change(a)));
        Self(pairs)
    }

    /// Whether any kernel ran on the same device and at a like size both times.
    pub fn has_common_rows(&self) -> bool {
        self.0.iter().any(|pair| pair.change().is_some())
    }

    /// A sentence for each row that became more than `percent` slower, beyond noise. A kernel that
    /// has left a device counts too, or a fallback would pass as a new row.
    pub fn regressions(&self, percent: f64) -> Vec<String> {
        let regression = |pair: &Pair| {
            let Pair { kernel, device, .. } = pair;
            let size = pair.items().map(|items| format!(" with {items} items")).unwrap_or_default();
            match pair.change() {
                Some(Change { percent: change, slack, .. })
                    if change > percent && !is_noise(slack) =>
                {
                    Some(format!("{kernel} on {device} is {change:.1}% slower{size}"))
                }
                _ => pair.has_left.then(|| format!("{kernel} no longer runs on {device}{size}")),
            }
        };
        self.0.iter().filter_map(regression).collect()
    }

    fn total(&self) -> Option<[String; 9]> {
        let (mut old, mut new, mut slack) = (0.0, 0.0, [0.0; 2]);
        for pair in &self.0 {
            let Some((change, side)) = pair.change().zip(pair.sides[1]) else { continue };
            let time = change.nanos * side.runs as f64;
            (old, new) = (old + time / (1.0 + change.percent / 100.0), new + time);
            slack = [0, 1].map(|way| slack[way] + change.slack[way] * side.runs as f64);
        }
        let percent = self.has_common_rows().then_some((new - old) * 100.0 / old)?;
        let mut cells: [String; 9] = Default::default();
        cells[0] = "total".into();
        let figures = [time(old), time(new), format!("{percent:+.1}%"), verdict(percent, slack)];
        cells[5..].clone_from_slice(&figures);
        Some(cells)
    }
}

/// Pairs like sizes that a power of two has put in different classes.
fn join_neighbours(rows: &mut Rows<'_>) {
    for (kernel, device, class) in Vec::from_iter(rows.keys().copied()) {
        let keys = [class, class.map(|it| it + 1)].map(|class| (kernel, device, class));
        let (old, new) = match keys.map(|key| rows.get(&key).copied()) {
            [Some([Some(old), None]), Some([None, Some(new)])]
            | [Some([None, Some(new)]), Some([Some(old), None])] => (old, new),
            _ => continue,
        };
        if old.items().max(new.items()) / 2 < old.items().min(new.items()) {
            rows.remove(&keys[0]);
            rows.insert(keys[1], [Some(old), Some(new)]);
        }
    }
}

/// The runs of a row by their class of size, which those without items lack.
fn sides(figures: &Figures) -> Vec<(Option<u32>, Side)> {
    let execution = &figures.stages[Stage::Execution];
    if figures.sizes.is_empty() {
        let median = Timing::median(0, execution);
        return vec![(None, Side { runs: figures.runs, median: Some(median), best: median })];
    }
    let sides = figures.sizes.iter().map(|(&class, size)| {
        let whole = (size.runs == figures.runs).then(|| Timing::median(size.best_items, execution));
        let own = size.times.as_ref().map(|it| Timing::median(it.mean_items(), &it.execution));
        let nanos = size.best_ns.max(1) as f64;
        let best = Timing { items: size.best_items, nanos, range: [nanos; 2] };
        (Some(class), Side { runs: size.runs, median: own.or(whole), best })
    });
    sides.collect()
}

impl Side {
    fn items(self) -> u64 {
        self.median.unwrap_or(self.best).items
    }
}

impl Timing {
    fn median(items: u64, times: &Distribution) -> Self {
        let nanos = |time: Duration| time.as_nanos().max(1) as f64;
        Self { items, nanos: nanos(times.median()), range: times.median_range().map(nanos) }
    }
}

struct Change {
    /// The new time.
    nanos: f64,
    percent: f64,
    /// How much slower, and how much faster, the new time could be and still be noise.
    slack: [f64; 2],
}

fn is_noise(slack: [f64; 2]) -> bool {
    slack.iter().all(|&nanos| nanos >= 0.0)
}

impl Pair {
    fn change(&self) -> Option<Change> {
        let [old, new] = [self.sides[0]?, self.sides[1]?];
        let (old, new) = old.median.zip(new.median).unwrap_or((old.best, new.best));
        // A time may grow with the items or not at all, so only what neither explains is a change.
        let growth = new.items.max(1) as f64 / old.items.max(1) as f64;
        let (least, most) = (growth.min(1.0), growth.max(1.0));
        let expected = new.nanos.clamp(old.nanos * least, old.nanos * most);
        Some(Change {
            nanos: new.nanos,
            percent: (new.nanos - expected) * 100.0 / expected,
            slack: [old.range[1] * most - new.range[0], new.range[1] - old.range[0] * least],
        })
    }

    fn items(&self) -> Option<Count> {
        let side = self.sides[1].or(self.sides[0])?;
        Some(side.items()).filter(|&items| items > 0).map(Count)
    }

    fn cells(&self) -> [String; 9] {
        let is_by_best = self.sides.iter().flatten().any(|side| side.median.is_none());
        let [(old_runs, old), (new_runs, new)] = self.sides.map(|side| match side {
            Some(Side { runs, median: Some(median), .. }) if !is_by_best => {
                (runs, time(median.nanos))
            }
            Some(Side { runs, best, .. }) => (runs, format!("*{}", time(best.nanos))),
            None => (0, "-".to_owned()),
        });
        let (change, verdict) = match (self.change(), self.sides[0]) {
            (Some(it), _) => (format!("{:+.1}%", it.percent), verdict(it.percent, it.slack)),
            (None, Some(_)) => (String::new(), "gone".to_owned()),
            (None, None) => (String::new(), "new".to_owned()),
        };
        let items = self.items().map_or_else(|| "-".to_owned(), |items| items.to_string());
        let [old_runs, new_runs] = [old_runs, new_runs].map(|runs| Count(runs).to_string());
        let Self { kernel, device, .. } = self;
        [kernel.clone(), device.clone(), items, old_runs, new_runs, old, new, change, verdict]
    }
}

fn time(nanos: f64) -> String {
    Time(Duration::from_nanos(nanos as u64)).to_string()
}

fn verdict(percent: f64, slack: [f64; 2]) -> String {
    match percent {
        _ if is_noise(slack) => "noise",
        0.0.. => "slower",
        _ => "faster",
    }
    .to_owned()
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        columns::write_lines(f, HEADINGS, self.0.iter().map(Pair::cells).chain(self.total()))?;
        columns::write_note(f, "", LEGEND)
    }
}
