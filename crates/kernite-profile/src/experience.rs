//! What the latest runs of a kernel tell about its next: the evidence for `Policy::Fastest`.
//!
//! Unlike the other figures this forgets, so that it follows a device that has become slower.

use crate::run::Run;
use crate::stage::PerStage;
use crate::tallies::Class;
use crate::totals::nanos;
use crate::{ProfileReport, Stage, Totals};
use std::time::Duration;

/// The quickest of this many runs stands for a size, so one disturbed run misleads nobody.
const KEPT: usize = 3;

/// What is known of one kernel on one device, around one size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Experience {
    /// The nearest run of at most that size.
    pub below: Option<Sample>,
    /// The nearest larger run.
    pub above: Option<Sample>,
    /// The work-items of all its runs there.
    pub items: f64,
    /// Whether the device has the kernel's code.
    pub is_compiled: bool,
    /// The transfers of those runs, both ways.
    pub transfers: Totals,
    /// The downloads that the host asked for afterwards.
    pub buffer_reads: Totals,
}

/// One run, which stands for the latest ones between the same two powers of two.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its work-items, in all passes.
    pub items: u64,
    /// Its [`crate::Stage::Execution`], less the transfers of `Buffer`s, which the next run may not need.
    pub time: Duration,
    /// The part of that which grows with the size: the kernel and the transfers of slices.
    pub busy: Duration,
    /// Its [`crate::Stage::Kernel`].
    pub kernel: Duration,
    /// Whether enough runs were seen to rule out a cold start.
    pub is_settled: bool,
}

/// The latest runs of one size in one shard.
pub(crate) struct Latest {
    id: u64,
    seen: usize,
    samples: [Reading; KEPT],
}

/// What a [`Sample`] is made from when one is asked for. The times are in nanoseconds.
#[derive(Clone, Copy)]
struct Reading {
    items: u64,
    execution: u64,
    /// Of all its commands, and of those that moved a `Buffer`.
    busy: u64,
    moving: u64,
    kernel: u64,
}

impl Latest {
    /// Has yet to be given `first`.
    pub fn new(first: &ProfileReport, times: &PerStage<u64>) -> Self {
        Self { id: 0, seen: 0, samples: [Reading::of(first, times); KEPT] }
    }

    #[inline]
    pub fn add(&mut self, report: &ProfileReport, times: &PerStage<u64>) {
        self.samples[self.seen % KEPT] = Reading::of(report, times);
        self.seen += 1;
        self.id = report.id();
    }
}

impl Reading {
    #[inline]
    fn of(report: &ProfileReport, times: &PerStage<u64>) -> Self {
        let Run { items, ref buffers, .. } = *report.run();
        let commands = if buffers.is_empty() { &[] } else { report.commands() };
        let moves = commands.iter().filter(|command| buffers.contains(&&*command.label));
        let moving =
            moves.map(|it| nanos(it.ended.saturating_sub(it.started))).fold(0, u64::saturating_add);
        let (execution, kernel) = (times[Stage::Execution], times[Stage::Kernel]);
        let busy =
            kernel.saturating_add(times[Stage::Upload]).saturating_add(times[Stage::Download]);
        Self { items, execution, busy, moving, kernel }
    }

    fn sample(self, is_settled: bool) -> Sample {
        let Self { items, execution, busy, moving, kernel } = self;
        let time = execution.saturating_sub(moving).max(kernel);
        let [time, busy, kernel] =
            [time, busy.saturating_sub(moving).min(time), kernel].map(Duration::from_nanos);
        Sample { items, time, busy, kernel, is_settled }
    }
}

/// The samples on either side of `items`, among the classes in all shards of one device.
pub(crate) fn nearest<'a>(
    classes: impl Iterator<Item = &'a Class> + Clone,
    items: u64,
) -> (Option<Sample>, Option<Sample>) {
    let sample = |log: Option<u32>| {
        let alike = classes.clone().filter(|class| Some(class.log) == log).map(|it| &it.latest);
        let latest = alike.clone().max_by_key(|latest| latest.id)?;
        let is_settled = alike.map(|latest| latest.seen).sum::<usize>() >= KEPT;
        let cost = |sample: &Sample| sample.time.as_secs_f64() / sample.items as f64;
        let samples = latest.samples.iter().map(|reading| reading.sample(is_settled));
        samples.min_by(|a, b| cost(a).total_cmp(&cost(b)))
    };
    let (own, logs) = (items.max(1).ilog2(), classes.clone().map(|class| class.log));
    let below = logs.clone().filter(|&log| log < own).max();
    let above = logs.filter(|&log| log > own).min();
    match sample(Some(own)) {
        Some(own) if own.items <= items => (Some(own), sample(above)),
        Some(own) => (sample(below), Some(own)),
        None => (sample(below), sample(above)),
    }
}
