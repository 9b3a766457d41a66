//! Makes the twin of a body.
//!
//! One walk does two things. Each method returns the tokens of the node's *syntax*, a constant of a
//! type in `kernite_lang::expansion::syntax`. And it edits the node in place into the *copy* that
//! rustc type-checks, with a probe wherever the translator will need a type.

mod call;
mod control;
mod expr;
mod macros;
mod pattern;
mod scopes;
mod search;

use crate::errors::Errors;
use pattern::Refutable;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use scopes::Scopes;
use syn::ext::IdentExt;
use syn::{Block, Expr, FnArg, Ident, Item, Lifetime, ReturnType, Signature, Stmt, Type};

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

pub struct Twin {
    /// A block that gives the `Function`.
    pub tokens: TokenStream,
    /// The free functions that it calls.
    pub callees: Vec<syn::ExprPath>,
    /// The methods that it calls on `self` or `Self`.
    pub siblings: Vec<Ident>,
}

struct Lowering<'a> {
    errors: &'a mut Errors,
    signature: &'a Signature,
    context: Context,
    scopes: Scopes,
    /// The open loops and labelled blocks: each one's label, and whether it is a loop.
    levels: Vec<(Option<Lifetime>, bool)>,
    /// The number of branches and loops around the current point.
    nesting: usize,
    /// The items of the inner blocks that are open.
    items: Vec<Item>,
    /// Whether the body declares any item, and so may name things that the code around it cannot.
    has_items: bool,
    probes: Vec<TokenStream>,
    facts: Vec<TokenStream>,
    callees: Vec<syn::ExprPath>,
    siblings: Vec<Ident>,
}

pub fn twin(signature: &Signature, block: &Block, context: Context, errors: &mut Errors) -> Twin {
    let before = errors.count();
    // The items at the top of the body serve both the copy and the facts.
    let (items, stmts): (Vec<_>, _) =
        block.stmts.iter().cloned().partition(|stmt| matches!(stmt, Stmt::Item(_)));
    let mut copy = Block { stmts, ..*block };
    let mut lowering = Lowering {
        errors,
        signature,
        context,
        scopes: Scopes::default(),
        levels: Vec::new(),
        nesting: 0,
        items: Vec::new(),
        has_items: !items.is_empty(),
        probes: Vec::new(),
        facts: Vec::new(),
        callees: Vec::new(),
        siblings: Vec::new(),
    };
    let (declared, parameters): (Vec<_>, Vec<_>) =
        signature.inputs.iter().map(|input| lowering.parameter(input)).unzip();
    let body = lowering.block(&mut copy);
    let Lowering { errors, scopes, probes, facts, mut callees, siblings, has_items, .. } = lowering;
    callees.retain(|_| !has_items && errors.count() == before);
    if errors.count() > before {
        return Twin { tokens: quote!({ ::kernite::__private::diverge() }), callees, siblings };
    }

    let (name, line, slots) =
        (signature.ident.unraw().to_string(), line(signature.ident.span()), scopes.slots());
    let (output, resolutions) = (&signature.output, scopes.resolutions());
    let output = if let ReturnType::Default = output { quote!(-> ()) } else { quote!(#output) };
    let receiver = optional(signature.receiver().and_then(|receiver| match &*receiver.ty {
        Type::Reference(reference) => Some(mutability(reference.mutability)),
        _ => None,
    }));
    let tokens = quote!({
        use ::kernite::__private::{self as __kernite, in_scope::*};
        #(#items)*
        #resolutions
        static __SYNTAX: __kernite::syntax::Function = {
            use ::core::option::Option::{None, Some};
            use ::kernite::__private::syntax::*;
            Function {
                name: #name, file: ::core::file!(), line: #line, slots: #slots, receiver: #receiver,
                parameters: &[#(#parameters),*], body: #body,
            }
        };
        #(#probes)*
        let _ = |#(#declared),*| #output { __kernite::diverge(); #copy };
        let mut __facts = <__kernite::Facts as ::core::default::Default>::default();
        #(#facts)*
        // SAFETY: both come from one function, which rustc checks as it is written.
        unsafe { __kernite::Function::new(&__SYNTAX, __facts) }
    });
    Twin { tokens, callees, siblings }
}

impl Lowering<'_> {
    /// The parameter in the copy, and the syntax of its pattern.
    fn parameter(&mut self, input: &FnArg) -> (TokenStream, TokenStream) {
        let (mut pattern, ty) = match input {
            FnArg::Typed(typed) => (*typed.pat.clone(), &typed.ty),
            FnArg::Receiver(receiver) => {
                let mutable = receiver.mutability.filter(|_| receiver.reference.is_none());
                let name = own_self(receiver.self_token.span);
                (syn::parse_quote!(#mutable #name), &receiver.ty)
            }
        };
        let syntax = self.pattern(&mut pattern, Refutable::No);
        (quote!(#pattern: #ty), self.coerced(syntax, ty))
    }

    fn block(&mut self, block: &mut Block) -> TokenStream {
        let outer_items = self.items.len();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Item(
                    item @ (Item::Const(_) | Item::Static(_) | Item::Use(_) | Item::Type(_)),
                ) => self.items.push(item.clone()),
                Stmt::Item(item) => self
                    .errors
                    .at(item, "declare this outside the kernel, or at the top level of its body"),
                _ => {}
            }
        }
        self.has_items |= !self.items.is_empty();
        self.scopes.open();
        let (mut statements, mut tail, count) = (Vec::new(), None, block.stmts.len());
        for (position, stmt) in block.stmts.iter_mut().enumerate() {
            if let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = stmt {
                *stmt = Stmt::Expr(
                    Expr::Macro(syn::ExprMacro { attrs: attrs.clone(), mac: mac.clone() }),
                    *semi_token,
                );
            }
            match stmt {
                Stmt::Local(local) => statements.push(self.local(local)),
                Stmt::Expr(expr, semicolon) => {
                    self.forbid_conditions(expr.to_token_stream());
                    let syntax = self.expr(expr);
                    if semicolon.is_none() && position + 1 == count {
                        tail = Some(quote!(&#syntax));
                    } else {
                        semicolon.get_or_insert_default();
                        statements.push(quote!(Statement::Expr(#syntax)));
                    }
                }
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
        }
        self.scopes.close();
        self.items.truncate(outer_items);
        let tail = optional(tail);
        quote!(Expr::Block(&[#(#statements),*], #tail))
    }

    fn local(&mut self, local: &mut syn::Local) -> TokenStream {
        self.forbid_conditions(local.attrs.iter().flat_map(ToTokens::to_token_stream).collect());
        let value = local.init.as_mut().map(|init| self.expr(&mut init.expr));
        let otherwise = local.init.as_mut().and_then(|init| init.diverge.as_mut());
        let otherwise = otherwise.map(|(_, otherwise)| self.branch(|this| this.expr(otherwise)));
        let pattern = self.pattern(
            &mut local.pat,
            if otherwise.is_some() { Refutable::Yes } else { Refutable::No },
        );
        let (value, otherwise) = (optional(value), optional(otherwise));
        quote!(Statement::Let(#pattern, #value, #otherwise))
    }

    /// A macro sees code before `#[cfg]` has removed any, so the twin would keep what the body drops.
    fn forbid_conditions(&mut self, tokens: TokenStream) {
        let leading = |input: syn::parse::ParseStream| {
            Ok((input.call(syn::Attribute::parse_outer)?, input.parse::<TokenStream>()?))
        };
        let (attributes, _) = syn::parse::Parser::parse2(leading, tokens).unwrap_or_default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")) {
            self.errors
                .at(attribute, "a kernel cannot use `#[cfg]` inside its body; write `if cfg!(..)`");
        }
    }

    fn is_generic(&self) -> bool {
        self.context == Context::Method { generic: true }
            || self.signature.generics.type_params().next().is_some()
    }

    /// Lowers code that only some items may run.
    fn branch<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.nesting += 1;
        let lowered = lower(self);
        self.nesting -= 1;
        lowered
    }

    /// A new probe, which errors about its type will show as `span`.
    fn probe(&mut self, span: Span) -> Ident {
        let probe = format_ident!("__probe{}", self.probes.len(), span = span);
        self.probes.push(quote!(let #probe = __kernite::probe();));
        probe
    }

    /// Adds a fact, by a call of this method of `Facts`, and gives its id.
    fn fact(&mut self, method: TokenStream) -> usize {
        self.facts.push(quote!(__facts.#method;));
        self.facts.len() - 1
    }

    /// The fact of the constant expression `value`, whose type `probe` has.
    fn constant(&mut self, probe: impl ToTokens, value: impl ToTokens) -> usize {
        let items = &self.items;
        self.facts.push(quote!({ #(#items)* __facts.constant(#probe, &(#value)); }));
        self.facts.len() - 1
    }

    /// Reports a problem, and gives syntax to stand in for what has it.
    fn refuse(&mut self, tokens: impl ToTokens, problem: impl std::fmt::Display) -> TokenStream {
        self.errors.at(tokens, problem);
        quote!(Expr::Discard)
    }
}

/// The name of `self` in the copy, which is a closure.
fn own_self(span: Span) -> Ident {
    Ident::new("__self", Span::mixed_site().located_at(span))
}

fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

fn optional(tokens: Option<TokenStream>) -> TokenStream {
    tokens.map_or_else(|| quote!(None), |tokens| quote!(Some(#tokens)))
}

fn mutability(token: Option<syn::token::Mut>) -> TokenStream {
    if token.is_some() { quote!(Mutability::Mutable) } else { quote!(Mutability::Shared) }
}

/// `expr` without the parentheses round it.
fn bare(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expr,
    }
}

fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The name of a field, as the derives give it.
pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}
