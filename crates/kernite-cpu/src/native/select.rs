//! Picks the variants and the gangs for a launch, and compiles what is missing.

use super::gangs::Stretch;
use super::strips::Strips;
use super::targets::check_executable_memory;
use super::variant::Variant;
use crate::machine::Target;
use crate::runtime::{Pace, Pass, Print};
use kernite_ir::{Choice, Expr, Fault, Goal, Id, Launch, Program, Statement, Variants};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// The items at each end of a row that are left to the code with all its clamps and guards.
pub(super) const MARGIN: usize = 8;
/// The shortest row whose interior gets code of its own.
const WORTH_SPLITTING: usize = 48;

/// The code that has been made of one program.
pub(crate) struct Native {
    target: &'static Target,
    pub(super) grouped: bool,
    pub(super) whole: Variants<Variant>,
    pub(super) interior: Option<Variants<Variant>>,
}

/// The code for one launch, and the variants that it is of.
pub(crate) struct Selection<'a> {
    strips: Strips,
    choices: [Option<Chosen<'a>>; 2],
    pub compiled: bool,
}

/// A choice, and what it was made among.
type Chosen<'a> = (&'a Variants<Variant>, Arc<Choice<Variant>>);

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
        check_executable_memory()?;
        let widths: &[usize] = match &self.interior {
            _ if self.grouped => &[256, 32, 16, 8],
            Some(_) => &[256, MARGIN],
            None => &[256],
        };
        let mut compiled = false;
        for (variants, widths) in
            self.interior.iter().map(|v| (v, &widths[..1])).chain([(&self.whole, widths)])
        {
            variants.prepare(|program| -> io::Result<_> {
                let variant = Variant::new(program);
                for &width in widths {
                    let gangs = variant.gangs(launch, self.stretch(width), self.target);
                    variant.codes(gangs, &mut compiled)?;
                }
                Ok(variant)
            })?;
        }
        Ok(compiled)
    }

    /// Fails only if the system gives no executable memory.
    pub fn select(&self, launch: &Launch) -> io::Result<Selection<'_>> {
        check_executable_memory()?;
        let (width, mut compiled) = (launch.size[0], false);
        let mut choose = |variants: &Variants<Variant>, columns: Range<usize>, stretch| {
            let gangs = |variant: &Variant| variant.gangs(launch, stretch, self.target);
            let builds = variants.builds();
            // Compiling within the build lets `variants` see what another one would cost.
            let choice = variants.choose(launch, columns, |program| {
                let variant = Variant::new(program);
                variant.codes(gangs(&variant), &mut compiled).map(|_| variant)
            })?;
            compiled |= variants.builds() != builds;
            let codes = choice.build.codes(gangs(&choice.build), &mut compiled)?;
            io::Result::Ok((choice, codes))
        };
        let (mut choices, mut interior, mut rest) = ([None, None], None, self.rows(launch));
        if let Some(variants) = self.interior.as_ref().filter(|_| width >= WORTH_SPLITTING) {
            let columns = MARGIN..width - MARGIN;
            let (choice, codes) = choose(variants, columns.clone(), self.stretch(columns.len()))?;
            (choices[1], interior) = (Some((variants, choice)), Some((columns, codes)));
            rest = self.stretch(MARGIN);
        }
        let (choice, whole) = choose(&self.whole, 0..width, rest)?;
        choices[0] = Some((&self.whole, choice));
        Ok(Selection { strips: Strips { whole, interior }, choices, compiled })
    }

    /// The rows of `launch`, or of its groups.
    pub(super) fn rows(&self, launch: &Launch) -> Stretch {
        self.stretch(if self.grouped { launch.group[0] } else { launch.size[0] })
    }

    pub(super) fn stretch(&self, items: usize) -> Stretch {
        Stretch { items, grouped: self.grouped }
    }
}

impl Selection<'_> {
    pub fn run(&self, pass: &Pass, pace: &Pace, print: Option<Print>) -> Result<(), Fault> {
        let busy = self.strips.run(pass, pace, print)?;
        self.choices.iter().flatten().for_each(|(variants, choice)| variants.charge(choice, busy));
        Ok(())
    }

    /// Why a faster variant could not be built, if one could not.
    pub fn setback(&self) -> Option<&str> {
        self.choices.iter().flatten().find_map(|(_, choice)| choice.setback.as_deref())
    }
}
