//! Checks many cases in parallel, and shrinks those that fail.

use crate::bodies::{Body, Written};
use crate::case::Case;
use crate::check::{Check, Checked, Failure, Tally, catching};
use crate::programs::Generated;
use crate::shrink::{Omitted, shrink};
use kernite::{Device, Executor};
use rayon::prelude::*;
use std::ops::Range;

pub struct Campaign {
    hosts: Vec<Device>,
    drivers: Vec<Device>,
    /// One case in so many goes to the devices behind drivers, whose builds take longer than all else.
    pub driver_period: u64,
    pub shrinks: bool,
    /// Is given each report at once, since a driver may yet hang or crash.
    pub on_failure: fn(&str),
}

/// What has been run, and a report of each failure.
#[derive(Default)]
pub struct Findings {
    pub tally: Tally,
    pub failures: Vec<String>,
}

impl Campaign {
    pub fn new(devices: Vec<Device>) -> Self {
        let (drivers, hosts) = devices.into_iter().partition(|it| it.__lowering().is_some());
        Self { hosts, drivers, driver_period: 1, shrinks: true, on_failure: |_| () }
    }

    pub fn programs(&self, seeds: Range<u64>) -> Findings {
        let attempt = |&seed: &u64, omitted: &Omitted, tally: &mut Tally| {
            let case = Generated::new(seed, omitted);
            let checked = catching(|| Check::new(&case, tally).every_form(self.drivers(seed)));
            checked.map_err(|failure| (failure, case.parts.clone(), case.program().to_string()))
        };
        self.all(&Vec::from_iter(seeds), |seed| format!("program {seed}"), attempt)
    }

    pub fn bodies(&self, bodies: &[&'static Body]) -> Findings {
        let attempt = |&body: &&'static Body, omitted: &Omitted, tally: &mut Tally| {
            catching(|| self.body(&Written::new(body, omitted), body.seed, tally)).map_err(
                |failure| {
                    let (parts, text) = body.without(omitted);
                    (failure, parts, text)
                },
            )
        };
        self.all(bodies, |body| format!("body {}", body.seed), attempt)
    }

    fn body(&self, case: &Written, seed: u64, tally: &mut Tally) -> Checked {
        let (mut check, drivers) = (Check::new(case, tally), self.drivers(seed));
        check.every_form(drivers)?;
        for device in self.hosts.iter().chain(drivers) {
            let (name, executor) =
                (format!("an executor on {}", device.name()), Executor::on(device.clone()));
            for (position, call) in case.calls().iter().enumerate() {
                check.compare(&name, position, &case.execute(&executor, call))?;
            }
        }
        Ok(())
    }

    fn drivers(&self, seed: u64) -> &[Device] {
        if seed.is_multiple_of(self.driver_period) { &self.drivers } else { &[] }
    }

    /// A failed `attempt` gives the parts and the text of its case.
    fn all<C: Sync>(
        &self,
        cases: &[C],
        name: fn(&C) -> String,
        attempt: impl Fn(&C, &Omitted, &mut Tally) -> Result<(), (Failure, Vec<u64>, String)> + Sync,
    ) -> Findings {
        let one = |case: &C| {
            let mut tally = Tally::new();
            let Err((first, _, _)) = attempt(case, &Omitted::new(), &mut tally) else {
                return Findings { tally, failures: Vec::new() };
            };
            let mut report = first.problem.lines().next().unwrap_or_default().to_string();
            if self.shrinks {
                shrink(|omitted| {
                    let failed = attempt(case, omitted, &mut Tally::new()).err();
                    let (failure, parts, text) =
                        failed.filter(|(failure, ..)| failure.form == first.form)?;
                    report = format!("{}\n{text}", failure.problem);
                    Some(parts)
                });
            }
            let report = format!("{} fails in {}: {report}", name(case), first.form);
            (self.on_failure)(&report);
            Findings { tally, failures: vec![report] }
        };
        cases.par_iter().with_max_len(1).map(one).reduce(Findings::default, |mut all, more| {
            more.tally
                .into_iter()
                .for_each(|(form, count)| *all.tally.entry(form).or_default() += count);
            all.failures.extend(more.failures);
            all
        })
    }
}
