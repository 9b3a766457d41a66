//! Calls by a path.
//!
//! The copy calls the function as written, and looks for a stub beside it. Where to look depends on
//! what the path names, of which a macro sees only the spelling. That decides no meaning: looking
//! in the wrong place does not compile, and a stub counts only if it is that very function's.

use super::lowering::{Context, Lowering, RECURSION};
use super::method::is_inherent;
use super::probes::Probe;
use super::tokens::{
    bare, is_capitalised, is_primitive, line, names_primitive, plain_name, stub_name,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Expr, ExprPath, GenericArgument, Ident, PathArguments};

/// The parts of a call by a path.
struct Call<'a> {
    function: &'a ExprPath,
    name: &'a Ident,
    /// The segment before the name.
    prefix: Option<&'a Ident>,
    /// Variables of the types that the function takes.
    arguments: Vec<Ident>,
}

impl Lowering<'_> {
    pub fn call(&mut self, written: &mut syn::ExprCall) -> TokenStream {
        let Expr::Path(function) = &*bare(&mut written.func) else {
            return self.refuse(&written.func, "a kernel can only call a function by its name");
        };
        let mut names = function.path.segments.iter().rev().map(|segment| &segment.ident);
        let (Some(name), prefix) = (names.next(), names.next()) else { return quote!() };
        let span = name.span();
        let arguments =
            (0..written.args.len()).map(|n| Ident::new(&format!("__argument{n}"), span));
        let call = Call { function, name, prefix, arguments: arguments.collect() };
        self.check_call(&call);
        let is_type = |prefix| is_capitalised(prefix) || names_primitive(prefix);
        let stub = match function.qself.is_some() || prefix.is_some_and(is_type) {
            true => self.associated_stub(&call),
            false => free_stub(&call),
        };

        let Probe { in_copy, in_facts } = self.probes.probe(span);
        let target = self.fact(quote!(function(#in_facts)));
        let (named, placeholders) = (Ident::new("__function", span), &call.arguments);
        let (name, line) = (name.unraw().to_string(), line(span));
        *written.func = Expr::Verbatim(quote_spanned!(span=> ({
            let #named = #function;
            #(let #placeholders = __kernite::any();)*
            let __result = #named(#(#placeholders),*);
            #in_copy.function(&#named, __result, #stub);
            #named
        })));
        let arguments = self.list(&mut written.args);
        quote!(Expr::Call(Call { name: #name, target: #target, arguments: #arguments, line: #line }))
    }

    fn check_call(&mut self, &Call { function, name, prefix, .. }: &Call) {
        if function.qself.is_some() {
            return;
        }
        match (prefix, self.context) {
            (Some(prefix), _) if prefix == "Self" => self.siblings.push(name.clone()),
            (None, _) if self.is_parameter(name) => self.errors.at(
                function,
                "a kernel cannot call a function value; take a type with a `#[kernel] trait` instead",
            ),
            (None, Context::Function) if *name == self.signature.ident => {
                self.errors.at(name, RECURSION)
            }
            _ => {}
        }
    }

    /// A call of the stub of `Type::function` or `Trait::function`.
    fn associated_stub(&self, call: &Call) -> TokenStream {
        let Call { function, name, arguments, .. } = call;
        let mut stub = ExprPath::clone(function);
        let Some(last) = stub.path.segments.last_mut() else { return quote!() };
        last.ident = stub_name(name);
        if let Some((methods, real)) = foreign_trait(call) {
            let named = Ident::new("__function", name.span());
            return quote_spanned!(name.span()=> {
                ::kernite::__private::same(&#named, &#real::#name);
                ::kernite::__private::#methods::#last(#(#arguments),*)
            });
        }
        match arguments.split_first() {
            // As a path, the stub would be no better than that of a marked trait.
            Some((receiver, rest)) if is_inherent(name) && self.is_on_primitive(call) => {
                quote!(__kernite::inherent(&#receiver).#last(#(#rest),*))
            }
            _ if is_capitalised(name) && self.may_be_in_module(call) => stub_or_constructor(call),
            _ => quote_spanned!(name.span()=> #stub(#(#arguments),*)),
        }
    }

    /// Whether what comes before the name could be a module, and so can be imported.
    fn may_be_in_module(&self, Call { function, prefix, .. }: &Call) -> bool {
        let segments = &function.path.segments;
        let is_type = |name: &Ident| name == "Self" || self.type_parameters().any(|ty| ty == name);
        function.qself.is_none()
            && !prefix.is_some_and(names_primitive)
            && !is_type(&segments[0].ident)
            && segments.iter().rev().skip(1).all(|segment| segment.arguments.is_none())
    }

    fn is_on_primitive(&self, call: &Call) -> bool {
        let owner = match &call.function.qself {
            Some(qself) if qself.position == 0 => plain_name(&qself.ty),
            Some(_) => None,
            None => call.prefix,
        };
        match (owner, self.context) {
            (Some(owner), Context::Method { self_ty: Some(ty), .. }) if owner == "Self" => {
                is_primitive(ty)
            }
            _ => owner.is_some_and(names_primitive),
        }
    }

    fn is_parameter(&self, name: &Ident) -> bool {
        self.signature.inputs.iter().any(|input| {
            matches!(input, syn::FnArg::Typed(typed) if matches!(&*typed.pat, syn::Pat::Ident(pattern) if pattern.ident == *name))
        })
    }
}

/// A call of the stub of `Owner::Name`, or of a constructor's if `Owner` is a module with no such stub.
///
/// Where a module that is named like a primitive type lacks an item, rustc looks in that type.
fn stub_or_constructor(Call { function, name, arguments, .. }: &Call) -> TokenStream {
    let mut owner = function.path.clone();
    let Some(last) = owner.segments.pop().map(|last| last.into_value()) else { return quote!() };
    owner.segments.pop_punct();
    let (stub, generics) = (stub_name(name), &last.arguments);
    let given = match generics {
        PathArguments::AngleBracketed(given) => given.args.iter().collect(),
        _ => Vec::new(),
    };
    let parameters = given.into_iter().enumerate().filter_map(|(position, argument)| {
        let parameter = format_ident!("__Given{position}");
        match argument {
            GenericArgument::Type(_) => Some(quote!(#parameter)),
            GenericArgument::Const(_) => Some(quote!(const #parameter: usize)),
            _ => None,
        }
    });
    let call = quote_spanned!(name.span()=> str::#stub #generics(#(#arguments),*));
    quote!({
        use #owner as str;
        trait __InModule<R> {
            fn #stub<#(#parameters),*>(#(#arguments: impl ::core::marker::Sized),*)
                -> __kernite::Resolution<R, __kernite::Construct<R>>
            {
                __kernite::diverge()
            }
        }
        impl<R> __InModule<R> for ::core::primitive::str {}
        #call
    })
}

/// A call of the stub of a free function or a constructor; see `kernite_lang::expansion::stand_in`.
fn free_stub(Call { function, name, arguments, .. }: &Call) -> TokenStream {
    let (span, mut path) = (name.span(), function.path.clone());
    let Some(last) = path.segments.last_mut() else { return quote!() };
    let mut generics = std::mem::take(&mut last.arguments);
    // A companion has no lifetimes.
    if let PathArguments::AngleBracketed(given) = &mut generics {
        let is_kept =
            |argument: &GenericArgument| !matches!(argument, GenericArgument::Lifetime(_));
        given.args = std::mem::take(&mut given.args).into_iter().filter(is_kept).collect();
    }
    let [named, value] = ["__function", "__companion"].map(|name| Ident::new(name, span));
    let matched = |ty: TokenStream| {
        quote_spanned!(span=> {
            let #value = ::kernite::__private::any();
            match #value { #ty #generics { .. } => (), _ => () }
            #value.stub_in_kernel((#(#arguments,)*), (#named, #path))
        })
    };
    // A `use` cannot name a derived struct that shadows another, so constructors do without.
    if is_capitalised(name) {
        return matched(path.to_token_stream());
    }
    // The inner `use` imports the companion if there is one; if not, the stand-in shows through.
    let stand_in =
        if generics.is_none() { quote!(NoCompanion) } else { quote!(NoGenericCompanion) };
    let stub = matched(quote_spanned!(span=> __callee));
    quote_spanned!(span=> { use ::kernite::__private::#stand_in as __callee; { use #path as __callee; #stub } })
}

/// For a method of a trait that has no room for stubs: the trait that has them, and the real one.
fn foreign_trait(call: &Call) -> Option<(TokenStream, TokenStream)> {
    Some(match (&*call.prefix?.to_string(), &*call.name.to_string()) {
        ("Default", "default") => (quote!(ConversionMethods), quote!(::core::default::Default)),
        ("From", "from") => (quote!(ConversionMethods), quote!(::core::convert::From)),
        ("Into", "into") => (quote!(ConversionMethods), quote!(::core::convert::Into)),
        ("Ord", "min" | "max" | "clamp") => (quote!(IntegerMethods), quote!(::core::cmp::Ord)),
        ("Integer", _) if is_inherent(call.name) => {
            (quote!(IntegerMethods), quote!(::kernite::Integer))
        }
        ("Float", _) if is_inherent(call.name) => (quote!(FloatMethods), quote!(::kernite::Float)),
        _ => return None,
    })
}
