//! The engine that compiles a program to machine code, and runs that.

mod cache;
mod code;
mod profile;
mod variant;
mod worker;

#[cfg(test)]
pub(crate) use code::TARGETS;
pub(crate) use code::target;

use crate::machine::Target;
use crate::runtime::{Pace, Pass, Work, advance, position};
use code::Code;
use kernite_ir::{Choice, Expr, Fault, Goal, Id, Launch, Program, Statement, Variants};
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use variant::{Codes, Demand, Variant};
use worker::Worker;

/// The items at each end of a row that are left to the code with all its clamps and guards.
const MARGIN: usize = 8;
/// The shortest row whose interior gets code of its own.
const WORTH_SPLITTING: usize = 48;

/// The code that has been made of one program.
pub(crate) struct Native {
    target: &'static Target,
    grouped: bool,
    whole: Variants<Variant>,
    interior: Option<Variants<Variant>>,
}

/// The code for some columns of a launch.
struct Strip {
    choice: Arc<Choice<Variant>>,
    columns: Range<usize>,
    codes: Codes,
}

/// The code for one launch.
pub(crate) struct Selection<'a> {
    native: &'a Native,
    whole: Strip,
    /// Takes its columns over from `whole`.
    interior: Option<Strip>,
    pub compiled: bool,
}

impl Native {
    pub fn new(program: &Arc<Program>, target: &'static Target, shares_memory: bool) -> Self {
        let names_group = |statement: &Statement| {
            let mut found = false;
            statement.operands(program, |value| {
                found |= matches!(program[value].expr, Expr::Id(Id::Local(_) | Id::Group(_)));
            });
            found
        };
        let grouped = shares_memory || Statement::any(&program.body, &names_group);
        let has_interior = !grouped && Variants::<Variant>::has_interior(program);
        let interior = has_interior.then(|| Variants::new(program.clone(), Goal::Interior));
        Self { target, grouped, whole: Variants::new(program.clone(), Goal::Checks), interior }
    }

    /// Compiles for the likeliest launches, and tells whether there was anything to do.
    pub fn prepare(&self, launch: &Launch) -> io::Result<bool> {
        let runs: &[usize] = match &self.interior {
            _ if self.grouped => &[256, 32, 16, 8],
            Some(_) => &[256, MARGIN],
            None => &[256],
        };
        let mut compiled = false;
        for (variants, runs) in
            self.interior.iter().map(|v| (v, &runs[..1])).chain([(&self.whole, runs)])
        {
            variants.prepare(|program| -> io::Result<_> {
                let variant = Variant::new(program);
                for &run in runs {
                    variant.codes(self.demand(launch, run), &mut compiled)?;
                }
                Ok(variant)
            })?;
        }
        Ok(compiled)
    }

    /// Fails only if the system gives no executable memory.
    pub fn select(&self, launch: &Launch) -> io::Result<Selection<'_>> {
        let (width, mut compiled) = (launch.size[0], false);
        let mut strip = |variants: &Variants<Variant>, columns: Range<usize>, run| {
            let demand = self.demand(launch, run);
            let builds = variants.builds();
            // Compiling within the build lets `variants` see what another one would cost.
            let choice = variants.choose(launch, columns.clone(), |program| {
                let variant = Variant::new(program);
                variant.codes(demand, &mut compiled).map(|_| variant)
            })?;
            compiled |= variants.builds() != builds;
            let codes = choice.build.codes(demand, &mut compiled)?;
            io::Result::Ok(Strip { choice, columns, codes })
        };
        let (interior, run) = match &self.interior {
            Some(variants) if width >= WORTH_SPLITTING => {
                (Some(strip(variants, MARGIN..width - MARGIN, width - 2 * MARGIN)?), MARGIN)
            }
            _ => (None, if self.grouped { launch.group[0] } else { width }),
        };
        let whole = strip(&self.whole, 0..width, run)?;
        Ok(Selection { native: self, whole, interior, compiled })
    }

    fn demand<'a>(&self, launch: &'a Launch, run: usize) -> Demand<'a> {
        Demand { widest: self.target, launch, grouped: self.grouped, run }
    }
}

impl Selection<'_> {
    pub fn run(&self, pass: &Pass, pace: &Pace) -> Result<(), Fault> {
        let items: usize = pass.launch.size.iter().product();
        let work = if self.native.grouped {
            let group = pass.launch.group.iter().product();
            Work { units: items / group, items_per_unit: group, grain: 1 }
        } else {
            let grain = self.codes().map(|code| code.gang.lanes).max().unwrap_or(1);
            Work { units: items, items_per_unit: 1, grain }
        };
        let busy = work.share(pace, |pieces| {
            let worker = Worker::new(pass, self.codes())?;
            for piece in pieces {
                if self.native.grouped {
                    worker.run_groups(&self.whole.codes.any, piece)?;
                } else {
                    self.run_items(&worker, pass.launch.size, piece)?;
                }
            }
            Ok(())
        })?;
        self.charge(busy);
        Ok(())
    }

    fn codes(&self) -> impl Iterator<Item = &Code> + Clone {
        let strips = [&self.whole].into_iter().chain(&self.interior);
        strips
            .flat_map(|strip| strip.codes.bulk.iter().chain([&strip.codes.any]))
            .map(|code| &**code)
    }

    fn charge(&self, time: Duration) {
        self.native.whole.charge(&self.whole.choice, time);
        if let (Some(variants), Some(strip)) = (&self.native.interior, &self.interior) {
            variants.charge(&strip.choice, time);
        }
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
            let (strip, limit) = match &self.interior {
                Some(strip) if strip.columns.contains(&x) => (strip, strip.columns.end),
                Some(strip) if x < strip.columns.start => (&self.whole, strip.columns.start),
                _ => (&self.whole, size[0]),
            };
            let mut len = left.min(limit - x);
            let bulk = strip.codes.bulk.as_ref().filter(|bulk| len >= bulk.gang.lanes);
            len -= bulk.map_or(0, |bulk| len & (bulk.gang.lanes - 1));
            worker.run_row(bulk.unwrap_or(&strip.codes.any), [x, y, z], x + len)?;
            left -= len;
            let mut last = [x + len - 1, y, z];
            advance(&mut last, size);
            [x, y, z] = last;
        }
        Ok(())
    }
}
