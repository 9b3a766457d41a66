//! Finds an unmarked inherent method that hides the method of a marked trait.
//!
//! Both are at the same step of a method's lookup, where no decoy can tell them apart. But in a
//! module with no traits in scope, a path finds only the inherent one. Such a module cannot name a
//! type's parameters, so this is for `impl`s without them.

use crate::body::{is_inherent, is_primitive, stub_name};
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{ItemImpl, Lifetime, Signature, Type, parse_quote};

/// `twin`, that of `method` in the trait's `impl` `block`, knowing whether the method is hidden.
pub fn checked(twin: TokenStream, block: &ItemImpl, method: &Signature) -> TokenStream {
    let (name, generics) = (&method.ident, &block.generics);
    // The inherent methods that the language has are found before the trait's.
    let is_built_in = is_inherent(name) && is_primitive(&block.self_ty);
    let has_parameters = generics.params.len() > generics.lifetimes().count();
    if method.receiver().is_none() || is_built_in || has_parameters {
        return twin;
    }
    let (stub, mut ty) = (stub_name(name), Type::clone(&block.self_ty));
    Static.visit_type_mut(&mut ty);
    quote!({
        #[no_implicit_prelude]
        mod __inherent {
            pub(super) trait Owner {
                type Type;
            }

            trait Missing {
                const #name: () = ();
                const #stub: () = ();
            }

            impl<T> Missing for T {}

            pub(super) struct Lookup;

            // Only another `impl` takes the trait of the one around it out of scope.
            impl Lookup {
                pub(super) fn found() -> [bool; 2] {
                    use ::kernite::__private::exists;
                    [exists(&<<() as Owner>::Type>::#name), exists(&<<() as Owner>::Type>::#stub)]
                }
            }
        }

        impl __inherent::Owner for () {
            type Type = #ty;
        }

        (#twin).beside_inherent(__inherent::Lookup::found())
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
