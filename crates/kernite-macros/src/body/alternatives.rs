//! A guard is tried again with the bindings of each alternative of its pattern, nested ones too.

use super::tokens::is_capitalised;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Pat, PatIdent};

/// `pattern` with the alternatives that bind variables moved to its top, in the order in which Rust
/// tries a guard on them.
pub fn distribute(pattern: &Pat) -> Pat {
    let mut cases = Punctuated::new();
    let mut pending = vec![pattern.clone()];
    while let Some(pattern) = pending.pop() {
        let choices: Vec<_> = (0..).map_while(|case| with_case(&pattern, case)).collect();
        if choices.is_empty() {
            cases.push(pattern);
        }
        pending.extend(choices.into_iter().rev());
    }
    match cases.len() {
        1 => pattern.clone(),
        _ => Pat::Or(syn::PatOr { attrs: Vec::new(), leading_vert: None, cases }),
    }
}

/// `pattern` with its first `|` that binds variables replaced by this case, if it has as many.
fn with_case(pattern: &Pat, case: usize) -> Option<Pat> {
    struct Choose {
        case: usize,
        /// Once the `|` is found, whether it has the case.
        found: Option<bool>,
    }
    impl VisitMut for Choose {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                _ if self.found.is_some() => {}
                Pat::Or(either) if either.cases.iter().any(binds) => {
                    let chosen = either.cases.get(self.case).cloned();
                    self.found = Some(chosen.map(|chosen| *pattern = chosen).is_some());
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let (mut pattern, mut choose) = (pattern.clone(), Choose { case, found: None });
    choose.visit_pat_mut(&mut pattern);
    choose.found?.then_some(pattern)
}

fn binds(pattern: &Pat) -> bool {
    struct Find(bool);
    impl VisitMut for Find {
        fn visit_pat_ident_mut(&mut self, name: &mut PatIdent) {
            self.0 |= !is_capitalised(&name.ident) || name.subpat.is_some();
        }
    }
    let mut find = Find(false);
    find.visit_pat_mut(&mut pattern.clone());
    find.0
}
