//! The threads that run submitted kernels. They come when needed and leave when idle.
//!
//! They are not rayon's: they block on devices, and `Device::cpu()` needs rayon's for its work. The
//! locks are std's, because a forked child would inherit `parking_lot`'s list of sleeping threads.

use crate::Result;
use crate::process::fork::Generation;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

pub(super) const MAX_WORKERS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(1);

/// Does a run, or fails it with the error that it is given. It must not panic.
pub(super) type Job = Box<dyn FnOnce(Result<()>) + Send>;

/// Names a job that has been given to [`spawn`].
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    number: u64,
    pub generation: Generation,
}

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    new_job: Condvar,
    /// The pool of a forked child, to which this one's threads are lost.
    successor: OnceLock<Box<Pool>>,
}

#[derive(Default)]
struct State {
    /// By the numbers of their tickets.
    jobs: BTreeMap<u64, Job>,
    tickets: u64,
    workers: usize,
    idle: usize,
}

thread_local! {
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job` in the background. Workers take jobs in the order in which they came.
pub(super) fn spawn(job: Job) -> Ticket {
    let generation = Generation::current();
    let pool = Pool::of(generation);
    let mut state = pool.lock();
    let number = state.tickets;
    state.tickets += 1;
    state.jobs.insert(number, job);
    pool.new_job.notify_one();
    pool.grow(state);
    Ticket { number, generation }
}

/// Takes a job back, unless it has started.
pub(super) fn reclaim(ticket: Ticket) -> Option<Job> {
    Pool::of(ticket.generation).lock().jobs.remove(&ticket.number)
}

/// Whether this thread is one of the workers.
pub(super) fn is_worker() -> bool {
    IS_WORKER.get()
}

/// A thread for submitted runs.
pub(super) fn builder() -> thread::Builder {
    thread::Builder::new().name("kernite-submit".into())
}

impl Pool {
    fn of(generation: Generation) -> &'static Self {
        static FIRST: OnceLock<Box<Pool>> = OnceLock::new();
        let first = FIRST.get_or_init(Box::default);
        (0..generation.number()).fold(first, |pool, _| pool.successor.get_or_init(Box::default))
    }

    /// Starts a worker if a job needs one and there is room.
    fn grow(&'static self, mut state: MutexGuard<'_, State>) {
        if state.jobs.len() <= state.idle || state.workers == MAX_WORKERS {
            return;
        }
        let Err(error) = builder().spawn(|| self.work()) else {
            return state.workers += 1;
        };
        let workers = state.workers;
        let stranded = if workers == 0 { std::mem::take(&mut state.jobs) } else { BTreeMap::new() };
        drop(state);
        tracing::warn!(target: "kernite", %error, workers, "no thread could start for `submit`");
        stranded.into_values().for_each(|job| job(Ok(())));
    }

    fn work(&self) {
        IS_WORKER.set(true);
        loop {
            let mut state = self.lock();
            state.idle += 1;
            let waited = self.new_job.wait_timeout_while(state, PATIENCE, |s| s.jobs.is_empty());
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
            state.idle -= 1;
            let Some((_, job)) = state.jobs.pop_first() else {
                return state.workers -= 1;
            };
            drop(state);
            job(Ok(()));
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
