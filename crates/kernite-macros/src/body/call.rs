//! Calls. In the copy each goes to the callee's stub.

use super::lowering::{Context, Lowering, RECURSION};
use super::tokens::{bare, is_capitalised, line};
use crate::companion::stub_name;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Lit, parse_quote_spanned};

const PRIMITIVES: [&str; 16] = [
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize",
];
const ALLOCATING_TYPES: [&str; 10] =
    ["Vec", "String", "Box", "Rc", "Arc", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet"];
pub const ALLOCATION: &str =
    "a kernel cannot allocate; use an array such as `[0.0; 16]`, or a slice field";
/// The most arguments for which there is a stand-in for a missing companion.
const MAX_UNMARKED_ARITY: usize = 8;

impl Lowering<'_> {
    pub fn call(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::Call(call) = expr else { return quote!() };
        let arity = call.args.len();
        let Expr::Path(function) = bare(&mut call.func) else {
            return self.refuse(&call.func, "a kernel can only call a function by its name");
        };
        let mut names = function.path.segments.iter().rev().map(|segment| segment.ident.clone());
        let (Some(name), prefix) = (names.next(), names.next()) else { return quote!() };
        if is_capitalised(&name) {
            return self.construction(expr, &name);
        }
        let is_type = |prefix: &Ident| {
            is_capitalised(prefix) || PRIMITIVES.iter().any(|primitive| prefix == primitive)
        };
        let stub = match prefix {
            Some(prefix) if ALLOCATING_TYPES.iter().any(|ty| prefix == ty) => {
                return self.refuse(function, ALLOCATION);
            }
            _ if function.qself.is_some() || prefix.as_ref().is_some_and(is_type) => {
                self.associated(function.clone(), prefix)
            }
            None if self.is_parameter(&name) => {
                return self.refuse(function, "a kernel cannot call a function value; take a type with a `#[kernel] trait` instead");
            }
            _ => self.free(function.clone(), prefix, arity),
        };
        let (arguments, given) = (self.list(&mut call.args), &call.args);
        let copy = quote_spanned!(name.span()=> #stub(#given));
        let call = self.probed_call(expr, &name, copy, arguments);
        quote!(Expr::Call(#call))
    }

    pub fn method_call(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::MethodCall(call) = expr else { return quote!() };
        let name = call.method.clone();
        if let (Expr::Range(range), true, [value]) = (
            bare(&mut call.receiver),
            name == "contains",
            &call.args.iter().collect::<Vec<_>>()[..],
        ) {
            *expr = contains(range, value);
            return self.expr(expr);
        }
        self.check_method(call);
        if matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident("self")) {
            self.siblings.push(name.clone());
        }
        let accesses = self.accesses(&call.receiver);
        let receiver = self.expr(&mut call.receiver);
        let arguments = call.args.iter_mut().map(|argument| match argument {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) if name == "expect" => {
                quote!(Expr::Text(#text))
            }
            _ => self.expr(argument),
        });
        let arguments = quote!(&[#receiver, #(#arguments),*]);
        call.method = stub_name(&name);
        let permit = |copy, access| quote_spanned!(name.span()=> ::kernite::__private::permit_call(#copy, #access));
        let copy = accesses.into_iter().fold(call.to_token_stream(), permit);
        let call = self.probed_call(expr, &name, copy, arguments);
        quote!(Expr::MethodCall(#call))
    }

    /// Makes `expr` the stub's call `copy`, and gives the syntax of the call.
    fn probed_call(
        &mut self,
        expr: &mut Expr,
        name: &Ident,
        copy: TokenStream,
        arguments: TokenStream,
    ) -> TokenStream {
        let probe = self.probe(name.span());
        *expr = Expr::Verbatim(quote_spanned!(expr.span()=> #probe.call(#copy).0));
        let (target, line, name) =
            (self.fact(quote!(call(#probe))), line(name.span()), name.unraw().to_string());
        quote!(Call { name: #name, target: #target, arguments: #arguments, line: #line })
    }

    /// `Some(x)`, or a tuple struct.
    fn construction(&mut self, expr: &mut Expr, name: &Ident) -> TokenStream {
        let Expr::Call(call) = expr else { return quote!() };
        let arguments: Vec<_> = call.args.iter_mut().map(|argument| self.expr(argument)).collect();
        if name == "Some" {
            return quote!(Expr::Some(&#(#arguments)*));
        }
        if name == "Ok" || name == "Err" {
            return self.refuse(
                name,
                "a kernel has no `Result`; use `Option`, or fail the launch with `assert!`",
            );
        }
        let (ty, names) = (
            self.typed(expr, name.span()),
            (0..arguments.len()).map(|position| position.to_string()),
        );
        quote!(Expr::Struct(#ty, &[#((#names, #arguments)),*], None))
    }

    /// The stub of `Type::function`.
    fn associated(&mut self, mut function: ExprPath, prefix: Option<Ident>) -> TokenStream {
        let Some(last) = function.path.segments.last_mut() else { return quote!() };
        let name = last.ident.clone();
        last.ident = stub_name(&name);
        let stub = last.clone();
        match prefix
            .map(|prefix| prefix.to_string())
            .as_deref()
            .filter(|_| function.qself.is_none())
        {
            Some("Self") => self.siblings.push(name),
            Some("Default" | "From" | "Into") => return quote!(__kernite::ConversionMethods::#stub),
            Some("Float") => return quote!(__kernite::FloatMethods::#stub),
            Some("Integer" | "Ord") => return quote!(__kernite::IntegerMethods::#stub),
            Some("Number") => return quote!(__kernite::NumberMethods::#stub),
            _ => {}
        }
        function.into_token_stream()
    }

    /// The stub of a free function. `use` imports its companion if it has one; if not, the name
    /// falls through to a stand-in whose error says what is missing.
    fn free(&mut self, mut function: ExprPath, prefix: Option<Ident>, arity: usize) -> TokenStream {
        let Some(last) = function.path.segments.last_mut() else { return quote!() };
        let (name, generics) = (last.ident.clone(), std::mem::take(&mut last.arguments));
        let stub = Ident::new("marked_as_kernel", name.span());
        match (prefix.map(|prefix| prefix.to_string()).as_deref(), &*name.to_string()) {
            (Some("cmp"), "min" | "max") | (Some("mem"), "swap" | "replace") => {
                return quote!(__kernite::standard::#name::#stub #generics);
            }
            (None, _) if self.context == Context::Function && name == self.signature.ident => {
                self.errors.at(&name, RECURSION)
            }
            _ => {}
        }
        let (stand_in, callee) = (
            format_ident!("Unmarked{}", arity.min(MAX_UNMARKED_ARITY)),
            Ident::new("__callee", name.span()),
        );
        let lookup = quote_spanned! {name.span()=>
            ({ use ::kernite::__private::#stand_in as #callee; { use #function as #callee; #callee::#stub #generics } })
        };
        self.callees.push(function);
        lookup
    }

    fn is_parameter(&self, name: &Ident) -> bool {
        self.signature.inputs.iter().any(|input| {
            matches!(input, syn::FnArg::Typed(typed) if matches!(&*typed.pat, syn::Pat::Ident(pattern) if pattern.ident == *name))
        })
    }

    /// Explains the methods that people reach for first and that a kernel lacks.
    fn check_method(&mut self, call: &syn::ExprMethodCall) {
        let problem = match &*call.method.to_string() {
            "iter" | "iter_mut" | "into_iter" | "chunks" | "chunks_exact" | "windows" => {
                "a kernel has iterators only after `for .. in`, and only over ranges and `.iter()`; write a loop"
            }
            "to_string" | "to_vec" | "to_owned" => ALLOCATION,
            "clone" if call.args.is_empty() => "a kernel's values are `Copy`; remove `.clone()`",
            "local" | "local_slice" if self.nesting > 0 && call.turbofish.is_some() => {
                "group memory must be declared outside loops and branches; move this to the start of the function"
            }
            _ => return,
        };
        self.errors.at(&call.method, problem);
    }
}

/// `(start..end).contains(value)` as comparisons.
fn contains(range: &syn::ExprRange, value: &Expr) -> Expr {
    let span = proc_macro2::Span::mixed_site().located_at(range.span());
    let [start, end, item] = ["__start", "__end", "__item"].map(|name| Ident::new(name, span));
    let [given_start, given_end] = [&range.start, &range.end]
        .map(|end| end.as_ref().map_or_else(|| quote!(()), |end| quote!(#end)));
    let above = range
        .start
        .as_ref()
        .map_or_else(|| quote!(true), |_| quote_spanned!(span=> #start <= #item));
    let below = match (&range.end, range.limits) {
        (None, _) => quote!(true),
        (Some(_), syn::RangeLimits::Closed(_)) => quote_spanned!(span=> #item <= #end),
        (Some(_), syn::RangeLimits::HalfOpen(_)) => quote_spanned!(span=> #item < #end),
    };
    parse_quote_spanned!(span=> (match (#given_start, #given_end, #value) { (#start, #end, &#item) => #above && #below }))
}
