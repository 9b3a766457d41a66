//! Brings what translated kernels print to standard output.
//!
//! A caller prints for itself. A run in the background must not wait for standard output's lock,
//! which the thread that waits for the run may hold. So it leaves its text in a [`Spool`], from which
//! that thread or the one printing thread takes it, whichever gets the lock. Text is taken only
//! under that lock, and so keeps its order.
//!
//! Locks are taken in this order: standard output's, a spool's, [`PRINTER`]. They are std's, because
//! a forked child would inherit `parking_lot`'s list of sleeping threads.

use crate::process::fork::Generation;
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

/// A run that is this many bytes ahead of standard output waits for it.
const BACKLOG: usize = 1 << 20;
/// How long the printing thread stays idle before it leaves.
const PATIENCE: Duration = Duration::from_secs(1);

static PRINTER: Mutex<Printer> = Mutex::new(Printer { spools: Vec::new(), thread: None });
static NEW_SPOOL: Condvar = Condvar::new();

thread_local! {
    /// That of the innermost run on this thread.
    static SPOOL: Cell<Option<Arc<Spool>>> = const { Cell::new(None) };
}

/// Calls `run`, whose texts go to `spool`, or else straight to standard output.
pub(crate) fn redirect<T>(spool: Option<Arc<Spool>>, run: impl FnOnce() -> T) -> T {
    struct Restore(Option<Arc<Spool>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            replace_spool(self.0.take());
        }
    }
    let _outer = Restore(replace_spool(spool));
    run()
}

fn replace_spool(spool: Option<Arc<Spool>>) -> Option<Arc<Spool>> {
    // A thread that is ending has no spool.
    SPOOL.try_with(|current| current.replace(spool)).ok().flatten()
}

/// Gives `work` a way to print, and returns once all is printed. It panics where `print!` would.
pub(crate) fn printing<T>(work: impl FnOnce(&dyn Fn(String)) -> T) -> T {
    let current = || {
        let spool = replace_spool(None);
        replace_spool(spool.clone());
        spool
    };
    let spool = OnceCell::new();
    let result = work(&|text| match spool.get_or_init(current) {
        Some(spool) => spool.push(&text),
        None => print!("{text}"),
    });
    spool.into_inner().flatten().inspect(|spool| spool.flush());
    result
}

/// The number of runs whose text waits for standard output.
pub(crate) fn spooling_runs() -> usize {
    Printer::lock().spools.len()
}

/// The text of one submitted run.
#[derive(Default)]
pub(crate) struct Spool {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    text: String,
    /// The bytes of `text`, and those that are being printed.
    backlog: usize,
    /// Of a `print!`, which is to fail the run rather than the thread that printed for it.
    panic: Option<Box<dyn Any + Send>>,
    is_closed: bool,
}

impl Spool {
    /// Waits until the spool is closed or has text, which it prints, or for `timeout`.
    pub fn serve(&self, timeout: Duration) {
        let is_idle = |state: &mut State| state.text.is_empty() && !state.is_closed;
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, is_idle);
        let has_text = !waited.unwrap_or_else(PoisonError::into_inner).0.text.is_empty();
        if has_text {
            self.print();
        }
    }

    /// Tells whoever serves it that the run is over.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
    }

    fn push(self: &Arc<Self>, text: &str) {
        let mut state = self.lock();
        let is_first = state.text.is_empty() && !text.is_empty();
        state.text += text;
        state.backlog += text.len();
        let (is_served, is_full) = (!is_first || Printer::add(self), state.backlog >= BACKLOG);
        drop(state);
        if !is_served {
            self.print();
        } else if is_first {
            self.changed.notify_all();
        }
        if is_full {
            self.flush();
        }
    }

    fn flush(&self) {
        let waited = self.changed.wait_while(self.lock(), |state| state.backlog > 0);
        let panic = waited.unwrap_or_else(PoisonError::into_inner).panic.take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    fn print(&self) {
        let _turn = io::stdout().lock();
        let text = {
            let mut state = self.lock();
            Printer::lock().spools.retain(|spool| !std::ptr::eq(&**spool, self));
            mem::take(&mut state.text)
        };
        let panic = catch_unwind(|| print!("{text}")).err();
        let mut state = self.lock();
        state.backlog -= text.len();
        state.panic = state.panic.take().or(panic);
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The thread that prints for runs even if nobody waits. It comes when needed and leaves when idle.
struct Printer {
    /// Those that have text, oldest first.
    spools: Vec<Arc<Spool>>,
    /// The process in which it is running.
    thread: Option<Generation>,
}

impl Printer {
    /// Tells whether there is a thread to print `spool`.
    fn add(spool: &Arc<Spool>) -> bool {
        let mut printer = Self::lock();
        printer.spools.push(spool.clone());
        NEW_SPOOL.notify_one();
        if printer.thread.is_none() {
            let started = thread::Builder::new().name("kernite-print".into()).spawn(Self::work);
            printer.thread = started.is_ok().then(Generation::current);
        }
        printer.thread.is_some()
    }

    fn work() {
        loop {
            let waited =
                NEW_SPOOL.wait_timeout_while(Self::lock(), PATIENCE, |p| p.spools.is_empty());
            let mut printer = waited.unwrap_or_else(PoisonError::into_inner).0;
            let Some(spool) = printer.spools.first().cloned() else { return printer.thread = None };
            drop(printer);
            spool.print();
        }
    }

    fn lock() -> MutexGuard<'static, Self> {
        let mut printer = PRINTER.lock().unwrap_or_else(PoisonError::into_inner);
        if printer.thread.take_if(|thread| thread.is_past()).is_some() {
            // The parent process prints them.
            printer.spools.clear();
        }
        printer
    }
}
