//! Gives each variable a slot, and finds the slot of each use.
//!
//! Two variables of one name may be told apart by the hygiene of a `macro_rules!`, which a
//! procedural macro cannot see. So where a name is declared twice, rustc resolves it: a constant
//! repeats the body's scopes, with each variable set to its slot.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Ident;
use syn::ext::IdentExt;

#[derive(Default)]
pub struct Scopes {
    /// The visible variables, with their slots.
    variables: Vec<(Ident, usize)>,
    /// For each open scope, the number of variables outside it and the script so far around it.
    outer: Vec<(usize, TokenStream)>,
    /// The declarations and ambiguous uses of the innermost scope.
    script: TokenStream,
    slots: usize,
    ambiguous: usize,
}

impl Scopes {
    pub fn open(&mut self) {
        self.outer.push((self.variables.len(), std::mem::take(&mut self.script)));
    }

    pub fn close(&mut self) {
        let Some((variables, outer)) = self.outer.pop() else { return };
        self.variables.truncate(variables);
        let inner = std::mem::replace(&mut self.script, outer);
        self.script.extend(quote!({ #inner }));
    }

    pub fn declare(&mut self, name: &Ident) -> usize {
        let slot = self.slots;
        self.slots += 1;
        self.variables.push((name.unraw(), slot));
        self.script.extend(quote!(let #name = #slot;));
        slot
    }

    /// A constant expression of the slot that `name` refers to, if it is a variable.
    pub fn resolve(&mut self, name: &Ident) -> Option<TokenStream> {
        let candidates: Vec<_> = self.candidates(name).take(2).collect();
        if let [] | [_] = candidates[..] {
            return candidates.first().map(|slot| quote!(#slot));
        }
        let entry = self.ambiguous;
        self.ambiguous += 1;
        self.script.extend(quote!(__slots[#entry] = #name;));
        Some(quote!(__SLOTS[#entry]))
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The definition of `__SLOTS`.
    pub fn resolutions(&self) -> Option<TokenStream> {
        let Self { ambiguous, script, .. } = self;
        (*ambiguous > 0).then(|| {
            quote!(static __SLOTS: [usize; #ambiguous] = { let mut __slots = [0; #ambiguous]; #script __slots };)
        })
    }

    fn candidates(&self, name: &Ident) -> impl Iterator<Item = usize> {
        let name = name.unraw();
        self.variables
            .iter()
            .rev()
            .filter(move |(variable, _)| *variable == name)
            .map(|&(_, slot)| slot)
    }
}
