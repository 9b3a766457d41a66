//! A run in the background. Callbacks and wakers are user code, and run with no lock held.

use super::workers;
use crate::dispatch::Progress;
use crate::exit::Visit;
use crate::{ProfileReport, Result};
use kernite_profile::recording::panic_message;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::thread::{self, ThreadId};
use std::time::Duration;
use std::{fmt, mem};

/// How often a waiting thread of rayon's looks for work.
const GLANCE: Duration = Duration::from_micros(200);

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
pub struct Pending<K>(Arc<Shared<K>>);

struct Shared<K> {
    progress: Progress,
    state: Mutex<State<K>>,
    released: Condvar,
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
    /// Calls `run`, which must not panic, in the background. `uses_driver` if it may enter one.
    pub(super) fn start(
        mut kernel: K,
        uses_driver: bool,
        run: impl FnOnce(&mut K, &Progress) -> Result<ProfileReport> + Send + 'static,
    ) -> Self {
        let state = Mutex::new(State {
            status: Status::Queued,
            outcome: None,
            callbacks: Vec::new(),
            announcer: None,
            waker: None,
        });
        let shared =
            Arc::new(Shared { progress: Progress::default(), state, released: Condvar::new() });
        let pending = Self(shared.clone());
        let visit = uses_driver.then(Visit::expect).flatten();
        let job = move || {
            shared.state.lock().status = Status::Submitted;
            let result = run(&mut kernel, &shared.progress);
            contain("a waker or a kernel's `Drop`", move || shared.finish(kernel, result));
        };
        workers::spawn(match visit {
            Some(visit) => Box::new(|| visit.make(job)),
            None => Box::new(job),
        });
        pending
    }
}

impl<K> Pending<K> {
    /// How far the run has come.
    pub fn status(&self) -> Status {
        match self.0.state.lock().status {
            Status::Submitted if self.0.progress.running.load(Relaxed) => Status::Running,
            status => status,
        }
    }

    /// Calls `callback` with the final status: on the run's thread before [`Self::wait`] returns,
    /// or here and now if the run is over. If it panics, that is logged and harms nothing.
    pub fn on_complete(&self, callback: impl FnOnce(Status) + Send + 'static) {
        let mut state = self.0.state.lock();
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
        self.0.progress.passes.load(Relaxed)
    }

    /// Stops the run between passes: the data holds [`Self::completed_passes`] whole passes, and
    /// the result is [`Cancelled`](crate::ErrorKind::Cancelled). A run whose last pass is under way
    /// still succeeds.
    pub fn cancel(&self) {
        self.0.progress.cancelled.store(true, Relaxed);
    }

    /// Blocks until the run is over, and gives back the kernel with the result. A thread of
    /// rayon's runs other tasks meanwhile, as it does in `rayon::join`.
    ///
    /// # Panics
    /// If this future has already been polled to its end.
    pub fn wait(self) -> (K, Result<ProfileReport>) {
        if !self.0.state.lock().is_released() {
            workers::stand_aside(|| self.block());
        }
        let outcome = self.0.state.lock().outcome.take();
        outcome.expect("a finished `Pending` gives its outcome once")
    }

    fn block(&self) {
        let mut state = self.0.state.lock();
        while !state.is_released() {
            // The run may need this very thread of rayon's, which therefore keeps working.
            match MutexGuard::unlocked(&mut state, rayon::yield_now) {
                _ if state.is_released() => {}
                Some(rayon::Yield::Executed) => {}
                Some(rayon::Yield::Idle) => _ = self.0.released.wait_for(&mut state, GLANCE),
                None => self.0.released.wait(&mut state),
            }
        }
    }
}

impl<K> Future for Pending<K> {
    type Output = (K, Result<ProfileReport>);

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut waker = Some(context.waker().clone());
        let mut state = self.0.state.lock();
        if state.is_released() {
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
        self.released.notify_all();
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
