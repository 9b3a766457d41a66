//! Finds the fastest gangs for a variant, by timing them on slices of the user's own passes.
//!
//! A slice is real work, done once. So a trial costs only what the slower form loses on it, and a
//! single long pass is enough to decide.

use super::code::Codes;
use super::survey::{Run, Survey};
use crate::runtime::Work;
use kernite_ir::{Burden, Fault, Tuner};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Slices are noisy, and cheap to repeat.
const BURDEN: Burden = Burden { evidence: 1.2, trials: [5, 32] };
/// Long enough to get up to speed, and short enough that a slow form costs little.
const SLICE_TIME: Duration = Duration::from_micros(25);
/// Shorter slices say more of the clock than of the code.
const MIN_TIME: Duration = Duration::from_micros(1);
/// A pass that keeps threads busy for this long has room for a survey.
const SURVEY_TIME: Duration = Duration::from_millis(8);
/// By this factor, one pass is of another kind than the next, as a search's first levels are.
const HEAVIER: f64 = 4.0;
/// What is left of the time of the heaviest pass after each other one.
const MEMORY: f64 = 0.98;

pub(super) struct Contest {
    /// The likeliest to be fastest comes first.
    pub forms: Vec<Codes>,
    tuner: Mutex<Tuner>,
    /// The units of a slice.
    slice: AtomicUsize,
    /// Whether the challenger goes first in the next trial.
    is_swapped: AtomicBool,
    /// The seconds of an item in the latest pass, and in the heaviest of late.
    item_times: Mutex<[f64; 2]>,
}

/// How a pass takes part in a contest.
pub(super) enum Trials {
    /// It runs only this form.
    None(usize),
    Challenges,
    Survey(Survey),
}

impl Contest {
    pub fn new(forms: Vec<Codes>) -> Self {
        let tuner = Mutex::new(Tuner::new(forms.len(), BURDEN));
        Self {
            forms,
            tuner,
            slice: 1.into(),
            is_swapped: false.into(),
            item_times: Mutex::default(),
        }
    }

    /// The trials for a pass that is about to run, whose grain suits every form.
    pub fn begin_pass(&self, work: Work) -> Trials {
        let ([latest, heaviest], mut tuner) = (*self.item_times.lock(), self.tuner.lock());
        tuner.count_pass();
        if tuner.challenger().is_none() || HEAVIER * latest < heaviest {
            return Trials::None(tuner.best());
        }
        self.survey(tuner.best(), work, latest).map_or(Trials::Challenges, Trials::Survey)
    }

    fn survey(&self, best: usize, work: Work, item_time: f64) -> Option<Survey> {
        let is_long = item_time * work.item_count() >= SURVEY_TIME.as_secs_f64();
        is_long.then(|| Survey::new(self.forms.len(), best, work.units, work.grain)).flatten()
    }

    /// Takes the time of a pass, so that the passes which take most of the time decide.
    pub fn end_pass(&self, trials: Trials, work: Work, busy: Duration) {
        let (latest, mut times) = (busy.as_secs_f64() / work.item_count(), self.item_times.lock());
        let heaviest = times[1];
        *times = [latest, latest.max(MEMORY * heaviest)];
        let is_new = heaviest > 0.0 && latest > HEAVIER * heaviest;
        drop(times);
        match trials {
            _ if is_new => self.tuner.lock().reopen(),
            Trials::Survey(survey) => self.tuner.lock().settle(survey.winner()),
            Trials::Challenges if self.survey(0, work, latest).is_some() => {
                self.tuner.lock().reopen();
            }
            _ => {}
        }
    }

    /// The units that a piece should have, to hold two slices that are multiples of `grain`.
    pub fn piece(&self, grain: usize) -> usize {
        2 * self.slice.load(Relaxed).next_multiple_of(grain)
    }

    /// Has `run` do all of `piece`.
    pub fn run(&self, mut piece: Range<usize>, grain: usize, run: Run) -> Result<(), Fault> {
        while !piece.is_empty() {
            let tuner = self.tuner.lock();
            let (best, challenger) = (tuner.best(), tuner.challenger());
            drop(tuner);
            let len = (self.piece(grain).min(piece.len()) / 2).next_multiple_of(grain);
            let len = if 2 * len > piece.len() { len.saturating_sub(grain) } else { len };
            // Where items are too few for that, the slices are no fuller in a later pass.
            let len = if len == 0 && piece.len() >= 16 { piece.len() / 2 } else { len };
            let Some(challenger) = challenger.filter(|_| len > 0) else {
                return run(best, piece).map(drop);
            };
            let (forms, mut times) = ([best, challenger], [Duration::ZERO; 2]);
            for side in if self.is_swapped.fetch_not(Relaxed) { [1, 0] } else { [0, 1] } {
                times[side] = run(forms[side], piece.start..piece.start + len)?;
                piece.start += len;
            }
            self.learn(forms, len, times);
        }
        Ok(())
    }

    fn learn(&self, forms: [usize; 2], len: usize, times: [Duration; 2]) {
        let (shorter, asked) = (times[0].min(times[1]), self.slice.load(Relaxed));
        let fitting = len as f64 * SLICE_TIME.div_duration_f64(shorter);
        self.slice.store((fitting as usize).clamp(1, 8 * len), Relaxed);
        // A slice that could have been much longer is only there to find the length.
        if shorter >= MIN_TIME && (len < asked || shorter >= SLICE_TIME / 4) {
            let ratio = times[1].div_duration_f64(times[0]);
            self.tuner.lock().report(forms, ratio);
        }
    }
}

/// The time that `work` takes.
pub(super) fn timed(work: impl FnOnce() -> Result<(), Fault>) -> Result<Duration, Fault> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}
