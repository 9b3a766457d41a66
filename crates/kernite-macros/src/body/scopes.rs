//! Gives each variable a slot, and finds the slot of each use.
//!
//! Two variables of one name may be told apart by the hygiene of a `macro_rules!`, which a
//! procedural macro cannot see, and an item may hide a variable. Where either is possible, rustc
//! resolves the name: a constant repeats the body's scopes, with each variable set to its slot.

use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashMap;
use syn::ext::IdentExt;
use syn::{Ident, Item};

#[derive(Default)]
pub struct Scopes {
    /// The slots of the visible variables of each name, innermost last.
    visible: HashMap<String, Vec<usize>>,
    current: Scope,
    outer: Vec<Scope>,
    slots: usize,
    ambiguous: usize,
}

#[derive(Default)]
struct Scope {
    names: Vec<String>,
    /// The variables in slots below this were declared outside a block with items.
    hideable: usize,
    /// Its items, declarations and ambiguous uses.
    script: TokenStream,
}

impl Scopes {
    pub fn open(&mut self) {
        let inner = Scope { hideable: self.current.hideable, ..Scope::default() };
        self.outer.push(std::mem::replace(&mut self.current, inner));
    }

    pub fn close(&mut self) {
        let Some(outer) = self.outer.pop() else { return };
        let Scope { names, script, .. } = std::mem::replace(&mut self.current, outer);
        for name in names {
            self.visible.entry(name).or_default().pop();
        }
        self.current.script.extend(quote!({ #script }));
    }

    /// Declares the items of the current scope.
    pub fn items(&mut self, items: &[Item]) {
        self.current.hideable = self.slots;
        self.current.script.extend(quote!(#(#items)*));
    }

    pub fn declare(&mut self, name: &Ident) -> usize {
        let (slot, text) = (self.slots, name.unraw().to_string());
        self.slots += 1;
        self.visible.entry(text.clone()).or_default().push(slot);
        self.current.names.push(text);
        self.current.script.extend(quote!(let #name = __kernite::syntax::Variable(#slot);));
        slot
    }

    /// A constant expression of the slot that `name` refers to, if it is a variable.
    pub fn resolve(&mut self, name: &Ident) -> Option<TokenStream> {
        match self.visible.get(&name.unraw().to_string())?[..] {
            [] => return None,
            [slot] if slot >= self.current.hideable => return Some(quote!(#slot)),
            _ => {}
        }
        let position = self.ambiguous;
        self.ambiguous += 1;
        self.current.script.extend(quote!(__slots[#position] = #name;));
        Some(quote!(__SLOTS[#position].0))
    }

    pub fn is_visible(&self, name: &Ident) -> bool {
        self.visible.get(&name.unraw().to_string()).is_some_and(|slots| !slots.is_empty())
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// The definition of `__SLOTS`.
    pub fn resolutions(&self) -> Option<TokenStream> {
        let (ambiguous, script) = (self.ambiguous, &self.current.script);
        (ambiguous > 0).then(|| {
            quote! {
                static __SLOTS: [__kernite::syntax::Variable; #ambiguous] = {
                    let mut __slots = [__kernite::syntax::Variable(0); #ambiguous];
                    #script
                    __slots
                };
            }
        })
    }
}
