//! The state of the walk over a body. The other modules each add the rules of one kind of node.

use super::scopes::Scopes;
use crate::errors::Errors;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Ident, Item, Lifetime, Signature};

pub const RECURSION: &str =
    "a kernel cannot be recursive; write a loop, with an array as its stack if it needs one";

/// What kind of function a body belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Function,
    /// With whether the `impl` or trait around it has type parameters.
    Method {
        generic: bool,
    },
}

pub struct Lowering<'a> {
    pub errors: &'a mut Errors,
    pub signature: &'a Signature,
    pub context: Context,
    pub scopes: Scopes,
    /// The open loops and labelled blocks: each one's label, and whether it is a loop.
    pub levels: Vec<(Option<Lifetime>, bool)>,
    /// The number of branches and loops around the current point.
    pub nesting: usize,
    /// The items of the inner blocks that are open.
    pub items: Vec<Item>,
    /// Whether the body declares any item, and so may name things that the code around it cannot.
    pub has_items: bool,
    pub probes: Vec<TokenStream>,
    pub facts: Vec<TokenStream>,
    pub callees: Vec<syn::ExprPath>,
    pub siblings: Vec<Ident>,
}

impl Lowering<'_> {
    pub fn is_generic(&self) -> bool {
        self.context == Context::Method { generic: true }
            || self.signature.generics.type_params().next().is_some()
    }

    /// Lowers code that only some items may run.
    pub fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.nesting += 1;
        let lowered = lower(self);
        self.nesting -= 1;
        lowered
    }

    /// A new probe, which errors about its type will show as `span`.
    pub fn probe(&mut self, span: Span) -> Ident {
        let probe = format_ident!("__probe{}", self.probes.len(), span = span);
        self.probes.push(quote!(let #probe = __kernite::probe();));
        probe
    }

    /// Adds a fact, by a call of this method of `Facts`, and gives its id.
    pub fn fact(&mut self, method: TokenStream) -> usize {
        self.facts.push(quote!(__facts.#method;));
        self.facts.len() - 1
    }

    /// The fact of the constant expression `value`, whose type `probe` has.
    pub fn constant(&mut self, probe: impl ToTokens, value: impl ToTokens) -> usize {
        let items = &self.items;
        self.facts.push(quote!({ #(#items)* __facts.constant(#probe, &(#value)); }));
        self.facts.len() - 1
    }

    /// Reports a problem, and gives syntax to stand in for what has it.
    pub fn refuse(
        &mut self,
        tokens: impl ToTokens,
        problem: impl std::fmt::Display,
    ) -> TokenStream {
        self.errors.at(tokens, problem);
        quote!(Expr::Discard)
    }
}
