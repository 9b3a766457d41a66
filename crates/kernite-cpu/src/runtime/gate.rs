//! Lets threads of the current rayon pool join in the caller's work for as long as it lasts.
//!
//! A rayon scope would not do. It waits for tasks that never started, and its thread meanwhile runs
//! unrelated ones, which may want a lock that the caller holds and would count as the kernel's time.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Threads finish nearly together, so the caller spins for this long before it sleeps.
const SPIN: Duration = Duration::from_micros(20);

#[derive(Default)]
struct Gate {
    state: Mutex<State>,
    /// The tasks that hold the work. Changes only under the lock.
    inside: AtomicUsize,
    emptied: Condvar,
}

#[derive(Default)]
struct State {
    /// Set while the gate is open. It lives only until the gate is closed and empty.
    work: Option<&'static (dyn Fn() + Sync)>,
    /// Tasks that the pool has yet to start.
    queued: usize,
    panic: Option<Box<dyn Any + Send>>,
}

thread_local! {
    /// Late tasks serve this thread's next pass, so they do not pile up in a busy pool. A thread's
    /// current pool never changes.
    static SPARE: Cell<Option<Arc<Gate>>> = const { Cell::new(None) };
}

/// Calls `lead` here, and `work` on up to `others` threads that come before that call ends. Returns
/// when all those calls have, and passes on a panic of any.
pub(super) fn run_together(others: usize, work: &(dyn Fn() + Sync), lead: impl FnOnce()) {
    let gate = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let own = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: Only tasks inside the gate use the reference, and `close`, which no panic can
        // skip, withdraws it and waits for them.
        gate.open(others, unsafe {
            std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work)
        });
        lead();
    }));
    let panic = gate.close();
    _ = SPARE.try_with(|spare| spare.set(Some(gate)));
    if let Some(panic) = own.err().or(panic) {
        resume_unwind(panic);
    }
}

impl Gate {
    fn open(self: &Arc<Self>, others: usize, work: &'static (dyn Fn() + Sync)) {
        let mut state = self.lock();
        let missing = others.saturating_sub(state.queued);
        state.work = Some(work);
        state.queued += missing;
        drop(state);
        for _ in 0..missing {
            let gate = self.clone();
            rayon::spawn(move || gate.enter());
        }
    }

    fn enter(&self) {
        let mut state = self.lock();
        state.queued -= 1;
        let Some(work) = state.work else { return };
        self.inside.fetch_add(1, Relaxed);
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        let mut state = self.lock();
        if state.panic.is_none() {
            state.panic = outcome.err();
        }
        if self.inside.fetch_sub(1, Relaxed) == 1 {
            drop(state);
            self.emptied.notify_one();
        }
    }

    /// Waits for the tasks inside, and gives the first panic among them.
    fn close(&self) -> Option<Box<dyn Any + Send>> {
        self.lock().work = None;
        let (is_busy, start) = (|| self.inside.load(Relaxed) > 0, Instant::now());
        while is_busy() && start.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        // The lock orders the tasks' writes before whatever the caller does next.
        let state = self.emptied.wait_while(self.lock(), |_| is_busy());
        state.unwrap_or_else(PoisonError::into_inner).panic.take()
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
