//! Branches and loops.

use super::alternatives::distribute;
use super::lowering::Lowering;
use super::matched::ask;
use super::pattern::Refutable;
use super::probes::Probe;
use super::tokens::{line, optional};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Label, Lifetime};

impl Lowering<'_> {
    pub fn control(&mut self, expr: &mut Expr) -> TokenStream {
        match expr {
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => self.block(block),
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let body = self.level(label.as_ref(), false, |this| this.block(block));
                quote!(Expr::Labelled(&#body))
            }
            Expr::If(branch) => {
                let (conditions, then) = self.conditional(Some(&mut branch.cond), false, |this| {
                    this.block(&mut branch.then_branch)
                });
                let otherwise =
                    branch.else_branch.as_mut().map(|(_, otherwise)| self.otherwise(otherwise));
                let otherwise = optional(otherwise.map(|otherwise| quote!(&#otherwise)));
                quote!(Expr::If(#conditions, &#then, #otherwise))
            }
            Expr::Match(choice) => {
                let scrutinee = self.expr(&mut choice.expr);
                let mut asked = TokenStream::new();
                let arms: Vec<_> =
                    choice.arms.iter_mut().map(|arm| self.arm(arm, &mut asked)).collect();
                ask(&mut choice.expr, None, &asked);
                quote!(Expr::Match(&#scrutinee, &[#(#arms),*]))
            }
            Expr::While(repeat) => {
                self.while_loop(repeat.label.as_ref(), Some(&mut repeat.cond), &mut repeat.body)
            }
            Expr::Loop(repeat) => self.while_loop(repeat.label.as_ref(), None, &mut repeat.body),
            Expr::ForLoop(repeat) => {
                let (source, into_iter) = self.iterated(&mut repeat.expr);
                self.scopes.open();
                let pattern = self.pattern(&mut repeat.pat, Refutable::No);
                let body = self.level(repeat.label.as_ref(), true, |this| {
                    this.branch(|this| this.block(&mut repeat.body))
                });
                self.scopes.close();
                let line = line(repeat.for_token.span);
                quote!(Expr::For(&#pattern, &#source, &#body, #into_iter, #line))
            }
            Expr::Break(exit) => {
                let (level, value) =
                    (self.find_level(exit.label.as_ref()), self.operand(exit.expr.as_deref_mut()));
                quote!(Expr::Break(#level, #value))
            }
            Expr::Continue(exit) => {
                let level = self.find_level(exit.label.as_ref());
                quote!(Expr::Continue(#level))
            }
            Expr::Return(exit) => {
                let value = self.operand(exit.expr.as_deref_mut());
                quote!(Expr::Return(#value))
            }
            Expr::Try(attempt) => {
                let (value, span) = (self.expr(&mut attempt.expr), attempt.question_token.span);
                let (Probe { in_copy, in_facts }, copy) = (self.probes.probe(span), &attempt.expr);
                let from =
                    self.fact(quote_spanned!(span=> target(#in_facts.conversion_in_kernel())));
                *expr = Expr::Verbatim(quote!((match (#copy) {
                    __tried => {
                        if false { return #in_copy.residual(&__tried); }
                        __tried?
                    }
                })));
                let line = line(span);
                quote!(Expr::Try(&#value, #from, #line))
            }
            _ => quote!(),
        }
    }

    /// The conditions in `test`, and a body that sees what they bind.
    fn conditional(
        &mut self,
        test: Option<&mut Expr>,
        split: bool,
        body: impl FnOnce(&mut Self) -> TokenStream,
    ) -> (TokenStream, TokenStream) {
        let mut conditions = Vec::new();
        self.scopes.open();
        test.into_iter().for_each(|test| self.conditions(test, split, &mut conditions));
        let body = self.branch(body);
        self.scopes.close();
        (quote!(&[#(#conditions),*]), body)
    }

    /// Splits `test` at each `&&` if `split`, and else at those that guard a binding or an index,
    /// which then knows what came before it. The others stay one value, and so one branch.
    fn conditions(&mut self, test: &mut Expr, split: bool, conditions: &mut Vec<TokenStream>) {
        let splits = split || binds_or_indexes(test);
        match test {
            Expr::Binary(both) if splits && matches!(both.op, BinOp::And(_)) => {
                self.conditions(&mut both.left, split, conditions);
                self.conditions(&mut both.right, split, conditions);
            }
            Expr::Let(binding) => {
                let value = self.expr(&mut binding.expr);
                let pattern =
                    self.matched_with(&mut binding.pat, Refutable::Yes, &mut binding.expr);
                conditions.push(quote!(Condition::Matches(#pattern, #value)));
            }
            _ => {
                let test = self.expr(test);
                conditions.push(quote!(Condition::Holds(#test)));
            }
        }
    }

    /// What follows `else` must stay a block or an `if`, even if it is only a literal.
    fn otherwise(&mut self, otherwise: &mut Expr) -> TokenStream {
        self.branch(|this| this.control(otherwise))
    }

    fn arm(&mut self, arm: &mut syn::Arm, asked: &mut TokenStream) -> TokenStream {
        self.scopes.open();
        if arm.guard.is_some() {
            arm.pat = distribute(&arm.pat);
        }
        let pattern = self.matched(&mut arm.pat, Refutable::Yes, asked);
        let (guard, body) =
            self.conditional(arm.guard.as_mut().map(|(_, guard)| &mut **guard), false, |this| {
                this.expr(&mut arm.body)
            });
        self.scopes.close();
        arm.comma.get_or_insert_default();
        quote!(Arm { pattern: #pattern, guard: #guard, body: #body })
    }

    fn while_loop(
        &mut self,
        label: Option<&Label>,
        test: Option<&mut Expr>,
        body: &mut Block,
    ) -> TokenStream {
        // Compilers unroll a loop only if its counter has an exit to itself. The test is outside
        // the level, which the translator opens for the body alone.
        let (conditions, body) =
            self.conditional(test, true, |this| this.level(label, true, |this| this.block(body)));
        quote!(Expr::While(#conditions, &#body))
    }

    fn level(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        body: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let label = label.map(|label| label.name.clone());
        // Hygiene could make either of them the one that a `break` means.
        if label.is_some() && self.levels.iter().any(|(open, _)| *open == label) {
            self.errors
                .at(&label, "this label is inside another of the same name; rename one of them");
        }
        self.levels.push((label, is_loop));
        let body = body(self);
        self.levels.pop();
        body
    }

    fn find_level(&mut self, label: Option<&Lifetime>) -> usize {
        let meant = |(open, is_loop): &(Option<Lifetime>, bool)| {
            label.map_or(*is_loop, |label| open.as_ref() == Some(label))
        };
        self.levels.iter().rposition(meant).unwrap_or_else(|| {
            // Without a label, rustc reports it in the body as written.
            label.into_iter().for_each(|label| {
                self.errors.at(label, "no loop or block around this has that label")
            });
            0
        })
    }

    /// What a `for` runs over. If that may borrow a collection of the user's, also the fact of its
    /// `into_iter`, which the value does not tell.
    fn iterated(&mut self, source: &mut Expr) -> (TokenStream, TokenStream) {
        let may_borrow = match &*source {
            Expr::Reference(borrowed) => matches!(*borrowed.expr, Expr::Path(_) | Expr::Field(_)),
            source => matches!(source, Expr::Path(path) if path.path.is_ident("self")),
        };
        let syntax = self.expr(source);
        if !may_borrow || self.is_library {
            return (syntax, quote!(None));
        }
        let Probe { in_copy, in_facts } = self.probes.probe(source.span());
        *source = Expr::Verbatim(quote_spanned!(source.span()=> #in_copy.is(#source).0));
        let fact = self.fact(quote!(target(#in_facts.with_itself(__kernite::operator::IntoIterator).target_in_kernel())));
        (syntax, quote!(Some(#fact)))
    }

    fn operand(&mut self, value: Option<&mut Expr>) -> TokenStream {
        optional(value.map(|value| self.expr(value)).map(|value| quote!(&#value)))
    }
}

fn binds_or_indexes(test: &mut Expr) -> bool {
    struct Find(bool);
    impl VisitMut for Find {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0 |= matches!(expr, Expr::Let(_) | Expr::Index(_));
            visit_mut::visit_expr_mut(self, expr);
        }
    }
    let mut find = Find(false);
    find.visit_expr_mut(test);
    find.0
}
