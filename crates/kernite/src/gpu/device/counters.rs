//! Puts a device's counters on the host's clock, and notices when they are nonsense.
//!
//! The clocks have different origins and drift apart. Each command is therefore tied to the host's
//! clock at the moment it was queued, and keeps the intervals that the device measured.

use crate::drivers::Counters;
use std::time::Duration;

/// How much longer than the host saw a command may claim to have run, besides 1% of drift.
const SLACK: Duration = Duration::from_micros(100);

/// Places the commands of one in-order queue, so that none overlaps the one before.
#[derive(Default)]
pub(super) struct Aligner {
    last_end: Duration,
    used_host_clock: bool,
}

impl Aligner {
    /// The four times of a command that the host queued at `queued` and saw finished at `done`,
    /// unless its counters contradict that.
    pub fn place(
        &mut self,
        at: Counters,
        queued: Duration,
        done: Duration,
    ) -> Option<[Duration; 4]> {
        let ran = Duration::from_nanos(at[3].checked_sub(at[2])?);
        let seen = done - queued;
        // No clock that runs reads so little; drivers without one answer 0, 1, 2, 3.
        if at[3] < 1000 || ran > seen + seen / 100 + SLACK {
            return None;
        }
        let on_host = |counter: u64| queued + Duration::from_nanos(counter.saturating_sub(at[0]));
        let earliest = queued.max(self.last_end);
        let started = on_host(at[2]).min(done.saturating_sub(ran)).max(earliest);
        self.last_end = (started + ran).min(done);
        Some([queued, on_host(at[1]).min(started), started, self.last_end])
    }

    /// The four times of a command of which only the host's two readings are known. It is the
    /// first of `sharers` that had all ended by `done`, and each gets an equal part of the time.
    pub fn place_by_host(
        &mut self,
        queued: Duration,
        done: Duration,
        sharers: u32,
    ) -> [Duration; 4] {
        let started = queued.max(self.last_end);
        self.last_end = started + done.saturating_sub(started) / sharers;
        self.used_host_clock = true;
        [queued, started, started, self.last_end]
    }

    pub fn used_counters_only(&self) -> bool {
        !self.used_host_clock
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGIN: u64 = 1_800_000_000_000_000_000;

    fn place(counters: Counters) -> Option<[u128; 4]> {
        let (queued, done) = (Duration::from_nanos(100), Duration::from_nanos(900));
        Aligner::default().place(counters, queued, done).map(|at| at.map(|t| t.as_nanos()))
    }

    #[test]
    fn intervals_survive_a_distant_origin() {
        assert_eq!(place([0, 7, 50, 451].map(|n| ORIGIN + n)), Some([100, 107, 150, 551]));
    }

    #[test]
    fn a_missing_queue_time_costs_only_the_position() {
        assert_eq!(place([0, 0, ORIGIN, ORIGIN + 300]), Some([100, 100, 600, 900]));
    }

    #[test]
    fn launches_that_end_together_share_the_hosts_time() {
        let (mut aligner, ns) = (Aligner::default(), Duration::from_nanos);
        let placed = [(0, 3), (5, 2), (9, 1)]
            .map(|(queued, sharers)| aligner.place_by_host(ns(queued), ns(90), sharers)[3]);
        assert_eq!(placed, [30, 60, 90].map(ns));
    }

    #[test]
    fn nonsense_is_refused() {
        for counters in [[0; 4], [0, 1, 2, 3], [0, 0, ORIGIN, ORIGIN - 1], [0, 0, 0, ORIGIN]] {
            assert_eq!(place(counters), None, "{counters:?}");
        }
    }
}
