//! The figures of one kernel on one device, in the form that is quick to add a run to.

use crate::diagnosis::Case;
use crate::distribution::Tally;
use crate::experience::Latest;
use crate::figures::{Figures, Traffic, add_reason};
use crate::run::Run;
use crate::sizes::{Peak, Size, Times};
use crate::stage::PerStage;
use crate::{CommandKind, ProfileReport, Stage, Totals};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A reason may hold a compiler's whole log.
const MAX_REASON_BYTES: usize = 300;

#[derive(Default)]
pub(crate) struct Tallies {
    pub runs: u64,
    fallbacks: u64,
    reasons: BTreeMap<String, u64>,
    fields: Vec<(Box<str>, Traffic)>,
    /// Of the stages that a [`Class`] tallies, these have only the runs without items.
    stages: PerStage<Tally>,
    /// In ascending order.
    pub classes: Vec<Class>,
}

/// The runs whose numbers of items lie between two powers of two.
pub(crate) struct Class {
    /// The base-2 logarithm of the lower.
    pub log: u32,
    pub items: u64,
    pub latest: Latest,
    /// What the kernel's fastest run did, if that can be found out.
    pub case: Option<Arc<Case>>,
    pub peak: Peak,
    /// The shortest `Execution`, and the items of that run.
    best: (u64, u64),
    transfers_ns: u64,
    kernel: Tally,
    execution: Tally,
    total: Tally,
}

impl Tallies {
    pub fn add(&mut self, report: &ProfileReport, times: &PerStage<u64>) {
        let run = report.run();
        self.runs += 1;
        self.fallbacks += u64::from(!run.fallbacks.is_empty());
        for fallback in &run.fallbacks {
            let text = fallback.to_string();
            add_reason(&mut self.reasons, &text[..text.floor_char_boundary(MAX_REASON_BYTES)], 1);
        }
        self.add_transfers(run);
        let Some(log) = run.items.checked_ilog2() else {
            return self.stages.add(times, Tally::add);
        };
        for stage in [
            Stage::Translate,
            Stage::Compile,
            Stage::Prepare,
            Stage::Conversion,
            Stage::Upload,
            Stage::Download,
        ] {
            self.stages[stage].add(times[stage]);
        }
        let found = self.classes.binary_search_by_key(&log, |class| class.log);
        let position = found.unwrap_or_else(|position| {
            self.classes.reserve_exact(1);
            self.classes.insert(position, Class::new(log, report, times));
            position
        });
        self.classes[position].add(report, times);
    }

    #[inline]
    fn add_transfers(&mut self, run: &Run) {
        for command in &run.timeline.commands {
            let is_upload = match command.kind {
                CommandKind::WriteBuffer => true,
                CommandKind::ReadBuffer => false,
                CommandKind::NdRangeKernel | CommandKind::FillBuffer => continue,
            };
            let label = &*command.label;
            let traffic = match self.fields.iter().position(|(name, _)| **name == *label) {
                Some(known) => &mut self.fields[known].1,
                None => &mut self.fields.push_mut((label.into(), Traffic::default())).1,
            };
            traffic.is_buffer |= run.buffers.contains(&label);
            let way = if is_upload { &mut traffic.uploads } else { &mut traffic.downloads };
            *way = way
                .plus(Totals::once(command.ended.saturating_sub(command.started), command.bytes));
        }
    }

    /// The transfers of all fields, both ways.
    pub fn transfers(&self) -> Totals {
        self.fields.iter().fold(Totals::default(), |all, (_, field)| all.plus(field.both_ways()))
    }

    /// The nanoseconds of `stage` in all runs.
    pub fn sum(&self, stage: Stage) -> u64 {
        self.of(stage).fold(0, |sum, tally| sum.saturating_add(tally.sum))
    }

    fn of(&self, stage: Stage) -> impl Iterator<Item = &Tally> {
        let sized = self.classes.iter().filter_map(move |class| match stage {
            Stage::Kernel => Some(&class.kernel),
            Stage::Execution => Some(&class.execution),
            Stage::Total => Some(&class.total),
            _ => None,
        });
        sized.chain([&self.stages[stage]])
    }

    pub fn copy(&self) -> Figures {
        let field = |(name, traffic): &(Box<str>, Traffic)| (name.to_string(), *traffic);
        let mut figures = Figures {
            runs: self.runs,
            fallbacks: self.fallbacks,
            reasons: self.reasons.clone(),
            fields: self.fields.iter().map(field).collect(),
            sizes: self.classes.iter().map(|class| (class.log, class.copy())).collect(),
            stages: PerStage::default(),
        };
        for stage in Stage::ALL {
            self.of(stage).for_each(|tally| figures.stages[stage].merge(&tally.distribution()));
        }
        figures
    }
}

impl Class {
    #[cold]
    fn new(log: u32, first: &ProfileReport, times: &PerStage<u64>) -> Self {
        let (run, [kernel, execution, total]) = (first.run(), Default::default());
        Self {
            log,
            items: 0,
            latest: Latest::new(first, times),
            case: run.subject.clone().map(Case::new),
            peak: Peak { kernel_ns: times[Stage::Kernel], items: run.items },
            best: (times[Stage::Execution], run.items),
            transfers_ns: 0,
            kernel,
            execution,
            total,
        }
    }

    #[inline]
    fn add(&mut self, report: &ProfileReport, times: &PerStage<u64>) {
        let run = report.run();
        let transfers = times[Stage::Upload].saturating_add(times[Stage::Download]);
        self.items = self.items.saturating_add(run.items);
        self.transfers_ns = self.transfers_ns.saturating_add(transfers);
        self.best = self.best.min((times[Stage::Execution], run.items));
        self.kernel.add(times[Stage::Kernel]);
        self.execution.add(times[Stage::Execution]);
        self.total.add(times[Stage::Total]);
        self.latest.add(report, times);
        let peak = Peak { kernel_ns: times[Stage::Kernel], items: run.items };
        if peak.beats(self.peak) {
            self.peak = peak;
            // A launch that has been looked into need not be again.
            if self.case.as_ref().map(|case| &case.subject) != run.subject.as_ref() {
                self.case = run.subject.clone().map(Case::new);
            }
        }
    }

    fn copy(&self) -> Size {
        let [kernel, execution, total] =
            [&self.kernel, &self.execution, &self.total].map(Tally::distribution);
        let Self { items, transfers_ns, peak, best: (best_ns, best_items), .. } = *self;
        let runs = total.count();
        let times = Times { items, transfers_ns, kernel, execution, total, peak, diagnosis: None };
        Size { runs, best_ns, best_items, times: Some(times) }
    }
}
