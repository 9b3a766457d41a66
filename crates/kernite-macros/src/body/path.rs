//! Paths that are not called: variables, constants, variants and functions.

use super::lowering::Lowering;
use super::probes::Probe;
use super::tokens::{has_exact_name, is_capitalised, last_name, optional, own_self};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath};

impl Lowering<'_> {
    /// An expression in a place where it may well be the path of a function.
    pub fn value(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Path(path) = expr else { return self.expr(expr) };
        let Some(name) = path.path.segments.last().map(|last| last.ident.clone()) else {
            return quote!();
        };
        if is_capitalised(&name) || self.is_variable(path) {
            return self.path(expr);
        }
        let Probe { in_copy, in_facts } = self.probes.probe(name.span());
        let (copy, items) = (self.function_value(path, &in_copy), &self.items);
        let proved = self.proved(&name);
        let spelled = quote_spanned!(name.span()=> ::kernite::__private::spelled(#in_facts #proved, &#path).fact_in_kernel());
        let fact = self.probes.fact(quote!({ #(#items)* __facts.push(#spelled); }));
        let name = name.unraw().to_string();
        *expr = Expr::Verbatim(copy);
        quote!(Expr::Constant(#fact, #name))
    }

    pub fn path(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Path(ExprPath { qself, path, .. }) = expr else { return quote!() };
        if path.is_ident("self") {
            *path = own_self(path.span()).into();
        }
        if let Some(slot) =
            path.get_ident().filter(|_| qself.is_none()).and_then(|it| self.scopes.resolve(it))
        {
            return quote!(Expr::Local(#slot));
        }
        let name =
            path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default();
        let Probe { in_copy, in_facts } = self.probes.probe(expr.span());
        let fact = self.named(quote!(#in_facts), expr);
        *expr = Expr::Verbatim(quote_spanned!(expr.span()=> #in_copy.is(#expr).0));
        quote!(Expr::Constant(#fact, #name))
    }

    /// The fact of a constant, a variant or a constructor, whose type `probe` has.
    pub fn named(&mut self, probe: TokenStream, path: &impl quote::ToTokens) -> usize {
        let named = quote_spanned!(path.span()=> ::kernite::__private::named(#probe, &#path).fact_in_kernel());
        let items = &self.items;
        self.probes.fact(quote!({ #(#items)* __facts.push(#named); }))
    }

    /// The `Name` of the struct or variant at `path`, before braces. `probe` may have its type.
    pub fn braced(&mut self, path: &syn::Path, probe: Option<&TokenStream>) -> TokenStream {
        let name = last_name(path);
        if self.is_library || has_exact_name(path) {
            return quote!(Name::Exact(#name));
        }
        let fact = optional(probe.map(|probe| {
            let (items, is_it) =
                (&self.items, quote!(|__it| match *__it { #path { .. } => true, _ => false }));
            let fact = self
                .probes
                .fact(quote!({ #(#items)* __facts.push(#probe.braced_in_kernel(#is_it)); }));
            quote!(#fact)
        }));
        quote!(Name::Imported(#name, #fact))
    }

    pub fn is_variable(&self, path: &ExprPath) -> bool {
        let name = path.path.get_ident().filter(|_| path.qself.is_none());
        name.is_some_and(|name| name == "self" || self.scopes.is_visible(name))
    }
}
