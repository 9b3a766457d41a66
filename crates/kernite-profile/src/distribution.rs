//! The times of one stage over many runs, in bounded memory.
//!
//! Sum, minimum and maximum are exact. Quantiles come from a histogram that splits each power of
//! two into 32 buckets, so a bucket's middle is within 1/64 of any time in it. The buckets are the
//! same everywhere, which makes merging exact; they are part of the snapshot format.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

const SPLIT_BITS: u32 = 5;

const fn bucket(nanos: u64) -> u16 {
    let shift = (nanos | 1).ilog2().saturating_sub(SPLIT_BITS);
    ((shift << SPLIT_BITS) as u64 + (nanos >> shift)) as u16
}

fn middle(bucket: u16) -> u64 {
    let shift = u32::from(bucket >> SPLIT_BITS).saturating_sub(1);
    let low = u64::from(u32::from(bucket) - (shift << SPLIT_BITS)) << shift;
    low + (1 << shift >> 1)
}

/// The buckets that share the high bits of their numbers.
const PAGE: usize = 1 << SPLIT_BITS;
const PAGES: usize = bucket(u64::MAX) as usize / PAGE + 1;

/// The form that is quick to add to: a page of counters for each power of two that is in use.
#[derive(Debug)]
pub(crate) struct Tally {
    pub sum: u64,
    /// Most stages of most runs take no time, and need no page for that.
    zeroes: u64,
    /// Of the other times.
    min: u64,
    max: u64,
    /// Where each page is among `pages`, or past their end.
    positions: [u8; PAGES],
    pages: Vec<[u64; PAGE]>,
}

impl Default for Tally {
    fn default() -> Self {
        let positions = [u8::MAX; PAGES];
        Self { sum: 0, zeroes: 0, min: u64::MAX, max: 0, positions, pages: Vec::new() }
    }
}

impl Tally {
    #[inline]
    pub fn add(&mut self, nanos: u64) {
        if nanos == 0 {
            self.zeroes += 1;
            return;
        }
        self.sum = self.sum.saturating_add(nanos);
        (self.min, self.max) = (self.min.min(nanos), self.max.max(nanos));
        let bucket = usize::from(bucket(nanos));
        match self.pages.get_mut(usize::from(self.positions[bucket / PAGE])) {
            Some(page) => page[bucket % PAGE] += 1,
            None => self.open(bucket),
        }
    }

    #[cold]
    fn open(&mut self, bucket: usize) {
        self.positions[bucket / PAGE] = self.pages.len() as u8;
        self.pages.reserve_exact(1);
        self.pages.push_mut([0; PAGE])[bucket % PAGE] = 1;
    }

    pub fn distribution(&self) -> Distribution {
        let pages = (0..).step_by(PAGE).zip(self.positions);
        let pages = pages.filter_map(|(first, at)| Some((first, self.pages.get(usize::from(at))?)));
        let counts = pages.flat_map(|(first, page)| (first..).zip(*page)).chain([(0, self.zeroes)]);
        let buckets = BTreeMap::from_iter(counts.filter(|&(_, count)| count > 0));
        let min_ns = if self.zeroes > 0 { 0 } else { self.min.min(self.max) };
        Distribution { sum_ns: self.sum, min_ns, max_ns: self.max, buckets }
    }
}

/// The form that is copied, merged and saved: only the buckets in use.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Distribution {
    sum_ns: u64,
    min_ns: u64,
    max_ns: u64,
    buckets: BTreeMap<u16, u64>,
}

impl Distribution {
    pub fn merge(&mut self, other: &Self) {
        if self.buckets.is_empty() {
            self.clone_from(other);
        } else if !other.buckets.is_empty() {
            self.sum_ns = self.sum_ns.saturating_add(other.sum_ns);
            self.min_ns = self.min_ns.min(other.min_ns);
            self.max_ns = self.max_ns.max(other.max_ns);
            for (&bucket, &count) in &other.buckets {
                let own = self.buckets.entry(bucket).or_default();
                *own = own.saturating_add(count);
            }
        }
    }

    pub fn count(&self) -> u64 {
        self.buckets.values().fold(0, |sum, &count| sum.saturating_add(count))
    }

    pub fn sum(&self) -> Duration {
        Duration::from_nanos(self.sum_ns)
    }

    pub fn mean(&self) -> Option<Duration> {
        self.sum_ns.checked_div(self.count()).map(Duration::from_nanos)
    }

    pub fn min(&self) -> Option<Duration> {
        (!self.buckets.is_empty()).then(|| Duration::from_nanos(self.min_ns))
    }

    pub fn max(&self) -> Option<Duration> {
        (!self.buckets.is_empty()).then(|| Duration::from_nanos(self.max_ns))
    }

    /// The least time that a share `q` of the runs did not exceed.
    pub fn quantile(&self, q: f64) -> Option<Duration> {
        if !(0.0..=1.0).contains(&q) {
            return None;
        }
        self.ranked((q * self.count() as f64).ceil() as u64)
    }

    /// The time of the run that is this one in order of speed, from 1.
    fn ranked(&self, rank: u64) -> Option<Duration> {
        if rank <= 1 {
            return self.min();
        }
        if rank >= self.count() {
            return self.max();
        }
        let mut seen = 0_u64;
        let (&bucket, _) = self.buckets.iter().find(|&(_, &count)| {
            seen = seen.saturating_add(count);
            seen >= rank
        })?;
        Some(Duration::from_nanos(middle(bucket).clamp(self.min_ns, self.max_ns)))
    }

    /// The longest time. If that is over twice any other it is of a cold start, and this is the next.
    fn warm_max(&self) -> Duration {
        let max = Duration::from_nanos(self.max_ns);
        self.ranked(self.count().saturating_sub(1)).filter(|&next| next * 2 < max).unwrap_or(max)
    }

    /// The sum, had a cold start taken no longer than the other runs.
    pub fn warm_sum(&self) -> Duration {
        self.sum() - Duration::from_nanos(self.max_ns) + self.warm_max()
    }

    /// Zero if there are no runs.
    pub fn median(&self) -> Duration {
        self.quantile(0.5).unwrap_or_default()
    }

    /// Where the median of other runs like these may lie: its 99% interval of confidence, and at
    /// least the middle quarter of the runs, since a machine drifts between one process and the next.
    pub fn median_range(&self) -> [Duration; 2] {
        let reach = (1.29 / (self.count() as f64).sqrt()).clamp(0.125, 0.5);
        let [low, high] = [0.5 - reach, 0.5 + reach].map(|q| self.quantile(q).unwrap_or_default());
        let min = Duration::from_nanos(self.min_ns);
        [(low - low / 64).max(min), (high + high / 64).min(self.warm_max())]
    }

    /// The middle of each bucket that is in use, with its runs.
    pub fn histogram(&self) -> impl Iterator<Item = (Duration, u64)> {
        self.buckets.iter().map(|(&bucket, &count)| (Duration::from_nanos(middle(bucket)), count))
    }

    /// Whether `runs` real times could have made this. The other methods rely on it.
    pub fn describes(&self, runs: u64) -> bool {
        let (low, high) = (bucket(self.min_ns), bucket(self.max_ns));
        self.count() == runs
            && [self.min_ns, self.max_ns, self.sum_ns].is_sorted()
            && self.buckets.keys().all(|bucket| (low..=high).contains(bucket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_of_a_bucket_is_within_a_64th_of_its_times() {
        let edges = (1..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for nanos in (0..100_000).chain(edges).chain([u64::MAX]) {
            let middle = middle(bucket(nanos));
            assert!(middle.abs_diff(nanos) <= nanos / 64, "{nanos} became {middle}");
            assert_eq!(bucket(middle), bucket(nanos));
        }
    }
}
