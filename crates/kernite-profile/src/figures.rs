//! What is kept of all the runs of one kernel on one device.

use crate::distribution::{Distribution, Tally};
use crate::stage::PerStage;
use crate::{ProfileReport, Stage};
use serde::{Deserialize, Serialize};

/// Counts, and the times of each stage: as a [`Tally`] while recording, as a [`Distribution`] in a
/// copy. The fields' names are keys of the snapshot format.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Figures<Times = Distribution> {
    pub runs: u64,
    /// The runs that came here after passing over another device.
    pub fallbacks: u64,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
    pub stages: PerStage<Times>,
}

impl Figures<Tally> {
    pub fn add(&mut self, report: &ProfileReport) {
        self.runs += 1;
        self.fallbacks += u64::from(!report.fallbacks().is_empty());
        self.bytes_uploaded = self.bytes_uploaded.saturating_add(report.bytes_uploaded());
        self.bytes_downloaded = self.bytes_downloaded.saturating_add(report.bytes_downloaded());
        for stage in Stage::ALL {
            self.stages[stage].add(report.time(stage));
        }
    }

    pub fn copy(&self) -> Figures {
        let Self { runs, fallbacks, bytes_uploaded, bytes_downloaded, .. } = *self;
        let mut stages = PerStage::default();
        for stage in Stage::ALL {
            stages[stage] = self.stages[stage].distribution();
        }
        Figures { runs, fallbacks, bytes_uploaded, bytes_downloaded, stages }
    }
}

impl Figures {
    pub fn merge(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.fallbacks = self.fallbacks.saturating_add(other.fallbacks);
        self.bytes_uploaded = self.bytes_uploaded.saturating_add(other.bytes_uploaded);
        self.bytes_downloaded = self.bytes_downloaded.saturating_add(other.bytes_downloaded);
        for stage in Stage::ALL {
            self.stages[stage].merge(&other.stages[stage]);
        }
    }

    /// Whether real runs could have made these figures.
    pub fn is_consistent(&self) -> bool {
        self.fallbacks <= self.runs
            && Stage::ALL.iter().all(|&stage| self.stages[stage].describes(self.runs))
    }
}
