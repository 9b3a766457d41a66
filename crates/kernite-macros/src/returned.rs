//! Results that are an `impl Trait`.

use proc_macro2::TokenStream;
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Lifetime, ReturnType, Signature, Type, TypeParamBound, parse_quote};

/// Turns each `impl Trait` into a new type parameter, whose name starts with the prefix.
pub struct NameImplTraits(pub &'static str, pub Vec<GenericParam>);

impl VisitMut for NameImplTraits {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = format_ident!("{}{}", self.0, self.1.len());
            let bounds =
                bounds.iter().filter(|it| !matches!(it, TypeParamBound::PreciseCapture(_)));
            self.1.push(parse_quote!(#name: #(#bounds)+*));
            *ty = parse_quote!(#name);
        }
    }
}

/// The result of `function` and the parameters in it, if it has an `impl Trait`. The copy of a body
/// is a closure, which can have no such result; it gets the same bounds from these.
pub fn opaque(function: &Signature) -> Option<(TokenStream, Vec<GenericParam>)> {
    let ReturnType::Type(_, result) = &function.output else { return None };
    let (mut result, mut named) = (Type::clone(result), NameImplTraits("__Result", Vec::new()));
    Unelide.visit_type_mut(&mut result);
    named.visit_type_mut(&mut result);
    (!named.1.is_empty()).then(|| (quote::quote!(#result), named.1))
}

/// The name that [`opaque`] gives the lifetimes that are left to the parameters.
pub fn elided() -> Lifetime {
    parse_quote!('__elided)
}

struct Unelide;

impl VisitMut for Unelide {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = elided();
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(elided);
        visit_mut::visit_type_reference_mut(self, reference);
    }

    /// Those in `Fn(&T) -> &U` are its own.
    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}
