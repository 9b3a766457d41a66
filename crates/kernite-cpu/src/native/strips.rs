//! Deals the items of a pass to the code that suits each.

use super::code::{Code, Codes};
use super::contest::{Contest, Trials, timed};
use super::survey::Run;
use super::worker::Worker;
use crate::runtime::{Pace, Pass, Pieces, Print, Work, advance, position};
use kernite_ir::{Fault, Reduction};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// The code for one launch.
pub(crate) struct Strips<'a> {
    /// For the columns at the ends of rows, if the main code does not take them all.
    pub(super) margins: Option<(Range<usize>, Codes)>,
    pub(super) main: Main,
    /// Those of the program, some of which the code combines in each thread.
    pub(super) reductions: &'a [Reduction],
}

/// The code for most items.
pub(super) enum Main {
    Settled(Codes),
    Contested(Arc<Contest>),
}

impl Strips<'_> {
    /// Gives the time for which threads were busy.
    pub fn run(&self, pass: &Pass, pace: &Pace, print: Option<Print>) -> Result<Duration, Fault> {
        let contest = match &self.main {
            Main::Settled(codes) => return self.run_one(codes, pass, pace, print),
            Main::Contested(contest) => contest,
        };
        let (forms, work) = (&contest.forms, work(&contest.forms, pass));
        let trials = contest.begin_pass(work);
        let busy = match &trials {
            &Trials::None(best) => self.run_one(&forms[best], pass, pace, print),
            Trials::Challenges => {
                let deal = |piece, run: Run| contest.run(piece, work.grain, run);
                let grain = contest.piece(work.grain);
                self.run_all(forms, Work { grain, ..work }, pass, pace, print, deal)
            }
            Trials::Survey(survey) => {
                let deal = |piece, run: Run| survey.run(piece, run);
                self.run_all(forms, Work { grain: survey.round(), ..work }, pass, pace, print, deal)
            }
        }?;
        contest.end_pass(trials, work, busy);
        Ok(busy)
    }

    /// Lets `deal` share each piece among `forms`.
    fn run_all(
        &self,
        forms: &[Codes],
        work: Work,
        pass: &Pass,
        pace: &Pace,
        print: Option<Print>,
        deal: impl Fn(Range<usize>, Run) -> Result<(), Fault> + Sync,
    ) -> Result<Duration, Fault> {
        work.share(pace, print, |pieces, print| {
            let mut workers = Vec::from_iter(forms.iter().map(|_| None));
            let mut run = |form: usize, piece| {
                let worker = match &mut workers[form] {
                    Some(worker) => worker,
                    none => none.insert(self.worker(pass, &forms[form], print)?),
                };
                timed(|| self.run_piece(worker, &forms[form], piece))
            };
            for piece in pieces {
                deal(piece, &mut run)?;
            }
            workers.into_iter().flatten().for_each(Worker::finish);
            Ok(())
        })
    }

    fn run_one(
        &self,
        main: &Codes,
        pass: &Pass,
        pace: &Pace,
        print: Option<Print>,
    ) -> Result<Duration, Fault> {
        work(std::slice::from_ref(main), pass).share(pace, print, |pieces: Pieces, print| {
            let worker = self.worker(pass, main, print)?;
            for piece in pieces {
                self.run_piece(&worker, main, piece)?;
            }
            worker.finish();
            Ok(())
        })
    }

    fn worker<'w>(
        &'w self,
        pass: &'w Pass,
        main: &Codes,
        print: Print<'w>,
    ) -> Result<Worker<'w>, Fault> {
        let margins = self.margins.iter().flat_map(|(_, codes)| codes.each());
        Worker::new(pass, main.each().chain(margins), self.reductions, print)
    }

    fn run_piece(&self, worker: &Worker, main: &Codes, items: Range<usize>) -> Result<(), Fault> {
        if main.any.gang.grouped {
            return worker.run_groups(&main.any, items);
        }
        let size = worker.size();
        let [mut x, mut y, mut z] = position(items.start, size);
        let mut left = items.len();
        while left > 0 {
            let (codes, limit) = match &self.margins {
                Some((inner, codes)) if x < inner.start => (codes, inner.start),
                Some((inner, codes)) if x >= inner.end => (codes, size[0]),
                Some((inner, _)) => (main, inner.end),
                None => (main, size[0]),
            };
            let mut len = left.min(limit - x);
            let bulk: Option<&Code> = codes.bulk.as_deref().filter(|bulk| len >= bulk.gang.lanes);
            len -= bulk.map_or(0, |bulk| len & (bulk.gang.lanes - 1));
            worker.run_row(bulk.unwrap_or(&codes.any), [x, y, z], x + len)?;
            left -= len;
            let mut last = [x + len - 1, y, z];
            advance(&mut last, size);
            [x, y, z] = last;
        }
        Ok(())
    }
}

/// The units of a pass, with a grain that suits all `forms`.
fn work(forms: &[Codes], pass: &Pass) -> Work {
    let lanes = forms.iter().flat_map(Codes::each).map(|code| code.gang.lanes).fold(1, usize::max);
    match forms[0].any.gang.grouped {
        true => Work::groups(pass.launch),
        false => Work::items(pass.launch, lanes),
    }
}
