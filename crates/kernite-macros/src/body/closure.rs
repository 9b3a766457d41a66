//! Closures, and calls of values.

use super::lowering::Lowering;
use super::pattern::Refutable;
use super::tokens::line;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;
use syn::spanned::Spanned;

impl Lowering<'_> {
    pub fn closure(&mut self, closure: &mut syn::ExprClosure) -> TokenStream {
        if let Some(token) = closure.asyncness {
            return self.refuse(token, "a kernel cannot be asynchronous");
        }
        let (levels, first_slot) = (std::mem::take(&mut self.levels), self.scopes.slots());
        let was_in_closure = std::mem::replace(&mut self.probes.is_in_closure, true);
        self.scopes.open();
        let parameters: Vec<_> =
            closure.inputs.iter_mut().map(|it| self.pattern(it, Refutable::No)).collect();
        let body = self.value(&mut closure.body);
        self.scopes.close();
        (self.levels, self.probes.is_in_closure) = (levels, was_in_closure);
        let copy = &closure.body;
        *closure.body = Expr::Verbatim(quote!({ __kernite::diverge(); #copy }));
        let (is_move, line) = (closure.capture.is_some(), line(closure.or1_token.span));
        quote!(Expr::Closure(&Closure {
            is_move: #is_move, first_slot: #first_slot, parameters: &[#(#parameters),*], body: #body, line: #line,
        }))
    }

    /// A call of something other than a function's path.
    pub fn apply(&mut self, call: &mut syn::ExprCall) -> TokenStream {
        let line = line(call.func.span());
        let (callee, arguments) = (self.expr(&mut call.func), self.list(&mut call.args));
        quote!(Expr::Apply(&#callee, #arguments, #line))
    }
}
