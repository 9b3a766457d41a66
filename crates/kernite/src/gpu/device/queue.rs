//! A call's own stream: what is outstanding in it, and the wait that times it.

use super::counters::Aligner;
use super::gpu::Gpu;
use super::probe::Tick;
use crate::CommandKind::{self, FillBuffer, NdRangeKernel, ReadBuffer, WriteBuffer};
use crate::Result;
use crate::drivers::{Clock, Place, Stream};
use crate::memory::{Destination, Source};
use crate::recorder::Recorder;
use kernite_profile::recording::Timeline;
use std::time::Duration;

/// In bytes. Far beyond this, a fill by NVIDIA's OpenCL hangs or goes astray.
const MAX_FILL_END: usize = 1 << 30;

/// What a command is called in the report.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    /// It is for this field or kernel.
    Named(&'static str),
    /// It is kernite's own business, and is left out.
    Unlisted,
}

/// A command as the report needs to know it.
#[derive(Clone, Copy)]
pub(crate) struct Command {
    pub kind: CommandKind,
    pub label: Label,
    pub bytes: usize,
    /// Whether it is done by the time that it has been enqueued.
    pub blocks: bool,
}

/// A listed command that has been waited for.
pub(super) struct Ended {
    command: Command,
    label: &'static str,
    /// When it was queued, submitted, started and ended.
    pub at: [Duration; 4],
    by_counters: bool,
}

impl Ended {
    pub fn add_to(&self, timeline: &mut Timeline) {
        timeline.push(self.command.kind, self.label, self.command.bytes as u64, self.at);
        timeline.device_counters = self.by_counters;
    }
}

struct Outstanding {
    command: Command,
    queued: Duration,
    /// When it had been enqueued, if it blocks.
    returned: Option<Duration>,
}

/// Whether a command succeeded is known only after a wait. After any failure the queue is empty.
pub(crate) struct CommandQueue {
    pub gpu: &'static Gpu,
    clock: Clock,
    tick: Tick,
    /// `None` only while dropping.
    stream: Option<Box<dyn Stream>>,
    /// The commands that have not been waited for, numbered as the stream numbers them.
    outstanding: Vec<Outstanding>,
    aligner: Aligner,
    condition: Condition,
    /// Whether a command that is refused leaves those before it to be waited for.
    pub(super) survives_refusals: bool,
    has_launched: bool,
    last_wait: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Sound,
    Failed,
    /// It failed, and the driver would not confirm that its commands have ended.
    Runaway,
}

impl CommandQueue {
    pub fn open(gpu: &'static Gpu, recorder: &Recorder) -> Result<Self> {
        gpu.check_process()?;
        let tick = gpu.tick()?.filter(|_| recorder.device_counters);
        let clock = if tick.is_some() { Clock::Device } else { Clock::Host };
        Ok(Self {
            gpu,
            clock,
            tick: tick.unwrap_or(Tick::NANOSECOND),
            stream: Some(gpu.take_stream(clock)?),
            outstanding: Vec::new(),
            aligner: Aligner::default(),
            condition: Condition::Sound,
            survives_refusals: false,
            has_launched: false,
            last_wait: Duration::ZERO,
        })
    }

    /// Whether the driver has accepted a launch, so that device memory may have changed.
    pub fn has_launched(&self) -> bool {
        self.has_launched
    }

    /// When the last wait ended. A tiny call cannot afford to read the clock at will.
    pub fn last_wait(&self) -> Duration {
        self.last_wait
    }

    /// Whether, after a failure, commands may still be running.
    pub(super) fn is_runaway(&self) -> bool {
        self.condition == Condition::Runaway
    }

    /// Calls `enqueue`, which gives the stream this one command.
    pub fn enqueue(
        &mut self,
        recorder: &Recorder,
        command: Command,
        enqueue: impl FnOnce(&mut dyn Stream) -> Result<()>,
    ) -> Result<()> {
        let is_launch = command.kind == NdRangeKernel;
        // Some drivers refuse an empty transfer.
        if command.bytes == 0 && !is_launch {
            return Ok(());
        }
        let queued = recorder.now();
        match self.survives_refusals {
            true => enqueue(self.stream()),
            false => self.or_abort(enqueue),
        }?;
        self.has_launched |= is_launch;
        let returned = command.blocks.then(|| recorder.now());
        self.outstanding.push(Outstanding { command, queued, returned });
        Ok(())
    }

    pub fn write(
        &mut self,
        recorder: &Recorder,
        label: Label,
        from: Source<'_>,
        to: Place<'_>,
    ) -> Result<()> {
        let command = Command { kind: WriteBuffer, label, bytes: from.len(), blocks: true };
        self.enqueue(recorder, command, |stream| stream.write(from, to))
    }

    pub fn read(
        &mut self,
        recorder: &Recorder,
        label: Label,
        from: Place<'_>,
        to: Destination<'_>,
    ) -> Result<()> {
        let command = Command { kind: ReadBuffer, label, bytes: to.len(), blocks: true };
        self.enqueue(recorder, command, |stream| stream.read(from, to))
    }

    /// Starts to repeat `element` over `bytes` from `to`, which are a multiple of it, as its offset is.
    pub fn fill(
        &mut self,
        recorder: &Recorder,
        label: Label,
        element: &[u8],
        (to, start): Place<'_>,
        bytes: usize,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let command = |bytes| Command { kind: FillBuffer, label, bytes, blocks: false };
        let sizes = (0..=self.gpu.properties.max_pattern.ilog2()).rev().map(|power| 1 << power);
        let mut patterns = sizes.filter_map(|size| element.get(..size));
        let repeats = |pattern: &&[u8]| element.chunks(pattern.len()).all(|part| part == *pattern);
        if let Some(pattern) = patterns.find(repeats).filter(|_| start + bytes <= MAX_FILL_END) {
            let fill = |stream: &mut dyn Stream| stream.fill(pattern, (to, start), bytes);
            return self.enqueue(recorder, command(bytes), fill);
        }
        // The driver cannot do it, so copies double what is there.
        self.write(recorder, Label::Unlisted, element.into(), (to, start))?;
        let mut done = element.len();
        while done < bytes {
            let more = done.min(bytes - done);
            let copy = |stream: &mut dyn Stream| stream.copy((to, start), (to, start + done), more);
            self.enqueue(recorder, command(more), copy)?;
            done += more;
        }
        Ok(())
    }

    /// Starts a copy within the device, which no report lists.
    pub fn copy(
        &mut self,
        recorder: &Recorder,
        [from, to]: [Place<'_>; 2],
        bytes: usize,
    ) -> Result<()> {
        let command = Command { kind: FillBuffer, label: Label::Unlisted, bytes, blocks: false };
        self.enqueue(recorder, command, |stream| stream.copy(from, to, bytes))
    }

    /// The number of commands since the last wait.
    pub fn outstanding(&self) -> usize {
        self.outstanding.len()
    }

    /// Tells the device of the commands so far, so that they run without a wait.
    pub fn flush(&mut self) -> Result<()> {
        self.stream().flush()
    }

    /// Waits for one outstanding transfer, counted from the last [`Self::wait`].
    pub(super) fn wait_for(&mut self, command: usize) -> Result<()> {
        self.or_abort(|stream| stream.wait_for(command))
    }

    /// Waits for every command, and adds them to the timeline.
    pub fn wait(&mut self, recorder: &mut Recorder) -> Result<()> {
        let mut timeline = std::mem::take(&mut recorder.timeline);
        let outcome = self.wait_into(recorder, |_, ended| ended.add_to(&mut timeline));
        recorder.timeline = timeline;
        outcome
    }

    /// Waits for every command, and gives each that is listed to `report` with its number.
    pub(super) fn wait_into(
        &mut self,
        recorder: &Recorder,
        report: impl FnMut(usize, Ended),
    ) -> Result<()> {
        if self.outstanding.is_empty() {
            return Ok(());
        }
        self.or_abort(|stream| stream.wait())?;
        self.last_wait = recorder.now();
        self.report(report);
        self.clear();
        Ok(())
    }

    /// Times the commands, which have just ended.
    fn report(&mut self, mut report: impl FnMut(usize, Ended)) {
        let counted = self.stream.as_deref().filter(|_| self.clock == Clock::Device);
        let listed = self.outstanding.iter().enumerate().filter_map(|(number, each)| {
            let Label::Named(label) = each.command.label else { return None };
            Some((number, label, each))
        });
        let (done, mut left) = (self.last_wait, listed.clone().count() as u32);
        for (number, label, &Outstanding { command, queued, returned }) in listed {
            let counters = counted.and_then(|stream| stream.counters(number));
            let at = counters.and_then(|at| self.aligner.place(self.tick.nanos(at), queued, done));
            let at = at.unwrap_or_else(|| match returned {
                Some(returned) => self.aligner.place_by_host(queued, returned, 1),
                None => self.aligner.place_by_host(queued, done, left),
            });
            let by_counters = self.aligner.used_counters_only();
            report(number, Ended { command, label, at, by_counters });
            left -= 1;
        }
    }

    fn or_abort(&mut self, work: impl FnOnce(&mut dyn Stream) -> Result<()>) -> Result<()> {
        work(self.stream()).inspect_err(|_| self.abort())
    }

    /// Lets the outstanding commands end, whatever comes of them, and retires the stream.
    fn abort(&mut self) {
        let condition = if self.stream().drain() { Condition::Failed } else { Condition::Runaway };
        self.condition = self.condition.max(condition);
        self.gpu.suspect();
        self.clear();
    }

    fn clear(&mut self) {
        self.outstanding.clear();
        self.stream().clear();
    }

    fn stream(&mut self) -> &mut dyn Stream {
        self.stream.as_deref_mut().expect("only `drop` takes the stream")
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        if !self.outstanding.is_empty() {
            self.abort();
        }
        if let Some(stream) = self.stream.take().filter(|_| self.condition == Condition::Sound) {
            self.gpu.return_stream(self.clock, stream);
        }
    }
}
