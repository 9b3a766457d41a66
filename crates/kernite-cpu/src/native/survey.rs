//! Times all forms at places all over one long pass.
//!
//! A challenge is decided on the first items of a pass, which may be unlike the others, as the sky
//! is at the top of a picture. A survey weighs each part of the pass by the time that it takes.

use kernite_ir::Fault;
use parking_lot::Mutex;
use std::ops::Range;
use std::time::Duration;

/// The fewest places at which each form runs a slice, and the number to aim at.
const PLACES: [usize; 2] = [8, 32];
/// All forms together take at most this share of the pass.
const SHARE: usize = 4;
/// No slice counts for more than this many times the shortest beside it, since a thread can be held
/// up for any time.
const MAX_RATIO: u32 = 4;
/// A form must win by this factor, so that equal ones do not take turns.
const HANDICAP: f64 = 1.04;

/// Runs some units in the form of this number, and gives their time.
pub(super) type Run<'a> = &'a mut dyn FnMut(usize, Range<usize>) -> Result<Duration, Fault>;

pub(super) struct Survey {
    best: usize,
    /// The units of a slice, and those from one place to the next.
    slice: usize,
    spacing: usize,
    times: Mutex<Vec<Duration>>,
}

impl Survey {
    /// Nothing if `units` are too few for slices that are multiples of `grain`.
    pub fn new(forms: usize, best: usize, units: usize, grain: usize) -> Option<Self> {
        let slice = (units / (PLACES[1] * SHARE * forms) / grain).max(1) * grain;
        let (spacing, times) = (SHARE * forms * slice, Mutex::new(vec![Duration::ZERO; forms]));
        (units / spacing >= PLACES[0]).then_some(Self { best, slice, spacing, times })
    }

    /// The units of the slices at one place. A piece that is a multiple of it holds them all.
    pub fn round(&self) -> usize {
        self.spacing / SHARE
    }

    /// Has `run` do all of `piece`.
    pub fn run(&self, mut piece: Range<usize>, run: Run) -> Result<(), Fault> {
        let forms = self.round() / self.slice;
        while piece.start.next_multiple_of(self.spacing) + self.round() <= piece.end {
            let place = piece.start.div_ceil(self.spacing);
            run(self.best, piece.start..place * self.spacing)?;
            piece.start = place * self.spacing;
            let mut times = vec![Duration::ZERO; forms];
            for form in (place..place + forms).map(|turn| turn % forms) {
                times[form] = run(form, piece.start..piece.start + self.slice)?;
                piece.start += self.slice;
            }
            let most = MAX_RATIO * times.iter().copied().fold(Duration::MAX, Duration::min);
            self.times.lock().iter_mut().zip(times).for_each(|(sum, time)| *sum += time.min(most));
        }
        run(self.best, piece).map(drop)
    }

    /// The fastest form.
    pub fn winner(self) -> usize {
        let times = self.times.into_inner();
        let time = |&form: &usize| match form == self.best {
            true => (times[form], false),
            false => (times[form].mul_f64(HANDICAP), true),
        };
        (0..times.len()).min_by_key(time).unwrap_or(self.best)
    }
}

#[test]
fn the_form_that_is_fastest_over_the_whole_pass_wins() {
    let (survey, mut done) = (Survey::new(2, 0, 10_000, 8).unwrap(), 0);
    // The first form is three times as fast on the first half, which takes a tenth as long.
    let run = &mut |form: usize, units: Range<usize>| {
        assert_eq!(std::mem::replace(&mut done, units.end), units.start);
        let nanos = if units.start < 5000 { [1, 3] } else { [30, 20] }[form];
        Ok(Duration::from_nanos(nanos * units.len() as u64))
    };
    survey.run(0..10_000, run).unwrap();
    assert_eq!((survey.winner(), done), (1, 10_000));
}
