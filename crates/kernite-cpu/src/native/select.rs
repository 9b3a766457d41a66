//! Picks the variants and the gangs for a launch, and compiles what is missing.

use super::gangs::Stretch;
use super::strips::Strips;
use super::targets::check_executable_memory;
use super::variant::Variant;
use crate::limits::memory_size;
use crate::machine::Target;
use crate::runtime::{Pace, Pass, Print};
use kernite_ir::{
    Choice, Expr, Fault, Goal, Id, Launch, Program, Reduction, Space, Statement, Variants,
    reductions,
};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// The items at each end of a row that are left to the code with all its clamps and guards.
pub(super) const MARGIN: usize = 8;
/// The shortest row whose interior gets code of its own.
const WORTH_SPLITTING: usize = 48;
/// A thread's copy of a field that is accumulated into always pays up to the first of these sizes,
/// and never past the second.
const COPIED_BYTES: [usize; 2] = [1 << 10, 4 << 20];

/// The code that has been made of one program.
pub(crate) struct Native {
    program: Arc<Program>,
    pub(super) target: &'static Target,
    pub(super) reductions: Vec<Reduction>,
    pub(super) grouped: bool,
    pub(super) whole: Variants<Variant>,
    pub(super) interior: Option<Variants<Variant>>,
}

/// The code for one launch, and the variants that it is of.
pub(crate) struct Selection<'a> {
    strips: Strips<'a>,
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
        let whole = Variants::new(program.clone(), Goal::Checks);
        Self {
            program: program.clone(),
            target,
            reductions: reductions(program),
            grouped,
            whole,
            interior,
        }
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
                let variant = Variant::new(program, false);
                for &items in widths {
                    let stretch = Stretch {
                        items,
                        grouped: self.grouped,
                        warps: self.program.uses_warps,
                        combined: self.combined(|_| true),
                    };
                    let gangs = variant.gangs(launch, stretch, self.target);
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
        let inner = self.interior_of(launch);
        let (variants, columns) = inner.clone().unwrap_or((&self.whole, 0..width));
        let stretch = self.stretch(launch, columns.len());
        let (choice, main) =
            choose(variants, launch, columns, &mut compiled, |variant, compiled| {
                variant.main(launch, stretch, self.target, compiled)
            })?;
        let (mut choices, mut margins) = ([Some((variants, choice)), None], None);
        if let Some((_, columns)) = inner {
            let (choice, codes) =
                choose(&self.whole, launch, 0..width, &mut compiled, |variant, compiled| {
                    variant.codes(
                        variant.gangs(launch, Stretch { items: MARGIN, ..stretch }, self.target),
                        compiled,
                    )
                })?;
            (choices[1], margins) = (Some((&self.whole, choice)), Some((columns, codes)));
        }
        Ok(Selection {
            strips: Strips { margins, main, reductions: &self.reductions },
            choices,
            compiled,
        })
    }

    /// The columns of `launch` that get code of their own, if any do, and its variants.
    pub(super) fn interior_of(
        &self,
        launch: &Launch,
    ) -> Option<(&Variants<Variant>, Range<usize>)> {
        let variants = self.interior.as_ref().filter(|_| launch.size[0] >= WORTH_SPLITTING)?;
        Some((variants, MARGIN..launch.size[0] - MARGIN))
    }

    /// The rows of the groups of `launch`, or else so many `columns`.
    pub(super) fn stretch(&self, launch: &Launch, columns: usize) -> Stretch {
        // Each thread starts its copy and merges it, which takes about as long as an item a word.
        let pays = |reduction: &Reduction| {
            let [least, most] = COPIED_BYTES;
            let share = || {
                launch.size.iter().fold(4, |all: usize, &size| all.saturating_mul(size))
                    / rayon::current_num_threads()
            };
            let bytes = memory_size(&self.program, reduction.memory, launch);
            bytes <= least || bytes <= most.min(share())
        };
        let items = if self.grouped { launch.group[0] } else { columns };
        Stretch {
            items,
            grouped: self.grouped,
            warps: self.program.uses_warps,
            combined: self.combined(pays),
        }
    }

    fn combined(&self, is_wanted: impl Fn(&Reduction) -> bool) -> u64 {
        let bit = |reduction: &Reduction| match self.program[reduction.memory].space {
            Space::Field(field @ 0..64) if is_wanted(reduction) => 1 << field,
            _ => 0,
        };
        self.reductions.iter().map(bit).sum()
    }
}

/// The variant for some columns of a launch, and what `compile` gives for it.
fn choose<T>(
    variants: &Variants<Variant>,
    launch: &Launch,
    columns: Range<usize>,
    compiled: &mut bool,
    compile: impl Fn(&Variant, &mut bool) -> io::Result<T>,
) -> io::Result<(Arc<Choice<Variant>>, T)> {
    let builds = variants.builds();
    // Compiling within the build lets `variants` see what another one would cost.
    let choice = variants.choose(launch, columns, |program, is_tailored| {
        let variant = Variant::new(program, is_tailored);
        compile(&variant, compiled).map(|_| variant)
    })?;
    *compiled |= variants.builds() != builds;
    let code = compile(&choice.build, compiled)?;
    Ok((choice, code))
}

impl Selection<'_> {
    pub fn run(&self, pass: &Pass, pace: &Pace, print: Option<Print>) -> Result<(), Fault> {
        let busy = self.strips.run(pass, pace, print)?;
        self.choices.iter().flatten().for_each(|(variants, choice)| variants.charge(choice, busy));
        Ok(())
    }

    /// The launch that this was first selected for.
    pub fn launch(&self) -> Option<Arc<Launch>> {
        self.choices[0].as_ref().map(|(_, choice)| choice.launch.clone())
    }

    /// Why a faster variant could not be built, if one could not.
    pub fn setback(&self) -> Option<&str> {
        self.choices.iter().flatten().find_map(|(_, choice)| choice.setback.as_deref())
    }
}
