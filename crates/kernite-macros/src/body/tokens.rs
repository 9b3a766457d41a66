//! Small pieces of syntax that every kind of node reads or writes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, Ident};

/// The name of `self` in the copy, which is a closure.
pub fn own_self(span: Span) -> Ident {
    Ident::new("__self", Span::mixed_site().located_at(span))
}

/// The name of the stub of the method `name`. rustc shows it when a method has none.
pub fn stub_name(name: &Ident) -> Ident {
    format_ident!("{}_marked_as_kernel", name.unraw(), span = name.span())
}

pub fn line(span: Span) -> TokenStream {
    quote_spanned!(span=> ::core::line!())
}

pub fn optional(tokens: Option<TokenStream>) -> TokenStream {
    tokens.map_or_else(|| quote!(None), |tokens| quote!(Some(#tokens)))
}

pub fn mutability(token: Option<syn::token::Mut>) -> TokenStream {
    if token.is_some() { quote!(Mutability::Mutable) } else { quote!(Mutability::Shared) }
}

/// `expr` without the parentheses round it.
pub fn bare(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expr,
    }
}

pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The name of a field, as the derives give it.
pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name.unraw().to_string(),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}
