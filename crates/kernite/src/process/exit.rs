//! Brings submitted runs to a halt before the process exits.
//!
//! A driver's exit handlers free what its compiler and threads are using, so a run that is still
//! inside it would crash the process. Our own handler waits until each has ended or is between
//! passes, where it then stays.
//!
//! Handlers run newest first, and a compiler adds its own as it goes, so ours is added anew after
//! each build. That leaves an exit during a build, for which there is the [`Sentry`]: the
//! thread-locals of the thread that exits are dropped before any handler runs.

use super::fork;
use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// A pass that never ends must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(10);

static FIRST_VISIT: Once = Once::new();
static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// The [`Visit`]s that exist, and those among them that are under way.
static EXPECTED: AtomicUsize = AtomicUsize::new(0);
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_VISITING: Cell<bool> = const { Cell::new(false) };
    /// Whether this is the thread that runs the exit handlers.
    static HAS_HALTED_RUNS: Cell<bool> = const { Cell::new(false) };
    static SENTRY: Sentry = const { Sentry };
}

/// A submitted run that may enter a driver.
pub(crate) struct Visit(());

impl Visit {
    /// Called by the thread that submits. An exit handler's run is not halted, or a wait for it
    /// would never end.
    pub fn expect() -> Option<Self> {
        if HAS_HALTED_RUNS.get() {
            return None;
        }
        FIRST_VISIT.call_once(|| {
            add_handler();
            fork::in_each_child(forget_other_threads);
        });
        post_sentry();
        EXPECTED.fetch_add(1, SeqCst);
        Some(Self(()))
    }

    /// Does the run, which must not panic.
    pub fn make(self, run: impl FnOnce()) {
        // A run that another one waits for may be done within that one's visit.
        if IS_VISITING.get() {
            return run();
        }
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

/// Puts our handler ahead of those that a driver has just added.
pub(crate) fn overtake_driver() {
    if FIRST_VISIT.is_completed() {
        add_handler();
    }
}

/// Tells whether this thread was visiting.
fn stop_visiting() -> bool {
    let was_visiting = IS_VISITING.replace(false);
    UNDER_WAY.fetch_sub(was_visiting.into(), SeqCst);
    was_visiting
}

/// A forked child has only the thread that forked.
extern "C" fn forget_other_threads() {
    UNDER_WAY.store(IS_VISITING.get().into(), SeqCst);
}

/// Held by the main thread and by each that submits.
struct Sentry;

impl Drop for Sentry {
    fn drop(&mut self) {
        // Any other thread may merely be ending, and cannot tell.
        if main_thread::is_current() {
            halt_runs();
        } else if EXPECTED.load(SeqCst) > 0 {
            add_handler();
        }
    }
}

extern "C" fn post_sentry() {
    _ = SENTRY.try_with(|_| ());
}

/// With glibc, only `exit` drops the main thread's thread-locals.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod main_thread {
    /// The main thread may never call kernite, so it gets its sentry before `main`.
    #[used]
    // SAFETY: this section holds the loader's constructors, and this one needs nothing of `main`.
    #[unsafe(link_section = ".init_array")]
    static CONSTRUCTOR: extern "C" fn() = super::post_sentry;

    pub fn is_current() -> bool {
        // `libc::gettid` needs a newer glibc than Rust does.
        // SAFETY: this call takes nothing and cannot fail.
        let thread = unsafe { libc::syscall(libc::SYS_gettid) };
        u32::try_from(thread) == Ok(std::process::id())
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod main_thread {
    pub fn is_current() -> bool {
        false
    }
}

fn add_handler() {
    // SAFETY: `halt_runs` takes nothing, cannot unwind, and uses only data that is never freed.
    unsafe { libc::atexit(halt_runs) };
}

extern "C" fn halt_runs() {
    // A completion callback may be what called `exit`.
    stop_visiting();
    HAS_HALTED_RUNS.set(true);
    if !IS_EXITING.swap(true, SeqCst) {
        let began = Instant::now();
        while UNDER_WAY.load(SeqCst) > 0 && began.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
