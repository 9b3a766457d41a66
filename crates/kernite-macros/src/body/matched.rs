//! Has rustc say what the paths in a pattern are.
//!
//! An import may have renamed a variant, and only the matched value tells the type arguments of a
//! `None`. So before its own patterns, the copy matches that value against one arm for each such
//! path, which binds what stands there and hands it to a probe.

use super::lowering::Lowering;
use super::pattern::{Refutable, is_constant};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, parse_quote};

/// A path in a pattern, by the number of those before it, and the call that probes `__matched`.
pub struct Asked {
    pub position: usize,
    pub call: TokenStream,
}

impl Lowering<'_> {
    /// Lowers the one pattern that `value` is matched against.
    pub fn matched_with(
        &mut self,
        pattern: &mut Pat,
        refutable: Refutable,
        value: &mut Expr,
    ) -> TokenStream {
        let mut arms = TokenStream::new();
        let syntax = self.matched(pattern, refutable, &mut arms);
        let ty = if let Pat::Type(typed) = pattern { Some(&*typed.ty) } else { None };
        ask(value, ty, &arms);
        syntax
    }

    /// Lowers `pattern`, and adds the `arms` for its paths.
    pub fn matched(
        &mut self,
        pattern: &mut Pat,
        refutable: Refutable,
        arms: &mut TokenStream,
    ) -> TokenStream {
        let written =
            if let Pat::Type(typed) = &*pattern { Pat::clone(&typed.pat) } else { pattern.clone() };
        let (syntax, asked) = self.asking(pattern, refutable, true);
        for Asked { position, call } in asked {
            let (mut arm, mut isolate) =
                (written.clone(), Isolate { refutable, wanted: position, seen: 0 });
            isolate.visit_pat_mut(&mut arm);
            arms.extend(quote!(#arm => #call,));
        }
        syntax
    }
}

/// Makes the copy match `value`, of type `ty`, against `arms` first.
pub fn ask(value: &mut Expr, ty: Option<&syn::Type>, arms: &TokenStream) {
    if !arms.is_empty() {
        let ty = ty.map_or(quote!(_), ToTokens::to_token_stream);
        *value = Expr::Verbatim(quote!((*{
            let __whole: &#ty = &(#value);
            match *__whole { #arms _ => {} }
            __whole
        })));
    }
}

/// Leaves of a pattern's bindings only that of `__matched`, at the path with the `wanted` position.
struct Isolate {
    refutable: Refutable,
    wanted: usize,
    seen: usize,
}

impl VisitMut for Isolate {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if let Pat::Struct(structure) = pattern {
            structure
                .fields
                .iter_mut()
                .for_each(|field| _ = field.colon_token.get_or_insert_default());
        }
        if matches!(pattern, Pat::TupleStruct(_) | Pat::Struct(_))
            || is_constant(pattern, self.refutable)
        {
            self.seen += 1;
            let is_wanted = self.seen - 1 == self.wanted;
            visit_mut::visit_pat_mut(self, pattern);
            if is_wanted {
                *pattern = parse_quote!(__matched @ (#pattern));
            }
            return;
        }
        match pattern {
            Pat::Ident(binding) => {
                *pattern = binding.subpat.take().map_or(parse_quote!(_), |(_, inner)| *inner);
                self.visit_pat_mut(pattern);
            }
            Pat::Or(either) => {
                let mut chosen = None;
                for case in &mut either.cases {
                    let before = self.seen;
                    self.visit_pat_mut(case);
                    chosen =
                        chosen.or((before..self.seen).contains(&self.wanted).then(|| case.clone()));
                }
                *pattern = chosen.unwrap_or(parse_quote!(_));
            }
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }
}
