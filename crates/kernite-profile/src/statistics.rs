//! The live figures of one kernel, written by many threads at once.
//!
//! Each recording thread has a [`Shard`] of its own, so the only word that writers share is the
//! counter of ids. A finished thread's shard goes to the next new thread: memory follows the
//! greatest number of threads alive at once.
//!
//! Locks are taken in the order `shards`, a shard, `ids`. A reader holds `shards` and every shard,
//! and ids are drawn under a shard's lock, so a reader sees exactly the runs 1 to n of each device.

use crate::distribution::Tally;
use crate::experience::Recent;
use crate::figures::Figures;
use crate::run::Run;
use crate::stage::PerStage;
use crate::totals::Asides;
use crate::{DeviceInfo, ProfileReport};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

thread_local! {
    /// Asking for the current thread counts a reference to it, twice.
    static THREAD: thread::ThreadId = thread::current().id();
}

#[derive(Default)]
pub(crate) struct Statistics {
    shards: Mutex<Vec<Arc<Shard>>>,
    /// The last id of each device, in order of first use.
    ids: Mutex<Vec<(DeviceInfo, Arc<LastId>)>>,
    failures: AtomicU64,
    asides: Mutex<Vec<(DeviceInfo, Asides)>>,
    credits: Mutex<Vec<(DeviceInfo, f64)>>,
}

/// Aligned so that writers share no cache line by accident.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Shard(Mutex<Vec<Row>>);

#[derive(Default)]
#[repr(align(128))]
struct LastId(AtomicU64);

/// The runs that one shard holds of one device.
pub(crate) struct Row {
    pub figures: Figures<Tally>,
    pub recent: Recent,
    pub last: ProfileReport,
    /// The nanoseconds of the thread of `last` alone; `figures` also holds those of earlier owners.
    pub thread_sums: PerStage<u64>,
    last_id: Arc<LastId>,
}

impl Statistics {
    /// Adds a shard, for one thread at a time to record in.
    pub fn open_shard(&self) -> Arc<Shard> {
        let shard = Arc::<Shard>::default();
        self.shards.lock().push(shard.clone());
        shard
    }

    /// Numbers a run of this thread and adds it to `shard`.
    pub fn record(&self, shard: &Shard, kernel: &'static str, run: Run) -> ProfileReport {
        let (thread, times) = (THREAD.with(|id| *id), PerStage::of(&run));
        let number = |last_id: &LastId, run| {
            ProfileReport::new(last_id.0.fetch_add(1, Relaxed) + 1, kernel, thread, run)
        };
        let mut rows = shard.0.lock();
        let row = match rows.iter().position(|row| *row.last.device() == run.device) {
            Some(index) => {
                let row = &mut rows[index];
                if row.last.thread() != thread {
                    row.thread_sums = PerStage::default();
                }
                row.last = number(&row.last_id, run);
                row
            }
            None => {
                let last_id = self.last_id(&run.device);
                let last = number(&last_id, run);
                let (figures, recent, thread_sums) = Default::default();
                rows.push_mut(Row { figures, recent, last, thread_sums, last_id })
            }
        };
        row.figures.add(row.last.run(), &times);
        row.recent.add(&row.last);
        row.thread_sums.add(&times, |sum, nanos| *sum = sum.saturating_add(nanos));
        row.last.clone()
    }

    fn last_id(&self, device: &DeviceInfo) -> Arc<LastId> {
        of_device(&mut self.ids.lock(), device).clone()
    }

    pub fn record_failure(&self) {
        self.failures.fetch_add(1, Relaxed);
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Relaxed)
    }

    pub fn record_aside(&self, device: &DeviceInfo, asides: &Asides) {
        of_device(&mut self.asides.lock(), device).merge(asides);
    }

    pub fn asides(&self) -> Vec<(DeviceInfo, Asides)> {
        self.asides.lock().clone()
    }

    pub fn asides_on(&self, device: &DeviceInfo) -> Asides {
        let asides = self.asides.lock();
        asides.iter().find(|(known, _)| known == device).map(|entry| entry.1).unwrap_or_default()
    }

    pub fn with_credit<T>(&self, device: &DeviceInfo, change: impl FnOnce(&mut f64) -> T) -> T {
        change(of_device(&mut self.credits.lock(), device))
    }

    /// Shows `reader` the rows of each device at one moment, devices in order of first use.
    pub fn read<T>(&self, reader: impl FnOnce(&[Vec<&Row>]) -> T) -> T {
        self.exclusively(|shards| {
            let rows_of = |(device, _): &(DeviceInfo, _)| {
                let rows = shards.iter().flat_map(|shard| shard.iter());
                rows.filter(|row| row.last.device() == device).collect()
            };
            let devices: Vec<_> = self.ids.lock().iter().map(rows_of).collect();
            reader(&devices)
        })
    }

    pub fn reset(&self) {
        self.exclusively(|shards| {
            shards.iter_mut().for_each(|shard| shard.clear());
            self.ids.lock().clear();
            self.failures.store(0, Relaxed);
            self.asides.lock().clear();
            self.credits.lock().clear();
        });
    }

    fn exclusively<T>(&self, f: impl FnOnce(&mut [MutexGuard<'_, Vec<Row>>]) -> T) -> T {
        let shards = self.shards.lock();
        let mut locked: Vec<_> = shards.iter().map(|shard| shard.0.lock()).collect();
        f(&mut locked)
    }
}

/// The value of `device`, which is added if it is new.
fn of_device<'a, T: Default>(
    entries: &'a mut Vec<(DeviceInfo, T)>,
    device: &DeviceInfo,
) -> &'a mut T {
    match entries.iter().position(|(known, _)| known == device) {
        Some(index) => &mut entries[index].1,
        None => &mut entries.push_mut((device.clone(), T::default())).1,
    }
}

/// The sum of the rows of one device.
pub(crate) fn figures(rows: &[&Row]) -> Figures {
    let mut figures = Figures::default();
    rows.iter().for_each(|row| figures.merge(&row.figures.copy()));
    figures
}

/// The last report among the rows of one device.
pub(crate) fn last_report<'a>(rows: &[&'a Row]) -> Option<&'a ProfileReport> {
    rows.iter().map(|row| &row.last).max_by_key(|report| report.id())
}
