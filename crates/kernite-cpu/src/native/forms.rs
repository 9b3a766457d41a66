//! Lists all the code that could come to run a launch, whatever tuning would choose today.

use super::gangs::Gangs;
use super::select::{MARGIN, Native};
use super::strips::Strips;
use super::variant::Variant;
use kernite_ir::{Launch, Variants};
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

/// One way to run a launch as machine code. It displays as its name.
pub(crate) struct Form {
    whole: Part,
    interior: Option<(Range<usize>, Part)>,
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
        let programs = variants.candidates(launch, columns);
        let mut parts = Vec::new();
        for (position, program) in programs.iter().enumerate() {
            let claims = match position {
                0 => "checked",
                _ if position + 1 == programs.len() => "proved",
                _ => "typical",
            };
            let variant = Arc::new(Variant::new(program));
            let all = variant.possible_gangs(launch, stretch).into_iter();
            parts.extend(all.map(|gangs| Part { variant: variant.clone(), claims, gangs }));
        }
        parts
    };
    let width = launch.size[0];
    let wholes = parts(&native.whole, 0..width, native.rows(launch));
    let mut forms: Vec<_> =
        wholes.iter().map(|whole| Form { whole: whole.clone(), interior: None }).collect();
    if let Some(variants) = native.interior.as_ref().filter(|_| width > 2 * MARGIN) {
        let columns = MARGIN..width - MARGIN;
        let interiors = parts(variants, columns.clone(), native.stretch(columns.len()));
        // The margins are independent of the interior, so one choice for each will do.
        for (interior, whole) in interiors.into_iter().zip(wholes.into_iter().cycle()) {
            forms.push(Form { whole, interior: Some((columns.clone(), interior)) });
        }
    }
    forms
}

impl Form {
    pub fn compile(&self) -> io::Result<Strips> {
        let codes = |part: &Part| part.variant.codes(part.gangs, &mut false);
        let interior = match &self.interior {
            Some((columns, part)) => Some((columns.clone(), codes(part)?)),
            None => None,
        };
        Ok(Strips { whole: codes(&self.whole)?, interior })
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
