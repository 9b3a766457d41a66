//! Rests a device on which a kernel keeps failing, so that its calls do not each wait for that.
//!
//! The record is of one kernel type on one device, and holds only against calls like those that
//! failed: a bad kernel, group or size never costs another call its device.

use crate::arguments::{Arguments, Data};
use crate::{Error, ErrorKind, NdRange, Result};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The failures in a row after which the device rests.
const PATIENCE: u32 = 3;
/// A rest is this many times as long as the last failure took, which bounds the time wasted.
const REST: u32 = 50;
const MAX_REST: Duration = Duration::from_secs(60);

/// What a call asks of a device, as far as that could make it fail.
#[derive(Clone, Copy)]
pub(super) struct Workload {
    pub group: Option<[usize; 3]>,
    pub items: usize,
    pub elements: usize,
}

#[derive(Default)]
pub(super) struct Health {
    /// Whether there is a streak; spares a healthy call the lock.
    is_failing: AtomicBool,
    streak: Mutex<Option<Streak>>,
}

struct Streak {
    failures: u32,
    /// That of the first failure, which each later one matched or exceeded.
    workload: Workload,
    last: Error,
    rest_ends: Instant,
}

impl Health {
    /// Fails with the last failure if the device rests from such a call.
    pub fn check(&self, workload: impl FnOnce() -> Workload) -> Result<()> {
        if self.is_failing.load(Relaxed)
            && let Some(Streak { failures, workload: failed, last, rest_ends }) =
                &*self.streak.lock()
            && *failures >= PATIENCE
            && workload().covers(failed)
            && Instant::now() < *rest_ends
        {
            let context = format!("not tried, after {failures} failures in a row; the last was");
            return Err(last.clone().context(context));
        }
        Ok(())
    }

    /// Notes that a call came back from the device.
    pub fn succeeded(&self) {
        if self.is_failing.load(Relaxed) {
            let mut streak = self.streak.lock();
            *streak = None;
            self.is_failing.store(false, Relaxed);
        }
    }

    /// Notes that a call failed after this long.
    pub fn failed(&self, error: &Error, workload: Workload, took: Duration) {
        // `Unsupported` is found quickly, and the other errors are not the device's doing.
        if !error.allows_retry() || error.is_of_source() || error.kind() == ErrorKind::Unsupported {
            return;
        }
        let mut streak = self.streak.lock();
        let earlier = streak.take().filter(|earlier| workload.covers(&earlier.workload));
        *streak = Some(Streak {
            failures: earlier.as_ref().map_or(1, |earlier| earlier.failures.saturating_add(1)),
            workload: earlier.map_or(workload, |earlier| earlier.workload),
            last: error.clone(),
            rest_ends: Instant::now() + (took * REST).min(MAX_REST),
        });
        self.is_failing.store(true, Relaxed);
    }
}

impl Workload {
    pub fn of(arguments: &Arguments<'_>, range: &NdRange) -> Self {
        let elements = arguments.iter().map(Data::len).fold(0, usize::saturating_add);
        Self { group: range.group, items: range.size.iter().product(), elements }
    }

    fn covers(&self, other: &Self) -> bool {
        self.group == other.group && self.items >= other.items && self.elements >= other.elements
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sized(items: usize) -> Workload {
        Workload { group: None, items, elements: items }
    }

    fn after(failures: u32, took: Duration) -> Health {
        let (health, error) = (Health::default(), Error::new(ErrorKind::Driver, "broken"));
        (0..failures).for_each(|_| health.failed(&error, sized(10), took));
        health
    }

    #[test]
    fn a_rest_holds_only_against_calls_like_those_that_failed() {
        let health = after(PATIENCE, MAX_REST);
        let grouped = Workload { group: Some([2, 1, 1]), ..sized(10) };
        let tried = [sized(10), sized(11), sized(9), grouped].map(|d| health.check(|| d).is_ok());
        assert_eq!(tried, [false, false, true, true]);
    }

    #[test]
    fn a_buffer_that_cannot_be_fetched_is_not_held_against_the_device() {
        let (health, lost) = (Health::default(), Error::new(ErrorKind::Driver, "lost").of_source());
        (0..PATIENCE).for_each(|_| health.failed(&lost, sized(10), MAX_REST));
        assert!(health.check(|| sized(10)).is_ok());
    }

    #[test]
    fn a_rest_begins_after_a_streak_and_ends_with_time_or_a_success() {
        let recovered = after(PATIENCE, MAX_REST);
        recovered.succeeded();
        for health in [after(PATIENCE - 1, MAX_REST), after(PATIENCE, Duration::ZERO), recovered] {
            assert!(health.check(|| sized(10)).is_ok());
        }
    }
}
