//! Patterns.

use super::lowering::Lowering;
use super::tokens::{is_capitalised, member_name, mutability, optional};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Lit, Pat, PatIdent, Type};

/// Whether a pattern may fail to match, so that a name in it may be a constant.
#[derive(Clone, Copy, PartialEq)]
pub enum Refutable {
    No,
    Yes,
}

struct Walk {
    refutable: Refutable,
    /// The variables bound so far, with their slots.
    bound: Vec<(Ident, usize)>,
    /// Whether this is a later alternative of an `|`, which binds the first one's variables again.
    repeating: bool,
}

impl Lowering<'_> {
    /// Lowers `pattern`, and declares its variables in the current scope.
    pub fn pattern(&mut self, pattern: &mut Pat, refutable: Refutable) -> TokenStream {
        self.part(pattern, &mut Walk { refutable, bound: Vec::new(), repeating: false })
    }

    /// `pattern`, as that of something which is declared to have type `ty`.
    pub fn coerced(&self, pattern: TokenStream, ty: &Type) -> TokenStream {
        let Type::Reference(syn::TypeReference { mutability: Some(_), elem, .. }) = ty else {
            return pattern;
        };
        let is_parameter = |path: &syn::Path| {
            self.signature.generics.type_params().any(|known| path.is_ident(&known.ident))
        };
        match &**elem {
            Type::Reference(_) | Type::Infer(_) => pattern,
            Type::Path(named) if is_parameter(&named.path) => pattern,
            _ => quote!(Pattern::Coerced(&#pattern)),
        }
    }

    fn part(&mut self, pattern: &mut Pat, walk: &mut Walk) -> TokenStream {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => quote!(Pattern::Wild),
            Pat::Paren(inner) => self.part(&mut inner.pat, walk),
            Pat::Type(typed) => {
                let inner = self.part(&mut typed.pat, walk);
                self.coerced(inner, &typed.ty)
            }
            // If the name is a variable after all, the fact of the constant does not compile.
            Pat::Ident(PatIdent {
                ident, by_ref: None, mutability: None, subpat: None, ..
            }) if walk.refutable == Refutable::Yes && is_capitalised(ident) => {
                let constant = self.named_constant(ident);
                quote!(Pattern::Equals(#constant))
            }
            Pat::Ident(binding) => self.binding(binding, walk),
            Pat::Path(path) => {
                let constant = self.named_constant(path);
                quote!(Pattern::Equals(#constant))
            }
            Pat::Lit(literal) => {
                let literal = self.bound(&Expr::Lit(literal.clone()));
                quote!(Pattern::Equals(#literal))
            }
            Pat::Range(range) => {
                let [low, high] = [&range.start, &range.end]
                    .map(|end| optional(end.as_ref().map(|end| self.bound(end))));
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                quote!(Pattern::Range(#low, #high, #inclusive))
            }
            Pat::Reference(reference) => {
                let inner = self.part(&mut reference.pat, walk);
                quote!(Pattern::Deref(&#inner))
            }
            Pat::Tuple(syn::PatTuple { elems, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Slice(syn::PatSlice { elems, .. }) => self.parts(elems, walk),
            Pat::Struct(structure) => {
                let fields = structure.fields.iter_mut().map(|field| {
                    field.colon_token.get_or_insert_default();
                    let (name, pattern) =
                        (member_name(&field.member), self.part(&mut field.pat, walk));
                    quote!((#name, #pattern))
                });
                quote!(Pattern::Struct(&[#(#fields),*]))
            }
            Pat::Or(either) => {
                let outer = walk.repeating;
                let alternatives = either.cases.iter_mut().map(|case| {
                    let alternative = self.part(case, walk);
                    walk.repeating = true;
                    alternative
                });
                let syntax = quote!(Pattern::Or(&[#(#alternatives),*]));
                walk.repeating = outer;
                syntax
            }
            _ => self.refuse(pattern, "this pattern is not part of the kernel language"),
        }
    }

    fn binding(&mut self, binding: &mut PatIdent, walk: &mut Walk) -> TokenStream {
        let earlier = walk.bound.iter().find(|(name, _)| walk.repeating && *name == binding.ident);
        let slot = earlier.map_or_else(|| self.scopes.declare(&binding.ident), |&(_, slot)| slot);
        walk.bound.push((binding.ident.clone(), slot));
        let mode = match (binding.by_ref, binding.mutability) {
            (Some(_), mutable) => {
                let mutable = mutability(mutable);
                quote!(Binding::Reference(#mutable))
            }
            (None, Some(_)) => quote!(Binding::Variable),
            (None, None) => quote!(Binding::Value),
        };
        // If the name is a constant after all, `name @ _` does not compile.
        if walk.refutable == Refutable::Yes {
            binding.subpat.get_or_insert_with(|| (Default::default(), syn::parse_quote!(_)));
        }
        let inner = binding
            .subpat
            .as_mut()
            .map_or_else(|| quote!(Pattern::Wild), |(_, inner)| self.part(inner, walk));
        let name = binding.ident.unraw().to_string();
        quote!(Pattern::Bind(#slot, #name, #mode, &#inner))
    }

    fn parts(
        &mut self,
        patterns: &mut Punctuated<Pat, syn::Token![,]>,
        walk: &mut Walk,
    ) -> TokenStream {
        let is_rest = |pattern: &Pat| match pattern {
            Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => {
                matches!(**inner, Pat::Rest(_))
            }
            _ => matches!(pattern, Pat::Rest(_)),
        };
        let position = patterns.iter().position(is_rest).unwrap_or(patterns.len());
        let parts: Vec<_> = patterns.iter_mut().map(|pattern| self.part(pattern, walk)).collect();
        let (before, rest, after) =
            (&parts[..position], parts.get(position), parts.iter().skip(position + 1));
        let rest = optional(rest.map(|rest| quote!(&#rest)));
        quote!(Pattern::Parts(&[#(#before),*], #rest, &[#(#after),*]))
    }

    fn named_constant(&mut self, path: impl ToTokens) -> TokenStream {
        let probe = quote_spanned!(path.span()=> ::kernite::__private::probe());
        let fact = self.constant(probe, quote!(__kernite::InPattern(&#path).typed_in_kernel()));
        quote!(Literal::Path(#fact))
    }

    /// A literal pattern, or one end of a range.
    fn bound(&mut self, bound: &Expr) -> TokenStream {
        let literal = match bound {
            Expr::Group(group) => return self.bound(&group.expr),
            Expr::Lit(literal) => &literal.lit,
            _ => return self.named_constant(bound),
        };
        let integer = match literal {
            Lit::Int(whole) if whole.suffix().starts_with('f') => {
                return self.float(whole.base10_digits(), literal);
            }
            Lit::Int(integer) => self.errors.ok(integer.base10_parse::<i128>()).unwrap_or(0),
            Lit::Byte(byte) => byte.value().into(),
            Lit::Bool(truth) => truth.value.into(),
            Lit::Float(float) => return self.float(float.base10_digits(), literal),
            _ => {
                return self.refuse(
                    literal,
                    "a kernel can match numbers, bytes such as `b'a'`, and `bool`s",
                );
            }
        };
        quote!(Literal::Integer(#integer))
    }

    fn float(&mut self, digits: &str, literal: &Lit) -> TokenStream {
        let (Ok(single), Ok(double)) =
            (digits.parse().map(f32::to_bits), digits.parse().map(f64::to_bits))
        else {
            return self.refuse(literal, "this is not a float");
        };
        quote!(Literal::Float(f32::from_bits(#single), f64::from_bits(#double)))
    }
}
