//! Finds an unmarked inherent method that hides the method of a marked trait, or of one of std's.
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

/// The methods of std's traits that a kernel can call on the user's types.
const OF_STD: [(&str, &str); 7] = [
    ("Clone", "clone"),
    ("PartialOrd", "partial_cmp"),
    ("Ord", "cmp min max clamp"),
    ("IntoIterator", "into_iter"),
    ("DoubleEndedIterator", "next_back"),
    ("ExactSizeIterator", "len"),
    (
        "Iterator",
        "all any by_ref chain cloned copied count enumerate eq filter filter_map find find_map \
         flat_map flatten fold for_each inspect into_iter last map map_while max max_by max_by_key \
         min min_by min_by_key next nth peekable position product reduce rev rposition scan skip \
         skip_while step_by sum take take_while zip",
    ),
];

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
    match carried(generics, owner, is_generic).filter(|_| !is_built_in) {
        Some(generics) => {
            let hidden = look_up(&generics, owner, std::slice::from_ref(name), NUMBERS);
            quote!({ (#twin).hidden_as(#hidden[0].1) })
        }
        None => twin,
    }
}

/// An array of the methods of these `traits` of std, each with how far `owner` hides it.
pub fn of_std<'a>(
    traits: impl Iterator<Item = &'a str>,
    generics: &Generics,
    owner: &Type,
) -> TokenStream {
    let lists = traits.filter_map(|name| OF_STD.iter().find(|(known, _)| *known == name));
    let names =
        Vec::from_iter(lists.flat_map(|(_, list)| list.split(' ')).map(|it| format_ident!("{it}")));
    match carried(generics, owner, false).filter(|_| !names.is_empty()) {
        // There are too many names to try each number.
        Some(generics) => look_up(&generics, owner, &names, "u32 f32 f64"),
        None => quote!([]),
    }
}

/// An array of each of `names`, and how far an unmarked method of `owner` hides it.
fn look_up(generics: &Generics, owner: &Type, names: &[Ident], numbers: &str) -> TokenStream {
    let (marks, mut ty) = (Vec::from_iter(names.iter().map(mark)), owner.clone());
    Static.visit_type_mut(&mut ty);
    let types = Vec::from_iter(generics.type_params().map(|parameter| &parameter.ident));
    let (constants, kinds): (Vec<_>, Vec<_>) =
        generics.const_params().map(|parameter| (&parameter.ident, &parameter.ty)).unzip();
    let (declared, arguments) =
        (quote!(#(const #constants: #kinds),*), quote!((#(*const #types,)*)));

    let finding = |(sample, is_general): (TokenStream, bool)| {
        let (samples, ones) = (types.iter().map(|_| &sample), constants.iter().map(|_| quote!(1)));
        let (sample, ones, given) =
            (quote!((#(*const #samples,)*)), quote!(#(#ones),*), quote!(#(#constants),*));
        // A marked method is not looked up, since a generic one cannot be named without a call.
        quote!({
            const __FITS: bool = Sample::<#sample>::__FITS;
            type Real = <() as Owner<#sample, __FITS, #ones>>::Type;
            ::kernite::__private::Finding {
                arguments: ::kernite::__private::id_of::<#sample>(),
                is_general: #is_general,
                fits: __FITS,
                are_hidden: [#(::kernite::__private::exists(
                    &<<() as Owner<#sample, { __FITS && !Real::#marks }, #given>>::Type>::#names,
                )),*],
            }
        })
    };
    let findings = Vec::from_iter(samples(!types.is_empty(), numbers).into_iter().map(finding));
    let (count, width, mut bounded) = (findings.len(), names.len(), generics.clone());
    bounded
        .make_where_clause()
        .predicates
        .extend(types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(#ty: 'static) }));
    let ((all, _, bounds), only_types) = (bounded.split_for_impl(), generics.type_params());
    let texts = names.iter().map(|name| name.unraw().to_string());
    quote!(({
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) trait Owner<__Arguments, const __IS_REAL: bool, #declared> {
                type Type: ?::core::marker::Sized;
            }

            impl<__Arguments, #declared> Owner<__Arguments, false, #(#constants),*> for () {
                type Type = ();
            }

            trait Missing {
                #(const #names: () = (); const #marks: bool = false;)*
                const __FITS: bool = false;
            }

            impl<T: ?::core::marker::Sized> Missing for T {}

            pub(super) struct Sample<T>(T);

            // Only another `impl` takes the trait of the one around it out of scope.
            impl Sample<()> {
                pub(super) fn findings<#declared>() -> [::kernite::__private::Finding<#width>; #count] {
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

        ::kernite::__private::conclude(
            [#(#texts),*],
            ::kernite::__private::id_of::<#arguments>(),
            &__inherent::Sample::findings::<#(#constants),*>(),
        )
    }))
}

/// What all type parameters are at once in each sample, and whether that stands for any type.
fn samples(has_parameters: bool, numbers: &str) -> Vec<(TokenStream, bool)> {
    let general = [quote!(Anything), quote!(AnythingCopied)];
    let general = general.map(|ty| (quote!(::kernite::__private::#ty), true));
    let number = |name| (format_ident!("{name}").into_token_stream(), false);
    let all = general.into_iter().chain(numbers.split(' ').map(number));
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
