//! `#[kernel(struct Name)]`: the struct of a function's parameters, and a `Kernel` that calls it.

use crate::companion::{arguments, quiet};
use crate::errors::Errors;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericParam, Ident, ItemFn, Lifetime, Pat, Type, parse_quote};

pub fn expand(
    function: &ItemFn,
    name: &Ident,
    math: Option<&Ident>,
    errors: &mut Errors,
) -> TokenStream {
    let (signature, visibility, before) = (&function.sig, &function.vis, errors.count());
    if signature.inputs.is_empty() {
        errors.at(&signature.ident, "the first parameter of a kernel is its `WorkItem`");
    }
    if let syn::ReturnType::Type(_, result) = &signature.output {
        errors.at(result, "a kernel gives nothing; write its results through a `&mut` parameter");
    }
    let fields = signature.inputs.iter().skip(1).filter_map(|input| field(input, errors));
    let (names, mut types): (Vec<_>, Vec<_>) = fields.unzip();
    if errors.count() > before {
        return TokenStream::new();
    }

    let (mut generics, mut unify) = (signature.generics.clone(), OneLifetime { is_used: false });
    let is_kept = |parameter: &GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
    generics.params = generics.params.into_iter().filter(is_kept).collect();
    types.iter_mut().for_each(|ty| unify.visit_type_mut(ty));
    if unify.is_used {
        generics.params.insert(0, parse_quote!('a));
    }
    let (declared, used, bounds) = generics.split_for_impl();
    let docs = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let (callee, given, quiet) = (&signature.ident, arguments(&generics), quiet());
    let field_docs = names.iter().map(|field| format!("The parameter `{field}` of `{callee}`."));
    let (item, this) = (Ident::new("item", Span::mixed_site()), quote!(self));
    // Only rustc knows which of the types that borrow are a `ViewMut`.
    let lent = types.iter().map(|ty| borrows(ty).then(|| quote!(.lend_in_kernel())));
    let call = quote_spanned!(callee.span()=> #callee::<#given>(#item, #(#this.#names #lent),*););
    quote! {
        #(#docs)*
        #[derive(::kernite::KernelArgs)]
        #[allow(missing_debug_implementations, missing_copy_implementations)]
        #visibility struct #name #declared #bounds {
            #(#[doc = #field_docs] #visibility #names: #types,)*
        }

        #quiet
        const _: () = {
            use ::kernite::__private::view::Lend as _;

            #[::kernite::kernel(#math)]
            impl #declared ::kernite::Kernel for #name #used #bounds {
                #[inline]
                fn run(&mut #this, #item: ::kernite::WorkItem) {
                    #call
                }
            }
        };
    }
}

/// Whether it is a named type with a lifetime.
fn borrows(ty: &Type) -> bool {
    let mut lifetimes = OneLifetime { is_used: false };
    lifetimes.visit_type_mut(&mut ty.clone());
    lifetimes.is_used && !matches!(ty, Type::Reference(_))
}

/// The name and the type of the field of a parameter.
fn field(input: &FnArg, errors: &mut Errors) -> Option<(Ident, Type)> {
    let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
    let Pat::Ident(syn::PatIdent { ident, by_ref: None, subpat: None, .. }) = &**pat else {
        errors.at(
            pat,
            "this parameter becomes a field, so it needs a name; take it apart in the body",
        );
        return None;
    };
    match &**ty {
        Type::ImplTrait(_) => {
            errors.at(ty, "a field cannot be an `impl Trait`; name a type parameter")
        }
        Type::Path(syn::TypePath { path, .. })
            if path.segments.last().is_some_and(|it| {
                ["Vec", "Box", "Buffer"].iter().any(|owner| it.ident == owner)
            }) =>
        {
            errors.at(ty, "every work-item gets this parameter, so none can own it; borrow it");
        }
        _ => {}
    }
    Some((ident.clone(), Type::clone(ty)))
}

/// Makes every lifetime but `'static` the struct's.
struct OneLifetime {
    is_used: bool,
}

impl VisitMut for OneLifetime {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            (*lifetime, self.is_used) = (parse_quote!('a), true);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
