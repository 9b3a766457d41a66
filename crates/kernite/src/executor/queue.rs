//! Calls that run in order, and that the caller need not wait for.

use super::{Executor, Failure, Ran};
use crate::catalog::KernelType;
use crate::dispatch::{Dispatch, Progress};
use crate::gpu::device::Backlog;
use crate::recorder::Recorder;
use crate::{Kernel, NdRange, ProfileRegistry, Result, output};
use kernite_profile::recording::{self, Account, Run};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

/// Runs kernels in order, as [`Executor::execute`] would, without waiting for each.
///
/// Whatever next uses a `Buffer` comes after the queued work on it, be that the host, another queue
/// or another thread. Dropping a queue waits for it, and logs an error that nobody took.
///
/// ```
/// use kernite::prelude::*;
///
/// #[derive(KernelArgs)]
/// struct Double<'a>(&'a mut Buffer<u32>);
///
/// #[kernel]
/// impl Kernel for Double<'_> {
///     fn run(&mut self, item: WorkItem) {
///         self.0[item.global_id(0)] *= 2;
///     }
/// }
///
/// let (queue, mut x) = (Executor::new()?.queue(), Buffer::from(vec![1, 3]));
/// for _ in 0..10 {
///     queue.enqueue(&mut Double(&mut x), 2)?;
/// }
/// assert_eq!(x.read()?, [1024, 3072]);
/// queue.finish()?;
/// # Ok::<(), kernite::Error>(())
/// ```
pub struct Queue {
    pub(super) executor: Executor,
    pub(super) backlog: Arc<Backlog>,
    /// The calls that have yet to be recorded, oldest first.
    unrecorded: RefCell<VecDeque<Call>>,
}

/// Where a call is booked.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub account: fn(&ProfileRegistry) -> Account,
    record: fn(&ProfileRegistry, Run),
}

/// One run in the registry, in the making.
pub(super) struct Call {
    /// `None` for the launches of a call that has failed.
    pub row: Option<Row>,
    pub run: Run,
    /// The parts that follow `run`; `None` stands for the next that ends in the backlog.
    pub rest: VecDeque<Option<Run>>,
}

impl Row {
    pub fn of<K: ?Sized>() -> Self {
        let record = |registry: &_, run| drop(recording::success::<K>(registry, run));
        Self { account: Account::of::<K>, record }
    }
}

impl Queue {
    pub(super) fn new(executor: Executor) -> Self {
        Self { executor, backlog: Backlog::new(), unrecorded: RefCell::default() }
    }

    /// Runs `kernel` over `range` after the calls before it.
    ///
    /// On a GPU this returns once the launch is under way, unless the kernel prints, writes to a
    /// field in host memory or has over 256 passes. The other devices run it before they return.
    ///
    /// # Errors
    /// As [`Executor::execute`], as far as they are known yet. Or else the failure of an earlier
    /// call, and then this one runs nothing. Calls from that failure until now are not runs, and
    /// what they write holds valid but unspecified values. Each failure is given once.
    pub fn enqueue<K: Kernel>(&self, kernel: &mut K, range: impl Into<NdRange>) -> Result<()> {
        let (row, progress) = (Row::of::<K>(), Progress::default());
        self.record()?;
        let account = || (row.account)(&self.executor.registry);
        let dispatch = self.dispatch(range.into(), &progress);
        let run = || self.executor.run(KernelType::of::<K>(), kernel, dispatch, &account);
        let outcome = output::redirect(None, run).map(|Ran { run, is_deferred }| {
            self.add(Call {
                row: Some(row),
                run,
                rest: is_deferred.then_some(None).into_iter().collect(),
            })
        });
        self.conclude(row, outcome)
    }

    /// Waits for every call, and records each as a run.
    ///
    /// # Errors
    /// The first failure that has not been given yet. The queue then works again.
    pub fn finish(&self) -> Result<()> {
        // `record` gives the same error, and takes it.
        _ = self.backlog.wait();
        self.record()
    }

    pub(super) fn dispatch<'a>(&'a self, range: NdRange, progress: &'a Progress) -> Dispatch<'a> {
        let recorder = Recorder::start(self.executor.device_counters);
        let mut dispatch = Dispatch::new(range, recorder, progress);
        dispatch.backlog = Some(&self.backlog);
        dispatch
    }

    pub(super) fn add(&self, call: Call) {
        self.unrecorded.borrow_mut().push_back(call);
    }

    /// Ends a call. If it has failed and so has an earlier one, the caller is told of the earlier.
    /// A call that is under way gives neither, as one that does must have run nothing.
    pub(super) fn conclude<T>(&self, row: Row, outcome: Result<T, Failure>) -> Result<T> {
        match outcome {
            Ok(_) => self.record_ended(),
            Err(_) => self.record()?,
        }
        outcome.map_err(|failure| failure.counted(&(row.account)(&self.executor.registry)))
    }

    /// Records the calls that are known to have ended, up to one that has failed, and fails then.
    pub(super) fn record(&self) -> Result<()> {
        self.record_ended();
        let Some(error) = self.backlog.take_failure() else { return Ok(()) };
        if let Some(Call { row: Some(row), run, .. }) = self.unrecorded.take().pop_front() {
            (row.account)(&self.executor.registry).failed(Some(&run.device));
        }
        Err(error)
    }

    fn record_ended(&self) {
        // Observers may use the queue, so nothing of it is borrowed while they run.
        while let Some(Call { row, run, .. }) = self.next_ended() {
            if let Some(row) = row {
                (row.record)(&self.executor.registry, run);
            }
        }
    }

    fn next_ended(&self) -> Option<Call> {
        let mut unrecorded = self.unrecorded.borrow_mut();
        let Call { run, rest, .. } = unrecorded.front_mut()?;
        while let Some(part) = rest.front_mut() {
            run.append(part.take().or_else(|| self.backlog.take_ended())?);
            rest.pop_front();
        }
        unrecorded.pop_front()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Err(error) = self.finish() {
            tracing::error!(target: "kernite", %error, "a queue was dropped after a failure");
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("executor", &self.executor).finish_non_exhaustive()
    }
}
