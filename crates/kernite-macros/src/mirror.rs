//! `impl`s of std's traits. Those have no room for companions, so each has a mirror that does.

use crate::body::pointee;
use crate::companion::{Companion, Owner, quiet};
use crate::errors::Errors;
use crate::hiding;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ImplItemFn, ItemImpl, Path, Type, parse_quote};

/// The traits that have a mirror, as `Trait::method`, by whether they take a second operand's type.
const BINARY: &str = "\
    Add::add Sub::sub Mul::mul Div::div Rem::rem BitAnd::bitand BitOr::bitor BitXor::bitxor \
    Shl::shl Shr::shr AddAssign::add_assign SubAssign::sub_assign MulAssign::mul_assign \
    DivAssign::div_assign RemAssign::rem_assign BitAndAssign::bitand_assign \
    BitOrAssign::bitor_assign BitXorAssign::bitxor_assign ShlAssign::shl_assign \
    ShrAssign::shr_assign PartialEq::eq From::from";
const UNARY: &str = "Neg::neg Not::not Index::index IndexMut::index_mut Default::default";
/// The traits without one that people try.
const UNMIRRORED: &str = "\
    PartialOrd::partial_cmp Ord::cmp Clone::clone Drop::drop Deref::deref DerefMut::deref_mut \
    Iterator::next Into::into Display::fmt Debug::fmt";

/// What goes beside `block`, if it has the name and the method of a trait of std. The expansion
/// compiles only if it is that trait.
pub fn expand(block: &ItemImpl, errors: &mut Errors) -> Option<TokenStream> {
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
    let mut method = listed_in(BINARY).or_else(|| listed_in(UNARY))?.clone();
    for extra in methods().filter(|other| other.sig.ident != method.sig.ident) {
        let problem = "a kernel uses only the one required method of this trait; remove the other";
        errors.at(&extra.sig.ident, problem);
    }

    let self_ty = &block.self_ty;
    let operand = match arguments {
        _ if name == "Default" => quote!(()),
        syn::PathArguments::AngleBracketed(given) if listed_in(BINARY).is_some() => {
            given.args.to_token_stream()
        }
        _ => self_ty.to_token_stream(),
    };
    let has_output =
        if name == "IndexMut" { parse_quote!(::core::ops::Index #arguments) } else { path.clone() };
    QualifyOutput(has_output).visit_impl_item_fn_mut(&mut method);
    let owner = Owner::TraitImpl(&block.generics, self_ty, path);
    let mut twin =
        Companion::new(&method.sig, &[], owner, errors).twin_of(&method.block, errors).tokens;
    // `x.into()` calls this too, unless the type of `x` has an `into` of its own.
    if let (true, 0, Ok(source)) = (name == "From", errors.count(), syn::parse2(operand.clone())) {
        twin = hiding::checked(twin, &block.generics, pointee(&source), &parse_quote!(into), false);
    }
    let (module, function) = (module_of(&name.to_string()), &method.sig.ident);
    let is_that_of_std = quote_spanned! {name.span()=>
        ::kernite::__private::same(&<Self as ::core::#module::#name #arguments>::#function, &<Self as #path>::#function);
    };
    let ((generics, _, bounds), quiet) = (block.generics.split_for_impl(), quiet());
    Some(quote! {
        #quiet
        impl #generics ::kernite::__private::operator::Operator<
            ::kernite::__private::operator::#name, #operand, ::kernite::__private::operator::Marked,
        > for #self_ty #bounds {
            fn target() -> ::kernite::__private::Target {
                #is_that_of_std
                ::kernite::__private::Target::Function(#twin)
            }
        }
    })
}

fn module_of(name: &str) -> TokenStream {
    match name {
        "PartialEq" => quote!(cmp),
        "From" => quote!(convert),
        "Default" => quote!(default),
        _ => quote!(ops),
    }
}

/// Spells out the trait of `Self::Output`, for a body that moves into another trait's `impl`.
struct QualifyOutput(Path);

impl VisitMut for QualifyOutput {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let path = &self.0;
        if ty.to_token_stream().to_string() == quote!(Self::Output).to_string() {
            *ty = parse_quote!(<Self as #path>::Output);
        }
        visit_mut::visit_type_mut(self, ty);
    }
}
