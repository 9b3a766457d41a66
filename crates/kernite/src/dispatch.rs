//! What an executor asks of a backend in one call, and how far that has come.

use crate::gpu::device::Backlog;
use crate::process::exit;
use crate::recorder::Recorder;
use crate::{Error, NdRange, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// What a call shares with whoever watches it from another thread. None of it guards other data.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    pub running: AtomicBool,
    pub passes: AtomicUsize,
    pub cancelled: AtomicBool,
}

pub(crate) struct Dispatch<'a> {
    pub range: NdRange,
    pub recorder: Recorder,
    /// Whether another device would get its turn if this attempt failed.
    pub can_fall_back: bool,
    /// That of the queue, if the call is in one.
    pub backlog: Option<&'a Arc<Backlog>>,
    /// The name of the primitive that the call is a step of, which its errors go by.
    pub primitive: Option<Arc<str>>,
    /// Whether the launches have been left there.
    pub is_deferred: bool,
    progress: &'a Progress,
}

impl<'a> Dispatch<'a> {
    pub fn new(range: NdRange, recorder: Recorder, progress: &'a Progress) -> Self {
        Self {
            range,
            recorder,
            can_fall_back: false,
            backlog: None,
            primitive: None,
            is_deferred: false,
            progress,
        }
    }

    /// Lets the earlier calls of the queue end, ahead of one that does not join them.
    pub fn await_backlog(&mut self) -> Result<()> {
        self.backlog.map_or(Ok(()), |backlog| self.recorder.pausing(|| backlog.wait()))
    }

    /// Starts an attempt on a device. Whatever earlier attempts took becomes part of conversion.
    pub fn begin_attempt(&mut self) {
        self.begin_attempt_keeping(|_| false);
    }

    /// As [`Self::begin_attempt`], but the transfers with these labels stay in the report.
    pub fn begin_attempt_keeping(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.progress.passes.store(0, Relaxed);
        self.recorder.begin_conversion(is_kept);
    }

    /// Ends conversion, and tells when.
    pub fn begin_execution(&mut self) -> Duration {
        self.progress.running.store(true, Relaxed);
        self.recorder.end_conversion()
    }

    /// Announces that `passes` are complete. Fails if others remain and the call is cancelled.
    pub fn reach(&self, passes: usize) -> Result<()> {
        exit::checkpoint();
        self.progress.passes.store(passes, Relaxed);
        if passes < self.range.passes && self.progress.cancelled.load(Relaxed) {
            return Err(Error::cancelled(passes));
        }
        Ok(())
    }
}
