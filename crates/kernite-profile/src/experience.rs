//! What the latest runs of a kernel tell about its next: the evidence for `Policy::Fastest`.
//!
//! Unlike the other figures this forgets, so that it follows a device that has become slower.

use crate::run::Timeline;
use crate::tallies::Class;
use crate::{ProfileReport, Totals};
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
    samples: [Sample; KEPT],
}

impl Latest {
    /// Has yet to be given `first`.
    pub fn new(first: &ProfileReport) -> Self {
        Self { id: 0, seen: 0, samples: [Sample::of(first); KEPT] }
    }

    #[inline]
    pub fn add(&mut self, report: &ProfileReport) {
        self.samples[self.seen % KEPT] = Sample::of(report);
        self.seen += 1;
        self.id = report.id();
    }
}

impl Sample {
    #[inline]
    fn of(report: &ProfileReport) -> Self {
        let Timeline { upload, kernel, download, .. } = report.run().timeline;
        let buffers = &report.run().buffers;
        let moves = report.commands().iter().filter(|command| buffers.contains(&&*command.label));
        let moving = moves.map(|command| command.ended.saturating_sub(command.started)).sum();
        let time = report.execution_time().saturating_sub(moving).max(kernel);
        let busy = (upload + kernel + download).saturating_sub(moving).min(time);
        Self { items: report.run().items, time, busy, kernel, is_settled: false }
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
        let cost = |s: &&Sample| s.time.as_secs_f64() / s.items as f64;
        let quickest = latest.samples.iter().min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        let is_settled = alike.map(|latest| latest.seen).sum::<usize>() >= KEPT;
        Some(Sample { is_settled, ..*quickest })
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
