//! The probes of a body, and the code that turns them into facts.
//!
//! Probes come in batches; see `Probe::open`. The copy opens a batch just before a statement that
//! needs it, and the facts of each batch are gathered by a closure of their own. So no part of the
//! twin grows harder for rustc as the body grows longer.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Index};

/// The number of probes that `Probe::open` gives.
const BATCH: usize = 32;

pub struct Probe {
    pub in_copy: TokenStream,
    /// Errors about its type point to the span of this.
    pub in_facts: Ident,
}

#[derive(Default)]
struct Batch {
    probes: Vec<Ident>,
    facts: TokenStream,
}

#[derive(Default)]
pub struct Probes {
    batches: Vec<Batch>,
    facts: usize,
    /// The batches that the copy has opened, or is going to open, around the current point.
    opened: Vec<usize>,
    /// Whether that point is in a closure, which opens none. It would capture the whole batch,
    /// whose type may hold its own.
    pub is_in_closure: bool,
}

impl Probes {
    /// A new probe. Its facts must be added before the next one is made.
    pub fn probe(&mut self, span: Span) -> Probe {
        if self.batches.last().is_none_or(|batch| batch.probes.len() == BATCH) {
            self.batches.push(Batch::default());
        }
        let batch = self.batches.len() - 1;
        if self.opened.last() != Some(&batch) {
            self.opened.push(batch);
        }
        let probes = &mut self.batches[batch].probes;
        let (opened, position) = (opened_name(batch), Index::from(probes.len()));
        let in_facts = format_ident!("__probe{}", position, span = span);
        probes.push(in_facts.clone());
        Probe { in_copy: quote_spanned!(span=> (#opened.#position)), in_facts }
    }

    /// Adds a fact by `statement`, and gives its id.
    pub fn fact(&mut self, statement: TokenStream) -> usize {
        if self.batches.is_empty() {
            self.batches.push(Batch::default());
        }
        self.batches.last_mut().into_iter().for_each(|batch| batch.facts.extend(statement.clone()));
        self.facts += 1;
        self.facts - 1
    }

    /// A point in the copy, for [`Self::opened_since`] and [`Self::close_since`].
    pub fn mark(&self) -> usize {
        self.opened.len()
    }

    /// The statements that open the batches which have come into use since `mark`.
    pub fn opened_since(&self, mark: usize) -> TokenStream {
        let open = |&batch: &usize| {
            let (opened, name) = (opened_name(batch), name(batch));
            quote!(let #opened = #name.open();)
        };
        self.opened[mark..].iter().filter(|_| !self.is_in_closure).flat_map(open).collect()
    }

    /// Notes that those batches go out of scope.
    pub fn close_since(&mut self, mark: usize) {
        if !self.is_in_closure {
            self.opened.truncate(mark);
        }
    }

    /// The statement that comes before the copy.
    pub fn declarations(&self) -> TokenStream {
        let names: Vec<_> = (0..self.batches.len()).map(name).collect();
        let probes = names.iter().map(|_| quote!(__kernite::probe()));
        quote!(let (#(#names,)*) = (#(#probes,)*);)
    }

    /// The statements that come after it, and fill `__facts`.
    pub fn facts(&self) -> TokenStream {
        let gather = |(batch, Batch { probes, facts }): (usize, &Batch)| {
            let (name, inferred) = (name(batch), probes.iter().map(|_| quote!(_)));
            let unused = (probes.len()..BATCH).map(|_| quote!(__kernite::Probe<()>));
            quote! {
                (|| {
                    let (#(#probes,)* ..): (#(#inferred,)* #(#unused,)*) = #name.open();
                    #facts
                })();
            }
        };
        self.batches.iter().enumerate().flat_map(gather).collect()
    }
}

fn name(batch: usize) -> Ident {
    format_ident!("__batch{batch}")
}

fn opened_name(batch: usize) -> Ident {
    format_ident!("__probes{batch}")
}
