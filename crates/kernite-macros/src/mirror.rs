//! `impl`s of std's traits. Those have no room for companions, so each has a mirror that does.

use crate::body::pointee;
use crate::companion::{Companion, Origin, Owner, quiet};
use crate::errors::Errors;
use crate::hiding;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Type, parse_quote};

/// The traits that have a mirror, by their modules, as `Trait::method`.
const MIRRORED: [(&str, &str); 6] = [
    (
        "ops",
        "Add::add Sub::sub Mul::mul Div::div Rem::rem BitAnd::bitand BitOr::bitor BitXor::bitxor \
         Shl::shl Shr::shr AddAssign::add_assign SubAssign::sub_assign MulAssign::mul_assign \
         DivAssign::div_assign RemAssign::rem_assign BitAndAssign::bitand_assign \
         BitOrAssign::bitor_assign BitXorAssign::bitxor_assign ShlAssign::shl_assign \
         ShrAssign::shr_assign Neg::neg Not::not Index::index IndexMut::index_mut",
    ),
    ("cmp", "PartialEq::eq PartialOrd::partial_cmp Ord::cmp"),
    ("convert", "From::from TryFrom::try_from"),
    ("default", "Default::default"),
    ("clone", "Clone::clone"),
    (
        "iter",
        "Iterator::next DoubleEndedIterator::next_back ExactSizeIterator::len \
         IntoIterator::into_iter Sum::sum Product::product",
    ),
];
/// The traits without one that people try.
const UNMIRRORED: &str =
    "Drop::drop Deref::deref DerefMut::deref_mut Into::into Display::fmt Debug::fmt";
/// The traits that need no method.
const MARKERS: &str = "Copy Eq FusedIterator ExactSizeIterator";

/// What goes beside `block`, if it has the name and the method of a trait of std. The expansion
/// compiles only if it is that trait.
pub fn expand(block: &ItemImpl, origin: Origin, errors: &mut Errors) -> Option<TokenStream> {
    let path = &block.trait_.as_ref()?.1;
    let syn::PathSegment { ident: name, arguments } = path.segments.last()?;
    let methods = || {
        block
            .items
            .iter()
            .filter_map(|item| if let ImplItem::Fn(f) = item { Some(f) } else { None })
    };
    let listed_in = |list: &str| {
        let is_listed = |method: &&ImplItemFn| {
            let spelled = format!("{name}::{}", method.sig.ident);
            list.split(' ').any(|known| known == spelled)
        };
        methods().find(is_listed)
    };
    if listed_in(UNMIRRORED).is_some() {
        errors.at(
            name,
            "a kernel cannot use this trait; write an ordinary method in a `#[kernel] impl`",
        );
        return Some(quote!());
    }
    if block.items.is_empty() && MARKERS.split(' ').any(|marker| name == marker) {
        return Some(quote!());
    }
    let (module, method) =
        MIRRORED.iter().find_map(|(module, list)| Some((module, listed_in(list)?)))?;
    // A hint changes no result.
    for extra in
        methods().filter(|it| it.sig.ident != method.sig.ident && it.sig.ident != "size_hint")
    {
        let problem = "a kernel uses only the one required method of this trait; remove the other";
        errors.at(&extra.sig.ident, problem);
    }

    let (self_ty, mut method) = (&block.self_ty, method.clone());
    let operand = match arguments {
        PathArguments::AngleBracketed(given) if !name.to_string().starts_with("Index") => {
            given.args.to_token_stream()
        }
        _ => self_ty.to_token_stream(),
    };
    Qualify(match &*name.to_string() {
        "IndexMut" => parse_quote!(::core::ops::Index #arguments),
        "DoubleEndedIterator" | "ExactSizeIterator" => parse_quote!(::core::iter::Iterator),
        _ => path.clone(),
    })
    .visit_impl_item_fn_mut(&mut method);
    let companion = Companion::new(
        &method.sig,
        Owner::TraitImpl(&block.generics, self_ty, path),
        origin,
        errors,
    );
    let mut twin = companion.twin_of(&method.block, errors).tokens;
    // `x.into()` calls this too, unless the type of `x` has an `into` of its own.
    if let (true, 0, Ok(source)) =
        (name == "From" && origin == Origin::User, errors.count(), syn::parse2(operand.clone()))
    {
        twin = hiding::checked(twin, &block.generics, pointee(&source), &parse_quote!(into), false);
    }
    if origin == Origin::User && errors.count() == 0 {
        let provided = hiding::of_std([&*name.to_string()].into_iter(), &block.generics, self_ty);
        twin = quote!((#twin).providing(&#provided));
    }
    let ((generics, _, bounds), quiet) = (block.generics.split_for_impl(), quiet());
    let operator = quote!(::kernite::__private::operator);
    let (module, function) = (format_ident!("{module}"), &method.sig.ident);
    let given = (name == "Sum" || name == "Product").then(|| companion.own_generics());
    let that_of_std =
        quote_spanned!(name.span()=> <Self as ::core::#module::#name #arguments>::#function);
    if let Some(given) = given {
        let (own, _, own_bounds) = given.split_for_impl();
        return Some(quote! {
            #quiet
            impl #generics ::kernite::__private::Accumulates<#operator::#name, #operand> for #self_ty #bounds {
                fn function #own() -> ::kernite::__private::Function #own_bounds { #twin }
            }
        });
    }
    let is_that_of_std = quote_spanned!(name.span()=> ::kernite::__private::same(&#that_of_std, &<Self as #path>::#function););
    let offered = (block.generics.type_params().count() + block.generics.const_params().count() > 0)
        .then(|| quote!(#quiet impl #generics #operator::Offered<#operator::#name, #operand> for #self_ty #bounds {}));
    Some(quote! {
        #quiet
        #[diagnostic::do_not_recommend]
        impl #generics #operator::Operator<#operator::#name, #operand, #operator::Marked> for #self_ty #bounds {
            fn target() -> ::kernite::__private::Target {
                #is_that_of_std
                ::kernite::__private::Target::Function(#twin)
            }
        }

        #offered
    })
}

/// Spells out the trait of `Self::Output` and its like, for a body that moves into another `impl`.
struct Qualify(Path);

impl VisitMut for Qualify {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        if let Type::Path(syn::TypePath { qself: None, path }) = ty
            && let [owner, item] = Vec::from_iter(&path.segments)[..]
            && owner.ident == "Self"
        {
            let path = &self.0;
            *ty = parse_quote!(<Self as #path>::#item);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}
