//! The state of the walk over a body. The other modules each add the rules of one kind of node.

use super::probes::Probes;
use super::scopes::Scopes;
use crate::errors::Errors;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::{Generics, Ident, Item, Lifetime, Signature, Type};

pub const RECURSION: &str =
    "a kernel cannot be recursive; write a loop, with an array as its stack if it needs one";
pub const ALLOCATION: &str =
    "a kernel cannot allocate; use an array such as `[0.0; 16]`, or a slice field";

/// What kind of function a body belongs to.
#[derive(Clone, Copy)]
pub enum Context<'a> {
    Function,
    Method {
        /// Those of the `impl` or trait around it.
        generics: &'a Generics,
        /// The type of that `impl`; a trait has none.
        self_ty: Option<&'a Type>,
    },
}

pub struct Lowering<'a> {
    pub errors: &'a mut Errors,
    pub signature: &'a Signature,
    pub context: Context<'a>,
    pub is_library: bool,
    pub scopes: Scopes,
    /// The open loops and labelled blocks: each one's label, and whether it is a loop.
    pub levels: Vec<(Option<Lifetime>, bool)>,
    /// The number of branches and loops around the current point.
    pub nesting: usize,
    /// The items of the inner blocks that are open.
    pub items: Vec<Item>,
    pub probes: Probes,
    /// The names of the methods that it calls.
    pub methods: BTreeSet<Ident>,
    /// The names of the associated functions that it calls.
    pub functions: BTreeSet<Ident>,
    pub siblings: Vec<Ident>,
}

impl Lowering<'_> {
    pub fn is_generic(&self) -> bool {
        matches!(self.context, Context::Method { self_ty: None, .. })
            || self.type_parameters().next().is_some()
    }

    pub fn type_parameters(&self) -> impl Iterator<Item = &Ident> {
        let outer = match self.context {
            Context::Function => None,
            Context::Method { generics, .. } => Some(generics),
        };
        let all = outer.into_iter().chain([&self.signature.generics]);
        all.flat_map(Generics::type_params).map(|parameter| &parameter.ident)
    }

    /// Lowers code that only some items may run.
    pub fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.nesting += 1;
        let lowered = lower(self);
        self.nesting -= 1;
        lowered
    }

    /// Adds a fact, by a call of this method of `Facts`, and gives its id.
    pub fn fact(&mut self, method: TokenStream) -> usize {
        self.probes.fact(quote!(__facts.#method;))
    }

    /// The fact of the constant that `reference` points to, whose type `probe` has.
    pub fn constant(&mut self, probe: impl ToTokens, reference: TokenStream) -> usize {
        let items = &self.items;
        self.probes.fact(quote!({ #(#items)* __facts.constant(#probe, #reference); }))
    }

    /// Asks for the operators of the type that `probe` caught, in case it is generic.
    pub fn overloads(&mut self, probe: TokenStream) {
        if !self.is_library {
            self.probes.fact(quote!(__kernite::operator::overloads!(at __facts, #probe);));
        }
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
