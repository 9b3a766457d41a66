//! Lets the values of a struct or an enum be constants and be printed, if those of its fields can.

use super::nominal::{Nominal, Variant};
use crate::companion::quiet;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Ident, Lifetime, Type, parse_quote};

/// The `impl`s of `Data` and `Printable`. An element gives the `generics` under which they hold;
/// for other types they hold where they do for every field.
pub fn data(nominal: &Nominal, generics: Option<&Generics>) -> TokenStream {
    let (input, is_conditional) = (nominal.input, generics.is_none());
    let mut generics = generics.unwrap_or(&input.generics).clone();
    let (name, arguments) = (&input.ident, input.generics.split_for_impl().1);
    let mut this: Type = parse_quote!(#name #arguments);
    let mut types: Vec<_> =
        nominal.variants.iter().flat_map(|it| it.fields).map(|it| it.ty.clone()).collect();

    // rustc cannot choose between bounds that differ only in a lifetime.
    let mut unify = OneLifetime(generics.lifetimes().map(|it| it.lifetime.ident.clone()).collect());
    if !unify.0.is_empty() {
        let others =
            generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
        generics.params = [parse_quote!('__all)].into_iter().chain(others).collect();
        unify.visit_generics_mut(&mut generics);
        types.iter_mut().chain([&mut this]).for_each(|ty| unify.visit_type_mut(ty));
    }
    let header = |implemented: TokenStream| {
        let mut generics = generics.clone();
        // Under a binder, a bound that cannot hold is no error.
        let bounds = types.iter().filter(|_| is_conditional).map(|ty| -> syn::WherePredicate {
            parse_quote!(for<'__any> #ty: ::kernite::__private::#implemented)
        });
        generics.make_where_clause().predicates.extend(bounds);
        let ((generics, _, bounds), quiet) = (generics.split_for_impl(), quiet());
        quote!(#quiet #[diagnostic::do_not_recommend] impl #generics ::kernite::__private::#implemented for #this #bounds)
    };
    let (data, printable) = (header(quote!(Data)), header(quote!(Printable)));
    let field_types = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> <#ty as ::kernite::__private::Data>::__type()));
    let arms = nominal.variants.iter().enumerate().map(|(position, variant)| {
        let (whole, names) = (with_names(variant, position), names(variant, position));
        quote!(#whole => ::kernite::__private::Constant::Record(
            #position, ::std::vec![#(::kernite::__private::Data::__constant(#names)),*],
        ),)
    });
    let subject = if nominal.variants.is_empty() { quote!(*self) } else { quote!(self) };
    let decode = decode(nominal);
    quote! {
        #data {
            fn __type() -> ::kernite::__private::Type {
                let nominal = <Self as ::kernite::__private::Described>::__nominal();
                ::kernite::__private::Type::nominal(nominal, ::std::vec![#(#field_types),*])
            }

            fn __constant(&self) -> ::kernite::__private::Constant {
                match #subject { #(#arms)* }
            }
        }

        #printable {
            fn __decode(__bits: ::kernite::__private::Bits<'_>) -> Self {
                #decode
            }
        }
    }
}

/// Takes the discriminant and the fields of all variants. One that is no variant's gives the first.
fn decode(nominal: &Nominal) -> TokenStream {
    let variants = || nominal.variants.iter().enumerate();
    let Some(first) = nominal.variants.first() else {
        return quote!(::kernite::__private::diverge());
    };
    let tag = nominal
        .is_enum()
        .then(|| quote!(let __tag = ::core::iter::Iterator::next(__bits).unwrap_or(0);));
    let fields = variants().flat_map(|(position, variant)| names(variant, position));
    let others = variants().skip(1).map(|(position, variant)| {
        let (discriminant, whole) = (&variant.discriminant, with_names(variant, position));
        quote!(if __tag == #discriminant as u64 { return #whole; })
    });
    let first = with_names(first, 0);
    quote! {
        #tag
        #(let #fields = ::kernite::__private::Printable::__decode(__bits);)*
        #(#others)*
        #first
    }
}

/// A variable for each field of the variant at this position.
fn names(variant: &Variant, position: usize) -> Vec<Ident> {
    (0..variant.fields.len()).map(|field| format_ident!("__field{position}_{field}")).collect()
}

/// The variant with those variables, as a pattern or a value.
fn with_names(variant: &Variant, position: usize) -> TokenStream {
    let (path, members, names) =
        (&variant.path, variant.fields.members(), names(variant, position));
    quote!(#path { #(#members: #names),* })
}

/// Gives these lifetimes one name.
struct OneLifetime(Vec<Ident>);

impl VisitMut for OneLifetime {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(&lifetime.ident) {
            *lifetime = parse_quote!('__all);
        }
    }
}
