//! `#[derive(Element)]`

use crate::body::member_name;
use crate::companion::quiet;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Meta, Token, parse_quote};

pub fn element(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let mut representation = Vec::new();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        representation
            .extend(attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?);
    }
    let has = |name| representation.iter().any(|part| part.path().is_ident(name));
    let refuse = |problem| Err(Error::new_spanned(&input.ident, problem));
    let (ty, extra) = match &input.data {
        Data::Struct(_) if has("packed") => {
            return refuse("devices cannot read a packed struct; use plain `#[repr(C)]`");
        }
        Data::Struct(data) if has("C") || has("transparent") || data.fields.is_empty() => {
            (structure(&data.fields), quote!())
        }
        Data::Struct(_) => {
            return refuse(
                "an `Element` struct needs `#[repr(C)]`, so that every device lays it out alike",
            );
        }
        Data::Enum(data) if has("u32") && representation.len() == 1 => enumeration(&input, data)?,
        Data::Enum(_) => {
            return refuse("an `Element` enum needs `#[repr(u32)]`, and no other `repr`");
        }
        Data::Union(_) => {
            return refuse("a union cannot be an `Element`; use `to_bits` and `from_bits`");
        }
    };
    let constructor = match &input.data {
        Data::Struct(syn::DataStruct { fields: Fields::Unnamed(_), .. }) => {
            quote!(::core::option::Option::Some(__kernite::function_id(&Self)))
        }
        _ => quote!(::core::option::Option::None),
    };
    input
        .generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(::kernite::Element)));
    let (name, (generics, arguments, bounds), quiet) =
        (&input.ident, input.generics.split_for_impl(), quiet());
    Ok(quote! {
        // SAFETY: the description comes from the compiler's own sizes, offsets and discriminants.
        #quiet
        unsafe impl #generics ::kernite::Element for #name #arguments #bounds {
            fn __type() -> ::kernite::__private::Type {
                use ::kernite::__private as __kernite;
                let __nominal = __kernite::Nominal {
                    name: ::core::stringify!(#name),
                    id: ::core::any::TypeId::of::<Self>(),
                    constructor: #constructor,
                    operator: __kernite::operator::operators_of!(Self),
                };
                #ty
            }
        }

        #quiet
        impl #generics ::kernite::__private::Named<true> for #name #arguments #bounds {}

        #extra
    })
}

fn structure(fields: &Fields) -> TokenStream {
    let members = fields.members().zip(fields).map(|(member, syn::Field { ty, .. })| {
        let (name, ty) = (member_name(&member), quote_spanned!(ty.span()=> <#ty as ::kernite::Element>::__type()));
        quote!(__kernite::Member { name: #name, offset: ::core::mem::offset_of!(Self, #member), ty: #ty })
    });
    quote!(__kernite::Type::structure(
        __nominal,
        ::core::mem::size_of::<Self>(),
        ::std::vec![#(#members),*]
    ))
}

/// The enum's type, and the items beside its `impl`.
fn enumeration(input: &DeriveInput, data: &DataEnum) -> syn::Result<(TokenStream, TokenStream)> {
    if let Some(variant) =
        data.variants.iter().find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        let problem = "the variants of an `Element` enum cannot have fields; use a struct with a tag and the fields of all";
        return Err(Error::new_spanned(&variant.fields, problem));
    }
    let name = &input.ident;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let ty = quote! {
        __kernite::Type::enumeration(__nominal, &[#(Self::#variants as u32),*], |op, a, b| {
            use __kernite::operator::{HostEq as _, HostLacks as _, HostOrd as _};
            let variants = [#(Self::#variants),*];
            let pair = __kernite::operator::Variants(&variants[a], &variants[b]);
            if op == __kernite::syntax::Op::Eq { pair.equal() } else { pair.less() }
        })
    };
    let has_zero = quote_spanned! {name.span()=>
        ::core::assert!(false #(|| #name::#variants as u32 == 0)*, "an `Element` enum needs a variant 0, since device memory starts as zeroes")
    };
    let quiet = quiet();
    Ok((
        ty,
        quote! {
            #quiet
            const _: () = #has_zero;
            impl ::kernite::__private::operator::Comparable for #name {}

            #quiet
            impl ::kernite::__private::Enumeration for #name {
                const VARIANTS: &[(Self, u32)] = &[#((Self::#variants, Self::#variants as u32)),*];
            }
        },
    ))
}
