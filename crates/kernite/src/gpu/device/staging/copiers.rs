//! The threads that copy to and from staging memory: one core cannot keep up with the link.
//!
//! They are a pool of their own, and whoever waits for them blocks. A `Buffer`'s lock is held
//! meanwhile, and a thread that stole work there could need the same lock.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver};

pub(super) const MAX_THREADS: usize = 8;

/// `None` if no thread could start; the caller then copies.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let builder = ThreadPoolBuilder::new().num_threads(cores.min(MAX_THREADS));
    let pool = builder.thread_name(|_| "kernite-copy".into()).build();
    let warn = |reason: &_| tracing::warn!(target: "kernite", %reason, "staging on one thread");
    pool.inspect_err(warn).ok()
});

/// A copy in the background. Dropping it waits for its end.
pub(super) struct Copying(Receiver<()>);

struct Job(*const u8, *mut u8, usize);

// SAFETY: the caller of `Copying::start` lends both ends to whichever thread copies.
unsafe impl Send for Job {}

impl Copying {
    /// # Safety
    /// Until the result is dropped, `from` stays readable and unchanged, and `to` stays writable
    /// and unused, for `bytes` each.
    pub unsafe fn start(from: *const u8, to: *mut u8, bytes: usize) -> Self {
        let (job, (running, ended)) = (Job(from, to, bytes), mpsc::sync_channel(1));
        let copy = move || {
            let (Job(from, to, bytes), _running) = ({ job }, running);
            // SAFETY: as the caller promises.
            unsafe { std::ptr::copy_nonoverlapping(from, to, bytes) };
        };
        match &*POOL {
            Some(pool) => pool.spawn(copy),
            None => copy(),
        }
        Self(ended)
    }
}

impl Drop for Copying {
    fn drop(&mut self) {
        // Nothing is sent: this returns when the sender is dropped.
        _ = self.0.recv();
    }
}
