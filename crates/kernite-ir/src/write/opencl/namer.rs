//! The one owner of identifiers.
//!
//! A user's name becomes ASCII that starts with a letter and ends in an underscore, as nothing in
//! OpenCL C and none of the writer's own names do.

use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Namer {
    taken: HashSet<String>,
    /// The last number tried after each stem.
    counts: HashMap<String, usize>,
    temporaries: usize,
}

impl Namer {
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
