//! Finds the fastest of several forms of a program, by the timings of the user's own calls.
//!
//! One form at a time challenges the best so far. A *trial* times both on neighbouring work, so that
//! neither the data nor the load of the machine favours one. Since those change, the contest is
//! held again from time to time, ever more seldom.

/// The passes between the first contest and the second.
const FIRST_REST: u64 = 128;
/// A challenger must win by this share, so that equal forms do not take turns.
const HANDICAP: f64 = 0.015;
/// No one trial counts for more than this, since a thread can be held up for any time.
const MAX_EVIDENCE: f64 = 0.5;

/// How much it takes to decide a challenge.
#[derive(Clone, Copy, Debug)]
pub struct Burden {
    /// The sum of the logarithms of the trials' ratios that ends it early.
    pub evidence: f64,
    /// The fewest trials with which a challenger wins, and the most that it gets.
    pub trials: [u32; 2],
}

/// The state of a contest among forms, which are numbered from zero. The first starts as the best.
#[derive(Debug)]
pub struct Tuner {
    burden: Burden,
    forms: usize,
    best: usize,
    /// The forms that have yet to challenge, the next one last.
    waiting: Vec<usize>,
    trials: u32,
    evidence: f64,
    /// The passes until the next contest, and those of the rest after that.
    rests: [u64; 2],
}

impl Tuner {
    /// Opens a contest.
    pub fn new(forms: usize, burden: Burden) -> Self {
        let (waiting, rests) = ((1..forms).rev().collect(), [FIRST_REST, 4 * FIRST_REST]);
        Self { burden, forms, best: 0, waiting, trials: 0, evidence: 0.0, rests }
    }

    /// The fastest form so far.
    pub fn best(&self) -> usize {
        self.best
    }

    /// The form that is to be tried, while there is a contest.
    pub fn challenger(&self) -> Option<usize> {
        self.waiting.last().copied()
    }

    /// Counts a pass towards the next contest.
    pub fn count_pass(&mut self) {
        let [left, next] = self.rests;
        if self.waiting.is_empty() {
            self.rests = if left > 0 { [left - 1, next] } else { [next, next.saturating_mul(4)] };
            if left == 0 {
                self.reopen();
            }
        }
    }

    /// Starts a new contest at once.
    pub fn reopen(&mut self) {
        self.waiting = (0..self.forms).rev().filter(|&form| form != self.best).collect();
        (self.trials, self.evidence) = (0, 0.0);
    }

    /// Ends the contest, which `best` has won by other means.
    pub fn settle(&mut self, best: usize) {
        (self.best, self.waiting, self.trials, self.evidence) = (best, Vec::new(), 0, 0.0);
    }

    /// Takes a trial in which the second of `forms` took `ratio` times as long as the first. It is
    /// ignored if another thread has decided that challenge meanwhile.
    pub fn report(&mut self, forms: [usize; 2], ratio: f64) {
        if forms[0] != self.best || Some(forms[1]) != self.challenger() || ratio.is_nan() {
            return;
        }
        self.trials += 1;
        self.evidence += (ratio.ln() + HANDICAP).clamp(-MAX_EVIDENCE, MAX_EVIDENCE);
        let (Burden { evidence, trials: [fewest, most] }, wins) =
            (self.burden, self.evidence < 0.0);
        let is_clear = self.evidence.abs() >= evidence && (!wins || self.trials >= fewest);
        if is_clear || self.trials >= most {
            self.best = forms[usize::from(wins)];
            self.waiting.pop();
            (self.trials, self.evidence) = (0, 0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BURDEN: Burden = Burden { evidence: 0.9, trials: [4, 24] };

    /// Holds a contest in which every fifth trial is wildly off, one way or the other.
    fn contest(tuner: &mut Tuner, times: &[f64]) -> usize {
        for trial in 0.. {
            let (best, Some(challenger)) = (tuner.best(), tuner.challenger()) else { break };
            let noise = if trial % 5 == 0 { [50.0, 0.02][trial % 2] } else { 1.0 };
            tuner.report([best, challenger], noise * times[challenger] / times[best]);
        }
        tuner.best()
    }

    #[test]
    fn the_fastest_form_wins_in_spite_of_outliers() {
        assert_eq!(contest(&mut Tuner::new(4, BURDEN), &[5.0, 9.0, 4.0, 4.5]), 2);
    }

    #[test]
    fn a_form_that_has_become_faster_wins_the_next_contest() {
        let mut tuner = Tuner::new(2, BURDEN);
        assert_eq!(contest(&mut tuner, &[1.0, 2.0]), 0);
        (0..FIRST_REST).for_each(|_| tuner.count_pass());
        assert_eq!(tuner.challenger(), None);
        tuner.count_pass();
        assert_eq!(contest(&mut tuner, &[2.0, 1.0]), 1);
    }
}
