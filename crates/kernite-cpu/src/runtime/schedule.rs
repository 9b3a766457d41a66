//! Shares a pass among threads.
//!
//! Waking the pool costs more than a tiny pass, and the size of the range does not tell whether a
//! pass is tiny. So each kernel remembers its pace. A pass that promises to be short starts on the
//! calling thread, and calls for help if its first piece proves the promise wrong.

use super::gate;
use super::output::{self, Print};
use kernite_ir::{Fault, Launch};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The nanoseconds of work from which the pool is worth waking.
const WORTH_SHARING: f64 = 40_000.0;
/// The most items in a piece, which bounds how long a thread goes on after another's fault.
const LARGEST_PIECE: usize = 1 << 17;

/// The nanoseconds that one item took in the last pass, as the bits of an `f64`.
pub(crate) struct Pace(AtomicU64);

impl Default for Pace {
    fn default() -> Self {
        Self(AtomicU64::new(f64::INFINITY.to_bits()))
    }
}

/// A pass, as a number of units that can run in any order.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub units: usize,
    pub items_per_unit: usize,
    /// Pieces are multiples of this many units, unless that would leave threads idle.
    pub grain: usize,
}

/// Hands a worker its next piece.
pub(crate) type Pieces<'a> = &'a mut dyn Iterator<Item = Range<usize>>;

impl Work {
    /// Each group is a unit.
    pub fn groups(launch: &Launch) -> Self {
        let [items, group] = [launch.size, launch.group].map(|size| size.iter().product::<usize>());
        Self { units: items / group, items_per_unit: group, grain: 1 }
    }

    /// Each item is a unit.
    pub fn items(launch: &Launch, grain: usize) -> Self {
        Self { units: launch.size.iter().product(), items_per_unit: 1, grain }
    }

    pub fn item_count(self) -> f64 {
        self.units as f64 * self.items_per_unit as f64
    }

    /// Calls `worker` on one thread or on several; together they get each unit once. What they
    /// print reaches `print`, on this thread. Gives the time for which they were busy.
    pub fn share(
        self,
        pace: &Pace,
        print: Option<Print>,
        worker: impl Fn(Pieces, Print) -> Result<(), Fault> + Sync,
    ) -> Result<Duration, Fault> {
        let items = self.item_count();
        let (mut done, mut nanos) = (0, 0);
        if f64::from_bits(pace.0.load(Relaxed)) * items < WORTH_SHARING || self.units == 1 {
            let start = Instant::now();
            let first = (self.units / 16).max(1).next_multiple_of(self.grain).min(self.units);
            let pieces = &mut std::iter::from_fn(|| {
                let short = || (start.elapsed().as_nanos() as f64) < WORTH_SHARING / 4.0;
                let end = match done {
                    0 => first,
                    _ if done < self.units && short() => self.units,
                    _ => return None,
                };
                Some(std::mem::replace(&mut done, end)..end)
            });
            worker(pieces, print.unwrap_or(&drop))?;
            nanos = start.elapsed().as_nanos() as u64;
        }
        if done < self.units {
            nanos += self.share_from(done, print, &worker)?;
        }
        pace.0.store((nanos as f64 / items).to_bits(), Relaxed);
        Ok(Duration::from_nanos(nanos))
    }

    /// Runs the units from `first` on the pool, and gives the nanoseconds that threads were busy.
    fn share_from(
        self,
        first: usize,
        print: Option<Print>,
        worker: &(impl Fn(Pieces, Print) -> Result<(), Fault> + Sync),
    ) -> Result<u64, Fault> {
        let (left, threads) = (self.units - first, rayon::current_num_threads());
        let grain = self.grain.min(left.div_ceil(threads));
        let largest = (left / (16 * threads)).min(LARGEST_PIECE / self.items_per_unit);
        let (next, busy, fault) = (AtomicUsize::new(first), AtomicU64::new(0), OnceLock::new());
        // Pieces shrink towards the end, so that threads finish together.
        let end_of = |start: usize| {
            let len = ((self.units - start) / (2 * threads)).clamp(largest / 8, largest);
            start.saturating_add(len.max(1).next_multiple_of(grain)).min(self.units)
        };
        let claim = || {
            let after = |start| (start < self.units).then(|| end_of(start));
            next.fetch_update(Relaxed, Relaxed, after).ok().map(|start| start..end_of(start))
        };
        let work = |print: Print, between_pieces: &dyn Fn()| {
            let Some(piece) = claim() else { return };
            let start = Instant::now();
            let later = std::iter::from_fn(claim).inspect(|_| between_pieces());
            if let Err(own) = worker(&mut std::iter::once(piece).chain(later), print) {
                next.store(self.units, Relaxed);
                let _ = fault.set(own);
            }
            busy.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        };
        let (others, silently) = (threads.min(left.div_ceil(grain)) - 1, || work(&drop, &|| ()));
        match print {
            Some(print) => output::run_together(others, print, &work),
            None => gate::run_together(others, &silently, silently),
        }
        fault.into_inner().map_or(Ok(busy.into_inner()), Err)
    }
}
