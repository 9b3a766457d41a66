//! What is kept of all the runs of one kernel on one device.
//!
//! Every figure is bounded in size, and independent of the order of the runs. Adding runs and
//! merging copies therefore give the same result.

use crate::distribution::{Distribution, Tally};
use crate::run::Run;
use crate::stage::PerStage;
use crate::{CommandKind, Stage, Totals};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

const MAX_REASONS: usize = 8;
/// A reason may hold a compiler's whole log.
const MAX_REASON_BYTES: usize = 300;

/// Counts, and the times of each stage: as a [`Tally`] while recording, as a [`Distribution`] in a
/// copy. The fields' names, here and below, are keys of the snapshot format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Figures<Times = Distribution> {
    pub runs: u64,
    /// The runs that came here after passing over another device.
    pub fallbacks: u64,
    /// How often each fallback was met. Those first in the alphabet stay, so their counts are exact.
    pub reasons: BTreeMap<String, u64>,
    pub fields: BTreeMap<Cow<'static, str>, Traffic>,
    /// By the base-2 logarithm of the number of items.
    pub sizes: BTreeMap<u32, Size>,
    pub stages: PerStage<Times>,
}

/// The transfers of one field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Traffic {
    pub is_buffer: bool,
    pub uploads: Totals,
    pub downloads: Totals,
}

/// The runs whose numbers of items lie between two powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Size {
    pub runs: u64,
    /// The shortest `Execution` among them.
    pub best_ns: u64,
    /// The items of that run.
    pub best_items: u64,
}

impl Figures<Tally> {
    pub fn add(&mut self, run: &Run, times: &PerStage<u64>) {
        self.runs += 1;
        self.fallbacks += u64::from(!run.fallbacks.is_empty());
        for fallback in &run.fallbacks {
            let text = fallback.to_string();
            self.add_reason(&text[..text.floor_char_boundary(MAX_REASON_BYTES)], 1);
        }
        for command in &run.timeline.commands {
            let mut traffic = Traffic::default();
            let way = match command.kind {
                CommandKind::WriteBuffer => &mut traffic.uploads,
                CommandKind::ReadBuffer => &mut traffic.downloads,
                CommandKind::NdRangeKernel | CommandKind::FillBuffer => continue,
            };
            *way = Totals::once(command.ended.saturating_sub(command.started), command.bytes);
            traffic.is_buffer = run.buffers.contains(&&*command.label);
            match self.fields.get_mut(&*command.label) {
                Some(known) => known.merge(&traffic),
                None => _ = self.fields.insert(command.label.clone(), traffic),
            }
        }
        if let Some(class) = run.items.checked_ilog2() {
            self.add_size(
                class,
                Size { runs: 1, best_ns: times[Stage::Execution], best_items: run.items },
            );
        }
        self.stages.add(times, Tally::add);
    }

    pub fn copy(&self) -> Figures {
        let mut stages = PerStage::default();
        for stage in Stage::ALL {
            stages[stage] = self.stages[stage].distribution();
        }
        Figures {
            runs: self.runs,
            fallbacks: self.fallbacks,
            reasons: self.reasons.clone(),
            fields: self.fields.clone(),
            sizes: self.sizes.clone(),
            stages,
        }
    }
}

impl Figures {
    pub fn merge(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.fallbacks = self.fallbacks.saturating_add(other.fallbacks);
        other.reasons.iter().for_each(|(reason, &count)| self.add_reason(reason, count));
        for (name, traffic) in &other.fields {
            self.fields.entry(name.clone()).or_default().merge(traffic);
        }
        other.sizes.iter().for_each(|(&class, &size)| self.add_size(class, size));
        for stage in Stage::ALL {
            self.stages[stage].merge(&other.stages[stage]);
        }
    }

    /// Whether real runs could have made these figures.
    pub fn is_consistent(&self) -> bool {
        let is_possible = |(&class, size): (&u32, &Size)| {
            size.runs <= self.runs && size.best_items.checked_ilog2() == Some(class)
        };
        self.fallbacks <= self.runs
            && self.sizes.iter().all(is_possible)
            && Stage::ALL.iter().all(|&stage| self.stages[stage].describes(self.runs))
    }
}

impl<Times> Figures<Times> {
    /// The transfers of all fields.
    pub fn traffic(&self) -> Traffic {
        let mut all = Traffic::default();
        self.fields.values().for_each(|traffic| all.merge(traffic));
        all
    }

    fn add_reason(&mut self, reason: &str, count: u64) {
        let known = self.reasons.entry(reason.to_owned()).or_default();
        *known = known.saturating_add(count);
        if self.reasons.len() > MAX_REASONS {
            self.reasons.pop_last();
        }
    }

    #[inline]
    fn add_size(&mut self, class: u32, new: Size) {
        let own = self.sizes.entry(class).or_insert(Size { runs: 0, ..new });
        own.runs = own.runs.saturating_add(new.runs);
        (own.best_ns, own.best_items) =
            (own.best_ns, own.best_items).min((new.best_ns, new.best_items));
    }
}

impl Traffic {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.is_buffer |= other.is_buffer;
        self.uploads = self.uploads.plus(other.uploads);
        self.downloads = self.downloads.plus(other.downloads);
    }

    pub fn both_ways(&self) -> Totals {
        self.uploads.plus(self.downloads)
    }
}
