//! The one owner of identifiers.
//!
//! A user's name becomes ASCII that starts with a letter and ends in an underscore, as nothing in
//! OpenCL C or PTX and none of a writer's own names do.

use crate::Program;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    /// The last number tried after each stem.
    counts: HashMap<String, usize>,
    temporaries: usize,
}

impl Namer {
    /// The name of the kernel of `form`, which has this position among those of its variant.
    pub fn entry(&mut self, form: &Program, number: usize) -> String {
        let name = form.name.split('<').next().and_then(|path| path.rsplit("::").next());
        let suffix = form.coarsening.map_or(String::new(), |_| format!("coarse{number}"));
        self.fresh(name.unwrap_or("")) + &suffix
    }

    /// A new identifier that recalls `name`, or a temporary's if that is empty.
    pub fn fresh(&mut self, name: &str) -> String {
        let stem = stem(name);
        if stem.is_empty() {
            self.temporaries += 1;
            return format!("t{}", self.temporaries);
        }
        let count = self.counts.entry(stem.clone()).or_default();
        loop {
            *count += 1;
            let candidate =
                if *count == 1 { format!("{stem}_") } else { format!("{stem}_{count}_") };
            if self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }
}

/// `name` in letters, digits and underscores, starting with a letter.
pub(super) fn stem(name: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ if c.is_ascii() => "_".into(),
        _ => format!("u{:x}", u32::from(c)),
    };
    let escaped: String = name.trim_start_matches("r#").chars().map(escape).collect();
    match escaped.trim_matches('_') {
        stem if stem.starts_with(|c: char| c.is_ascii_digit()) => format!("field{stem}"),
        stem => stem.into(),
    }
}
