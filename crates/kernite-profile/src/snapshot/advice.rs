//! What to do about a profile. Each rule speaks only where the figures bear it out.

use super::data::{DeviceEntry, KernelEntry, Snapshot};
use super::{notes, ranks};
use crate::Stage;
use crate::figures::Figures;
use crate::sizes::{Size, Times};
use crate::text::{Count, Time, printable};
use std::time::Duration;

/// More would go unread.
const MAX_PIECES: usize = 3;
/// A cost stands out from this share of the whole.
const DOMINANT: f64 = 1.0 / 3.0;
/// Less than this is not worth a change to the program.
const NOTICEABLE: Duration = Duration::from_millis(1);
/// Fewer runs than this may all be cold starts, and show no pattern.
const REPEATED: u64 = 3;
/// From this many runs, the first is no longer what a kernel is used for.
const MANY: u64 = 10;
/// Smaller differences between devices come and go with the machine's load.
const CLEARLY_FASTER: f64 = 1.5;
/// How many devices of a kernel each is compared with; a cluster's snapshot has thousands.
const MAX_RIVALS: usize = 64;
/// A kernel at this share of the memory's bandwidth has little to gain from other code.
const SATURATED: f64 = 0.7;
/// A launch of this many items fills any device, whatever the call around it costs.
const LARGE: u64 = 1 << 18;
/// What a call takes at most apart from its commands, and its kernel at least.
const OVERHEAD: [f64; 2] = [200e-6, 1e-6];

const UNOPTIMISED: &str = "This is an unoptimised build, which slows conversion and any code that \
                           runs as written. Take timings with --release.";

/// A piece of advice.
pub(super) struct Piece {
    /// The seconds that following it would win back, by estimate.
    pub gain: f64,
    pub text: String,
}

impl Snapshot {
    /// What the figures suggest changing: at most three pieces of a sentence or two, those that
    /// would win back most time first.
    pub fn advice(&self) -> Vec<String> {
        let (names, mut pieces) = (self.display_names(), Vec::new());
        let mut add = |subject: &str, Piece { gain, text }| {
            pieces.push(Piece { gain, text: format!("{subject}: {text}") });
        };
        for (kernel, device) in self.rows_by_cost() {
            let (figures, sizes) = (&device.figures, device.figures.main_sizes());
            let of_sizes = |rule: fn(&DeviceEntry, &Times) -> Option<Piece>| {
                let found = sizes.iter().filter_map(|(_, times)| rule(device, times));
                found.max_by(|a, b| a.gain.total_cmp(&b.gain))
            };
            let found = [
                fallback(figures),
                transfers(figures),
                faster_device(kernel, device),
                of_sizes(short_calls).or_else(|| of_sizes(idle_device)),
                of_sizes(costly_line),
                conversion(device),
            ];
            let row = format!("{} on {}", names[&*kernel.name], printable(&device.name));
            found.into_iter().flatten().for_each(|piece| add(&row, piece));
        }
        for kernel in &self.kernels {
            let found = ranks::imbalance(kernel, NOTICEABLE);
            found.into_iter().for_each(|piece| add(&names[&*kernel.name], piece));
        }
        pieces.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        pieces.truncate(MAX_PIECES - usize::from(self.unoptimised));
        let texts = pieces.into_iter().map(|piece| piece.text);
        texts.chain(self.unoptimised.then(|| UNOPTIMISED.to_owned())).collect()
    }
}

fn noticeable(gain: f64, text: impl FnOnce() -> String) -> Option<Piece> {
    (gain >= NOTICEABLE.as_secs_f64()).then(|| Piece { gain, text: text() })
}

fn seconds(figures: &Figures, stage: Stage) -> f64 {
    figures.stages[stage].sum().as_secs_f64()
}

/// Nothing tells how fast the preferred device would have been, so it is taken to halve the time.
fn fallback(figures: &Figures) -> Option<Piece> {
    let share = figures.fallbacks as f64 / figures.runs as f64;
    let text = format!("it fell back here{}", notes::reason(figures)?);
    Some(Piece { gain: seconds(figures, Stage::Execution) * share / 2.0, text })
}

fn transfers(figures: &Figures) -> Option<Piece> {
    let mut slices: Vec<_> = (figures.fields.iter())
        .filter(|(_, field)| !field.is_buffer)
        .filter(|(_, field)| field.uploads.count().max(field.downloads.count()) >= REPEATED)
        .map(|(name, field)| (name, field.both_ways().time().as_secs_f64()))
        .collect();
    let gain: f64 = slices.iter().map(|(_, time)| time).sum();
    // A first run's execution may hold a driver's compiling, which says nothing of the others.
    // That shows only among runs of one size.
    let by_size =
        figures.sizes.values().map(|size| Some(size.times.as_ref()?.execution.warm_sum()));
    let whole = by_size.sum::<Option<Duration>>().filter(|sum| !sum.is_zero());
    let whole = whole.unwrap_or_else(|| figures.stages[Stage::Execution].warm_sum());
    let percent = dominance(gain, whole.as_secs_f64())?;
    slices.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Fields that are far below the costliest would only bury it.
    let costliest = slices.first()?.1;
    let named = slices.iter().take_while(|(_, time)| *time >= costliest / 10.0);
    let names: Vec<_> = named.map(|(name, _)| format!("`{}`", printable(name))).collect();
    let text = format!(
        "moving slices takes {percent}% of execution, above all {}. A `Buffer` stays on the \
         device, and moves only when the host uses it.",
        names.join(", ")
    );
    Some(Piece { gain, text })
}

/// It wins nothing back, but moves the wait to where it may matter less.
fn conversion(DeviceEntry { figures, asides, .. }: &DeviceEntry) -> Option<Piece> {
    let time = seconds(figures, Stage::Translate) + seconds(figures, Stage::Compile);
    let percent = dominance(time, seconds(figures, Stage::Total))?;
    let text = format!(
        "translating and compiling take {percent}% of the time. `Executor::compile` moves that \
         ahead of the first call."
    );
    // What is still built after `compile` depends on the call.
    (asides.compiles.count() == 0 && figures.runs < MANY).then_some(Piece { gain: 0.0, text })
}

/// The percentage of `whole` that `part` is, if it stands out. Both are in seconds.
fn dominance(part: f64, whole: f64) -> Option<f64> {
    let share = part / whole;
    // Transfers that overlap can add up to more than the whole.
    (part >= NOTICEABLE.as_secs_f64() && share >= DOMINANT)
        .then(|| (share.min(1.0) * 100.0).round())
}

/// Calls that are over before their kernel has got going.
fn short_calls(device: &DeviceEntry, times: &Times) -> Option<Piece> {
    let (runs, [most, least]) = (times.runs() as f64, OVERHEAD);
    let [prepare, execution, kernel] =
        [&device.figures.stages[Stage::Prepare], &times.execution, &times.kernel]
            .map(|stage| stage.median().as_secs_f64());
    // The mean alone would spread a `Buffer`'s one upload over all calls.
    let usual = [Stage::Upload, Stage::Download].map(|it| device.figures.stages[it].quantile(0.75));
    let usual = usual.into_iter().flatten().sum::<Duration>().as_secs_f64();
    let call = prepare + execution - usual.min(times.transfers_ns as f64 * 1e-9 / runs);
    let overhead = (call - (kernel - least).max(0.0)).min(most);
    let is_short =
        times.runs() >= MANY && times.mean_items() < LARGE && overhead >= call * 2.0 / 3.0;
    noticeable(overhead * runs, || {
        format!(
            "its launches are too small: with {} items, most of a call's {} is the same for any \
             number. Give each call more items, or more `passes`.",
            Count(times.mean_items()),
            Time(Duration::from_secs_f64(call.max(0.0)))
        )
    })
    .filter(|_| is_short)
}

/// Launches with work enough, but in too few items.
fn idle_device(_: &DeviceEntry, times: &Times) -> Option<Piece> {
    let diagnosis = times.diagnosis.as_ref()?;
    let used = diagnosis.items as f64 / diagnosis.ample_items as f64;
    noticeable(times.kernel.sum().as_secs_f64() * (1.0 - used), || {
        format!(
            "its launches are too small: a range of {} leaves most of the device idle. Divide the \
             work among {} items or more.",
            Count(diagnosis.items),
            Count(diagnosis.ample_items)
        )
    })
    .filter(|_| used <= 0.25)
}

fn costly_line(device: &DeviceEntry, times: &Times) -> Option<Piece> {
    let remark = times.diagnosis.as_ref()?.remarks.iter().find(|remark| remark.is_avoidable)?;
    let gain = times.kernel.sum().as_secs_f64() * f64::from(remark.percent) / 100.0;
    // Above the memory's bandwidth the data is in a cache, whose own limit is not known.
    let is_done =
        device.bandwidth_used(times).is_some_and(|used| (SATURATED..notes::CACHED).contains(&used));
    noticeable(gain, || printable(&format!("{}:{}: {}", remark.file, remark.line, remark.text)))
        .filter(|_| !is_done)
}

/// Compares the best runs of like sizes, as totals say nothing when the sizes differ.
fn faster_device(kernel: &KernelEntry, slow: &DeviceEntry) -> Option<Piece> {
    // A rank cannot choose the device of another.
    let (rank, _) = ranks::split(&slow.name);
    let rivals = kernel.devices.iter().take(MAX_RIVALS);
    let rivals = rivals.filter(|rival| ranks::split(&rival.name).0 == rank);
    let spent: f64 = rivals.clone().map(|rival| seconds(&rival.figures, Stage::Execution)).sum();
    let has_refused = |rival: &DeviceEntry| {
        let name = format!("{}: ", ranks::split(&rival.name).1);
        slow.figures.reasons.keys().any(|reason| reason.starts_with(&name))
    };
    let pairs = rivals.filter(|rival| !has_refused(rival)).flat_map(|fast| {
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
    noticeable(saving(own, theirs), || {
        format!(
            "{} ran this faster, at best {} against {}. Send such calls to \
             `Executor::on(Device::find({:?})?)`.",
            printable(&fast.name),
            best(theirs),
            best(own),
            ranks::split(&fast.name).1
        )
    })
    .filter(|piece| piece.gain >= spent / 10.0)
}

/// The lesser of the ratios by call and by item, so that the difference in size cannot explain it.
fn speedup(slow: &Size, fast: &Size) -> f64 {
    let by_call = slow.best_ns as f64 / fast.best_ns.max(1) as f64;
    by_call * (fast.best_items as f64 / slow.best_items as f64).min(1.0)
}
