//! A call as its executor measured it.

use crate::diagnosis::Subject;
use crate::{Choice, Command, CommandKind, DeviceInfo, Fallback};
use std::borrow::Cow;
use std::time::{Duration, Instant};

/// A successful call, before the registry has numbered it.
#[derive(Clone, Debug)]
pub struct Run {
    /// Where it ran.
    pub device: DeviceInfo,
    /// The work-items of all passes.
    pub items: u64,
    /// [`crate::Stage::Translate`]
    pub translate: Duration,
    /// [`crate::Stage::Compile`]
    pub compile: Duration,
    /// [`crate::Stage::Prepare`]
    pub prepare: Duration,
    /// [`crate::Stage::Execution`]
    pub execution: Duration,
    /// Decides which device ran a kernel last.
    pub ended: Instant,
    /// What the device did.
    pub timeline: Timeline,
    /// The devices passed over.
    pub fallbacks: Vec<Fallback>,
    /// Why a policy tried the device that it tried first.
    pub choice: Option<Choice>,
    /// The fields that are `Buffer`s. It may be left empty if there were only launches.
    pub buffers: Vec<&'static str>,
    /// Its launch, if that was of one translated kernel.
    pub subject: Option<Subject>,
}

impl Run {
    /// A run of no items that took no time, for `..` to complete another.
    #[inline]
    pub fn empty(device: DeviceInfo, ended: Instant) -> Self {
        Self {
            device,
            items: 0,
            translate: Duration::ZERO,
            compile: Duration::ZERO,
            prepare: Duration::ZERO,
            execution: Duration::ZERO,
            ended,
            timeline: Timeline::default(),
            fallbacks: Vec::new(),
            choice: None,
            buffers: Vec::new(),
            subject: None,
        }
    }

    /// Makes one run of this and a `later` one on the same device, with all conversion first.
    pub fn append(&mut self, later: Self) {
        let conversion = later.translate + later.compile + later.prepare;
        let before = self.translate + self.compile + self.prepare + self.execution;
        self.timeline.delay(conversion);
        self.timeline.append(later.timeline, before);
        self.translate += later.translate;
        self.compile += later.compile;
        self.prepare += later.prepare;
        self.execution += later.execution;
        self.ended = self.ended.max(later.ended);
        self.fallbacks.extend(later.fallbacks);
        self.buffers.extend(later.buffers);
    }
}

/// The commands of one call and their totals, which go on counting when the list is full.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub(crate) commands: Vec<Command>,
    launches: usize,
    pub(crate) upload: Duration,
    /// The time of all its launches.
    pub kernel: Duration,
    pub(crate) download: Duration,
    pub(crate) bytes_uploaded: u64,
    /// What its `ReadBuffer` commands moved.
    pub bytes_downloaded: u64,
    /// Whether the times of the launches come from the device's counters.
    pub device_counters: bool,
}

impl Timeline {
    /// The most launches that a report lists.
    pub const MAX_LAUNCHES: usize = 1024;

    /// Whether any data went either way.
    pub fn has_transfers(&self) -> bool {
        self.bytes_uploaded > 0 || self.bytes_downloaded > 0
    }

    /// Whether no listed command moved or filled anything.
    pub fn has_only_launches(&self) -> bool {
        self.commands.iter().all(|command| command.kind == CommandKind::NdRangeKernel)
    }

    /// Starts again, but for the transfers with these labels. They keep their bytes and add no time
    /// to a stage, because an earlier attempt counts as `Prepare`.
    pub fn restart(&mut self, is_kept: impl Fn(&str) -> bool) {
        for command in std::mem::take(self).commands {
            match command.kind {
                CommandKind::NdRangeKernel => continue,
                _ if !is_kept(&command.label) => continue,
                CommandKind::WriteBuffer => self.bytes_uploaded += command.bytes,
                CommandKind::ReadBuffer => self.bytes_downloaded += command.bytes,
                CommandKind::FillBuffer => {}
            }
            self.commands.push(command);
        }
    }

    fn delay(&mut self, by: Duration) {
        for Command { queued, submitted, started, ended, .. } in &mut self.commands {
            [queued, submitted, started, ended].into_iter().for_each(|time| *time += by);
        }
    }

    /// Adds the commands of `later`, whose clock started at `start`.
    fn append(&mut self, mut later: Self, start: Duration) {
        later.delay(start);
        if later.launches > 0 {
            self.device_counters =
                later.device_counters && (self.device_counters || self.launches == 0);
        }
        self.commands.extend(later.commands);
        self.launches += later.launches;
        self.upload += later.upload;
        self.kernel += later.kernel;
        self.download += later.download;
        self.bytes_uploaded += later.bytes_uploaded;
        self.bytes_downloaded += later.bytes_downloaded;
    }

    /// Adds a command that was queued, submitted, started and ended at these times.
    #[inline]
    pub fn push(&mut self, kind: CommandKind, label: &'static str, bytes: u64, at: [Duration; 4]) {
        let [queued, submitted, started, ended] = at;
        let time = ended.saturating_sub(started);
        match kind {
            CommandKind::NdRangeKernel => {
                self.kernel += time;
                if self.launches == Self::MAX_LAUNCHES {
                    return;
                }
                self.launches += 1;
                // It is often the only command, and each thread's last report is kept.
                self.commands.reserve_exact(usize::from(self.commands.is_empty()));
            }
            CommandKind::WriteBuffer => {
                self.upload += time;
                self.bytes_uploaded += bytes;
            }
            CommandKind::ReadBuffer => {
                self.download += time;
                self.bytes_downloaded += bytes;
            }
            CommandKind::FillBuffer => self.upload += time,
        }
        let label = Cow::Borrowed(label);
        self.commands.push(Command { kind, label, bytes, queued, submitted, started, ended });
    }
}
