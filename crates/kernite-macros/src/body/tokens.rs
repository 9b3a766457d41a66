//! Small pieces of syntax that every kind of node reads or writes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::sync::LazyLock;
use syn::ext::IdentExt;
use syn::{Expr, Ident, Type};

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

const PRIMITIVES: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize",
];

pub fn names_primitive(name: &Ident) -> bool {
    PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// Whether rustc, which runs this macro, has been given a crate of this name.
pub fn names_crate(name: &Ident) -> bool {
    static CRATES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let arguments = Vec::from_iter(std::env::args_os());
        let given = arguments.windows(2).filter(|pair| pair[0] == "--extern");
        let names = given.filter_map(|pair| pair[1].to_str()?.split('=').next());
        names.chain(["core", "std"]).map(String::from).collect()
    });
    CRATES.iter().any(|known| name == known)
}

pub fn is_primitive(ty: &Type) -> bool {
    plain_name(ty).is_some_and(names_primitive)
}

/// The name of `ty`, if that is all there is to it.
pub fn plain_name(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Group(group) => plain_name(&group.elem),
        Type::Path(syn::TypePath { qself: None, path }) => path.get_ident(),
        _ => None,
    }
}

/// `ty` without the references round it.
pub fn pointee(ty: &Type) -> &Type {
    match ty {
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. }) => pointee(elem),
        _ => ty,
    }
}

/// Whether `path` names a variant after its type, or is `Self`. No import can have renamed those.
pub fn has_exact_name(path: &syn::Path) -> bool {
    path.is_ident("Self")
        || path.segments.iter().nth_back(1).is_some_and(|it| is_capitalised(&it.ident))
}

/// The last name in `path`.
pub fn last_name(path: &syn::Path) -> Option<String> {
    path.segments.last().map(|last| last.ident.unraw().to_string())
}
