//! Callbacks that hear each successful run. No lock is held while one runs or is dropped.

use crate::ProfileReport;
use crate::text::panic_message;
use parking_lot::RwLock;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Hears each successful run once, on the calling thread, after the registry has been updated.
///
/// It may query the registry, add or remove observers, or run a kernel. If it panics, that is
/// logged through `tracing` and harms neither the run nor the other observers.
pub trait ReportObserver: Send + Sync + 'static {
    /// Receives the report of one run.
    fn on_report(&self, report: &ProfileReport);
}

impl<F: Fn(&ProfileReport) + Send + Sync + 'static> ReportObserver for F {
    fn on_report(&self, report: &ProfileReport) {
        self(report);
    }
}

impl<T: ReportObserver + ?Sized> ReportObserver for Arc<T> {
    fn on_report(&self, report: &ProfileReport) {
        T::on_report(self, report);
    }
}

impl std::fmt::Debug for dyn ReportObserver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ReportObserver")
    }
}

/// Names an observer, for its removal. No two in a process are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(u64);

#[derive(Default)]
pub(crate) struct Observers {
    entries: RwLock<Vec<(ObserverId, Arc<dyn ReportObserver>)>>,
    /// Spares the runs that nobody observes a lock that all threads share.
    any: AtomicBool,
}

impl Observers {
    pub fn add(&self, observer: Arc<dyn ReportObserver>) -> ObserverId {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = ObserverId(NEXT.fetch_add(1, Relaxed));
        let mut entries = self.entries.write();
        entries.push((id, observer));
        self.any.store(true, Relaxed);
        id
    }

    pub fn remove(&self, id: ObserverId) -> bool {
        let mut entries = self.entries.write();
        let removed = entries.iter().position(|entry| entry.0 == id).map(|i| entries.remove(i));
        self.any.store(!entries.is_empty(), Relaxed);
        // The observer's `Drop` is user code, and must find the lock free.
        drop(entries);
        removed.is_some()
    }

    pub fn list(&self) -> Vec<Arc<dyn ReportObserver>> {
        if !self.any.load(Relaxed) {
            return Vec::new();
        }
        self.entries.read().iter().map(|(_, observer)| observer.clone()).collect()
    }
}

pub(crate) fn announce(report: &ProfileReport, observers: Vec<Arc<dyn ReportObserver>>) {
    for observer in observers {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(move || observer.on_report(report))) {
            let (kernel, cause) = (report.kernel_name(), panic_message(&*panic));
            tracing::error!(target: "kernite", kernel, cause, "an observer panicked");
        }
    }
}
