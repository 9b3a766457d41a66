//! The macros of std that a kernel may use. Texts stay on the host, which formats the values.

use super::lowering::{ALLOCATION, Lowering};
use super::pattern::Refutable;
use super::probes::Probe;
use super::tokens::{bare, line};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Lit, LitStr, Macro, Pat, Token, parse_quote_spanned};

const OPAQUE: &str = "`#[kernel]` cannot see what this macro expands to; write a `#[kernel] fn`, or let the macro write the whole kernel";

/// A format and its arguments, taken apart.
#[derive(Default)]
struct Message {
    /// The syntax of each value that the device hands over.
    syntax: Vec<TokenStream>,
    /// Each of those values in the copy.
    copies: Vec<Expr>,
}

impl Lowering<'_> {
    pub fn macro_call(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else { return quote!() };
        let Some(syn::PathSegment { ident: name, .. }) = mac.path.segments.last() else {
            return quote!();
        };
        let (path, library) = (&mac.path, mac.path.segments[0].ident.to_string());
        let check = match (&*library, &*name.to_string()) {
            _ if path.segments.len() == 1 => is_that_of_std(name),
            // That crate's differ from std's only in how they show a failure.
            ("std" | "core", _) | ("pretty_assertions", "assert_eq" | "assert_ne") => quote!(),
            (_, "panic") => return self.refuse(path, OPAQUE),
            _ => {
                let check = is_that_of_std(name);
                quote!({ use #path; #check })
            }
        };
        let syntax = self.std_macro(&name.to_string(), expr);
        *expr = Expr::Verbatim(quote!(({ #check #expr })));
        syntax
    }

    fn std_macro(&mut self, name: &str, expr: &mut Expr) -> TokenStream {
        let Expr::Macro(syn::ExprMacro { mac, .. }) = expr else { return quote!() };
        let lowered = match name {
            "cfg" | "line" | "column" => return self.literal(expr, ""),
            "matches" => {
                let Some(choice) = self.errors.ok(matches(mac)) else { return quote!() };
                *expr = choice;
                return self.expr(expr);
            }
            "vec" | "format" => return self.refuse(&mac.path, ALLOCATION),
            // A kernel gives what its body gives in a release build.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                Some((quote!(Expr::Tuple(&[])), quote!(())))
            }
            "assert" | "assert_eq" | "assert_ne" | "panic" | "unreachable" | "todo"
            | "unimplemented" | "print" | "println" => {
                let arguments =
                    mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
                let arguments = self.errors.ok(arguments).map(Vec::from_iter);
                arguments.and_then(|arguments| self.formatting(name, arguments, mac))
            }
            "eprint" | "eprintln" | "dbg" => {
                return self.refuse(&mac.path, "a kernel prints with `println!`");
            }
            _ => return self.refuse(&mac.path, OPAQUE),
        };
        let (syntax, copy) = lowered.unwrap_or_default();
        *expr = Expr::Verbatim(quote!((#copy)));
        syntax
    }

    /// The syntax and the copy of a macro that takes a format. rustc reports missing arguments.
    fn formatting(
        &mut self,
        name: &str,
        mut arguments: Vec<Expr>,
        call: &Macro,
    ) -> Option<(TokenStream, TokenStream)> {
        let span = call.path.span();
        let operands = match name {
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => 0,
        };
        if arguments.len() < operands {
            self.errors.at(quote_spanned!(span=> _), format!("`{name}!` lacks an argument"));
            return None;
        }
        let format = arguments.split_off(operands);
        let prefix = match name {
            "assert" => return Some(self.assertion(arguments.remove(0), format, call)),
            "assert_eq" | "assert_ne" => {
                return Some(self.comparison(name == "assert_eq", arguments, format, span));
            }
            "print" | "println" => {
                let (mut message, end) =
                    (Message::default(), if name == "println" { "\n" } else { "" });
                let text = self.text(format, &mut message).unwrap_or_else(|| quote!(""));
                return Some(self.send(quote!(Print), message, quote!("{}{}", #text, #end), span));
            }
            "unreachable" => "internal error: entered unreachable code",
            "todo" => "not yet implemented",
            "unimplemented" => "not implemented",
            _ => "",
        };
        let mut message = Message::default();
        let text = match (self.text(format, &mut message), prefix) {
            (Some(text), "") => quote!("{}", #text),
            (None, "") => quote!("explicit panic"),
            (Some(text), _) => quote!("{}: {}", #prefix, #text),
            (None, _) => quote!(#prefix),
        };
        Some(self.panic(message, text, span))
    }

    fn assertion(
        &mut self,
        test: Expr,
        format: Vec<Expr>,
        call: &Macro,
    ) -> (TokenStream, TokenStream) {
        // Only the user's own tokens still have the user's spacing.
        let (mut message, tokens, span) = (Message::default(), &call.tokens, call.path.span());
        let written = quote!(::core::stringify!(#tokens).trim_end_matches(','));
        let text = self
            .text(format, &mut message)
            .map_or_else(|| quote!("assertion failed: {}", #written), |text| quote!("{}", #text));
        self.panic_unless(test, message, text, span)
    }

    fn comparison(
        &mut self,
        equal: bool,
        operands: Vec<Expr>,
        format: Vec<Expr>,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let [left, right] =
            ["__left", "__right"].map(|name| Ident::new(name, Span::mixed_site().located_at(span)));
        let borrow = |operand: Expr| parse_quote_spanned!(operand.span()=> &(#operand));
        let mut operands: Vec<Expr> = operands.into_iter().map(borrow).collect();
        let values = self.list(&mut operands);
        self.scopes.open();
        let mut both: Pat = parse_quote_spanned!(span=> (#left, #right));
        let pattern = self.pattern(&mut both, Refutable::No);
        let mut message = Message::default();
        let shown = [&left, &right]
            .map(|operand| self.shown(parse_quote_spanned!(span=> #operand), &mut message));
        let detail = self
            .text(format, &mut message)
            .map_or_else(|| quote!(""), |text| quote!(::core::format_args!(": {}", #text)));
        let (sign, op) = if equal {
            ("==", quote_spanned!(span=> ==))
        } else {
            ("!=", quote_spanned!(span=> !=))
        };
        let text = quote!("assertion `left {} right` failed{}\n  left: {:?}\n right: {:?}", #sign, #detail, #(#shown),*);
        let (check, copy) =
            self.panic_unless(parse_quote_spanned!(span=> *#left #op *#right), message, text, span);
        self.scopes.close();
        let syntax = quote!(Expr::Block(&[Statement::Let(#pattern, Some(Expr::Tuple(#values)), None)], Some(&#check)));
        (syntax, quote!({ let #both = (#(#operands),*); #copy }))
    }

    fn panic_unless(
        &mut self,
        mut test: Expr,
        message: Message,
        text: TokenStream,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let (holds, (panic, copy)) = (self.expr(&mut test), self.panic(message, text, span));
        let fails = quote!(Expr::Tuple(&[]));
        (
            quote!(Expr::If(&[Condition::Holds(#holds)], &#fails, Some(&#panic))),
            quote!(if (#test) {} else #copy),
        )
    }

    fn panic(
        &mut self,
        message: Message,
        text: TokenStream,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        let (syntax, copy) = self.send(quote!(Panic), message, text, span);
        (syntax, quote!({ #copy; __kernite::diverge() }))
    }

    /// `text` is the arguments of the `format!` that the host runs on the message's values.
    fn send(
        &mut self,
        kind: TokenStream,
        message: Message,
        text: TokenStream,
        span: Span,
    ) -> (TokenStream, TokenStream) {
        // Pairs nest to any length, as tuples do not.
        let nest = |parts: Vec<TokenStream>| {
            parts.iter().rev().fold(quote!(()), |rest, part| quote!((#part, #rest)))
        };
        let copies = nest(
            message
                .copies
                .iter()
                .map(|copy| quote_spanned!(copy.span()=> (#copy).printed_in_kernel()))
                .collect(),
        );
        let names =
            nest((0..message.copies.len()).map(value_name).map(|name| quote!(#name)).collect());
        let Probe { in_copy, in_facts } = self.probes.probe(span);
        let (line, values) = (line(span), &message.syntax);
        let format = self.fact(quote!(format(#in_facts, |#names| ::std::format!(#text))));
        (quote!(Expr::#kind(#format, &[#(#values),*], #line)), quote!({ #in_copy.is(#copies); }))
    }

    /// The `format_args!` of the user's format, if there is one, on the values added to `message`.
    fn text(&mut self, format: Vec<Expr>, message: &mut Message) -> Option<TokenStream> {
        let mut arguments = format.into_iter();
        let mut first = arguments.next()?;
        let Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }) = bare(&mut first) else {
            self.errors.at(first, "the format must be a string literal");
            return None;
        };
        let mut captured = captures(format);
        let mut given = Vec::new();
        for argument in arguments {
            given.push(match argument {
                Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                    captured.retain(
                        |name| !matches!(&*left, Expr::Path(path) if path.path.is_ident(name)),
                    );
                    let value = self.shown(*right, message);
                    quote!(#left = #value)
                }
                argument => self.shown(argument, message),
            });
        }
        for name in captured {
            let value = self.shown(parse_quote_spanned!(name.span()=> #name), message);
            given.push(quote!(#name = #value));
        }
        Some(quote!(::core::format_args!(#format, #(#given),*)))
    }

    /// What the host's `format!` takes for `value`.
    fn shown(&mut self, mut value: Expr, message: &mut Message) -> TokenStream {
        let is_text = match bare(&mut value) {
            Expr::Lit(literal) => matches!(literal.lit, Lit::Str(_) | Lit::Char(_)),
            Expr::Macro(call) => {
                ["stringify", "concat", "file"].iter().any(|name| call.mac.path.is_ident(name))
            }
            _ => false,
        };
        if is_text {
            return quote!(#value);
        }
        let name = value_name(message.copies.len());
        message.syntax.push(self.expr(&mut value));
        message.copies.push(value);
        quote!(#name)
    }
}

/// An item in which `name` is ambiguous, unless it is the macro of std.
fn is_that_of_std(name: &Ident) -> TokenStream {
    let text = name.to_string();
    let arguments = match text.trim_start_matches("debug_") {
        "assert" | "cfg" => quote!(true),
        "assert_eq" | "assert_ne" | "matches" => quote!((), ()),
        "print" => quote!(""),
        _ => quote!(),
    };
    // A glob would also clash with an import of `core::panic`, which is another macro than std's.
    let import = match &*text {
        "panic" => quote!(::std::panic),
        _ => quote!(::kernite::__private::std_macros::*),
    };
    quote!(fn __a_kernel_takes_only_the_macro_of_std() { use #import; #name!(#arguments); })
}

fn value_name(position: usize) -> Ident {
    format_ident!("__value{position}")
}

/// The names that `format` uses, as `{name}` or as a width or precision `name$`.
fn captures(format: &LitStr) -> Vec<Ident> {
    let (text, mut names) = (format.value().replace("{{", ""), Vec::new());
    for placeholder in text.split('{').skip(1).filter_map(|rest| rest.split('}').next()) {
        let (argument, specification) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        let counts = specification
            .rsplit('$')
            .skip(1)
            .filter_map(|before| before.rsplit(|c| !is_part(c)).next());
        for name in counts.map(|count| count.trim_start_matches('0')).chain([argument.trim()]) {
            if let Ok(mut name) = syn::parse_str::<Ident>(name)
                && !names.contains(&name)
            {
                name.set_span(format.span());
                names.push(name);
            }
        }
    }
    names
}

/// `matches!` as the `match` that it stands for.
fn matches(call: &Macro) -> syn::Result<Expr> {
    call.parse_body_with(|input: ParseStream| {
        let (value, _, pattern) = (
            input.parse::<Expr>()?,
            input.parse::<Token![,]>()?,
            Pat::parse_multi_with_leading_vert(input)?,
        );
        let guard = input
            .parse::<Option<Token![if]>>()?
            .map(|_| input.parse::<Expr>())
            .transpose()?
            .map(|guard| quote!(if #guard));
        input.parse::<Option<Token![,]>>()?;
        syn::parse2(
            quote_spanned!(call.span()=> (match (#value) { #pattern #guard => true, _ => false })),
        )
    })
}
