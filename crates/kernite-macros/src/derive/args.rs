//! `#[derive(KernelArgs)]`

use crate::body::member_name;
use crate::companion::quiet;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput};

pub fn kernel_args(input: DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "only a struct can hold a kernel's arguments; for an enum of options, derive `Element`",
        ));
    };
    let members: Vec<_> = data.fields.members().collect();
    let names = members.iter().map(member_name);
    let fields = data.fields.iter().map(
        |syn::Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as ::kernite::__private::Field<_>>),
    );
    let fields: Vec<_> = fields.collect();
    let (name, (generics, arguments, bounds), quiet) =
        (&input.ident, input.generics.split_for_impl(), quiet());
    let list = quote!(::std::vec::Vec<::kernite::__private::Argument<'__call>>);
    Ok(quote! {
        #quiet
        impl #generics ::kernite::__private::Named<false> for #name #arguments #bounds {}

        // SAFETY: all three go through the same fields in the same order.
        #quiet
        unsafe impl #generics ::kernite::KernelArgs for #name #arguments #bounds {
            fn __field_type(__hold: ::kernite::__private::Hold) -> ::kernite::__private::FieldType {
                ::kernite::__private::FieldType::Nested(::std::vec![#((#names, #fields::ty(__hold))),*])
            }

            #[inline]
            fn __bind<'__call>(&'__call self, __arguments: &mut #list) {
                #(#fields::bind(&self.#members, __arguments);)*
            }

            #[inline]
            fn __bind_mut<'__call>(&'__call mut self, __arguments: &mut #list) {
                #(#fields::bind_mut(&mut self.#members, __arguments);)*
            }
        }
    })
}
