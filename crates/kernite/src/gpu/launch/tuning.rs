//! Chooses among the ways to launch one variant, by the kernel times of the user's own calls.

use super::grid::GroupShape;
use kernite_ir::{Burden, Launch, Tuner};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::time::Duration;

/// The number of ranges whose contest is remembered.
const REMEMBERED: usize = 8;
/// Kernel times repeat closely, so one clear loss or two wins decide.
const BURDEN: Burden = Burden { evidence: 0.02, trials: [2, 3] };
/// A queue asks for many ways before it has the time of one.
const MAX_UNREPORTED: u32 = 2;

/// One way to launch a variant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Way {
    /// The position among the variant's forms.
    pub form: usize,
    /// The items of each thread.
    pub factor: usize,
    /// The group, if kernite picks it.
    pub shape: GroupShape,
}

/// The contests of the ranges that a variant has run lately.
#[derive(Default)]
pub(super) struct Tuning(Mutex<VecDeque<Contest>>);

struct Contest {
    range: [[usize; 3]; 2],
    ways: Vec<Way>,
    tuner: Tuner,
    /// The calls that the best way gets before the next trial, so that most calls are at its speed.
    wait: u32,
    /// The trials since the last report.
    unreported: u32,
    /// The time of a pass in its last call.
    latest: Duration,
}

impl Tuning {
    /// The way for this call. `ways` lists those that suit `launch`, the likeliest first.
    pub fn pick(&self, launch: &Launch, ways: impl FnOnce() -> Vec<Way>) -> Way {
        let (range, mut contests) = ([launch.size, launch.group], self.0.lock());
        if let Some(Contest { ways, tuner, wait, unreported, .. }) =
            contests.iter_mut().find(|it| it.range == range)
        {
            let challenger =
                tuner.challenger().filter(|_| *wait == 0 && *unreported < MAX_UNREPORTED);
            *unreported += u32::from(challenger.is_some());
            return ways[challenger.unwrap_or(tuner.best())];
        }
        let ways = ways();
        let (first, tuner) = (ways[0], Tuner::new(ways.len(), BURDEN));
        contests.truncate(REMEMBERED - 1);
        contests.push_front(Contest {
            range,
            ways,
            tuner,
            wait: 2,
            unreported: 0,
            latest: Duration::ZERO,
        });
        first
    }

    /// Takes the time of one pass of a call over a range of this size and group.
    pub fn report(&self, range: [[usize; 3]; 2], way: Way, time: Duration) {
        let mut contests = self.0.lock();
        let Some(contest) = contests.iter_mut().find(|contest| contest.range == range) else {
            return;
        };
        let Contest { ways, tuner, wait, unreported, latest, .. } = contest;
        *unreported = 0;
        let best = tuner.best();
        if way == ways[best] {
            (*latest, *wait) = (time, wait.saturating_sub(1));
            tuner.count_pass();
        } else if let Some(challenger) = tuner.challenger().filter(|&it| ways[it] == way) {
            tuner.report([best, challenger], time.div_duration_f64(*latest));
            *wait = if time < *latest { 1 } else { 2 };
        }
    }
}
