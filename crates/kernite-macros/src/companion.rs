//! The two hidden functions beside a marked one: its stub, and the function that makes its twin.

use crate::body::{self, Context, Twin, stub_name};
use crate::errors::Errors;
use crate::hiding;
use crate::returned::{self, NameImplTraits};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{
    Block, FnArg, GenericParam, Generics, Ident, Path, ReturnType, Signature, Type, WherePredicate,
    parse_quote,
};

/// Where a function is defined.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// Nowhere; it is free. Its companions are methods of a struct with its name and its generics.
    Function,
    /// In the inherent `impl` with these generics, of this type.
    Type(&'a Generics, &'a Type),
    /// In the trait with these generics and this name.
    Trait(&'a Generics, &'a Ident),
    /// In the `impl` with these generics, of this type and this trait, which has the stub.
    TraitImpl(&'a Generics, &'a Type, &'a Path),
}

/// Whose code a function is.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    User,
    /// kernite's own, which needs none of the checks against misleading names.
    Library,
}

pub struct Companion<'a> {
    /// The function's, with a name for each `impl Trait` parameter.
    signature: Signature,
    /// Its generics as written.
    written: Generics,
    owner: Owner<'a>,
    origin: Origin,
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

impl<'a> Companion<'a> {
    pub fn new(
        signature: &Signature,
        owner: Owner<'a>,
        origin: Origin,
        errors: &mut Errors,
    ) -> Self {
        signature
            .asyncness
            .inspect(|token| errors.at(token, "a kernel function cannot be `async`"));
        signature
            .unsafety
            .inspect(|token| errors.at(token, "a kernel function cannot be `unsafe`"));
        let mut signature = signature.clone();
        if let Owner::Function | Owner::Type(..) = owner {
            state_implied_bounds(&mut signature);
        }
        let written = signature.generics.clone();
        let mut named = NameImplTraits("__Impl", Vec::new());
        signature.inputs.iter_mut().for_each(|input| named.visit_fn_arg_mut(input));
        signature.generics.params.extend(named.1);
        if let Owner::Trait(..) | Owner::TraitImpl(..) = owner {
            signature
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: ::core::marker::Sized));
        }
        Self { signature, written, owner, origin }
    }

    /// Whether the function has type or const parameters of its own.
    pub fn is_generic(&self) -> bool {
        self.signature.generics.params.len() > self.signature.generics.lifetimes().count()
    }

    /// The twin of the function with this body.
    pub fn twin_of(&self, body: &Block, errors: &mut Errors) -> Twin {
        let context = match self.owner {
            Owner::Function => Context::Function,
            Owner::Trait(generics, _) => Context::Method { generics, self_ty: None },
            Owner::Type(generics, ty) | Owner::TraitImpl(generics, ty, _) => {
                Context::Method { generics, self_ty: Some(ty) }
            }
        };
        body::twin(
            &self.id(),
            &self.signature,
            body,
            (context, self.origin),
            self.bounded(),
            errors,
        )
    }

    /// The function that gives the twin; without one, as a trait requires it.
    pub fn twin_function(&self, twin: Option<&Twin>) -> TokenStream {
        let (name, generics) = (self.twin_name(), self.own_generics());
        let (generics, _, bounds) = generics.split_for_impl();
        let body = twin.map_or_else(|| quote!(;), |twin| twin.tokens.clone());
        quote!(fn #name #generics() -> ::kernite::__private::Function #bounds #body)
    }

    /// A function with the same signature, whose result's type leads to the twin. That of a free
    /// function takes its arguments as `kernite_lang::expansion::stand_in` describes.
    pub fn stub(&self) -> TokenStream {
        let (signature, mut generics) = (&self.signature, self.own_generics());
        let names = signature.inputs.iter().enumerate().map(|(n, input)| match input {
            FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
            FnArg::Typed(_) => format_ident!("__argument{n}").into_token_stream(),
        });
        let names: Vec<_> = names.collect();
        let (name, parameters) = if let Owner::Function = self.owner {
            let types = parameter_types(signature);
            generics.params.push(parse_quote!(__Function));
            let parameters =
                quote!(self, (#(#names,)*): (#(#types,)*), _: (__Function, __Function));
            (format_ident!("stub_in_kernel"), parameters)
        } else {
            let parameters = signature.inputs.iter().zip(&names).map(|(input, name)| match input {
                FnArg::Receiver(receiver) => receiver.to_token_stream(),
                FnArg::Typed(syn::PatType { ty, .. }) => quote!(#name: #ty),
            });
            (stub_name(&signature.ident), quote!(#(#parameters),*))
        };
        let (is_opaque, function) = (returned::opaque(signature).is_some(), self.path());
        let value = if is_opaque {
            quote!(#function(#(#names),*))
        } else {
            quote!(::kernite::__private::any())
        };
        let result = result(signature);
        let receiver = signature.receiver().map(|receiver| &*receiver.ty);
        let writes = matches!(receiver, Some(Type::Reference(to)) if to.mutability.is_some());
        let receiver = receiver.map_or_else(|| quote!(()), ToTokens::to_token_stream);
        let ((generics, _, bounds), (token, callee)) = (generics.split_for_impl(), self.token());
        quote! {
            fn #name #generics(#parameters)
                -> ::kernite::__private::Resolution<#result, impl ::kernite::__private::Callee, #receiver, #writes, #is_opaque> #bounds
            {
                #token
                ::kernite::__private::resolution::<_, #callee, _, #writes, #is_opaque>(#value)
            }
        }
    }

    /// The struct of a free function, which takes only the type namespace, so that `use` imports
    /// both; and the header of its `impl`.
    pub fn free_struct(&self) -> (TokenStream, TokenStream) {
        let (name, (generics, _, bounds)) = (&self.signature.ident, self.written.split_for_impl());
        let (declared, arguments) = (unbounded(&self.written), arguments(&self.written));
        let types = self.written.type_params().map(|parameter| &parameter.ident);
        (
            quote!(struct #name<#declared> { generics: (#(::core::marker::PhantomData<#types>,)*) }),
            quote!(impl #generics #name<#arguments> #bounds),
        )
    }

    /// The path of the function as written, with its generics.
    fn path(&self) -> TokenStream {
        let (name, given) = (&self.signature.ident, arguments(&self.written));
        let function = match self.owner {
            Owner::Function => quote!(#name),
            Owner::Type(..) => quote!(Self::#name),
            Owner::Trait(generics, owner) => {
                let arguments = generics.split_for_impl().1;
                quote!(<Self as #owner #arguments>::#name)
            }
            Owner::TraitImpl(_, _, owner) => quote!(<Self as #owner>::#name),
        };
        quote!(#function::<#given>)
    }

    /// An expression that gives its identity.
    fn id(&self) -> TokenStream {
        // Only a call can say what an `impl Trait` parameter is.
        let call = (self.signature.generics.params.len() > self.written.params.len()).then(|| {
            let types = parameter_types(&self.signature);
            quote!(let _ = || {
                ::kernite::__private::diverge();
                __function(#(::kernite::__private::any::<#types>()),*);
            };)
        });
        let function = self.path();
        quote!({ let __function = #function; #call ::kernite::__private::function_id(&__function) })
    }

    /// The generics that the companions declare themselves.
    pub fn own_generics(&self) -> Generics {
        let generics = self.signature.generics.clone();
        let Owner::Function = self.owner else { return generics };
        let params = generics.params.into_iter().skip(self.written.params.len()).collect();
        Generics { params, ..Generics::default() }
    }

    fn twin_name(&self) -> Ident {
        format_ident!("{}_kernel_twin", self.signature.ident.unraw())
    }

    /// An item cannot use the generics around it, so it repeats these, and `Self` becomes this
    /// type. The last is the owner of the twin, in the same terms.
    fn restated(&self) -> (Generics, TokenStream, TokenStream) {
        let function = &self.signature.ident;
        let (mut generics, self_ty, owner) = match self.owner {
            Owner::Function => {
                let arguments = arguments(&self.written);
                (self.written.clone(), quote!(), quote!(<#function<#arguments>>))
            }
            Owner::Type(generics, ty) | Owner::TraitImpl(generics, ty, _) => {
                (generics.clone(), quote!(#ty), quote!(<#ty>))
            }
            Owner::Trait(generics, name) => {
                let (mut extended, arguments) = (generics.clone(), generics.split_for_impl().1);
                extended.params.push(parse_quote!(__Self: #name #arguments));
                (extended, quote!(__Self), quote!(<__Self as #name #arguments>))
            }
        };
        let own = &self.own_generics();
        generics.params.extend(own.params.iter().cloned());
        generics
            .make_where_clause()
            .predicates
            .extend(own.where_clause.iter().flat_map(|w| w.predicates.clone()));
        (generics, self_ty, owner)
    }

    /// A pointer to a type that has the bounds of this function's `impl Trait`, if it has any.
    fn bounded(&self) -> Option<TokenStream> {
        let ((result, added), (mut generics, self_ty, _)) =
            (returned::opaque(&self.signature)?, self.restated());
        let (given, inferred) =
            (arguments(&generics), Vec::from_iter(added.iter().map(|_| quote!(_))));
        let given = replace(given, "__Self", &quote!(Self));
        let given = (!given.is_empty()).then_some(given).into_iter().chain(inferred);
        let elided = returned::elided();
        generics.lifetimes_mut().for_each(|it| it.bounds.push(elided.clone()));
        let types = Vec::from_iter(generics.type_params().map(|it| it.ident.clone()));
        generics
            .make_where_clause()
            .predicates
            .extend(types.iter().map(|it| -> WherePredicate { parse_quote!(#it: #elided) }));
        generics.params.insert(0, parse_quote!(#elided));
        generics.params.extend(added);
        let (parameters, _, bounds) = generics.split_for_impl();
        let header =
            replace(quote!(fn __bounded #parameters() -> *mut #result #bounds), "Self", &self_ty);
        Some(quote!({ #header { ::kernite::__private::diverge() } __bounded::<#(#given),*>() }))
    }

    /// The definition of a type that stands for one instance of the function, and that type.
    fn token(&self) -> (TokenStream, TokenStream) {
        let ((generics, self_ty, owner), twin) = (self.restated(), self.twin_name());
        let declared = unbounded(&generics);
        let (types, all, own) = (
            generics.type_params().map(|p| &p.ident),
            arguments(&generics),
            arguments(&self.own_generics()),
        );
        let (parameters, _, bounds) = generics.split_for_impl();
        let header =
            quote!(impl #parameters ::kernite::__private::Callee for __Token<#all> #bounds);
        let header = replace(header, "Self", &self_ty);
        let definition = quote! {
            struct __Token<#declared>(#(::core::marker::PhantomData<#types>),*);
            #header {
                fn target(__named: ::core::option::Option<::core::any::TypeId>) -> ::kernite::__private::Target {
                    ::kernite::__private::Target::Function(#owner::#twin::<#own>()).if_named(__named)
                }
            }
        };
        (definition, replace(quote!(__Token<#all>), "__Self", &quote!(Self)))
    }
}

/// The stub of a free function again, as its sibling. A path that takes the function's module for a
/// type finds this one.
pub fn sibling_stub(function: &Signature) -> TokenStream {
    let (name, stub, result) = (&function.ident, stub_name(&function.ident), result(function));
    let ((generics, _, bounds), given) =
        (function.generics.split_for_impl(), arguments(&function.generics));
    let (types, is_opaque) = (parameter_types(function), returned::opaque(function).is_some());
    let names: Vec<_> =
        (0..function.inputs.len()).map(|n| format_ident!("__argument{n}")).collect();
    quote! {
        fn #stub #generics(#(#names: #types),*)
            -> ::kernite::__private::Resolution<#result, impl ::kernite::__private::Callee, (), false, #is_opaque> #bounds
        {
            ::kernite::__private::any::<#name<#given>>().stub_in_kernel((#(#names,)*), ((), ()))
        }
    }
}

/// Adds the `T: 'a` that a parameter of type `&'a T` implies, for the items that lack the parameter.
fn state_implied_bounds(function: &mut Signature) {
    let implied = parameter_types(function).filter_map(|ty| match ty {
        Type::Reference(syn::TypeReference { lifetime: Some(lifetime), elem, .. })
            if function.generics.lifetimes().any(|it| it.lifetime == *lifetime) =>
        {
            let mentioned =
                |name: &&Ident| hiding::mentions(elem.to_token_stream(), &|it| it == *name);
            let names = function.generics.type_params().map(|it| &it.ident).filter(mentioned);
            Some(Vec::from_iter(
                names.map(|name| -> WherePredicate { parse_quote!(#name: #lifetime) }),
            ))
        }
        _ => None,
    });
    let implied: Vec<_> = implied.flatten().collect();
    function.generics.make_where_clause().predicates.extend(implied);
}

fn parameter_types(function: &Signature) -> impl Iterator<Item = &Type> {
    function.inputs.iter().map(|input| match input {
        FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. }) => &**ty,
    })
}

pub fn result(function: &Signature) -> TokenStream {
    match &function.output {
        ReturnType::Default => quote!(()),
        // Stable Rust can write `!` only as a function's result.
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            quote!(<fn() -> ! as ::kernite::__private::Returns>::Result)
        }
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// The type and const parameters, with no bounds.
pub fn unbounded(generics: &Generics) -> TokenStream {
    let declared = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, .. }) => {
            Some(quote!(#ident: ?::core::marker::Sized))
        }
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
        GenericParam::Lifetime(_) => None,
    });
    quote!(#(#declared),*)
}

/// The type and const parameters, as arguments.
pub fn arguments(generics: &Generics) -> TokenStream {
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
