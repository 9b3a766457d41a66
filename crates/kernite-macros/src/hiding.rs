//! Finds an unmarked inherent method that hides the method of a marked trait.
//!
//! Both are at the same step of a method's lookup, where no decoy can tell them apart. But in a
//! module with no traits in scope, a path finds only the inherent one. Such a module cannot name a
//! type's parameters, so this is for `impl`s without them.

use crate::body::{is_inherent, is_primitive};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Ident, Lifetime, Type, parse_quote};

/// The constant by which an inherent `impl` says that its function `name` is marked.
pub fn mark(name: &Ident) -> Ident {
    format_ident!("{}_has_kernel_twin", name.unraw())
}

/// `twin`, knowing whether `owner.name()` calls an unmarked method instead. `generics` are those of
/// the trait's `impl`.
pub fn checked(twin: TokenStream, generics: &Generics, owner: &Type, name: &Ident) -> TokenStream {
    // The inherent methods that the language has are found before the trait's.
    let is_built_in = is_inherent(name) && is_primitive(owner);
    if is_built_in || generics.params.len() > generics.lifetimes().count() {
        return twin;
    }
    let (mark, mut ty) = (mark(name), owner.clone());
    Static.visit_type_mut(&mut ty);
    quote!({
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) trait Owner<const IS_MARKED: bool> {
                type Type: ?::core::marker::Sized;
            }

            // A marked method is not looked up, since a generic one cannot be named without a call.
            impl Owner<true> for () {
                type Type = ();
            }

            trait Missing {
                const #name: () = ();
                const #mark: bool = false;
            }

            impl<T: ?::core::marker::Sized> Missing for T {}

            pub(super) struct Lookup;

            // Only another `impl` takes the trait of the one around it out of scope.
            impl Lookup {
                pub(super) fn finds_unmarked() -> bool {
                    const IS_MARKED: bool = <<() as Owner<false>>::Type>::#mark;
                    ::kernite::__private::exists(&<<() as Owner<IS_MARKED>>::Type>::#name)
                }
            }
        }

        impl __inherent::Owner<false> for () {
            type Type = #ty;
        }

        (#twin).hidden_if(__inherent::Lookup::finds_unmarked())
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
