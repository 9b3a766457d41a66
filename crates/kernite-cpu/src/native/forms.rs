//! Lists all the code that could come to run a launch, whatever tuning would choose today.

use super::gangs::{Gangs, Stretch};
use super::select::{MARGIN, Native};
use super::strips::{Main, Strips};
use super::variant::Variant;
use kernite_ir::{Launch, Pipeline, Reduction, Variants};
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

/// One way to run a launch as machine code. It displays as its name.
pub(crate) struct Form {
    whole: Part,
    interior: Option<(Range<usize>, Part)>,
    reductions: Vec<Reduction>,
}

/// A variant, and the gangs that run it.
#[derive(Clone)]
struct Part {
    variant: Arc<Variant>,
    claims: &'static str,
    gangs: Gangs,
}

/// Each variant in each form of gang. Nothing is compiled yet.
pub(crate) fn forms(native: &Native, launch: &Launch) -> Vec<Form> {
    let parts = |variants: &Variants<Variant>, columns: Range<usize>, stretch| {
        let programs = variants.candidates(&mut Pipeline::default(), launch, columns);
        let mut parts = Vec::new();
        for (claims, program) in ["checked", "typical", "tailored"].into_iter().zip(&programs) {
            let variant = Arc::new(Variant::new(program, false));
            let all = variant.possible_gangs(launch, stretch).into_iter();
            parts.extend(all.map(|gangs| Part { variant: variant.clone(), claims, gangs }));
        }
        parts
    };
    let width = launch.size[0];
    let (rows, reductions) = (native.stretch(launch, width), || native.reductions.clone());
    let wholes = parts(&native.whole, 0..width, rows);
    // Large fields are accumulated into as they are.
    let uncombined = (rows.combined != 0)
        .then(|| parts(&native.whole, 0..width, Stretch { combined: 0, ..rows }));
    let mut forms: Vec<_> = wholes
        .iter()
        .chain(uncombined.iter().flatten())
        .map(|whole| Form { whole: whole.clone(), interior: None, reductions: reductions() })
        .collect();
    if let Some(variants) = native.interior.as_ref().filter(|_| width > 2 * MARGIN) {
        let columns = MARGIN..width - MARGIN;
        let interiors = parts(variants, columns.clone(), native.stretch(launch, columns.len()));
        // The margins are independent of the interior, so one choice for each will do.
        for (interior, whole) in interiors.into_iter().zip(wholes.into_iter().cycle()) {
            forms.push(Form {
                whole,
                interior: Some((columns.clone(), interior)),
                reductions: reductions(),
            });
        }
    }
    forms
}

impl Form {
    pub fn compile(&self) -> io::Result<Strips<'_>> {
        let codes = |part: &Part| part.variant.codes(part.gangs, &mut false);
        let (margins, main) = match &self.interior {
            Some((columns, part)) => (Some((columns.clone(), codes(&self.whole)?)), part),
            None => (None, &self.whole),
        };
        Ok(Strips { margins, main: Main::Settled(codes(main)?), reductions: &self.reductions })
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.whole.claims, self.whole.gangs)?;
        match &self.interior {
            Some((_, Part { claims, gangs, .. })) => write!(f, "; interior {claims}, {gangs}"),
            None => Ok(()),
        }
    }
}
