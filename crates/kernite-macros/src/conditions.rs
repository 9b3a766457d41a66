//! `#[cfg]` inside an item.
//!
//! An attribute sees the code before rustc has removed any. So the item is written twice, with one
//! condition settled each way, and rustc expands the copy that applies.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Item};

/// Both copies, if `item` has a condition inside it.
pub fn split(options: &TokenStream, item: &Item) -> Option<TokenStream> {
    if !mentions_cfg(item.to_token_stream()) {
        return None;
    }
    let (mut without, mut remove) = (item.clone(), Remove(None));
    remove.visit_item_mut(&mut without);
    let condition = remove.0?;
    let with = unconditional(item.to_token_stream(), &quote!([cfg(#condition)]).to_string());
    Some(quote! {
        #[cfg(#condition)] #[::kernite::kernel(#options)] #with
        #[cfg(not(#condition))] #[::kernite::kernel(#options)] #without
    })
}

fn mentions_cfg(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Ident(name) => name == "cfg",
        TokenTree::Group(group) => mentions_cfg(group.stream()),
        _ => false,
    })
}

/// `tokens` without the attributes that are spelled as `attribute`.
fn unconditional(tokens: TokenStream, attribute: &str) -> TokenStream {
    let mut kept = Vec::new();
    for tree in tokens {
        let is_after_hash =
            matches!(kept.last(), Some(TokenTree::Punct(it)) if it.as_char() == '#');
        match tree {
            TokenTree::Group(group) if is_after_hash && is_spelled(&group, attribute) => {
                drop(kept.pop())
            }
            TokenTree::Group(group) => {
                let mut inner =
                    Group::new(group.delimiter(), unconditional(group.stream(), attribute));
                inner.set_span(group.span());
                kept.push(inner.into());
            }
            other => kept.push(other),
        }
    }
    kept.into_iter().collect()
}

fn is_spelled(tokens: impl ToTokens, spelling: &str) -> bool {
    let letters = |text: &str| String::from_iter(text.split_whitespace());
    letters(&tokens.to_token_stream().to_string()) == letters(spelling)
}

/// Removes all that has the first condition that it meets.
struct Remove(Option<TokenStream>);

impl Remove {
    fn keeps(&mut self, node: impl ToTokens) -> bool {
        let leading = |input: ParseStream| {
            let attributes = input.call(Attribute::parse_outer)?;
            input.parse::<TokenStream>().map(|_| attributes)
        };
        let attributes = leading.parse2(node.to_token_stream()).unwrap_or_default();
        let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
        conditions.filter_map(|it| it.meta.require_list().ok()).all(|list| {
            let first = self.0.get_or_insert_with(|| list.tokens.clone());
            !is_spelled(&list.tokens, &first.to_string())
        })
    }

    fn retain<T: ToTokens, P: Default>(&mut self, list: &mut Punctuated<T, P>) {
        if !list.iter().all(|node| self.keeps(node)) {
            *list = std::mem::take(list).into_iter().filter(|node| self.keeps(node)).collect();
        }
    }
}

/// Visits the nodes that hold a `Vec`, and those that hold a list with commas.
macro_rules! visit {
    ($($vec:ident($with_vec:ident.$items:ident))*; $($list:ident($with_list:ident.$parts:ident))*) => {
        $(fn $vec(&mut self, node: &mut syn::$with_vec) {
            node.$items.retain(|item| self.keeps(item));
            visit_mut::$vec(self, node);
        })*
        $(fn $list(&mut self, node: &mut syn::$with_list) {
            self.retain(&mut node.$parts);
            visit_mut::$list(self, node);
        })*
    };
}

impl VisitMut for Remove {
    visit! {
        visit_block_mut(Block.stmts) visit_expr_match_mut(ExprMatch.arms)
        visit_item_impl_mut(ItemImpl.items) visit_item_trait_mut(ItemTrait.items);
        visit_signature_mut(Signature.inputs) visit_expr_closure_mut(ExprClosure.inputs)
        visit_expr_struct_mut(ExprStruct.fields) visit_pat_struct_mut(PatStruct.fields)
        visit_expr_array_mut(ExprArray.elems) visit_expr_tuple_mut(ExprTuple.elems)
        visit_expr_call_mut(ExprCall.args) visit_expr_method_call_mut(ExprMethodCall.args)
    }
}
