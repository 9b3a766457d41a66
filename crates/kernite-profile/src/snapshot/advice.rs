//! What to do about a profile. Each rule speaks only where the figures bear it out.

use super::data::{DeviceEntry, KernelEntry, Snapshot};
use super::ranks;
use crate::Stage;
use crate::figures::{Figures, Size};
use crate::text::{Count, Time, printable};
use std::cmp::Reverse;
use std::time::Duration;

/// A cost dominates from this share of the whole.
const DOMINANT: f64 = 0.5;
/// Less than this is not worth a change to the program.
const NOTICEABLE: Duration = Duration::from_millis(1);
/// Fewer runs than this may all be cold starts, and show no pattern.
const REPEATED: u64 = 3;
/// Smaller differences between devices come and go with the machine's load.
const CLEARLY_FASTER: f64 = 1.5;
/// How many devices of a kernel each is compared with; a cluster's snapshot has thousands.
const MAX_RIVALS: usize = 64;

const UNOPTIMISED: &str = "This is an unoptimised build, which slows conversion and any code that \
                           runs as written. Take timings with --release.";

impl Snapshot {
    /// What the figures suggest changing, a sentence or two each, for the costliest rows first.
    pub fn advice(&self) -> Vec<String> {
        let (names, mut advice) = (self.display_names(), Vec::new());
        for (kernel, device) in self.rows_by_cost() {
            let findings = [
                fallback(&device.figures),
                transfers(&device.figures),
                conversion(device),
                faster_device(kernel, device),
            ];
            let row = format!("{} on {}", names[&*kernel.name], printable(&device.name));
            advice.extend(findings.iter().flatten().map(|finding| format!("{row}: {finding}")));
        }
        for kernel in &self.kernels {
            let finding = ranks::imbalance(kernel, NOTICEABLE);
            advice.extend(finding.map(|finding| format!("{}: {finding}", names[&*kernel.name])));
        }
        if self.unoptimised {
            advice.push(UNOPTIMISED.to_owned());
        }
        advice
    }
}

fn fallback(figures: &Figures) -> Option<String> {
    let (reason, _) = figures.reasons.iter().min_by_key(|&(_, &count)| Reverse(count))?;
    let reason = printable(&reason.split_whitespace().collect::<Vec<_>>().join(" "));
    let others = if figures.reasons.len() > 1 { ", among other reasons," } else { "" };
    Some(format!("it fell back here{others} from {reason}"))
}

fn transfers(figures: &Figures) -> Option<String> {
    let mut slices: Vec<_> = (figures.fields.iter())
        .filter(|(_, field)| !field.is_buffer)
        .filter(|(_, field)| field.uploads.count().max(field.downloads.count()) >= REPEATED)
        .map(|(name, field)| (name, field.both_ways().time().as_secs_f64()))
        .collect();
    let time: f64 = slices.iter().map(|(_, time)| time).sum();
    let percent = dominance(time, figures, Stage::Execution)?;
    slices.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Fields that are far below the costliest would only bury it.
    let costliest = slices.first()?.1;
    let named = slices.iter().take_while(|(_, time)| *time >= costliest / 10.0);
    let names: Vec<_> = named.map(|(name, _)| format!("`{}`", printable(name))).collect();
    Some(format!(
        "moving slices takes {percent}% of execution, above all {}. A `Buffer` stays on the \
         device, and moves only when the host uses it.",
        names.join(", ")
    ))
}

fn conversion(DeviceEntry { figures, asides, .. }: &DeviceEntry) -> Option<String> {
    let time = figures.stages[Stage::Translate].sum() + figures.stages[Stage::Compile].sum();
    let percent = dominance(time.as_secs_f64(), figures, Stage::Total)?;
    // What is still built after `compile` depends on the call.
    (asides.compiles.count() == 0).then(|| {
        format!(
            "translating and compiling take {percent}% of the time. `Executor::compile` moves \
             that ahead of the first call."
        )
    })
}

/// The percentage of `whole` that `seconds` are, if they dominate it.
fn dominance(seconds: f64, figures: &Figures, whole: Stage) -> Option<f64> {
    let share = seconds / figures.stages[whole].sum().as_secs_f64();
    // Transfers that overlap can add up to more than the whole.
    (seconds >= NOTICEABLE.as_secs_f64() && share >= DOMINANT)
        .then(|| (share.min(1.0) * 100.0).round())
}

/// Compares the best runs of like sizes, as totals say nothing when the sizes differ.
fn faster_device(kernel: &KernelEntry, slow: &DeviceEntry) -> Option<String> {
    // A rank cannot choose the device of another.
    let rank = ranks::rank_of(&slow.name);
    let rivals = kernel.devices.iter().take(MAX_RIVALS);
    let rivals = rivals.filter(|rival| ranks::rank_of(&rival.name) == rank);
    let execution = |device: &DeviceEntry| device.figures.stages[Stage::Execution].sum();
    let spent: Duration = rivals.clone().map(execution).sum();
    let pairs = rivals.flat_map(|fast| {
        let own = slow.figures.sizes.iter().filter(|(_, own)| own.runs >= REPEATED);
        own.filter_map(move |(class, own)| Some((fast, own, fast.figures.sizes.get(class)?)))
    });
    let saving = |own: &Size, theirs: &Size| {
        own.runs as f64 * own.best_ns as f64 * 1e-9 * (1.0 - 1.0 / speedup(own, theirs))
    };
    let (fast, own, theirs) = pairs
        .filter(|(_, own, theirs)| speedup(own, theirs) >= CLEARLY_FASTER)
        .max_by(|a, b| saving(a.1, a.2).total_cmp(&saving(b.1, b.2)))?;
    let best = |size: &Size| {
        format!("{} for {} items", Time(Duration::from_nanos(size.best_ns)), Count(size.best_items))
    };
    (saving(own, theirs) >= NOTICEABLE.max(spent / 10).as_secs_f64()).then(|| {
        format!(
            "{} ran this faster, at best {} against {}. Choose that device, or let \
             `Policy::Fastest` choose.",
            printable(&fast.name),
            best(theirs),
            best(own)
        )
    })
}

/// The lesser of the ratios by call and by item, so that the difference in size cannot explain it.
fn speedup(slow: &Size, fast: &Size) -> f64 {
    let by_call = slow.best_ns as f64 / fast.best_ns.max(1) as f64;
    by_call * (fast.best_items as f64 / slow.best_items as f64).min(1.0)
}
