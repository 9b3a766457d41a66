//! What the compiler knows about a launch. It is asked only when a snapshot is taken, so that a run
//! pays nothing for it. The fields' names are keys of the snapshot format.

use serde::{Deserialize, Serialize};
use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// Why a launch takes the time that it does.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnosis {
    /// What all its passes have to read and write, unless that depends on data.
    pub bytes: Option<u64>,
    /// The items of one pass.
    pub items: u64,
    /// The fewest with which a pass would keep the whole device busy.
    pub ample_items: u64,
    /// The costliest first.
    pub remarks: Vec<Finding>,
}

/// A remark on one line of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    /// As `file!()` gives it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// What costs there, and what to do about it.
    pub text: String,
    /// The part of the kernel's time that it costs, by estimate.
    pub percent: u8,
    /// Whether a kernel that has been tuned would be rid of it.
    pub is_avoidable: bool,
}

impl Diagnosis {
    pub(crate) fn is_consistent(&self) -> bool {
        self.remarks.iter().all(|remark| remark.percent <= 100)
    }
}

/// Knows the code of one kernel on one device.
pub trait Analyst: Sync {
    /// Looks into `launch`, which is that of a [`Subject`] of its own.
    fn diagnose(&self, launch: &dyn Any) -> Option<Diagnosis>;
}

/// A launch, and whom to ask about it.
#[derive(Clone)]
pub struct Subject {
    /// Who knows its code.
    pub analyst: &'static dyn Analyst,
    /// Shared by the calls that are alike.
    pub launch: Arc<dyn Any + Send + Sync>,
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.launch, &other.launch)
    }
}

impl fmt::Debug for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subject").finish_non_exhaustive()
    }
}

/// A subject, and its diagnosis once that has been wanted.
pub(crate) struct Case {
    pub subject: Subject,
    diagnosis: OnceLock<Option<Diagnosis>>,
}

impl Case {
    pub fn new(subject: Subject) -> Arc<Self> {
        Arc::new(Self { subject, diagnosis: OnceLock::new() })
    }

    /// The first call takes about as long as compiling for the CPU, so no lock may be held.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        let Subject { analyst, launch } = &self.subject;
        self.diagnosis.get_or_init(|| analyst.diagnose(&**launch)).clone()
    }
}
