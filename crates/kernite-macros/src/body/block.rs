//! Parameters, blocks and `let`.

use super::lowering::Lowering;
use super::pattern::Refutable;
use super::tokens::{optional, own_self, pointee};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr, FnArg, Item, Stmt, Type};

impl Lowering<'_> {
    /// The parameter in the copy, and the syntax of its pattern.
    pub fn parameter(&mut self, input: &FnArg) -> (TokenStream, TokenStream) {
        let (mut pattern, ty) = match input {
            FnArg::Typed(typed) => (*typed.pat.clone(), &typed.ty),
            FnArg::Receiver(receiver) => {
                let mutable = receiver.mutability.filter(|_| receiver.reference.is_none());
                let name = own_self(receiver.self_token.span);
                (syn::parse_quote!(#mutable #name), &receiver.ty)
            }
        };
        let syntax = self.pattern(&mut pattern, Refutable::No);
        let (syntax, pointee) = (self.coerced(syntax, ty), pointee(ty));
        if self.is_library && matches!(**ty, Type::Reference(_)) {
            return (quote!(#pattern: #ty), syntax);
        }
        let declared = quote!(__kernite::Declared::<#pointee>(::core::marker::PhantomData));
        let declared = self.fact(quote!(push(#declared.type_in_kernel())));
        (quote!(#pattern: #ty), quote!(Pattern::Declared(#declared, &#syntax)))
    }

    pub fn block(&mut self, block: &mut Block) -> TokenStream {
        let outer_items = self.items.len();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Item(
                    item @ (Item::Const(_) | Item::Static(_) | Item::Use(_) | Item::Type(_)),
                ) => self.items.push(item.clone()),
                Stmt::Item(item) => self
                    .errors
                    .at(item, "declare this outside the kernel, or at the top level of its body"),
                _ => {}
            }
        }
        self.scopes.open();
        if self.items.len() > outer_items {
            self.scopes.items(&self.items[outer_items..]);
        }
        let (outer_batches, mut copy) = (self.probes.mark(), Vec::new());
        let (mut statements, mut tail, count) = (Vec::new(), None, block.stmts.len());
        for (position, mut stmt) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            if let Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token }) = stmt {
                stmt = Stmt::Expr(Expr::Macro(syn::ExprMacro { attrs, mac }), semi_token);
            }
            let batches = self.probes.mark();
            match &mut stmt {
                Stmt::Local(local) => statements.push(self.local(local)),
                // A stray `;`.
                Stmt::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty() => continue,
                Stmt::Expr(expr, semicolon) => {
                    let syntax = self.expr(expr);
                    if semicolon.is_none() && position + 1 == count {
                        tail = Some(quote!(&#syntax));
                    } else {
                        semicolon.get_or_insert_default();
                        statements.push(quote!(Statement::Expr(#syntax)));
                    }
                }
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
            copy.extend([
                Stmt::Expr(Expr::Verbatim(self.probes.opened_since(batches)), None),
                stmt,
            ]);
        }
        block.stmts = copy;
        self.probes.close_since(outer_batches);
        self.scopes.close();
        self.items.truncate(outer_items);
        let tail = optional(tail);
        quote!(Expr::Block(&[#(#statements),*], #tail))
    }

    fn local(&mut self, local: &mut syn::Local) -> TokenStream {
        let value = local.init.as_mut().map(|init| self.value(&mut init.expr));
        let otherwise = local.init.as_mut().and_then(|init| init.diverge.as_mut());
        let otherwise = otherwise.map(|(_, otherwise)| self.branch(|this| this.expr(otherwise)));
        let refutable = if otherwise.is_some() { Refutable::Yes } else { Refutable::No };
        let pattern = match &mut local.init {
            Some(init) => self.matched_with(&mut local.pat, refutable, &mut init.expr),
            None => self.pattern(&mut local.pat, refutable),
        };
        let (value, otherwise) = (optional(value), optional(otherwise));
        quote!(Statement::Let(#pattern, #value, #otherwise))
    }
}
