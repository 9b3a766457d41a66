//! The threads that run submitted kernels. They come when needed and leave when idle.
//!
//! They are not rayon's: they block on devices, and `Device::cpu()` needs rayon's for its work.

use parking_lot::{Condvar, Mutex, MutexGuard};
use std::cell::Cell;
use std::collections::VecDeque;
use std::thread;
use std::time::Duration;

const MAX_WORKERS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(1);

/// Must not panic.
type Job = Box<dyn FnOnce() + Send>;

struct Pool {
    jobs: VecDeque<Job>,
    /// Not counting those in [`stand_aside`].
    workers: usize,
    idle: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), workers: 0, idle: 0 });
static NEW_JOB: Condvar = Condvar::new();

thread_local! {
    /// Whether this thread is one of [`Pool::workers`].
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job` in the background. Jobs start in the order in which they came.
pub(super) fn spawn(job: Job) {
    let mut pool = POOL.lock();
    pool.jobs.push_back(job);
    NEW_JOB.notify_one();
    grow(pool);
}

/// Calls `wait`, which must not panic. A worker gives up its place meanwhile, because what it waits
/// for may be a job that needs one.
pub(super) fn stand_aside(wait: impl FnOnce()) {
    if !IS_COUNTED.replace(false) {
        return wait();
    }
    let mut pool = POOL.lock();
    pool.workers -= 1;
    grow(pool);
    wait();
    POOL.lock().workers += 1;
    IS_COUNTED.set(true);
}

/// Starts a worker if a job needs one and there is room.
fn grow(mut pool: MutexGuard<'_, Pool>) {
    if pool.jobs.len() <= pool.idle || pool.workers >= MAX_WORKERS {
        return;
    }
    match thread::Builder::new().name("kernite-submit".into()).spawn(work) {
        Ok(_) => pool.workers += 1,
        Err(_) if pool.workers > 0 => {}
        Err(error) => {
            let jobs = std::mem::take(&mut pool.jobs);
            drop(pool);
            tracing::warn!(target: "kernite", %error, "no thread could start; `submit` will block");
            jobs.into_iter().for_each(|job| job());
        }
    }
}

fn work() {
    IS_COUNTED.set(true);
    let mut pool = POOL.lock();
    // Workers that come back from standing aside may exceed the limit.
    while pool.workers <= MAX_WORKERS {
        if let Some(job) = pool.jobs.pop_front() {
            MutexGuard::unlocked(&mut pool, job);
            continue;
        }
        pool.idle += 1;
        let waited = NEW_JOB.wait_for(&mut pool, PATIENCE);
        pool.idle -= 1;
        if waited.timed_out() && pool.jobs.is_empty() {
            break;
        }
    }
    pool.workers -= 1;
    IS_COUNTED.set(false);
    // This thread may have been woken for a job that it leaves.
    NEW_JOB.notify_one();
}
