//! The figures of the runs of one size. The fields' names are keys of the snapshot format.

use crate::diagnosis::Diagnosis;
use crate::distribution::Distribution;
use serde::{Deserialize, Serialize};

/// The runs whose numbers of items lie between two powers of two.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Size {
    pub runs: u64,
    /// The shortest `Execution` among them.
    pub best_ns: u64,
    /// The items of that run.
    pub best_items: u64,
    /// A file may lack them, so after a merge they may be of only some of the runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times: Option<Times>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Times {
    /// Of all the runs.
    pub items: u64,
    /// The sum of `Upload` and `Download`.
    pub transfers_ns: u64,
    pub kernel: Distribution,
    pub execution: Distribution,
    pub total: Distribution,
    pub peak: Peak,
    /// Of the peak's launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
}

/// The run whose kernel did the most items a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Peak {
    pub kernel_ns: u64,
    pub items: u64,
}

impl Peak {
    /// A strict order, so that the result of a merge does not depend on its own.
    #[inline]
    pub fn beats(self, other: Self) -> bool {
        let key = |a: Self, b: Self| (u128::from(a.kernel_ns) * u128::from(b.items), a.items);
        key(self, other) < key(other, self)
    }
}

impl Size {
    pub fn merge(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        (self.best_ns, self.best_items) =
            (self.best_ns, self.best_items).min((other.best_ns, other.best_items));
        match (&mut self.times, &other.times) {
            (Some(own), Some(other)) => own.merge(other),
            (own, other) => *own = own.take().or_else(|| other.clone()),
        }
    }

    /// Whether real runs of this class could have made it.
    pub fn is_consistent(&self, log: u32) -> bool {
        let is_possible = |times: &Times| {
            let stages = [&times.kernel, &times.execution, &times.total];
            (1..=self.runs).contains(&times.runs())
                && stages.iter().all(|stage| stage.describes(times.runs()))
                && times.peak.items.checked_ilog2() == Some(log)
                && times.diagnosis.as_ref().is_none_or(Diagnosis::is_consistent)
        };
        self.best_items.checked_ilog2() == Some(log) && self.times.as_ref().is_none_or(is_possible)
    }
}

impl Times {
    fn merge(&mut self, other: &Self) {
        self.items = self.items.saturating_add(other.items);
        self.transfers_ns = self.transfers_ns.saturating_add(other.transfers_ns);
        self.kernel.merge(&other.kernel);
        self.execution.merge(&other.execution);
        self.total.merge(&other.total);
        if other.peak.beats(self.peak)
            || other.peak == self.peak && other.diagnosis > self.diagnosis
        {
            (self.peak, self.diagnosis) = (other.peak, other.diagnosis.clone());
        }
    }

    pub fn runs(&self) -> u64 {
        self.total.count()
    }

    /// The items of an average run.
    pub fn mean_items(&self) -> u64 {
        self.items / self.runs()
    }
}
