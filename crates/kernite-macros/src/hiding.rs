//! Finds an unmarked inherent method that hides the method of a marked trait.
//!
//! Both are at the same step of a method's lookup, where no decoy can tell them apart. But in a
//! module with no traits in scope, a path finds only the inherent one. Such a module cannot name the
//! user's types, which a trait brings in, nor the bounds of their parameters. So it tries *samples*
//! for those parameters, each only if it meets the bounds.

use crate::body::{is_inherent, is_primitive};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Ident, Lifetime, Type, parse_quote};

const NUMBERS: &str = "i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64";
/// These have generic methods, such as `map`, whose lookup would not compile.
const CONTAINERS: &str = "Option Result Vec Box Arc";

/// The constant by which an inherent `impl` says that its function `name` is marked.
pub fn mark(name: &Ident) -> Ident {
    format_ident!("{}_has_kernel_twin", name.unraw())
}

/// `twin`, knowing whether `owner.name()` calls an unmarked method instead. `generics` are those of
/// the trait's `impl`, and `is_generic` if the method has more.
pub fn checked(
    twin: TokenStream,
    generics: &Generics,
    owner: &Type,
    name: &Ident,
    is_generic: bool,
) -> TokenStream {
    // The inherent methods that the language has are found before the trait's.
    let is_built_in = is_inherent(name) && is_primitive(owner);
    let Some(generics) = carried(generics, owner, is_generic).filter(|_| !is_built_in) else {
        return twin;
    };
    let (mark, mut ty) = (mark(name), owner.clone());
    Static.visit_type_mut(&mut ty);
    let types = Vec::from_iter(generics.type_params().map(|parameter| &parameter.ident));
    let (constants, kinds): (Vec<_>, Vec<_>) =
        generics.const_params().map(|parameter| (&parameter.ident, &parameter.ty)).unzip();
    let (declared, arguments) =
        (quote!(#(const #constants: #kinds),*), quote!((#(*const #types,)*)));

    let finding = |(sample, is_general): (TokenStream, bool)| {
        let (samples, ones) = (types.iter().map(|_| &sample), constants.iter().map(|_| quote!(1)));
        let (sample, ones) = (quote!((#(*const #samples,)*)), quote!(#(#ones),*));
        // A marked method is not looked up, since a generic one cannot be named without a call.
        quote!({
            const __FITS: bool = Sample::<#sample>::__FITS;
            const __ASKS: bool = __FITS && !<<() as Owner<#sample, __FITS, #ones>>::Type>::#mark;
            ::kernite::__private::Finding {
                arguments: ::kernite::__private::id_of::<#sample>(),
                is_general: #is_general,
                fits: __FITS,
                is_hidden: ::kernite::__private::exists(
                    &<<() as Owner<#sample, __ASKS, #(#constants),*>>::Type>::#name,
                ),
            }
        })
    };
    let findings = Vec::from_iter(samples(!types.is_empty()).into_iter().map(finding));
    let (count, mut bounded) = (findings.len(), generics.clone());
    bounded
        .make_where_clause()
        .predicates
        .extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: 'static) }));
    let ((all, _, bounds), only_types) = (bounded.split_for_impl(), generics.type_params());
    quote!({
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) trait Owner<__Arguments, const __IS_REAL: bool, #declared> {
                type Type: ?::core::marker::Sized;
            }

            impl<__Arguments, #declared> Owner<__Arguments, false, #(#constants),*> for () {
                type Type = ();
            }

            trait Missing {
                const #name: () = ();
                const #mark: bool = false;
                const __FITS: bool = false;
            }

            impl<T: ?::core::marker::Sized> Missing for T {}

            pub(super) struct Sample<T>(T);

            // Only another `impl` takes the trait of the one around it out of scope.
            impl Sample<()> {
                pub(super) fn findings<#declared>() -> [::kernite::__private::Finding; #count] {
                    [#(#findings),*]
                }
            }
        }

        impl<#(#only_types),*> __inherent::Sample<#arguments> #bounds {
            pub const __FITS: bool = true;
        }

        impl #all __inherent::Owner<#arguments, true, #(#constants),*> for () #bounds {
            type Type = #ty;
        }

        (#twin).hidden_as(
            ::kernite::__private::id_of::<#arguments>(),
            &__inherent::Sample::findings::<#(#constants),*>(),
        )
    })
}

/// What all type parameters are at once in each sample, and whether that stands for any type.
fn samples(has_parameters: bool) -> Vec<(TokenStream, bool)> {
    let general = [quote!(Anything), quote!(AnythingCopied)];
    let general = general.map(|ty| (quote!(::kernite::__private::#ty), true));
    let number = |name| (format_ident!("{name}").into_token_stream(), false);
    let all = general.into_iter().chain(NUMBERS.split(' ').map(number));
    all.take(if has_parameters { usize::MAX } else { 1 }).collect()
}

/// The type and const parameters that `owner` needs, unless a lookup with them might not compile.
fn carried(generics: &Generics, owner: &Type, is_generic_method: bool) -> Option<Generics> {
    let is_lifetime = |parameter: &&GenericParam| matches!(parameter, GenericParam::Lifetime(_));
    let params = generics.params.iter().filter(|parameter| !is_lifetime(parameter)).cloned();
    let carried = Generics { params: params.collect(), ..generics.clone() };
    if carried.params.is_empty() {
        return Some(Generics::default());
    }
    let types = Vec::from_iter(generics.type_params().map(|parameter| &parameter.ident));
    let constants = Vec::from_iter(generics.const_params().map(|parameter| &parameter.ident));
    let Type::Path(syn::TypePath { qself: None, path }) = owner else { return None };
    let (first, last) = (&path.segments.first()?.ident, &path.segments.last()?.ident);
    // An inherent method of the name is probably generic if the trait's is.
    if is_generic_method || types.contains(&first) || CONTAINERS.split(' ').any(|it| last == it) {
        return None;
    }
    if !mentions(owner.to_token_stream(), &|it| types.contains(&it) || constants.contains(&it)) {
        return Some(Generics::default());
    }
    let (parameters, predicates) = (generics.type_params(), &generics.where_clause);
    let is_lost = |it: &Ident| {
        it == "Self"
            || constants.contains(&it)
            || generics.lifetimes().any(|l| l.lifetime.ident == *it)
    };
    let is_integer =
        |ty: &Type| NUMBERS.split(' ').any(|it| ty.to_token_stream().to_string() == it);
    let are_integers = generics.const_params().all(|parameter| is_integer(&parameter.ty));
    (are_integers && !mentions(quote!(#(#parameters)* #predicates), &is_lost)).then_some(carried)
}

pub fn mentions(tokens: TokenStream, is_wanted: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(ident) => is_wanted(&ident),
        TokenTree::Group(group) => mentions(group.stream(), is_wanted),
        _ => false,
    })
}

/// Makes every lifetime `'static`.
struct Static;

impl VisitMut for Static {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = parse_quote!('static);
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = Some(parse_quote!('static));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
