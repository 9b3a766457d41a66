//! `#[derive(Element)]`

use super::data;
use super::nominal::{Host, Nominal, listed};
use crate::companion::quiet;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, parse_quote};

pub fn element(input: DeriveInput) -> syn::Result<TokenStream> {
    let (nominal, representation) =
        (Nominal::new(&input, "kernite")?, listed(&input.attrs, "repr"));
    let has = |name| representation.iter().any(|part| part.path().is_ident(name));
    let refuse = |problem| Err(Error::new_spanned(&input.ident, problem));
    let (host, has_zero) = match nominal.is_enum() {
        false if has("packed") => {
            return refuse("devices cannot read a packed struct; use plain `#[repr(C)]`");
        }
        false if has("C") || has("transparent") || nominal.variants[0].fields.is_empty() => {
            (structure(&nominal), quote!())
        }
        false => {
            return refuse(
                "an `Element` struct needs `#[repr(C)]`, so that every device lays it out alike",
            );
        }
        true if representation.len() == 1 && (has("u8") || has("u32")) => {
            (enumeration(&nominal, has("u8")), has_zero(&nominal))
        }
        true => {
            return refuse(
                "an `Element` enum needs `#[repr(u8)]` or `#[repr(u32)]`, and no other `repr`",
            );
        }
    };
    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(::kernite::Element)));
    let (name, (parameters, arguments, bounds), quiet) =
        (&input.ident, generics.split_for_impl(), quiet());
    let fields = nominal.variants.iter().flat_map(|variant| variant.fields);
    let are_elements = fields.map(
        |syn::Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as ::kernite::Element>::__layout),
    );
    let (described, stubs, data) =
        (nominal.described(Some(host)), nominal.stubs(), data::data(&nominal, Some(&generics)));
    Ok(quote! {
        // SAFETY: its fields are elements, and its description comes from the compiler's own sizes,
        // offsets and discriminants.
        #quiet
        #[diagnostic::do_not_recommend]
        unsafe impl #parameters ::kernite::Element for #name #arguments #bounds {
            fn __check_fields() {
                #(let _ = #are_elements;)*
            }
        }

        #described #stubs #data #has_zero
    })
}

fn structure(nominal: &Nominal) -> Host {
    let members = nominal.variants[0].fields.members();
    let placement = quote!(__kernite::Placement {
        size: ::core::mem::size_of::<Self>(),
        offsets: ::std::vec![#(::core::mem::offset_of!(Self, #members)),*],
    });
    Host { tag: quote!(), placement }
}

fn enumeration(nominal: &Nominal, is_byte: bool) -> Host {
    let tag = if is_byte { quote!(__kernite::Scalar::U8) } else { quote!(__kernite::Scalar::U32) };
    let variants = nominal.variants.iter().map(|variant| {
        let types = variant.fields.iter().map(|field| &field.ty);
        quote!(&[#(::std::alloc::Layout::new::<#types>()),*])
    });
    let placement = quote!(__kernite::Placement::of_enum(::core::mem::size_of::<Self>(), #tag.size(), &[#(#variants),*]));
    Host { tag, placement }
}

fn has_zero(nominal: &Nominal) -> TokenStream {
    let (discriminants, quiet) = (nominal.variants.iter().map(|it| &it.discriminant), quiet());
    let assertion = quote_spanned! {nominal.input.ident.span()=>
        ::core::assert!(false #(|| #discriminants == 0)*, "an `Element` enum needs a variant 0, since device memory starts as zeroes")
    };
    quote!(#quiet const _: () = #assertion;)
}
