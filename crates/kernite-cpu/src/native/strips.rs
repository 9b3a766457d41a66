//! Deals the items of a pass to the code that suits each.

use super::code::{Code, Codes};
use super::worker::Worker;
use crate::runtime::{Pace, Pass, Print, Work, advance, position};
use kernite_ir::Fault;
use std::ops::Range;
use std::time::Duration;

/// The code for one launch.
pub(crate) struct Strips {
    /// For every column.
    pub(super) whole: Codes,
    /// Takes these columns over from `whole`.
    pub(super) interior: Option<(Range<usize>, Codes)>,
}

impl Strips {
    /// Gives the time for which threads were busy.
    pub fn run(&self, pass: &Pass, pace: &Pace, print: Option<Print>) -> Result<Duration, Fault> {
        let grouped = self.whole.any.gang.grouped;
        let work = match grouped {
            true => Work::groups(pass.launch),
            false => {
                Work::items(pass.launch, self.codes().map(|c| c.gang.lanes).fold(1, usize::max))
            }
        };
        work.share(pace, print, |pieces, print| {
            let worker = Worker::new(pass, self.codes(), print)?;
            for piece in pieces {
                if grouped {
                    worker.run_groups(&self.whole.any, piece)?;
                } else {
                    self.run_items(&worker, pass.launch.size, piece)?;
                }
            }
            Ok(())
        })
    }

    fn codes(&self) -> impl Iterator<Item = &Code> + Clone {
        let all = [&self.whole].into_iter().chain(self.interior.iter().map(|(_, codes)| codes));
        all.flat_map(|codes| codes.bulk.iter().chain([&codes.any])).map(|code| &**code)
    }

    fn run_items(
        &self,
        worker: &Worker,
        size: [usize; 3],
        items: Range<usize>,
    ) -> Result<(), Fault> {
        let [mut x, mut y, mut z] = position(items.start, size);
        let mut left = items.len();
        while left > 0 {
            let (codes, limit) = match &self.interior {
                Some((columns, codes)) if columns.contains(&x) => (codes, columns.end),
                Some((columns, _)) if x < columns.start => (&self.whole, columns.start),
                _ => (&self.whole, size[0]),
            };
            let mut len = left.min(limit - x);
            let bulk = codes.bulk.as_ref().filter(|bulk| len >= bulk.gang.lanes);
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
