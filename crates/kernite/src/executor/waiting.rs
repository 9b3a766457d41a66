//! What a thread does while it waits for a submitted run that may need that very thread.
//!
//! A worker may wait for a job that is queued behind it, and a run may hand work to the rayon pool
//! whose thread waits for it. So such a thread does the job itself if nobody has started it, and a
//! thread of rayon's otherwise runs other tasks. Either may lead to another wait on the same stack,
//! so both are bounded.

use super::workers::{self, Job, Ticket};
use crate::{Error, ErrorKind, output};
use std::cell::Cell;
use std::sync::mpsc;

/// Up to this depth a thread runs rayon's other tasks at once. It is above the number of workers,
/// so that it is not reached just because all their runs wait for the pool.
const MAX_YIELDS: usize = 24;
/// At each multiple of this depth, a job gets a new thread for its stack.
const DEPTH_PER_STACK: usize = 32;
/// At this depth a job is refused.
const MAX_DEPTH: usize = 1024;

thread_local! {
    /// The waits within which this thread is working.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Sees to the job of `ticket`, if it has not started and this thread must not just block.
pub(super) fn take_over(ticket: Ticket) {
    let depth = DEPTH.get() + 1;
    let is_needed = depth > 1 || workers::is_worker() || rayon::current_thread_index().is_some();
    // Workers that all wait for standard output may be waiting for this thread's lock on it.
    let is_needed = is_needed || output::spooling_runs() >= workers::MAX_WORKERS;
    let Some(job) = is_needed.then(|| workers::reclaim(ticket)).flatten() else { return };
    if depth >= MAX_DEPTH {
        let cause = format!("{MAX_DEPTH} submitted runs already wait, each for the next");
        job(Err(Error::new(ErrorKind::Unsupported, cause)));
    } else if depth.is_multiple_of(DEPTH_PER_STACK) {
        on_new_thread(job, depth);
    } else {
        deeper(|| job(Ok(())));
    }
}

/// Whether a job that starts now is a worker's own, rather than one that this thread waits for.
pub(super) fn is_in_background() -> bool {
    workers::is_worker() && DEPTH.get() == 0
}

/// Runs one of rayon's tasks, if this thread is rayon's. Deep in waits, it does so only if the run
/// `has_stalled`, since that may need this thread.
pub(super) fn yield_now(has_stalled: bool) -> Option<rayon::Yield> {
    match DEPTH.get() < MAX_YIELDS || has_stalled {
        true => deeper(rayon::yield_now),
        false => rayon::current_thread_index().map(|_| rayon::Yield::Idle),
    }
}

/// Calls `work`, which must not panic.
fn deeper<T>(work: impl FnOnce() -> T) -> T {
    let outer = DEPTH.replace(DEPTH.get() + 1);
    let result = work();
    DEPTH.set(outer);
    result
}

fn on_new_thread(job: Job, depth: usize) {
    // The job is sent afterwards, because a thread that fails to start drops its closure.
    let (sender, receiver) = mpsc::channel::<Job>();
    let started = workers::builder().spawn(move || {
        DEPTH.set(depth);
        receiver.into_iter().for_each(|job| job(Ok(())));
    });
    match started {
        Ok(_) => sender.send(job).expect("the thread waits for it"),
        Err(error) => job(Err(Error::new(ErrorKind::OutOfMemory, error)
            .context("no thread could start for a run that others wait for"))),
    }
}
