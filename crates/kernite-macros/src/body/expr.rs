//! Expressions: one arm for each, and the rules of those that compute or assign.

use super::lowering::Lowering;
use super::probes::Probe;
use super::tokens::{bare, line, member_name, mutability, optional, own_self};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, Lit, UnOp};

impl Lowering<'_> {
    pub fn expr(&mut self, expr: &mut Expr) -> TokenStream {
        if is_literal(expr) {
            return self.literal(expr, "");
        }
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => self.expr(expr),
            Expr::Path(_) => self.path(expr),
            Expr::Const(_) => self.literal(expr, ""),
            Expr::Infer(_) => quote!(Expr::Discard),
            Expr::Tuple(tuple) => {
                let parts = self.list(&mut tuple.elems);
                quote!(Expr::Tuple(#parts))
            }
            Expr::Array(array) => {
                let elements = self.list(&mut array.elems);
                quote!(Expr::Array(#elements))
            }
            Expr::Repeat(repeat) => {
                let (element, mut len) = (self.expr(&mut repeat.expr), repeat.len.to_token_stream());
                if let Expr::Infer(_) = *repeat.len {
                    let Probe { in_copy, in_facts } = self.probes.probe(len.span());
                    (*expr, len) = (Expr::Verbatim(quote!(#in_copy.is(#repeat).0)), quote!(#in_facts.elements()));
                }
                let len = self.constant(quote!(__kernite::probe::<usize>()), quote!(&(#len)));
                quote!(Expr::Repeat(&#element, #len))
            }
            Expr::Struct(_) => self.structure(expr),
            Expr::Field(field) => {
                let (base, name) = (self.expr(&mut field.base), member_name(&field.member));
                quote!(Expr::Field(&#base, #name))
            }
            Expr::Index(index) => self.index(index),
            Expr::Range(range) => self.range(range),
            Expr::Reference(reference) => {
                let (kind, written) = (mutability(reference.mutability), reference.mutability.is_some());
                let permits = if written { self.permits(&reference.expr) } else { quote!() };
                let place = self.value(&mut reference.expr);
                preceded_by(permits, expr);
                quote!(Expr::Borrow(&#place, #kind))
            }
            Expr::Cast(_) => self.cast(expr),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(_) => self.binary(expr),
            Expr::Assign(assign) => {
                let (permits, line) = (self.permits(&assign.left), line(assign.left.span()));
                let (place, value) = (self.assignee(&mut assign.left), self.expr(&mut assign.right));
                preceded_by(permits, expr);
                quote!(Expr::Assign(&#place, &#value, #line))
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(_) => self.macro_call(expr),
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_)
            | Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_) => self.control(expr),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Unsafe(block) => self.refuse(block.unsafe_token, "a kernel cannot use `unsafe`; checks that a launch proves needless are removed anyway"),
            Expr::Async(_) | Expr::Await(_) => self.refuse(expr, "a kernel cannot be asynchronous; `Executor::submit` runs one in the background"),
            _ => self.refuse(expr, "this is not part of the kernel language"),
        }
    }

    pub fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> TokenStream {
        let exprs: Vec<_> = exprs.into_iter().map(|expr| self.value(expr)).collect();
        quote!(&[#(#exprs),*])
    }

    fn index(&mut self, written: &mut syn::ExprIndex) -> TokenStream {
        let (span, syn::ExprIndex { expr: base, index, .. }) = (written.span(), written);
        let may_be_enum =
            !matches!(bare(index), Expr::Lit(_) | Expr::Range(_) | Expr::Cast(_) | Expr::Binary(_));
        let (line, a, b) = (line(span), self.expr(base), self.expr(index));
        let target = optional(may_be_enum.then(|| {
            let Probe { in_copy, in_facts } = self.probes.probe(span);
            **base = Expr::Verbatim(quote_spanned!(base.span()=> (*#in_copy.indexed(&#base))));
            **index = Expr::Verbatim(quote_spanned!(index.span()=> #in_copy.right(#index)));
            let asked =
                quote!(target(__kernite::operator::ask((), #in_facts).indexing_in_kernel()));
            self.fact(asked).into_token_stream()
        }));
        quote!(Expr::Index(&#a, &#b, #target, #line))
    }

    fn range(&mut self, range: &mut syn::ExprRange) -> TokenStream {
        let [start, end] = [&mut range.start, &mut range.end]
            .map(|end| optional(end.as_mut().map(|end| self.expr(end))));
        let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
        quote!(Expr::Range(&Range { start: #start, end: #end, inclusive: #inclusive }))
    }

    /// Passes `expr` through a probe, and gives the id of the fact of its type.
    pub fn typed(&mut self, expr: &mut Expr, span: Span) -> usize {
        let Probe { in_copy, in_facts } = self.probes.probe(span);
        *expr = Expr::Verbatim(quote_spanned!(span=> #in_copy.is(#expr).0));
        self.fact(quote_spanned!(span=> ty(#in_facts)))
    }

    /// For each field on the way from `self` to `place`, whether it may be written.
    pub fn accesses(&mut self, place: &Expr) -> Vec<TokenStream> {
        match place {
            _ if self.is_library => Vec::new(),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Index(syn::ExprIndex { expr, .. }) => {
                self.accesses(expr)
            }
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().flat_map(|place| self.accesses(place)).collect()
            }
            Expr::Field(syn::ExprField { base, member, .. }) => {
                let access = path_from_self(base).map(|owner| {
                    quote_spanned!(member.span()=> {
                        use ::kernite::__private::{ByValue as _, NotByValue as _};
                        ::kernite::__private::member(&#owner, &#owner.#member).access()
                    })
                });
                self.accesses(base).into_iter().chain(access).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Statements that compile only if `place` may be written.
    fn permits(&mut self, place: &Expr) -> TokenStream {
        let accesses = self.accesses(place);
        quote!(#(__kernite::permit(#accesses);)*)
    }

    /// A constant expression, whose type the probe settles.
    pub fn literal(&mut self, expr: &mut Expr, name: &str) -> TokenStream {
        let Probe { in_copy, in_facts } = self.probes.probe(expr.span());
        let fact = self.constant(in_facts, quote!(&(#expr)));
        *expr = Expr::Verbatim(quote_spanned!(expr.span()=> #in_copy.is(#expr).0));
        quote!(Expr::Constant(#fact, #name))
    }

    fn structure(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Struct(literal) = expr else { return quote!() };
        let (span, fields) = (literal.path.span(), self.fields(literal, Self::value));
        let base =
            optional(literal.rest.as_mut().map(|base| self.expr(base)).map(|base| quote!(&#base)));
        let Probe { in_copy, in_facts } = self.probes.probe(span);
        let name = self.braced(&literal.path, Some(&quote!(#in_facts)));
        *expr = Expr::Verbatim(quote_spanned!(span=> #in_copy.is(#expr).0));
        let ty = self.fact(quote_spanned!(span=> nominal(#in_facts)));
        self.overloads(quote!(#in_facts));
        quote!(Expr::Struct(#ty, #name, #fields, #base))
    }

    fn fields(
        &mut self,
        literal: &mut syn::ExprStruct,
        lower: fn(&mut Self, &mut Expr) -> TokenStream,
    ) -> TokenStream {
        let fields = literal.fields.iter_mut().map(|field| {
            field.colon_token.get_or_insert_default();
            let (name, value) = (member_name(&field.member), lower(self, &mut field.expr));
            quote!((#name, #value))
        });
        quote!(&[#(#fields),*])
    }

    /// The left of an `=`, which may take a value apart.
    fn assignee(&mut self, target: &mut Expr) -> TokenStream {
        let mut each = |targets: &mut syn::punctuated::Punctuated<Expr, _>| {
            let targets: Vec<_> = targets.iter_mut().map(|target| self.assignee(target)).collect();
            quote!(&[#(#targets),*])
        };
        match bare(target) {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Call(syn::ExprCall { args: elems, .. }) => {
                let targets = each(elems);
                quote!(Expr::Tuple(#targets))
            }
            Expr::Array(array) => {
                let targets = each(&mut array.elems);
                quote!(Expr::Array(#targets))
            }
            Expr::Struct(literal) => {
                let fields = self.fields(literal, Self::assignee);
                quote!(Expr::Struct(0, Name::Exact(""), #fields, None))
            }
            Expr::Range(rest) => self.refuse(rest, "write `_` for each part that is not assigned"),
            place => self.expr(place),
        }
    }

    fn cast(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Cast(cast) = expr else { return quote!() };
        let (span, value) = (cast.ty.span(), self.expr(&mut cast.expr));
        let ty = self.typed(expr, span);
        quote!(Expr::Cast(&#value, #ty))
    }

    fn unary(&mut self, unary: &mut syn::ExprUnary) -> TokenStream {
        let operand = self.expr(&mut unary.expr);
        let op = match unary.op {
            UnOp::Deref(star) => {
                let (Probe { in_copy, in_facts }, inner) =
                    (self.probes.probe(star.span), &unary.expr);
                *unary.expr =
                    Expr::Verbatim(quote_spanned!(inner.span()=> (*#in_copy.indexed(&(#inner)))));
                let depth = self.fact(quote!(depth(#in_facts)));
                return quote!(Expr::Deref(&#operand, #depth));
            }
            UnOp::Neg(_) => format_ident!("Neg"),
            _ => format_ident!("Not"),
        };
        let ((probe, target), inner) = (self.operator(&op, unary.op.span()), &unary.expr);
        *unary.expr =
            Expr::Verbatim(quote_spanned!(inner.span()=> #probe.left(#probe.right(#inner)).0));
        quote!(Expr::Unary(Op::#op, &#operand, #target))
    }

    fn binary(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = expr else { return quote!() };
        let (line, (name, mirror)) = (line(left.span()), names(op));
        let updates = is_update(op);
        let permits = if updates { self.permits(left) } else { quote!() };
        let is_place = matches!(
            bare(right),
            Expr::Path(_)
                | Expr::Field(_)
                | Expr::Index(_)
                | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. })
        );
        let a = self.expr(left);
        if let BinOp::And(_) | BinOp::Or(_) = op {
            let b = self.branch(|this| this.expr(right));
            return quote!(Expr::#name(&#a, &#b));
        }
        let (b, (probe, target)) = (self.expr(right), self.operator(&mirror, op.span()));
        // A comparison borrows its operands, which may be slices or belong to a closure.
        let compares = is_comparison(&mirror);
        **right = Expr::Verbatim(match (compares, is_place) {
            (true, true) => quote_spanned!(right.span()=> (*#probe.compared_with(&(#right)))),
            (true, false) => quote_spanned!(right.span()=> #probe.compared_with_value(#right)),
            (false, _) => quote_spanned!(right.span()=> #probe.right(#right)),
        });
        **left = Expr::Verbatim(match (compares, updates) {
            (true, _) => quote_spanned!(left.span()=> (*#probe.compared(&(#left)))),
            (_, true) => quote_spanned!(left.span()=> (*#probe.place(&mut #left))),
            _ => quote_spanned!(left.span()=> #probe.left(#left).0),
        });
        preceded_by(permits, expr);
        let kind = format_ident!("{}", if updates { "Update" } else { "Binary" });
        quote!(Expr::#kind(Op::#name, &#a, &#b, #target, #line))
    }

    /// A probe for the operands of the trait `mirror`, and the fact of what it stands for; for a
    /// compound assignment, also that of its order.
    fn operator(&mut self, mirror: &Ident, span: Span) -> (TokenStream, TokenStream) {
        let Probe { in_copy, in_facts: probe } = self.probes.probe(span);
        let [question, method] = match is_comparison(mirror) {
            true => ["comparison_in_kernel", "comparison"],
            false => ["target_in_kernel", "operator"],
        }
        .map(|name| Ident::new(name, span));
        let fact = self.fact(match self.is_generic() {
            // A bound such as `T: Add` does not prove the mirror, so it is asked for, not required.
            true => quote!(target(__kernite::operator::ask(__kernite::operator::#mirror, #probe).#question())),
            false => quote_spanned!(span=> #method(::kernite::__private::operator::#mirror, #probe)),
        });
        if !mirror.to_string().ends_with("Assign") {
            return (in_copy, quote!(#fact));
        }
        let order = quote!(&__kernite::operator::ask((), #probe).value_is_first());
        let order = self.constant(quote!(__kernite::probe::<bool>()), order);
        (in_copy, quote!([#fact, #order]))
    }
}

/// Whether rustc types `expr` as a whole from its literal: a cast reaches through signs and blocks.
fn is_literal(expr: &Expr) -> bool {
    fn signed(expr: &Expr) -> bool {
        match expr {
            Expr::Lit(literal) => !matches!(literal.lit, Lit::CStr(_)),
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. }) => signed(expr),
            Expr::Block(block) => {
                matches!(&block.block.stmts[..], [syn::Stmt::Expr(expr, None)] if signed(expr))
            }
            _ => false,
        }
    }
    signed(if let Expr::Cast(cast) = expr { &cast.expr } else { expr })
}

/// `expr` in the copy, if it is `self` or a chain of its fields.
fn path_from_self(expr: &Expr) -> Option<TokenStream> {
    match expr {
        Expr::Path(path) if path.path.is_ident("self") => {
            let name = own_self(path.span());
            Some(quote!((*__kernite::receiver::<Self>(&#name))))
        }
        Expr::Field(syn::ExprField { base, member, .. }) => {
            path_from_self(base).map(|base| quote!(#base.#member))
        }
        _ => None,
    }
}

fn preceded_by(statements: TokenStream, expr: &mut Expr) {
    if !statements.is_empty() {
        *expr = Expr::Verbatim(quote_spanned!(expr.span()=> ({ #statements #expr })));
    }
}

fn is_comparison(mirror: &Ident) -> bool {
    mirror == "PartialEq" || mirror == "PartialOrd"
}

fn is_update(op: &BinOp) -> bool {
    names(op).0.to_string().ends_with("Assign")
}

/// The name of `op` in the syntax, and that of its trait.
fn names(op: &BinOp) -> (Ident, Ident) {
    const NAMES: [(&str, &str); 18] = [
        ("+", "Add"),
        ("-", "Sub"),
        ("*", "Mul"),
        ("/", "Div"),
        ("%", "Rem"),
        ("&", "BitAnd"),
        ("|", "BitOr"),
        ("^", "BitXor"),
        ("<<", "Shl"),
        (">>", "Shr"),
        ("&&", "And"),
        ("||", "Or"),
        ("==", "Eq"),
        ("!=", "Ne"),
        ("<", "Lt"),
        ("<=", "Le"),
        (">", "Gt"),
        (">=", "Ge"),
    ];
    let sign = op.to_token_stream().to_string();
    let plain = |sign: &str| NAMES.iter().find(|(known, _)| *known == sign).map(|(_, name)| *name);
    let name = plain(&sign).map_or_else(
        || format!("{}Assign", plain(sign.trim_end_matches('=')).unwrap_or_default()),
        String::from,
    );
    let mirror = match &*name {
        "Eq" | "Ne" => "PartialEq",
        "Lt" | "Le" | "Gt" | "Ge" => "PartialOrd",
        name => name,
    };
    (format_ident!("{name}"), Ident::new(mirror, op.span()))
}
