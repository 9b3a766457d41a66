//! What `#[kernel]` adds to each kind of item.

use crate::companion::{Companion, Origin, Owner, hidden, quiet, sibling_stub};
use crate::errors::Errors;
use crate::options::Options;
use crate::{body, conditions, derive, function_kernel, hiding, mirror};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, TraitItem, parse_quote};

pub fn expand(written: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    // rustc reports what does not parse.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else { return tokens };
    regroup(&mut item);
    if let Some(copies) = conditions::split(&written, &item) {
        return copies;
    }
    let options: Options = errors.ok(syn::parse2(written)).unwrap_or_default();
    let is_kernel = matches!(&item, Item::Impl(block) if kernel_run(block).is_some());
    match (&options.structure, &options.math) {
        (Some(name), _) if !matches!(item, Item::Fn(_)) => {
            errors.at(name, "only a function can declare the struct of a kernel")
        }
        (None, Some(math)) if !is_kernel => errors.at(
            math,
            format!("`{math}` belongs on an `impl Kernel` or beside `struct Name`; it covers all that the kernel calls"),
        ),
        _ => {}
    }
    let companions = match &mut item {
        Item::Fn(function) => {
            let math = options.math.as_ref();
            let kernel = options
                .structure
                .iter()
                .map(|name| function_kernel::expand(function, name, math, &mut errors));
            TokenStream::from_iter(kernel)
                .into_iter()
                .chain(free_function(function, Origin::User, &mut errors))
                .collect()
        }
        Item::Impl(block) if is_kernel => kernel(block, &options, &mut errors),
        Item::Impl(block) => implementation(block, Origin::User, &mut errors),
        Item::Trait(definition) => trait_definition(definition, &mut errors),
        Item::Struct(syn::ItemStruct { attrs, .. }) | Item::Enum(syn::ItemEnum { attrs, .. }) => {
            derive::mark(attrs, &mut errors);
            TokenStream::new()
        }
        _ => refuse(
            item.to_token_stream().into_iter().next(),
            "`#[kernel]` goes on a function, a struct, an enum, an `impl` block or a trait",
            &mut errors,
        ),
    };
    quote!(#errors #item #companions)
}

/// Puts real parentheses round the `$expr`s of a `macro_rules!`: rustc ignores the invisible ones
/// once they have been through a procedural macro.
pub fn regroup(item: &mut Item) {
    Regroup.visit_item_mut(item);
}

fn refuse(tokens: impl ToTokens, problem: &str, errors: &mut Errors) -> TokenStream {
    errors.at(tokens, problem);
    TokenStream::new()
}

/// The trait and the `run` of an `impl Kernel`. With any other trait, its twin does not compile.
fn kernel_run(block: &ItemImpl) -> Option<(&syn::Path, &syn::ImplItemFn)> {
    let (_, path, _) = block.trait_.as_ref()?;
    path.segments.last().filter(|last| last.ident == "Kernel")?;
    block.items.iter().find_map(|item| match item {
        ImplItem::Fn(run) if run.sig.ident == "run" => Some((path, run)),
        _ => None,
    })
}

pub fn free_function(function: &ItemFn, origin: Origin, errors: &mut Errors) -> TokenStream {
    if let Some(receiver) = function.sig.receiver() {
        return refuse(
            receiver,
            "put `#[kernel]` on the whole `impl` block, not on one method",
            errors,
        );
    }
    let (visibility, quiet) = (&function.vis, quiet());
    let companion = Companion::new(&function.sig, Owner::Function, origin, errors);
    let twin = companion.twin_function(Some(&companion.twin_of(&function.block, errors)));
    let (stub, (definition, header)) = (companion.stub(), companion.free_struct());
    // The library's own calls need no sibling, and the translator asks for some of its twins.
    let sibling = (origin == Origin::User).then(|| sibling_stub(&function.sig));
    let sibling = sibling.map(|sibling| quote!(#[doc(hidden)] #quiet #visibility #sibling));
    let twin_visibility = (origin == Origin::Library).then_some(visibility);
    quote! {
        #sibling

        #[doc(hidden)]
        #quiet
        #visibility #definition

        #quiet
        #header {
            #visibility #stub
            #twin_visibility #twin
        }
    }
}

fn kernel(block: &mut ItemImpl, options: &Options, errors: &mut Errors) -> TokenStream {
    if let Some((path, run)) = kernel_run(block) {
        let owner = Owner::TraitImpl(&block.generics, &block.self_ty, path);
        let twin = Companion::new(&run.sig, owner, Origin::User, errors)
            .twin_of(&run.block, errors)
            .tokens;
        let (hidden, math) = (hidden(), options.math());
        block.items.push(ImplItem::Verbatim(quote! {
            #hidden
            fn __twin() -> ::core::option::Option<::kernite::__private::Twin<Self>> {
                let run = || #twin;
                // SAFETY: it is the twin of this type's `run`.
                ::core::option::Option::Some(unsafe { ::kernite::__private::Twin::new(run, #math) })
            }
        }));
    }
    TokenStream::new()
}

pub fn implementation(block: &mut ItemImpl, origin: Origin, errors: &mut Errors) -> TokenStream {
    if let Some(mirror) = mirror::expand(block, origin, errors) {
        return mirror;
    }
    let hidden = hidden();
    let (mut added, mut calls) = (Vec::new(), Vec::new());
    for item in &block.items {
        let ImplItem::Fn(method) = item else { continue };
        let owner = match &block.trait_ {
            Some((_, path, _)) => Owner::TraitImpl(&block.generics, &block.self_ty, path),
            None => Owner::Type(&block.generics, &block.self_ty),
        };
        let companion = Companion::new(&method.sig, owner, origin, errors);
        let mut twin = companion.twin_of(&method.block, errors);
        let name = &method.sig.ident;
        if block.trait_.is_some() && method.sig.receiver().is_some() && errors.count() == 0 {
            let (generics, owner) = (&block.generics, &block.self_ty);
            twin.tokens =
                hiding::checked(twin.tokens, generics, owner, name, companion.is_generic());
        }
        let visibility = &method.vis;
        let (stub, twin_fn) = (companion.stub(), companion.twin_function(Some(&twin)));
        added.push(quote!(#hidden #twin_fn));
        if block.trait_.is_none() {
            let mark = hiding::mark(name);
            added.push(quote!(#hidden #visibility #stub));
            added.push(quote!(#hidden #visibility const #mark: bool = true;));
        }
        calls.push((name, twin.siblings));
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
        let companion = Companion::new(&method.sig, owner, Origin::User, errors);
        let twin = method.default.as_ref().map(|block| companion.twin_of(block, errors));
        let (stub, twin) = (companion.stub(), companion.twin_function(twin.as_ref()));
        added.extend([quote!(#hidden #stub), quote!(#hidden #twin)]);
    }
    definition.items.extend(added.into_iter().map(TraitItem::Verbatim));
    TokenStream::new()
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
