//! Work that has been given to a device, and that no call waits for.
//!
//! Whoever first needs a result *settles* the backlog: it waits for all of it, times each job and
//! looks for a fault. Any thread may do that. What came of the jobs stays for the backlog's owner.

use super::allocation::Allocation;
use super::gpu::{Gpu, Unwatched};
use super::queue::{CommandQueue, Label};
use crate::recorder::Recorder;
use crate::{Error, Result};
use kernite_ir::report::faulty_launch;
use kernite_profile::recording::{Run, Timeline};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

/// The size of the one record in which any job may leave a fault.
pub(crate) const FAULT_WORDS: usize = 64;
/// With so many outstanding, the next job first waits. That bounds the memory of a long queue.
const MAX_COMMANDS: usize = 1024;

pub(crate) struct Backlog {
    state: Mutex<State>,
    /// The number of jobs that have ended.
    settled: AtomicU64,
}

/// What a backlog needs to know of a launch.
pub(crate) trait Job: Send {
    /// Whether it may write to the fault record.
    fn may_fault(&self) -> bool;

    /// The error of its fault record, or else of a driver that failed.
    fn error(&self, cause: Result<&[u64]>) -> Error;

    /// Is told of its commands, if it succeeded.
    fn ended(&self, timeline: &Timeline);
}

/// One job in a backlog.
#[derive(Clone)]
pub(crate) struct Ticket {
    backlog: Arc<Backlog>,
    number: u64,
}

/// What a job is enqueued with.
pub(crate) struct Batch<'a> {
    pub queue: &'a mut CommandQueue,
    pub clock: &'a Recorder,
    /// The fault record if the job needs it, and the number that it is to leave there.
    pub fault: Option<(&'a Allocation, u32)>,
}

struct State {
    epoch: Instant,
    /// Is there while jobs are unsettled.
    queue: Option<CommandQueue>,
    /// Holds no fault but those of the unsettled jobs.
    record: Option<(&'static Gpu, Allocation)>,
    unsettled: Vec<Entry>,
    /// The commands of each launch that has succeeded.
    ended: VecDeque<Run>,
    /// The first job that failed. Later ones are not runs.
    failure: Option<(u64, Error)>,
}

struct Entry {
    /// The number of commands up to its last.
    commands: usize,
    memories: Vec<Arc<Allocation>>,
    /// A copy has none.
    job: Option<Box<dyn Job>>,
    /// Whether its caller already has an error for it. It is then the last.
    is_refused: bool,
}

impl Backlog {
    pub fn new() -> Arc<Self> {
        let (queue, record, unsettled, ended, failure) = Default::default();
        let state = State { epoch: Instant::now(), queue, record, unsettled, ended, failure };
        Arc::new(Self { state: Mutex::new(state), settled: 0.into() })
    }

    /// Settles it if it has no room for a job on `gpu`.
    pub fn make_room(&self, gpu: &Gpu) -> Result<()> {
        self.make_room_in(&mut self.state.lock(), gpu)
    }

    fn make_room_in(&self, state: &mut State, gpu: &Gpu) -> Result<()> {
        let is_full =
            |queue: &CommandQueue| queue.gpu != gpu || queue.outstanding() >= MAX_COMMANDS;
        if state.queue.as_ref().is_some_and(is_full) {
            self.settle_in(state);
        }
        state.failure.as_ref().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// Lets `enqueue` give `gpu` the commands of a job, which uses `memories` until it ends. If
    /// the driver refuses one, those before it have ended when this returns.
    pub fn push(
        self: &Arc<Self>,
        (gpu, device_counters): (&'static Gpu, bool),
        memories: Vec<Arc<Allocation>>,
        job: Option<Box<dyn Job>>,
        enqueue: impl FnOnce(Batch<'_>) -> Result<()>,
    ) -> Result<Ticket> {
        let state = &mut *self.state.lock();
        self.make_room_in(state, gpu)?;
        let clock = &Recorder::since(state.epoch, device_counters);
        let may_fault = job.as_ref().is_some_and(|job| job.may_fault());
        if may_fault && state.record.as_ref().is_none_or(|(own, _)| *own != gpu) {
            state.record = Some((gpu, gpu.allocate_with(&[0; FAULT_WORDS * size_of::<u64>()])?));
        }
        let queue = state.queue.take().map_or_else(|| CommandQueue::open(gpu, clock), Ok)?;
        let (queue, position) = (state.queue.insert(queue), state.unsettled.len());
        queue.survives_refusals = true;
        let record = state.record.as_ref().filter(|_| may_fault);
        let fault = record.map(|(_, record)| (record, position as u32));
        let outcome = enqueue(Batch { queue, clock, fault }).and_then(|()| queue.flush());
        state.unsettled.push(Entry {
            commands: queue.outstanding(),
            memories,
            job,
            is_refused: outcome.is_err(),
        });
        let number = self.settled.load(Ordering::Relaxed) + position as u64;
        outcome.inspect_err(|_| self.settle_in(state))?;
        gpu.admit_unwatched(Arc::downgrade(self) as _);
        Ok(Ticket { backlog: self.clone(), number })
    }

    /// Adds a copy of `bytes` from the first place to the second.
    pub fn copy(
        self: &Arc<Self>,
        gpu: &'static Gpu,
        places: [(Arc<Allocation>, usize); 2],
        bytes: usize,
    ) -> Result<Ticket> {
        let (memories, counted) = (Vec::from_iter(places.iter().map(|it| it.0.clone())), true);
        self.push((gpu, counted), memories, None, |Batch { queue, clock, .. }| {
            queue.copy(clock, places.each_ref().map(|(memory, offset)| memory.at(*offset)), bytes)
        })
    }

    /// Waits for all jobs, and fails if one has.
    pub fn wait(&self) -> Result<()> {
        let state = &mut *self.state.lock();
        self.settle_in(state);
        state.failure.as_ref().map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// The commands of the next launch, if that is known to have succeeded.
    pub fn take_ended(&self) -> Option<Run> {
        self.state.lock().ended.pop_front()
    }

    /// The failure of the next launch, if that is known. The backlog then works again.
    pub fn take_failure(&self) -> Option<Error> {
        let mut state = self.state.lock();
        let is_next = state.ended.is_empty();
        state.failure.take_if(|_| is_next).map(|(_, error)| error)
    }

    fn settle_in(&self, state: &mut State) {
        let Some(mut queue) = state.queue.take() else { return };
        let (mut entries, mut words) = (std::mem::take(&mut state.unsettled), [0; FAULT_WORDS]);
        let (count, gpu) = (entries.len(), queue.gpu);
        let first = self.settled.load(Ordering::Relaxed);
        let outcome = match gpu.check_process() {
            Ok(()) => state.watch(&mut queue, &entries, &mut words),
            Err(forked) => {
                std::mem::forget((queue, state.record.take()));
                Err(forked)
            }
        };
        let refused = entries.pop_if(|entry| entry.is_refused);
        // A driver that fails does not tell which launch it was.
        let failure = match &outcome {
            Ok(_) => faulty_launch(&words).map(|launch| (launch as usize, Ok(&words[..]))),
            Err(error) => Some((0, Err(error.clone()))),
        };
        let succeeded = failure.as_ref().map_or(count, |(position, _)| *position);
        for (entry, run) in entries.iter().zip(outcome.unwrap_or_default()).take(succeeded) {
            entry.job.iter().for_each(|job| job.ended(&run.timeline));
            state.ended.extend(entry.job.as_ref().map(|_| run));
        }
        match failure {
            // The memory is not recycled, as a driver that has failed may still write to it.
            Some((position, cause)) => {
                state.record = None;
                let error = blame(&entries[position.min(entries.len())..], cause);
                state.failure = error.map(|it| (first + position as u64, it.having_touched_data()));
            }
            None => {
                let memories = entries.into_iter().chain(refused).flat_map(|entry| entry.memories);
                memories.for_each(|memory| gpu.release(memory));
            }
        }
        self.settled.store(first + count as u64, Ordering::Release);
    }
}

impl State {
    /// Waits for the commands of `entries`, and gives those of each as a run. It reads the fault
    /// record into `words` if that is in use.
    fn watch(
        &self,
        queue: &mut CommandQueue,
        entries: &[Entry],
        words: &mut [u64],
    ) -> Result<Vec<Run>> {
        let (clock, device) = (Recorder::since(self.epoch, true), &queue.gpu.properties.info);
        let mut runs = vec![Run::empty(device.clone(), self.epoch); entries.len()];
        let (mut position, mut start) = (0, None);
        queue.survives_refusals = false;
        if let Some((_, record)) = &self.record
            && entries.iter().flat_map(|entry| &entry.job).any(|job| job.may_fault())
        {
            queue.read(&clock, Label::Unlisted, record.at(0), words.into())?;
        }
        queue.wait_into(&clock, |number, mut command| {
            while entries[position].commands <= number {
                (position, start) = (position + 1, None);
            }
            let (run, start) = (&mut runs[position], *start.get_or_insert(command.at[2]));
            (run.ended, run.execution) = (self.epoch + command.at[3], command.at[3] - start);
            command.at = command.at.map(|time| time.saturating_sub(start));
            command.add_to(&mut run.timeline);
        })?;
        Ok(runs)
    }
}

/// The error of the first launch among `entries`, or else of their copies.
fn blame(entries: &[Entry], cause: Result<&[u64]>) -> Option<Error> {
    match entries.iter().find_map(|entry| entry.job.as_ref()) {
        Some(job) => Some(job.error(cause)),
        None => {
            cause.err().filter(|_| !entries.is_empty()).map(|it| it.context("copying a Buffer"))
        }
    }
}

impl Unwatched for Backlog {
    fn settle(&self) {
        self.settle_in(&mut self.state.lock());
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.settle();
    }
}

impl Ticket {
    pub fn backlog(&self) -> Arc<Backlog> {
        self.backlog.clone()
    }

    pub fn is_in(&self, backlog: Option<&Arc<Backlog>>) -> bool {
        backlog.is_some_and(|backlog| Arc::ptr_eq(backlog, &self.backlog))
    }

    pub fn is_over(&self) -> bool {
        self.number < self.backlog.settled.load(Ordering::Acquire)
    }

    /// Waits for the job, and then does [`Self::check`].
    pub fn wait(&self) -> Result<()> {
        if !self.is_over() {
            self.backlog.settle();
        }
        self.check()
    }

    /// Fails if the job is known to have come after a failure that has yet to be taken.
    pub fn check(&self) -> Result<()> {
        if !self.is_over() {
            return Ok(());
        }
        match &self.backlog.state.lock().failure {
            Some((first, error)) if *first <= self.number => Err(error.clone()),
            _ => Ok(()),
        }
    }
}
