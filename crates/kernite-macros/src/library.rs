//! `#[library]`, with which kernite writes in the kernel language what other crates have.
//!
//! | On | Gives |
//! | --- | --- |
//! | a function | one that only the library calls |
//! | an `impl` of kernite's own type | the same as `#[kernel]` |
//! | with a name, an `impl` of any other type | a trait of that name, with the stubs of the methods |
//! | an `impl` of an operator | its mirror, without the `impl` |
//! | a struct or an enum | the description of the type of that name |

use crate::body::{self, Context, stub_name};
use crate::companion::{Origin, arguments, hidden, quiet, result, unbounded};
use crate::errors::Errors;
use crate::{derive, item, mirror};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, ImplItem, ImplItemFn, Item, ItemImpl, Type, parse_quote};

pub fn expand(name: TokenStream, tokens: TokenStream) -> syn::Result<TokenStream> {
    let (name, mut errors) = (syn::parse2::<Option<Ident>>(name)?, Errors::default());
    let mut item = syn::parse2(tokens.clone())?;
    item::regroup(&mut item);
    let expansion = match (item, name) {
        (Item::Fn(function), _) => {
            let companions = item::free_function(&function, Origin::Library, &mut errors);
            let (attributes, visibility, signature) =
                (&function.attrs, &function.vis, &function.sig);
            let quiet = quiet();
            quote!(#(#attributes)* #quiet #visibility #signature { ::kernite::__private::diverge() } #companions)
        }
        (Item::Impl(block), Some(name)) => stand_in(&block, &name, &mut errors),
        (Item::Impl(block), None) if block.trait_.is_some() => {
            mirror::expand(&block, Origin::Library, &mut errors).unwrap_or_default()
        }
        (Item::Impl(mut block), None) => {
            item::implementation(&mut block, Origin::Library, &mut errors);
            block.into_token_stream()
        }
        _ => derive::foreign(syn::parse2(tokens)?)?,
    };
    Ok(quote!(#errors #expansion))
}

/// The trait `name` of the stubs of the methods in `block`, which name no `Self`.
fn stand_in(block: &ItemImpl, name: &Ident, errors: &mut Errors) -> TokenStream {
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method_of(block, name, method, errors)),
        _ => None,
    });
    let (stubs, callees): (Vec<_>, Vec<_>) = methods.unzip();
    let ((generics, given, bounds), ty, hidden) =
        (block.generics.split_for_impl(), &block.self_ty, hidden());
    let is_blanket = block.generics.type_params().any(|it| body::plain_name(ty) == Some(&it.ident));
    let early = (!is_blanket).then(
        || quote!(impl #generics #name #given for ::kernite::__private::Inherent<#ty> #bounds {}),
    );
    quote! {
        #hidden
        pub trait #name #generics #bounds {
            #(#stubs)*
        }

        impl #generics #name #given for #ty #bounds {}
        #early
        #(#callees)*
    }
}

/// The stub of `method`, and its callee.
fn method_of(
    block: &ItemImpl,
    owner: &Ident,
    method: &ImplItemFn,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let (ty, mut signature) = (&block.self_ty, method.sig.clone());
    let (mut receiver, mut writes, mut stub_generics) =
        (quote!(()), false, signature.generics.clone());
    let mut parameters = Vec::new();
    for input in &mut signature.inputs {
        match input {
            FnArg::Typed(syn::PatType { ty, .. }) => parameters.push(quote!(_: #ty)),
            FnArg::Receiver(this) => {
                parameters.push(this.to_token_stream());
                if let Type::Reference(borrowed) = &mut *this.ty {
                    (borrowed.elem, writes) = (ty.clone(), borrowed.mutability.is_some());
                } else {
                    this.ty = ty.clone();
                    stub_generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
                }
                receiver = this.ty.to_token_stream();
            }
        }
    }
    let mut all = block.generics.clone();
    all.params.extend(signature.generics.params.clone());
    let predicates = signature.generics.where_clause.iter().flat_map(|it| it.predicates.clone());
    all.make_where_clause().predicates.extend(predicates);

    let context = Context::Method { generics: &block.generics, self_ty: Some(ty) };
    let id = quote!(::kernite::__private::id_of::<Self>());
    let twin =
        body::twin(&id, &signature, &method.block, (context, Origin::Library), None, errors).tokens;
    let (callee, stub) =
        (format_ident!("{owner}_{}", signature.ident), stub_name(&signature.ident));
    let (declared, given, types) =
        (unbounded(&all), arguments(&all), all.type_params().map(|it| &it.ident));
    let ((generics, _, bounds), (own, _, own_bounds)) =
        (all.split_for_impl(), stub_generics.split_for_impl());
    let (result, hidden, quiet) = (result(&signature), hidden(), quiet());
    let stub = quote! {
        fn #stub #own(#(#parameters),*)
            -> ::kernite::__private::Resolution<#result, #callee<#given>, #receiver, #writes> #own_bounds
        {
            ::kernite::__private::diverge()
        }
    };
    let callee = quote! {
        #hidden
        pub struct #callee<#declared>(#(::core::marker::PhantomData<#types>),*);

        #quiet
        impl #generics ::kernite::__private::Callee for #callee<#given> #bounds {
            fn target(_: ::core::option::Option<::core::any::TypeId>) -> ::kernite::__private::Target {
                ::kernite::__private::Target::Function(#twin)
            }
        }
    };
    (stub, callee)
}
