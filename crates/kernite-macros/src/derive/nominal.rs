//! What every struct and enum tells the translator: its variants, their fields and its derives.

use super::data;
use crate::body::{member_name, stub_name};
use crate::companion::{hidden, quiet};
use crate::errors::Errors;
use crate::hiding;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, Meta, Token, parse_quote};

/// The derives of std that work part by part, each with its operator.
const DERIVES: [(&str, &str); 4] =
    [("Clone", "Clone"), ("PartialEq", "Eq"), ("PartialOrd", "PartialCmp"), ("Ord", "Cmp")];

/// A struct or an enum.
pub struct Nominal<'a> {
    pub input: &'a DeriveInput,
    pub variants: Vec<Variant<'a>>,
    /// The derives that follow its `#[kernel]`, if it has one.
    pub derives: Option<Vec<Ident>>,
    /// Whether it only repeats a type of std.
    is_foreign: bool,
}

/// A variant, or the one form of a struct.
pub struct Variant<'a> {
    pub name: &'a Ident,
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub fields: &'a Fields,
    /// An `i128`.
    pub discriminant: TokenStream,
}

/// What only an element has.
pub struct Host {
    pub tag: TokenStream,
    pub placement: TokenStream,
}

/// Adds what `#[kernel]` on a type stands for to its attributes.
pub fn mark(attributes: &mut Vec<Attribute>, errors: &mut Errors) {
    let derives = listed(attributes, "derive");
    let names = derives.iter().filter_map(|derive| {
        let (first, last) = (derive.path().segments.first()?, derive.path().segments.last()?);
        let is_known = ["std", "core", "kernite"].iter().any(|it| first.ident == it);
        (is_known || derive.path().segments.len() == 1).then_some(&last.ident)
    });
    let names: Vec<_> = names.collect();
    if let Some(derive) = names.iter().find(|name| **name == "KernelArgs") {
        return errors
            .at(derive, "a kernel's struct needs no `#[kernel]`; that goes on its `impl Kernel`");
    }
    if !names.iter().any(|name| *name == "Element") {
        attributes.push(parse_quote!(#[derive(::kernite::__private::Marked)]));
    }
    attributes.push(parse_quote!(#[kernite(#(#names),*)]));
}

/// `#[kernel]` on a type that is no element.
pub fn marked(input: DeriveInput) -> syn::Result<TokenStream> {
    let nominal = Nominal::new(&input, "kernite")?;
    Ok([nominal.described(None), nominal.stubs(), data::data(&nominal, None)].into_iter().collect())
}

/// The description of the type of another crate that `input` repeats.
pub fn foreign(input: DeriveInput) -> syn::Result<TokenStream> {
    let nominal = Nominal { is_foreign: true, ..Nominal::new(&input, "derive")? };
    Ok([nominal.described(None), data::data(&nominal, None)].into_iter().collect())
}

/// All that the attributes of this name list.
pub fn listed(attributes: &[Attribute], name: &str) -> Vec<Meta> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    lists
        .flat_map(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated))
        .flatten()
        .collect()
}

impl<'a> Nominal<'a> {
    /// The attribute named `derives` lists them.
    pub fn new(input: &'a DeriveInput, derives: &str) -> syn::Result<Self> {
        let variants = match &input.data {
            Data::Struct(data) => {
                vec![Variant {
                    name: &input.ident,
                    path: quote!(Self),
                    fields: &data.fields,
                    discriminant: quote!(0),
                }]
            }
            Data::Enum(data) => variants(input, data),
            Data::Union(_) => {
                let problem =
                    "a kernel cannot use a union; use an enum, or `to_bits` and `from_bits`";
                return Err(Error::new_spanned(&input.ident, problem));
            }
        };
        let is_marked = input.attrs.iter().any(|attribute| attribute.path().is_ident(derives));
        let names = listed(&input.attrs, derives)
            .into_iter()
            .filter_map(|it| it.path().get_ident().cloned());
        Ok(Self { input, variants, derives: is_marked.then(|| names.collect()), is_foreign: false })
    }

    pub fn is_enum(&self) -> bool {
        matches!(self.input.data, Data::Enum(_))
    }

    pub fn is_fieldless_enum(&self) -> bool {
        self.is_enum() && self.variants.iter().all(|it| matches!(it.fields, Fields::Unit))
    }

    /// The `impl`s that hold whatever its fields are.
    pub fn described(&self, host: Option<Host>) -> TokenStream {
        let (name, (generics, arguments, bounds), quiet) =
            (&self.input.ident, self.input.generics.split_for_impl(), quiet());
        let implement = |what: TokenStream| quote!(#quiet #[diagnostic::do_not_recommend] impl #generics ::kernite::__private::#what for #name #arguments #bounds);
        let discriminants = self.variants.iter().map(|it| &it.discriminant);
        let (is_element, none) = (host.is_some(), quote!(::core::option::Option::None));
        let (tag, placement) = match host {
            Some(Host { tag, placement }) => {
                (tag, quote!(::core::option::Option::Some(#placement)))
            }
            None => (quote!(__kernite::Nominal::tag_for(&[#(#discriminants),*])), none.clone()),
        };
        let tag = if self.is_enum() { quote!(::core::option::Option::Some(#tag)) } else { none };
        let (variants, derives) =
            (self.variants.iter().map(Variant::described), self.derived(is_element));
        let (paths, positions) = (self.variants.iter().map(|it| &it.path), 0..self.variants.len());
        let (described, text) = (implement(quote!(Described)), name.unraw().to_string());
        let id = match self.is_foreign {
            true => quote!({
                struct AnyInstance;
                __kernite::id_of::<AnyInstance>()
            }),
            false => quote!(__kernite::id_of::<Self>()),
        };

        let derived = DERIVES
            .iter()
            .map(|it| it.0)
            .filter(|it| !self.is_foreign && self.has_derive(it, is_element));
        let provided =
            hiding::of_std(derived, &self.input.generics, &parse_quote!(#name #arguments));

        let is_generic = self.input.generics.params.len() > self.input.generics.lifetimes().count();
        let compares = |by: &str| self.has_derive(by, is_element);
        let operators = ["PartialEq", "PartialOrd"].into_iter().filter(|it| compares(it)).map(|operator| {
            let operator = Ident::new(operator, proc_macro2::Span::call_site());
            quote!(operator::Operator<::kernite::__private::operator::#operator, Self, ::kernite::__private::operator::Derived>)
        });
        let markers = operators
            .chain(is_generic.then(|| quote!(Generic)))
            .chain([quote!(Named<true>)])
            .map(implement);
        let enumeration = (self.is_fieldless_enum() && self.has_derive("Copy", is_element)).then(|| {
            let (header, paths) = (implement(quote!(Enumeration)), self.variants.iter().map(|it| &it.path));
            quote!(#header { const VARIANTS: &[(Self, u32)] = &[#((#paths, #paths as u32)),*]; })
        });
        quote! {
            #described {
                fn __nominal() -> ::kernite::__private::Nominal {
                    use ::kernite::__private as __kernite;
                    __kernite::Nominal {
                        name: #text,
                        id: #id,
                        tag: #tag,
                        variants: ::std::vec![#(#variants),*],
                        placement: #placement,
                        derives: #derives,
                        provided: || ::std::vec::Vec::from(#provided),
                        overloads: __kernite::operator::overloads!(of Self),
                    }
                }

                fn __variant(&self) -> usize {
                    match *self { #(#paths { .. } => #positions,)* }
                }
            }

            #(#markers {})*
            #enumeration
        }
    }

    /// The stubs of an enum's constructors.
    pub fn stubs(&self) -> TokenStream {
        let tuples = self
            .variants
            .iter()
            .filter(|it| self.is_enum() && matches!(it.fields, Fields::Unnamed(_)));
        let (visibility, hidden) = (&self.input.vis, hidden());
        let stubs = tuples.map(|Variant { name, fields, .. }| {
            let (stub, types) = (stub_name(name), fields.iter().map(|field| &field.ty));
            quote! {
                #hidden
                #visibility fn #stub(#(_: #types),*)
                    -> ::kernite::__private::Resolution<Self, ::kernite::__private::Construct<Self>>
                {
                    ::kernite::__private::diverge()
                }
            }
        });
        let (stubs, name, quiet) = (TokenStream::from_iter(stubs), &self.input.ident, quiet());
        let (generics, arguments, bounds) = self.input.generics.split_for_impl();
        if stubs.is_empty() {
            stubs
        } else {
            quote!(#quiet impl #generics #name #arguments #bounds { #stubs })
        }
    }

    /// Whether it may have the trait `name` as a derive gives it. The host checks that of an enum
    /// without fields and without `#[kernel]`.
    fn has_derive(&self, name: &str, is_element: bool) -> bool {
        let Some(derives) = &self.derives else {
            return self.is_fieldless_enum() || matches!(name, "Clone" | "Copy");
        };
        let is_copy = is_element || derives.iter().any(|derive| derive == "Copy");
        is_copy && matches!(name, "Clone" | "Copy") || derives.iter().any(|derive| derive == name)
    }

    /// A function that tells whether an operator works part by part.
    fn derived(&self, is_element: bool) -> TokenStream {
        if self.derives.is_none() && self.is_fieldless_enum() {
            let paths: Vec<_> = self.variants.iter().map(|it| &it.path).collect();
            return quote!(|op| __kernite::operator::goes_by_discriminant(op, &[#(#paths as u32),*], |op, a, b| {
                use __kernite::operator::{HostEq as _, HostLacks as _, HostOrd as _};
                let variants = [#(#paths),*];
                let pair = __kernite::operator::Variants(&variants[a], &variants[b]);
                if op == __kernite::syntax::Op::Eq { pair.equal() } else { pair.less() }
            }));
        }
        let ops = DERIVES.iter().filter(|(derive, _)| self.has_derive(derive, is_element));
        let ops = ops.map(|(_, op)| Ident::new(op, proc_macro2::Span::call_site()));
        quote!(|op| false #(|| op == __kernite::syntax::Op::#ops)*)
    }
}

impl Variant<'_> {
    fn described(&self) -> TokenStream {
        let Self { name, path, fields, discriminant } = self;
        let (name, names) = (name.unraw().to_string(), fields.members().map(|it| member_name(&it)));
        let constructor = match fields {
            Fields::Unnamed(_) => quote!(Some(__kernite::function_id(&#path))),
            _ => quote!(None),
        };
        quote!(__kernite::Variant {
            name: #name,
            discriminant: #discriminant,
            fields: &[#(#names),*],
            constructor: ::core::option::Option::#constructor,
        })
    }
}

fn variants<'a>(input: &'a DeriveInput, data: &'a syn::DataEnum) -> Vec<Variant<'a>> {
    let is_integer =
        |it: &Meta| it.path().get_ident().is_some_and(|it| it.to_string().starts_with(['i', 'u']));
    let integer = listed(&input.attrs, "repr").into_iter().find(is_integer);
    let integer = integer.map_or(quote!(isize), |it| it.into_token_stream());
    let is_fieldless = data.variants.iter().all(|it| matches!(it.fields, Fields::Unit));
    let (owner, mut last) = (&input.ident, (quote!(0), -1_i128));
    let variants =
        data.variants.iter().map(|syn::Variant { ident: name, fields, discriminant, .. }| {
            last = match discriminant {
                Some((_, given)) => (quote!({ let given: #integer = #given; given as i128 }), 0),
                None => (last.0.clone(), last.1 + 1),
            };
            let (base, distance) = &last;
            // A cast also works where the discriminant names `Self`.
            let is_cast = is_fieldless && input.generics.params.is_empty();
            let discriminant =
                if is_cast { quote!((#owner::#name as i128)) } else { quote!((#base + #distance)) };
            Variant { name, path: quote!(Self::#name), fields, discriminant }
        });
    variants.collect()
}
