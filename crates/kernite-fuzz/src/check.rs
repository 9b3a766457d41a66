//! Runs every form that a program can take, and compares each with what the case expects.

use crate::case::{Call, Case, Outcome, cause};
use crate::run::driver::Build;
use crate::run::lowered::{self, Grid};
use kernite::Device;
use kernite_cpu::testing;
use kernite_ir::{
    Effort, Expr, Goal, Launch, Options, Pipeline, Program, Statement, Variants, validate,
};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::mem::{Discriminant, discriminant};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// How often each form was run. A pass counts only where it changed the program.
pub type Tally = BTreeMap<String, u64>;

#[derive(Debug)]
pub struct Failure {
    /// The pass after which, or the backend on which, it went wrong.
    pub form: String,
    pub problem: String,
}

pub type Checked<T = ()> = Result<T, Failure>;

/// Runs `check`, whose panic is a failure too.
pub fn catching(check: impl FnOnce() -> Checked) -> Checked {
    catch_unwind(AssertUnwindSafe(check))
        .unwrap_or_else(|payload| Err(Failure { form: "a panic".into(), problem: cause(payload) }))
}

/// The calls of one case.
pub struct Check<'a> {
    case: &'a dyn Case,
    calls: Vec<(&'a Call, Outcome)>,
    tally: &'a mut Tally,
}

impl<'a> Check<'a> {
    pub fn new(case: &'a dyn Case, tally: &'a mut Tally) -> Self {
        Self {
            case,
            calls: case.calls().iter().map(|call| (call, case.expected(call))).collect(),
            tally,
        }
    }

    /// Runs each call in every form, also on `drivers`.
    pub fn every_form(&mut self, drivers: &[Device]) -> Checked {
        let (source, all) = (self.case.program(), Vec::from_iter(0..self.calls.len()));
        for (_, expected) in &self.calls {
            let fault = expected.fault.as_ref().map(|fault| &fault.cause);
            assert!(
                !fault.is_some_and(|cause| cause.contains("data race")),
                "the case has a {fault:?}"
            );
            *self
                .tally
                .entry(if fault.is_some() { "a call that faults" } else { "a call" }.into())
                .or_default() += 1;
        }
        self.interpret("source", source, &all, false)?;
        let program = Arc::new(self.stage(source, &all, |pipeline| {
            let optimised = pipeline.optimise(source);
            pipeline.for_parallel(&optimised)
        })?);

        // Calls often have variants in common, which are then built once.
        let (variants, mut distinct) =
            (Variants::new(program.clone(), Goal::Threads), BTreeMap::new());
        for call in all {
            let launch = self.calls[call].0.launch(&program);
            self.coverage(&program, &variants, call, &launch)?;
            for form in testing::forms(&program, &launch) {
                self.compare(&form.to_string(), call, &form.run(&self.calls[call].0.fields))?;
            }
            for variant in self.candidates(&variants, &launch) {
                distinct.entry(variant.to_string()).or_insert((variant, Vec::new())).1.push(call);
            }
        }
        distinct.values().try_for_each(|(variant, calls)| self.variant(variant, calls, drivers))
    }

    /// The variants for `launch`. They are interpreted whole, so their passes are only counted.
    fn candidates(&mut self, variants: &Variants<()>, launch: &Launch) -> [Program; 3] {
        let mut last = None;
        let mut observer = |pass: &'static str, program: &Program| {
            let before = last.replace(outline(program));
            if pass != "specialise" && before != last {
                *self.tally.entry(pass.into()).or_default() += 1;
            }
        };
        variants.candidates(&mut Pipeline::observed(&mut observer), launch, 0..launch.size[0])
    }

    fn variant(&mut self, variant: &Program, calls: &[usize], drivers: &[Device]) -> Checked {
        self.interpret("specialise", variant, calls, false)?;
        self.stage(variant, calls, |pipeline| pipeline.for_cpu(variant, true))?;
        // Variants take turns at the ways of PoCL, of NVIDIA and of other drivers.
        let [for_pocl, has_ptx] = [0, 1].map(|turn| variant.values.len() % 3 == turn);
        let first = self.calls[calls[0]].0;
        let is_assembled = !for_pocl && variant.values.len().is_multiple_of(2);
        let options = Options {
            effort: Effort::Thorough,
            for_pocl,
            has_ptx,
            is_assembled,
            ..Options::default()
        };
        let options = lowered::with_shortcomings(options, variant, first);
        for form in self.stage(variant, calls, |pipeline| pipeline.for_gpu(variant, options))? {
            let name = match form.coarsening {
                Some(how) if how.is_serial => "a serial form",
                Some(_) => "a coarse form",
                None => "a plain form",
            };
            self.interpret(name, &form, calls, true)?;
            if form.values.len().is_multiple_of(8) {
                let text = form.to_string();
                let reread = text.parse::<Program>().map(|program| program.to_string());
                assert_eq!(reread, Ok(text), "a text does not parse to itself");
            }
        }
        drivers.iter().try_for_each(|driver| self.on_driver(driver, variant, calls))
    }

    /// Runs a stage of the pipeline, and interprets each program that one of its passes makes.
    fn stage<T>(
        &mut self,
        source: &Program,
        calls: &[usize],
        run: impl FnOnce(&mut Pipeline) -> T,
    ) -> Checked<T> {
        let (mut seen, mut outcome) = (vec![outline(source)], Ok(()));
        let mut observer = |pass: &'static str, program: &Program| {
            let outline = outline(program);
            if outcome.is_ok() && !seen.contains(&outline) {
                outcome = self.interpret(pass, program, calls, false);
                seen.push(outline);
            }
        };
        let result = run(&mut Pipeline::observed(&mut observer));
        outcome.map(|()| result)
    }

    fn interpret(
        &mut self,
        name: &str,
        form: &Program,
        calls: &[usize],
        is_finished: bool,
    ) -> Checked {
        validate(form)
            .map_err(|invalid| Failure { form: name.into(), problem: invalid.to_string() })?;
        calls.iter().try_for_each(|&call| {
            let got = lowered::run(form, self.calls[call].0, &self.calls[call].1, is_finished);
            got.map_or(Ok(()), |got| self.compare(name, call, &got))
        })
    }

    /// Sees that the old contents of a field that is said to be overwritten do not matter.
    fn coverage(
        &mut self,
        program: &Program,
        variants: &Variants<()>,
        call: usize,
        launch: &Launch,
    ) -> Checked {
        let Ok(choice) = variants.choose(launch, 0..launch.size[0], |_, _| Ok::<_, Infallible>(()));
        if !choice.overwritten.contains(&true) {
            return Ok(());
        }
        let mut fields = self.calls[call].0.fields.clone();
        let unsent =
            fields.iter_mut().zip(&choice.overwritten).filter(|(_, overwritten)| **overwritten);
        unsent.for_each(|(field, _)| field.fill(0x5a));
        self.compare("no upload", call, &testing::interpret(program, launch, &fields))
    }

    fn on_driver(&mut self, device: &Device, variant: &Program, calls: &[usize]) -> Checked {
        let failure = |error: kernite::Error| Failure {
            form: device.name().into(),
            problem: error.to_string(),
        };
        let build = match Build::new(device, variant, self.calls[calls[0]].0) {
            Err(error) if error.to_string().contains("which the device lacks") => return Ok(()),
            build => build.map_err(failure)?,
        };
        let text = &build.bare.text;
        for kernel in &text.kernels {
            let name = format!("{device}{}", kernel.coarsening.map_or("", |_| " (coarse)"));
            for &position in calls {
                let (call, is_padded) = (self.calls[position].0, !variant.uses_groups);
                let Some(grid) = Grid::of(kernel.coarsening, kernel.group, is_padded, call) else {
                    continue;
                };
                let got = build.run(kernel, call, &grid).map_err(failure);
                got.and_then(|got| self.compare(&name, position, &got)).map_err(
                    |Failure { form, problem }| Failure {
                        form,
                        problem: format!("{problem}\n{}", text.text),
                    },
                )?;
            }
        }
        Ok(())
    }

    /// Compares what came of the call of this position.
    pub fn compare(&mut self, form: &str, call: usize, got: &Outcome) -> Checked {
        // A form on the CPU is a variant for the ends of rows and one for the rest, each in a gang.
        for aspect in form.split("; ").flat_map(|strip| strip.splitn(2, ", ")) {
            *self.tally.entry(aspect.into()).or_default() += 1;
        }
        let (call @ Call { size, group, passes, .. }, expected) = &self.calls[call];
        self.case.difference(call, expected, got).map_or(Ok(()), |difference| {
            let problem =
                format!("{difference}, on {size:?} in groups of {group:?}, in {passes} passes");
            Err(Failure { form: form.into(), problem })
        })
    }
}

type Kind = (Discriminant<Statement>, Option<Discriminant<Expr>>);

/// The kinds of a program's statements, and its number of memories, which a pass that does
/// anything changes.
fn outline(program: &Program) -> (usize, Vec<Kind>) {
    let mut kinds = Vec::new();
    Statement::walk(&program.body, &mut |statement| {
        let expr =
            if let Statement::Let(value) = *statement { Some(program[value].expr) } else { None };
        kinds.push((discriminant(statement), expr.as_ref().map(discriminant)));
    });
    (program.memories.len(), kinds)
}
