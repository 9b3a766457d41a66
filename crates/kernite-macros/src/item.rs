//! What `#[kernel]` adds to each kind of item.

use crate::body::{self, Context};
use crate::companion::{Companion, Owner, hidden, quiet};
use crate::errors::Errors;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, Generics, Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, TraitItem, Type,
    parse_quote,
};

/// The traits of std that have a mirror, by whether they take the type of a second operand.
const BINARY_TRAITS: [&str; 22] = [
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "AddAssign",
    "SubAssign",
    "MulAssign",
    "DivAssign",
    "RemAssign",
    "BitAndAssign",
    "BitOrAssign",
    "BitXorAssign",
    "ShlAssign",
    "ShrAssign",
    "PartialEq",
    "From",
];
const UNARY_TRAITS: [&str; 5] = ["Neg", "Not", "Index", "IndexMut", "Default"];
const OTHER_STD_TRAITS: [&str; 11] = [
    "PartialOrd",
    "Ord",
    "Eq",
    "Clone",
    "Drop",
    "Deref",
    "DerefMut",
    "Iterator",
    "Into",
    "Display",
    "Debug",
];

pub fn expand(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    // rustc reports what does not parse.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    Regroup.visit_item_mut(&mut item);
    let is_kernel = matches!(&item, Item::Impl(block) if trait_name(block).is_some_and(|name| name == "Kernel"));
    let fast_math = options.to_string() == "fast_math";
    match (fast_math, is_kernel) {
        (true, false) => errors.at(
            &options,
            "`fast_math` belongs on the `impl Kernel`; it covers all that the kernel calls",
        ),
        (false, _) if !options.is_empty() => {
            errors.at(&options, "the only option of `#[kernel]` is `fast_math`")
        }
        _ => {}
    }
    let companions = match &mut item {
        Item::Fn(function) => free_function(function, &mut errors),
        Item::Impl(block) if is_kernel => kernel(block, fast_math, &mut errors),
        Item::Impl(block) => implementation(block, &mut errors),
        Item::Trait(definition) => trait_definition(definition, &mut errors),
        Item::Struct(item) => refuse(
            &item.ident,
            "a kernel's struct takes `#[derive(KernelArgs)]`; `#[kernel]` goes on its `impl Kernel`",
            &mut errors,
        ),
        _ => refuse(
            item.to_token_stream().into_iter().next(),
            "`#[kernel]` goes on a function, an `impl` block or a trait",
            &mut errors,
        ),
    };
    quote!(#errors #item #companions)
}

fn refuse(tokens: impl ToTokens, problem: &str, errors: &mut Errors) -> TokenStream {
    errors.at(tokens, problem);
    TokenStream::new()
}

fn trait_name(block: &ItemImpl) -> Option<&Ident> {
    Some(&block.trait_.as_ref()?.1.segments.last()?.ident)
}

fn is_generic(generics: &Generics) -> bool {
    generics.type_params().next().is_some()
}

/// A braced struct of the function's name takes only the type namespace, so `use` imports both.
fn free_function(function: &ItemFn, errors: &mut Errors) -> TokenStream {
    if let Some(receiver) = function.sig.receiver() {
        return refuse(
            receiver,
            "put `#[kernel]` on the whole `impl` block, not on one method",
            errors,
        );
    }
    let (name, visibility, quiet) = (&function.sig.ident, &function.vis, quiet());
    let companion = Companion::new(&function.sig, &[], Owner::Function, errors);
    let twin = body::twin(&companion.signature, &function.block, Context::Function, errors);
    let (stub, acyclic) = (companion.stub(), acyclic(name, &twin.callees));
    let twin = companion.twin(Some(&twin.tokens));
    quote! {
        #[doc(hidden)]
        #quiet
        #visibility struct #name {}

        #quiet
        impl #name {
            #visibility #stub
            #twin
        }

        #quiet
        const _: () = #acyclic;
    }
}

/// A block which says that `function` is not recursive if its callees are not. rustc finds a cycle.
fn acyclic(function: &Ident, callees: &[syn::ExprPath]) -> TokenStream {
    let names: Vec<_> = (0..)
        .zip(callees)
        .map(|(n, path): (usize, _)| format_ident!("__callee{n}", span = path.span()))
        .collect();
    // Without the binder, rustc's error also points to an unstable feature that would not help.
    let bounds = names.iter().map(|name| {
        quote_spanned!(name.span()=> for<'any> #name: ::kernite::__private::UsesLoopsInsteadOfRecursion)
    });
    quote!({
        #(use ::kernite::__private::Unmarked0 as #names;)*
        {
            #(use #callees as #names;)*
            impl ::kernite::__private::UsesLoopsInsteadOfRecursion for #function where #(#bounds),* {}
        }
    })
}

fn kernel(block: &mut ItemImpl, fast_math: bool, errors: &mut Errors) -> TokenStream {
    let context = Context::Method { generic: is_generic(&block.generics) };
    let twin = block.items.iter().find_map(|item| match item {
        ImplItem::Fn(run) if run.sig.ident == "run" => {
            Some(body::twin(&run.sig, &run.block, context, errors).tokens)
        }
        _ => None,
    });
    if let Some(twin) = twin {
        let hidden = hidden();
        block.items.push(ImplItem::Verbatim(quote! {
            #hidden
            fn __twin() -> ::core::option::Option<::kernite::__private::Twin<Self>> {
                let run = || #twin;
                // SAFETY: it is the twin of this type's `run`.
                ::core::option::Option::Some(unsafe { ::kernite::__private::Twin::new(run, #fast_math) })
            }
        }));
    }
    TokenStream::new()
}

fn implementation(block: &mut ItemImpl, errors: &mut Errors) -> TokenStream {
    let name = trait_name(block).map(Ident::to_string).unwrap_or_default();
    if BINARY_TRAITS.contains(&&*name) || UNARY_TRAITS.contains(&&*name) {
        return operator(block, errors);
    }
    if OTHER_STD_TRAITS.contains(&&*name) {
        return refuse(
            trait_name(block),
            "a kernel cannot use this trait; write an ordinary method in a `#[kernel] impl`",
            errors,
        );
    }
    let (context, hidden) = (Context::Method { generic: is_generic(&block.generics) }, hidden());
    let (mut added, mut calls) = (Vec::new(), Vec::new());
    for item in &block.items {
        let ImplItem::Fn(method) = item else { continue };
        let owner = if block.trait_.is_some() {
            Owner::TraitImpl
        } else {
            Owner::Type(&block.generics, &block.self_ty)
        };
        let companion = Companion::new(&method.sig, &method.attrs, owner, errors);
        let twin = body::twin(&companion.signature, &method.block, context, errors);
        let (attributes, visibility) = (companion.attributes(), &method.vis);
        let (stub, twin_fn) = (companion.stub(), companion.twin(Some(&twin.tokens)));
        added.push(quote!(#attributes #twin_fn));
        added.extend(block.trait_.is_none().then(|| quote!(#attributes #visibility #stub)));
        calls.push((&method.sig.ident, twin.siblings));
    }
    // In a trait's `impl`, `self.f()` inside `f` may well mean an inherent method.
    if block.trait_.is_none() {
        forbid_cycles(&calls, errors);
    } else {
        added.push(
            quote!(#hidden fn impl_must_be_marked_as_kernel() where Self: ::core::marker::Sized {}),
        );
    }
    block.items.extend(added.into_iter().map(ImplItem::Verbatim));
    TokenStream::new()
}

/// An `impl` that was not marked would override a method and not its twin, so none may exist.
fn trait_definition(definition: &mut ItemTrait, errors: &mut Errors) -> TokenStream {
    let hidden = hidden();
    let mut added =
        vec![quote!(#hidden fn impl_must_be_marked_as_kernel() where Self: ::core::marker::Sized;)];
    for item in &definition.items {
        let TraitItem::Fn(method) = item else { continue };
        let owner = Owner::Trait(&definition.generics, &definition.ident);
        let companion = Companion::new(&method.sig, &method.attrs, owner, errors);
        let context = Context::Method { generic: true };
        let twin = method
            .default
            .as_ref()
            .map(|block| body::twin(&companion.signature, block, context, errors).tokens);
        let (attributes, stub, twin) =
            (companion.attributes(), companion.stub(), companion.twin(twin.as_ref()));
        added.extend([quote!(#attributes #stub), quote!(#attributes #twin)]);
    }
    definition.items.extend(added.into_iter().map(TraitItem::Verbatim));
    TokenStream::new()
}

/// Implements the mirror of one of std's traits.
fn operator(block: &ItemImpl, errors: &mut Errors) -> TokenStream {
    let Some(segment) = block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last()) else {
        return quote!();
    };
    let (name, self_ty) = (format_ident!("{}", segment.ident), &block.self_ty);
    let operand = match &segment.arguments {
        _ if name == "Default" => quote!(()),
        syn::PathArguments::AngleBracketed(given)
            if BINARY_TRAITS.contains(&&*name.to_string()) =>
        {
            given.args.to_token_stream()
        }
        _ => self_ty.to_token_stream(),
    };
    let mut methods = block
        .items
        .iter()
        .filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None });
    let Some(mut method) = methods.next().cloned() else { return quote!() };
    methods.for_each(|extra| {
        errors.at(
            &extra.sig.ident,
            "a kernel uses only the one required method of this trait; remove the other",
        )
    });
    if let Some((_, path, _)) = &block.trait_ {
        QualifyOutput(if name == "IndexMut" { index_of(segment) } else { path.clone() })
            .visit_impl_item_fn_mut(&mut method);
    }
    let twin = body::twin(
        &method.sig,
        &method.block,
        Context::Method { generic: is_generic(&block.generics) },
        errors,
    )
    .tokens;
    let ((generics, _, bounds), quiet) = (block.generics.split_for_impl(), quiet());
    quote! {
        #quiet
        impl #generics ::kernite::__private::operator::Operator<
            ::kernite::__private::operator::#name, #operand, ::kernite::__private::operator::Marked,
        > for #self_ty #bounds {
            fn target() -> ::kernite::__private::Target {
                ::kernite::__private::Target::Function(#twin)
            }
        }
    }
}

fn index_of(index_mut: &syn::PathSegment) -> syn::Path {
    let arguments = &index_mut.arguments;
    parse_quote!(::core::ops::Index #arguments)
}

/// Reports each method that calls itself, by way of the `siblings` that each one names.
fn forbid_cycles(calls: &[(&Ident, Vec<Ident>)], errors: &mut Errors) {
    for (name, siblings) in calls {
        for first in siblings {
            let mut reached = vec![first];
            for next in 0.. {
                let Some(&current) = reached.get(next) else { break };
                let further = calls
                    .iter()
                    .filter(|(name, _)| *name == current)
                    .flat_map(|(_, siblings)| siblings);
                let new: Vec<_> = further.filter(|callee| !reached.contains(callee)).collect();
                reached.extend(new);
            }
            if reached.contains(name) {
                errors.at(first, body::RECURSION);
            }
        }
    }
}

/// Spells out the trait of `Self::Output`, for a body that moves into another trait's `impl`.
struct QualifyOutput(syn::Path);

impl VisitMut for QualifyOutput {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let path = &self.0;
        if ty.to_token_stream().to_string() == quote!(Self::Output).to_string() {
            *ty = parse_quote!(<Self as #path>::Output);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}

/// Puts real parentheses round the `$expr`s of a `macro_rules!`: rustc ignores the invisible ones
/// once they have been through a procedural macro.
struct Regroup;

impl VisitMut for Regroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr {
            *expr = match &**inner {
                Expr::Binary(_)
                | Expr::Unary(_)
                | Expr::Cast(_)
                | Expr::Range(_)
                | Expr::Reference(_) => parse_quote!((#inner)),
                other => other.clone(),
            };
        }
    }
}
