//! What is kept of all the runs of one kernel on one device.
//!
//! Every figure is bounded in size, and independent of the order of the runs. Adding runs and
//! merging copies therefore give the same result.

use crate::distribution::Distribution;
use crate::sizes::{Size, Times};
use crate::stage::PerStage;
use crate::{Stage, Totals};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MAX_REASONS: usize = 8;
/// The sizes of a row that are shown and looked into.
const MAX_SIZES: usize = 4;

/// Counts, and the times of each stage. The fields' names, here and below, are keys of the snapshot
/// format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub runs: u64,
    /// The runs that came here after passing over another device.
    pub fallbacks: u64,
    /// How often each fallback was met. Those first in the alphabet stay, so their counts are exact.
    pub reasons: BTreeMap<String, u64>,
    pub fields: BTreeMap<String, Traffic>,
    /// By the base-2 logarithm of the number of items.
    pub sizes: BTreeMap<u32, Size>,
    pub stages: PerStage<Distribution>,
}

/// The transfers of one field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Traffic {
    pub is_buffer: bool,
    pub uploads: Totals,
    pub downloads: Totals,
}

impl Figures {
    pub fn merge(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.fallbacks = self.fallbacks.saturating_add(other.fallbacks);
        for (reason, &count) in &other.reasons {
            add_reason(&mut self.reasons, reason, count);
        }
        for (name, traffic) in &other.fields {
            self.fields.entry(name.clone()).or_default().merge(traffic);
        }
        for (&log, size) in &other.sizes {
            self.sizes.entry(log).and_modify(|own| own.merge(size)).or_insert_with(|| size.clone());
        }
        for stage in Stage::ALL {
            self.stages[stage].merge(&other.stages[stage]);
        }
    }

    /// Whether real runs could have made these figures.
    pub fn is_consistent(&self) -> bool {
        self.fallbacks <= self.runs
            && self
                .sizes
                .iter()
                .all(|(&log, size)| size.runs <= self.runs && size.is_consistent(log))
            && Stage::ALL.iter().all(|&stage| self.stages[stage].describes(self.runs))
    }

    /// The transfers of all fields.
    pub fn traffic(&self) -> Traffic {
        let mut all = Traffic::default();
        self.fields.values().for_each(|traffic| all.merge(traffic));
        all
    }

    /// The few sizes that took longest to execute, the costliest first.
    pub fn main_sizes(&self) -> Vec<(u32, &Times)> {
        let timed = self.sizes.iter().filter_map(|(&log, size)| Some((log, size.times.as_ref()?)));
        let mut sizes = Vec::from_iter(timed);
        sizes.sort_by_key(|(_, times)| Reverse(times.execution.sum()));
        sizes.truncate(MAX_SIZES);
        sizes
    }

    /// The fallback that was met most often.
    pub fn commonest_reason(&self) -> Option<&str> {
        self.reasons.iter().min_by_key(|&(_, &count)| Reverse(count)).map(|(reason, _)| &**reason)
    }
}

pub(crate) fn add_reason(reasons: &mut BTreeMap<String, u64>, reason: &str, count: u64) {
    let known = reasons.entry(reason.to_owned()).or_default();
    *known = known.saturating_add(count);
    if reasons.len() > MAX_REASONS {
        reasons.pop_last();
    }
}

impl Traffic {
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.is_buffer |= other.is_buffer;
        self.uploads = self.uploads.plus(other.uploads);
        self.downloads = self.downloads.plus(other.downloads);
    }

    pub fn both_ways(&self) -> Totals {
        self.uploads.plus(self.downloads)
    }
}
