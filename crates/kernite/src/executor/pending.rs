//! A run in the background. Callbacks and wakers are user code, and run with no lock held.

use super::waiting;
use super::workers::{self, Ticket};
use crate::dispatch::Progress;
use crate::output::{self, Spool};
use crate::process::exit::Visit;
use crate::{ProfileReport, Result};
use kernite_profile::recording::panic_message;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};
use std::{fmt, mem};

/// How often a waiting thread of rayon's looks for work.
const GLANCE: Duration = Duration::from_micros(200);
/// How often another thread looks whether its run can still get a worker.
const REVIEW: Duration = Duration::from_millis(10);
/// After so long, a run may be waiting for the very thread that waits for it.
const STALL: Duration = Duration::from_millis(200);

/// How far a submitted run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It waits for a thread.
    Queued,
    /// It is being made ready for a device.
    Submitted,
    /// A device has it.
    Running,
    /// It succeeded.
    Complete,
    /// It failed or was cancelled.
    Error,
}

/// A run that [`Executor::submit`](crate::Executor::submit) started. Wait for it or await it; if dropped, it still finishes.
pub struct Pending<K> {
    shared: Arc<Shared<K>>,
    ticket: Ticket,
}

struct Shared<K> {
    progress: Progress,
    state: Mutex<State<K>>,
    /// Closed once the outcome is released.
    spool: Arc<Spool>,
}

struct State<K> {
    /// Never `Running`, which `Progress` tells.
    status: Status,
    outcome: Option<(K, Result<ProfileReport>)>,
    callbacks: Vec<Box<dyn FnOnce(Status) + Send>>,
    /// The thread that is running the callbacks. Until it is done, only it may take the outcome.
    announcer: Option<ThreadId>,
    waker: Option<Waker>,
}

impl<K: Send + 'static> Pending<K> {
    /// Calls `run`, which must not panic, in the background. It is told if it has been refused.
    /// `uses_driver` if it may enter one.
    pub(super) fn start(
        mut kernel: K,
        uses_driver: bool,
        run: impl FnOnce(&mut K, &Progress, Result<()>) -> Result<ProfileReport> + Send + 'static,
    ) -> Self {
        let state = Mutex::new(State {
            status: Status::Queued,
            outcome: None,
            callbacks: Vec::new(),
            announcer: None,
            waker: None,
        });
        let shared =
            Arc::new(Shared { progress: Progress::default(), state, spool: Arc::default() });
        let (own, visit) = (shared.clone(), uses_driver.then(Visit::expect).flatten());
        let job = move |admission| {
            own.state.lock().status = Status::Submitted;
            // A thread that does the run while it waits may itself hold standard output's lock.
            let spool = waiting::is_in_background().then(|| own.spool.clone());
            let result = output::redirect(spool, || run(&mut kernel, &own.progress, admission));
            contain("a waker or a kernel's `Drop`", move || own.finish(kernel, result));
        };
        let ticket = workers::spawn(match visit {
            Some(visit) => Box::new(|admission| visit.make(|| job(admission))),
            None => Box::new(job),
        });
        Self { shared, ticket }
    }
}

impl<K> Pending<K> {
    /// How far the run has come.
    pub fn status(&self) -> Status {
        match self.shared.state.lock().status {
            Status::Submitted if self.shared.progress.running.load(Relaxed) => Status::Running,
            status => status,
        }
    }

    /// Calls `callback` with the final status: on the run's thread before [`Self::wait`] returns,
    /// or here and now if the run is over. If it panics, that is logged and harms nothing.
    pub fn on_complete(&self, callback: impl FnOnce(Status) + Send + 'static) {
        let mut state = self.shared.state.lock();
        match state.status {
            status @ (Status::Complete | Status::Error) => {
                drop(state);
                contain("a completion callback", || callback(status));
            }
            _ => state.callbacks.push(Box::new(callback)),
        }
    }

    /// The number of passes that are known to be complete.
    pub fn completed_passes(&self) -> usize {
        self.shared.progress.passes.load(Relaxed)
    }

    /// Stops the run between passes: the data holds [`Self::completed_passes`] whole passes, and
    /// the result is [`Cancelled`](crate::ErrorKind::Cancelled). A run whose last pass is under way
    /// still succeeds.
    pub fn cancel(&self) {
        self.shared.progress.cancelled.store(true, Relaxed);
    }

    /// Blocks until the run is over, and gives back the kernel with the result.
    ///
    /// A thread of rayon's, or one that is in an observer or callback of a submitted run, does the
    /// run itself if that has not started. Otherwise a thread of rayon's runs other tasks meanwhile,
    /// as it does in `rayon::join`.
    ///
    /// The caller may hold standard output's lock, unless the kernel prints and runs as written, or
    /// an observer or a callback prints.
    ///
    /// # Panics
    /// If this future has already been polled to its end, or if the run was unfinished when this
    /// process was forked from the one that submitted it.
    pub fn wait(self) -> (K, Result<ProfileReport>) {
        let (Shared { state, spool, .. }, began) = (&*self.shared, Instant::now());
        let is_queued = || state.lock().status == Status::Queued;
        while !self.is_over(&state.lock()) {
            if is_queued() {
                waiting::take_over(self.ticket);
            }
            if state.lock().is_released() {
                break;
            }
            match waiting::yield_now(began.elapsed() > STALL) {
                Some(rayon::Yield::Executed) => {}
                Some(rayon::Yield::Idle) => spool.serve(GLANCE),
                None => spool.serve(if is_queued() { REVIEW } else { Duration::MAX }),
            }
        }
        state.lock().outcome.take().expect("a finished `Pending` gives its outcome once")
    }

    /// Whether the outcome can be taken. It panics if that will never be so.
    fn is_over(&self, state: &State<K>) -> bool {
        let is_over = state.is_released();
        assert!(
            is_over || !self.ticket.generation.is_past(),
            "this run was submitted before a `fork`, and goes on only in the parent process"
        );
        is_over
    }
}

impl<K> Future for Pending<K> {
    type Output = (K, Result<ProfileReport>);

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut waker = Some(context.waker().clone());
        let mut state = self.shared.state.lock();
        if self.is_over(&state) {
            let outcome = state.outcome.take();
            return Poll::Ready(outcome.expect("a finished `Pending` gives its outcome once"));
        }
        mem::swap(&mut state.waker, &mut waker);
        Poll::Pending
    }
}

impl<K> State<K> {
    fn is_released(&self) -> bool {
        matches!(self.status, Status::Complete | Status::Error)
            && self.announcer.is_none_or(|announcer| announcer == thread::current().id())
    }
}

impl<K> Shared<K> {
    fn finish(&self, kernel: K, result: Result<ProfileReport>) {
        let status = if result.is_ok() { Status::Complete } else { Status::Error };
        let callbacks = {
            let mut state = self.state.lock();
            state.status = status;
            state.outcome = Some((kernel, result));
            state.announcer = Some(thread::current().id());
            mem::take(&mut state.callbacks)
        };
        for callback in callbacks {
            contain("a completion callback", || callback(status));
        }
        let waker = {
            let mut state = self.state.lock();
            state.announcer = None;
            state.waker.take()
        };
        self.spool.close();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

/// Runs user code whose panic must not stop the thread.
fn contain(what: &str, work: impl FnOnce()) {
    if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
        tracing::error!(target: "kernite", cause = panic_message(&*panic), "{what} panicked");
    }
}

impl<K> fmt::Debug for Pending<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending")
            .field("status", &self.status())
            .field("completed_passes", &self.completed_passes())
            .finish_non_exhaustive()
    }
}
