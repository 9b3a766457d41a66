//! The live figures of one kernel, written by many threads at once.
//!
//! Threads start by sharing one [`Shard`], and one that keeps running the kernel gets its own. Then
//! the only word that writers share is the counter of ids.
//!
//! Locks are taken in the order `shards`, a shard, `ids`. A reader holds `shards` and every shard,
//! and ids are drawn under a shard's lock, so a reader sees exactly the runs 1 to n of each device.

use crate::diagnosis::Case;
use crate::figures::Figures;
use crate::per_thread::SlotId;
use crate::stage::PerStage;
use crate::tallies::Tallies;
use crate::totals::Asides;
use crate::{DeviceInfo, ProfileReport};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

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
    pub device: DeviceInfo,
    pub tallies: Tallies,
    /// In the order of their slots.
    pub threads: Vec<Share>,
    last_id: Arc<LastId>,
}

/// What one thread has added to a row. The next thread to get its slot takes its place.
pub(crate) struct Share {
    slot: SlotId,
    pub last: ProfileReport,
    /// In nanoseconds.
    pub sums: PerStage<u64>,
}

impl Statistics {
    /// The shard that threads start with.
    pub fn common_shard(&self) -> Arc<Shard> {
        let mut shards = self.shards.lock();
        shards.first().cloned().unwrap_or_else(|| shards.push_mut(Arc::default()).clone())
    }

    /// Adds a shard, for one thread at a time to record in.
    pub fn open_shard(&self) -> Arc<Shard> {
        self.shards.lock().push_mut(Arc::default()).clone()
    }

    /// Numbers a run of this thread, which has `slot`, and adds it to `shard`.
    pub fn record(&self, shard: &Shard, slot: SlotId, report: &ProfileReport) {
        let (run, thread) = (report.run(), report.thread());
        let times = PerStage::of(run);
        let mut rows = shard.0.lock();
        let position = rows.iter().position(|row| row.device == run.device).unwrap_or_else(|| {
            let (device, last_id) = (run.device.clone(), self.last_id(&run.device));
            rows.reserve_exact(1);
            rows.push(Row { device, tallies: Tallies::default(), threads: Vec::new(), last_id });
            rows.len() - 1
        });
        let Row { tallies, threads, last_id, .. } = &mut rows[position];
        report.number(last_id.0.fetch_add(1, Relaxed) + 1);
        tallies.add(report, &times);
        let first = |last| Share { slot, last, sums: times.clone() };
        match threads.binary_search_by_key(&slot, |share| share.slot) {
            Ok(own) if threads[own].last.thread() == thread => {
                threads[own].last = report.clone();
                threads[own].sums.add(&times, |sum, nanos| *sum = sum.saturating_add(nanos));
            }
            Ok(earlier) => threads[earlier] = first(report.clone()),
            Err(position) => threads.insert(position, first(report.clone())),
        }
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
                rows.filter(|row| row.device == *device).collect()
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
    rows.iter().for_each(|row| figures.merge(&row.tallies.copy()));
    figures
}

/// The launch of the fastest run among the rows of one device, in the class of size `log`.
pub(crate) fn case(rows: &[&Row], log: u32) -> Option<Arc<Case>> {
    let classes = rows.iter().flat_map(|row| &row.tallies.classes).filter(|class| class.log == log);
    classes.reduce(|a, b| if b.peak.beats(a.peak) { b } else { a })?.case.clone()
}

/// What the calling thread has added to these rows.
pub(crate) fn own_shares<'a>(rows: &[&'a Row]) -> impl Iterator<Item = &'a Share> {
    let thread = thread::current().id();
    rows.iter().flat_map(|row| &row.threads).filter(move |share| share.last.thread() == thread)
}

/// The last report among the rows of one device.
pub(crate) fn last_report<'a>(rows: &[&'a Row]) -> Option<&'a ProfileReport> {
    rows.iter().flat_map(|row| &row.threads).map(|share| &share.last).max_by_key(|last| last.id())
}
