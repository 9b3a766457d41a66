//! What stands between the parentheses of `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, Token};

#[derive(Default)]
pub struct Options {
    /// The name of the kernel that a function is.
    pub structure: Option<Ident>,
    /// `fast_math` or `relaxed_math`.
    pub math: Option<Ident>,
}

impl Options {
    /// The `Math` of the kernel.
    pub fn math(&self) -> TokenStream {
        let variant = match &self.math {
            None => quote!(Strict),
            Some(option) if option == "fast_math" => quote!(Fast),
            Some(_) => quote!(Relaxed),
        };
        quote!(::kernite::__private::Math::#variant)
    }
}

impl Parse for Options {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const KNOWN: &str =
            "the options of `#[kernel]` are `struct Name`, and `relaxed_math` or `fast_math`";
        let mut options = Self::default();
        while !input.is_empty() {
            let is_structure = input.parse::<Option<Token![struct]>>()?.is_some();
            let name: Ident = input.parse().map_err(|error| Error::new(error.span(), KNOWN))?;
            let is_known = is_structure || name == "fast_math" || name == "relaxed_math";
            let slot = if is_structure { &mut options.structure } else { &mut options.math };
            if slot.replace(name.clone()).is_some() || !is_known {
                return Err(Error::new(name.span(), KNOWN));
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }
}
