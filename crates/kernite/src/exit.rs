//! Brings submitted runs to a halt before the process exits.
//!
//! A driver's exit handlers free what its compiler and threads are using, so a run that is still
//! inside it would crash the process. Our own handler waits until each has ended or is between
//! passes, where it then stays.
//!
//! Handlers run newest first, and a compiler adds its own as it goes. But the thread-locals of the
//! thread that exits are dropped before any, so each thread that submits has one that adds ours anew.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// A pass that never ends must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(10);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// The [`Visit`]s that exist, and those among them that are under way.
static EXPECTED: AtomicUsize = AtomicUsize::new(0);
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_VISITING: Cell<bool> = const { Cell::new(false) };
    static SENTRY: Sentry = const { Sentry };
}

/// A submitted run that may enter a driver.
pub(crate) struct Visit(());

impl Visit {
    /// Called by the thread that submits.
    pub fn expect() -> Self {
        static FIRST: Once = Once::new();
        FIRST.call_once(add_handler);
        _ = SENTRY.try_with(|_| ());
        EXPECTED.fetch_add(1, SeqCst);
        Self(())
    }

    /// Does the run, which must not panic.
    pub fn make(self, run: impl FnOnce()) {
        UNDER_WAY.fetch_add(1, SeqCst);
        IS_VISITING.set(true);
        checkpoint();
        run();
        stop_visiting();
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        EXPECTED.fetch_sub(1, SeqCst);
    }
}

/// Never returns to a submitted run once the process is exiting. No command may be outstanding.
#[inline]
pub(crate) fn checkpoint() {
    if IS_EXITING.load(SeqCst) && stop_visiting() {
        loop {
            thread::park();
        }
    }
}

/// Tells whether this thread was visiting.
fn stop_visiting() -> bool {
    let was_visiting = IS_VISITING.replace(false);
    UNDER_WAY.fetch_sub(was_visiting.into(), SeqCst);
    was_visiting
}

struct Sentry;

impl Drop for Sentry {
    fn drop(&mut self) {
        if EXPECTED.load(SeqCst) > 0 {
            add_handler();
        }
    }
}

fn add_handler() {
    extern "C" fn halt_runs() {
        // A completion callback may be what called `exit`.
        stop_visiting();
        if !IS_EXITING.swap(true, SeqCst) {
            let began = Instant::now();
            while UNDER_WAY.load(SeqCst) > 0 && began.elapsed() < PATIENCE {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
    // SAFETY: `halt_runs` takes nothing, cannot unwind, and uses only data that is never freed.
    unsafe { libc::atexit(halt_runs) };
}
