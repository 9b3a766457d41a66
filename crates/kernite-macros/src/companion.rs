//! The two hidden functions beside a marked one: its stub, and the function that makes its twin.

use crate::errors::Errors;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, FnArg, GenericParam, Generics, Ident, ReturnType, Signature, Type, parse_quote,
};

/// Where a function is defined.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// Nowhere; it is free.
    Function,
    /// In the inherent `impl` with these generics, of this type.
    Type(&'a Generics, &'a Type),
    /// In the trait with these generics and this name.
    Trait(&'a Generics, &'a Ident),
    /// In an `impl` of a trait, which has the stub.
    TraitImpl,
}

pub struct Companion<'a> {
    /// The function's, with a name for each `impl Trait` parameter.
    pub signature: Signature,
    conditions: Vec<&'a Attribute>,
    owner: Owner<'a>,
}

/// Silences lints on generated code, which repeats the user's own tokens.
pub fn quiet() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, unreachable_code, nonstandard_style, overflowing_literals, missing_docs,
            missing_debug_implementations, missing_copy_implementations, unreachable_pub, unused_qualifications,
            unused_results, trivial_numeric_casts, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

pub fn hidden() -> TokenStream {
    let quiet = quiet();
    quote!(#[doc(hidden)] #quiet)
}

/// The name of the stub of the method `name`. rustc shows it when a method has none.
pub fn stub_name(name: &Ident) -> Ident {
    format_ident!("{}_marked_as_kernel", name.unraw(), span = name.span())
}

impl<'a> Companion<'a> {
    pub fn new(
        signature: &Signature,
        attributes: &'a [Attribute],
        owner: Owner<'a>,
        errors: &mut Errors,
    ) -> Self {
        signature
            .asyncness
            .inspect(|token| errors.at(token, "a kernel function cannot be `async`"));
        signature
            .unsafety
            .inspect(|token| errors.at(token, "a kernel function cannot be `unsafe`"));
        let mut signature = signature.clone();
        let mut named = NameImplTraits(Vec::new());
        signature.inputs.iter_mut().for_each(|input| named.visit_fn_arg_mut(input));
        signature.generics.params.extend(named.0);
        if let Owner::Trait(..) | Owner::TraitImpl = owner {
            signature
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: ::core::marker::Sized));
        }
        Self {
            signature,
            conditions: attributes.iter().filter(|a| a.path().is_ident("cfg")).collect(),
            owner,
        }
    }

    pub fn attributes(&self) -> TokenStream {
        let (conditions, hidden) = (&self.conditions, hidden());
        quote!(#(#conditions)* #hidden)
    }

    /// The function that gives the twin; without `body`, as a trait requires it.
    pub fn twin(&self, body: Option<&TokenStream>) -> TokenStream {
        let (name, (generics, _, bounds)) =
            (self.twin_name(), self.signature.generics.split_for_impl());
        let body = body.map_or_else(|| quote!(;), TokenStream::clone);
        quote!(fn #name #generics() -> ::kernite::__private::Function #bounds #body)
    }

    /// A function with the same signature, whose result's type leads to the twin.
    pub fn stub(&self) -> TokenStream {
        let signature = &self.signature;
        let name = match self.owner {
            Owner::Function => format_ident!("marked_as_kernel"),
            _ => stub_name(&signature.ident),
        };
        let parameters = signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => receiver.to_token_stream(),
            FnArg::Typed(syn::PatType { ty, .. }) => quote!(_: #ty),
        });
        let result = match &signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        };
        let writes = signature
            .receiver()
            .is_some_and(|r| matches!(&*r.ty, Type::Reference(to) if to.mutability.is_some()));
        let ((generics, _, bounds), (token, callee)) =
            (signature.generics.split_for_impl(), self.token());
        quote! {
            fn #name #generics(#(#parameters),*)
                -> ::kernite::__private::Resolution<#result, impl ::kernite::__private::Callee, #writes> #bounds
            {
                #token
                ::kernite::__private::resolution::<_, #callee, #writes>()
            }
        }
    }

    fn twin_name(&self) -> Ident {
        format_ident!("{}_kernel_twin", self.signature.ident.unraw())
    }

    /// The definition of a type that stands for one instance of the function, and that type.
    /// An item cannot use the generics around it, so it repeats them, and `Self` becomes a type.
    fn token(&self) -> (TokenStream, TokenStream) {
        let (function, twin) = (&self.signature.ident, self.twin_name());
        let (mut generics, self_ty, owner) = match self.owner {
            Owner::Function | Owner::TraitImpl => {
                (Generics::default(), quote!(), quote!(#function))
            }
            Owner::Type(generics, ty) => (generics.clone(), quote!(#ty), quote!(<#ty>)),
            Owner::Trait(generics, name) => {
                let (mut extended, arguments) = (generics.clone(), generics.split_for_impl().1);
                extended.params.push(parse_quote!(__Self: #name #arguments));
                (extended, quote!(__Self), quote!(<__Self as #name #arguments>))
            }
        };
        let own = &self.signature.generics;
        generics.params.extend(own.params.iter().cloned());
        generics
            .make_where_clause()
            .predicates
            .extend(own.where_clause.iter().flat_map(|w| w.predicates.clone()));
        let declared = generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                Some(quote!(#ident: ?::core::marker::Sized))
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                Some(quote!(const #ident: #ty))
            }
            GenericParam::Lifetime(_) => None,
        });
        let (types, all, own) =
            (generics.type_params().map(|p| &p.ident), arguments(&generics), arguments(own));
        let (parameters, _, bounds) = generics.split_for_impl();
        let header =
            quote!(impl #parameters ::kernite::__private::Callee for __Token<#all> #bounds);
        let header = replace(header, "Self", &self_ty);
        let definition = quote! {
            struct __Token<#(#declared),*>(#(::core::marker::PhantomData<#types>),*);
            #header {
                fn target() -> ::kernite::__private::Target {
                    ::kernite::__private::Target::Function(#owner::#twin::<#own>())
                }
            }
        };
        (definition, replace(quote!(__Token<#all>), "__Self", &quote!(Self)))
    }
}

/// The type and const parameters, as arguments.
fn arguments(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#names),*)
}

fn replace(tokens: TokenStream, name: &str, with: &TokenStream) -> TokenStream {
    let replaced = |tree| match tree {
        TokenTree::Ident(ident) if ident == name => with.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace(group.stream(), name, with)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().flat_map(replaced).collect()
}

/// Turns each `impl Trait` into a new type parameter.
struct NameImplTraits(Vec<GenericParam>);

impl VisitMut for NameImplTraits {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = format_ident!("__Impl{}", self.0.len());
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}
