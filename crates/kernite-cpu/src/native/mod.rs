//! The engine that compiles a program to machine code, and runs that.

mod code;
mod variant;
mod worker;

#[cfg(test)]
pub(crate) use code::TARGETS;
pub(crate) use code::target;

use crate::lower::Gang;
use crate::machine::Target;
use crate::runtime::{Pace, Pass, Work, advance, position};
use code::Code;
use kernite_ir::{Choice, Expr, Fault, Goal, Id, Launch, Program, Statement, Variants};
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use variant::Variant;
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
    /// For as many full gangs as fit, if that is faster than `any`.
    bulk: Option<Arc<Code>>,
    /// For any number of items, or for a group.
    any: Arc<Code>,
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

    /// Fails only if the system gives no executable memory.
    pub fn select(&self, launch: &Launch) -> io::Result<Selection<'_>> {
        let (width, mut compiled) = (launch.size[0], false);
        let interior = (self.interior.as_ref().filter(|_| width >= WORTH_SPLITTING))
            .map(|variants| {
                let columns = MARGIN..width - MARGIN;
                self.strip(variants, launch, columns.clone(), columns.len(), &mut compiled)
            })
            .transpose()?;
        let run = if interior.is_some() { MARGIN } else { width };
        let whole = self.strip(&self.whole, launch, 0..width, run, &mut compiled)?;
        Ok(Selection { native: self, whole, interior, compiled })
    }

    /// The code for `columns`, of which at most `run` are run at a time.
    fn strip(
        &self,
        variants: &Variants<Variant>,
        launch: &Launch,
        columns: Range<usize>,
        run: usize,
        compiled: &mut bool,
    ) -> io::Result<Strip> {
        let codes = |variant: &Variant, compiled: &mut bool| {
            let (bulk, any) = variant.gangs(self.target, launch, self.grouped, run);
            let mut code = |gang: Gang| variant.code(gang, compiled);
            io::Result::Ok((bulk.map(&mut code).transpose()?, code(any)?))
        };
        // Compiling within the build lets `variants` see what another one would cost.
        let choice = variants.choose(launch, columns.clone(), |program| {
            let variant = Variant::new(program);
            codes(&variant, compiled).map(|_| variant)
        })?;
        let (bulk, any) = codes(&choice.build, compiled)?;
        Ok(Strip { choice, columns, bulk, any })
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
                    worker.run_groups(&self.whole.any, piece)?;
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
        strips.flat_map(|strip| strip.bulk.iter().chain([&strip.any])).map(|code| &**code)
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
            let bulk = strip.bulk.as_ref().filter(|bulk| len >= bulk.gang.lanes);
            len -= bulk.map_or(0, |bulk| len & (bulk.gang.lanes - 1));
            worker.run_row(bulk.unwrap_or(&strip.any), [x, y, z], x + len)?;
            left -= len;
            let mut last = [x + len - 1, y, z];
            advance(&mut last, size);
            [x, y, z] = last;
        }
        Ok(())
    }
}
