//! Patterns.

use super::lowering::Lowering;
use super::matched::Asked;
use super::probes::Probe;
use super::tokens::{has_exact_name, is_capitalised, last_name, member_name, mutability, optional};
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
    /// The number of paths so far.
    paths: usize,
    /// What the copy must ask about them, if it can.
    asked: Option<Vec<Asked>>,
}

/// Whether `pattern` is a path to a constant or to a variant without fields. If a capitalised name
/// is a variable after all, the fact of the constant does not compile.
pub fn is_constant(pattern: &Pat, refutable: Refutable) -> bool {
    match pattern {
        Pat::Ident(PatIdent { ident, by_ref: None, mutability: None, subpat: None, .. }) => {
            refutable == Refutable::Yes && is_capitalised(ident)
        }
        _ => matches!(pattern, Pat::Path(_)),
    }
}

impl Lowering<'_> {
    /// Lowers `pattern`, and declares its variables in the current scope.
    pub fn pattern(&mut self, pattern: &mut Pat, refutable: Refutable) -> TokenStream {
        self.asking(pattern, refutable, false).0
    }

    /// [`Self::pattern`], with what the copy must ask about its paths if it `can_ask`.
    pub fn asking(
        &mut self,
        pattern: &mut Pat,
        refutable: Refutable,
        can_ask: bool,
    ) -> (TokenStream, Vec<Asked>) {
        // Without alternatives, a pattern that cannot fail has no variants to tell apart.
        let may_choose =
            refutable == Refutable::Yes || pattern.to_token_stream().to_string().contains('|');
        let asked = (can_ask && may_choose && !self.is_library).then(Vec::new);
        let mut walk = Walk { refutable, bound: Vec::new(), repeating: false, paths: 0, asked };
        (self.part(pattern, &mut walk), walk.asked.unwrap_or_default())
    }

    /// `pattern`, as that of something which is declared to have type `ty`.
    pub fn coerced(&self, pattern: TokenStream, ty: &Type) -> TokenStream {
        let Type::Reference(syn::TypeReference { elem, .. }) = ty else {
            return pattern;
        };
        let is_parameter =
            |path: &syn::Path| self.type_parameters().any(|known| path.segments[0].ident == *known);
        match &**elem {
            Type::Reference(_) | Type::Infer(_) => pattern,
            Type::Path(named) if named.qself.is_some() || is_parameter(&named.path) => pattern,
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
            _ if is_constant(pattern, walk.refutable) => self.constant_pattern(pattern, walk),
            Pat::Ident(binding) => self.binding(binding, walk),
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
            Pat::TupleStruct(tuple) => {
                let (name, parts) =
                    (self.constructor(tuple, walk), self.parts(&mut tuple.elems, walk));
                quote!(Pattern::Named(#name, &#parts))
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                self.parts(elems, walk)
            }
            Pat::Struct(structure) => {
                let name = self.braced_pattern(&structure.path, walk);
                let fields = structure.fields.iter_mut().map(|field| {
                    field.colon_token.get_or_insert_default();
                    let (name, pattern) =
                        (member_name(&field.member), self.part(&mut field.pat, walk));
                    quote!((#name, #pattern))
                });
                quote!(Pattern::Named(#name, &Pattern::Struct(&[#(#fields),*])))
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
        let fact = self.constant(probe, quote!(&#path));
        quote!(Literal::Path(#fact))
    }

    /// A path to a constant or to a variant without fields.
    fn constant_pattern(&mut self, path: &Pat, walk: &mut Walk) -> TokenStream {
        let position = walk.paths;
        walk.paths += 1;
        let constant = match (&mut walk.asked, path) {
            (Some(asked), _) => {
                let Probe { in_copy, in_facts } = self.probes.probe(path.span());
                asked.push(Asked { position, call: quote!(#in_copy.equals(&#path, &__matched)) });
                let fact = self.named(quote!(#in_facts), path);
                quote!(Literal::Path(#fact))
            }
            (None, Pat::Ident(PatIdent { ident, .. })) if ident == "None" => {
                return quote!(Pattern::Named(
                    Name::Exact("None"),
                    &Pattern::Parts(&[], None, &[])
                ));
            }
            (None, _) => self.named_constant(path),
        };
        quote!(Pattern::Equals(#constant))
    }

    /// The name of a tuple struct or variant.
    fn constructor(&mut self, tuple: &syn::PatTupleStruct, walk: &mut Walk) -> TokenStream {
        let (path, position) = (&tuple.path, walk.paths);
        walk.paths += 1;
        let Some(asked) = walk.asked.as_mut().filter(|_| !has_exact_name(path)) else {
            let name = last_name(path);
            return quote!(Name::Exact(#name));
        };
        let Probe { in_copy, in_facts } = self.probes.probe(path.span());
        asked.push(Asked { position, call: quote!(#in_copy.constructs(#path, &__matched)) });
        let fact = self.fact(quote!(push(#in_facts.variant_in_kernel())));
        quote!(Name::Constructor(#fact))
    }

    /// The name of a struct or a variant before braces.
    fn braced_pattern(&mut self, path: &syn::Path, walk: &mut Walk) -> TokenStream {
        let position = walk.paths;
        walk.paths += 1;
        let probe = walk.asked.as_mut().filter(|_| !has_exact_name(path)).map(|asked| {
            let Probe { in_copy, in_facts } = self.probes.probe(path.span());
            let sample = quote!({ let __it = __kernite::any(); match __it { #path { .. } => (), _ => () } __it });
            asked.push(Asked { position, call: quote!(#in_copy.equals(&#sample, &__matched)) });
            quote!(#in_facts)
        });
        self.braced(path, probe.as_ref())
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
            Lit::Int(integer) => {
                let unsigned = integer.base10_parse::<u128>().map(|it| it as i128);
                self.errors.ok(unsigned.or_else(|_| integer.base10_parse())).unwrap_or(0)
            }
            Lit::Char(character) => u32::from(character.value()).into(),
            Lit::ByteStr(_) | Lit::Str(_) => return self.named_constant(literal),
            Lit::Byte(byte) => byte.value().into(),
            Lit::Bool(truth) => truth.value.into(),
            Lit::Float(float) => return self.float(float.base10_digits(), literal),
            _ => {
                return self.refuse(literal, "a kernel cannot match this literal");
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
