//! Calls by a path.
//!
//! The copy calls the function as written, and looks for a stub beside it. Where to look depends on
//! what the path names, of which a macro sees only the spelling. That decides no meaning: looking
//! in the wrong place does not compile, and a stub counts only if it is that very function's.

use super::lowering::{Context, Lowering, RECURSION};
use super::method::is_inherent;
use super::probes::Probe;
use super::tokens::{
    bare, is_capitalised, is_primitive, line, names_crate, names_primitive, plain_name, stub_name,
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

impl<'a> Call<'a> {
    fn new(function: &'a ExprPath, arity: usize) -> Option<Self> {
        let mut names = function.path.segments.iter().rev().map(|segment| &segment.ident);
        let (name, prefix) = (names.next()?, names.next());
        let arguments = (0..arity).map(|n| Ident::new(&format!("__argument{n}"), name.span()));
        Some(Self { function, name, prefix, arguments: arguments.collect() })
    }

    fn is_associated(&self) -> bool {
        let is_type = |name: &Ident| {
            is_capitalised(name) || names_primitive(name) || name == "f16" || name == "bf16"
        };
        self.function.qself.is_some() || self.prefix.is_some_and(is_type)
    }

    /// Whether it may well make a value of one of the user's types.
    fn may_construct(&self) -> bool {
        let is_of_std = ["Some", "Ok", "Err"].iter().any(|name| self.name == name);
        !is_of_std && (is_capitalised(self.name) || self.prefix.is_some_and(is_capitalised))
    }
}

impl Lowering<'_> {
    pub fn call(&mut self, written: &mut syn::ExprCall) -> TokenStream {
        let function = match &*bare(&mut written.func) {
            Expr::Path(function) if !self.is_variable(function) => function,
            _ => return self.apply(written),
        };
        let Some(call) = Call::new(function, written.args.len()) else { return quote!() };
        let (name, span, placeholders) = (call.name, call.name.span(), &call.arguments);
        self.check_call(&call);
        self.functions.extend((call.is_associated() && !self.is_library).then(|| name.unraw()));
        let stub = match call.is_associated() {
            true => self.associated_stub(&call),
            false => free_stub(&call, &quote!((#(#placeholders,)*))),
        };

        let Probe { in_copy, in_facts } = self.probes.probe(span);
        let proved = self.proved(name);
        let target = self.fact(quote_spanned!(span=> function(#in_facts #proved)));
        if call.may_construct() {
            self.overloads(quote!(#in_facts.result()));
        }
        let (named, name, line) =
            (Ident::new("__function", span), name.unraw().to_string(), line(span));
        // Only behind a `&mut` does the function keep the very type variables that its bounds are
        // on, from which rustc infers the parameters of closures.
        *written.func = Expr::Verbatim(quote_spanned!(span=> (*{
            let __called = &mut #function;
            let #named = *__called;
            #(let #placeholders = __kernite::any();)*
            let __result = #named(#(#placeholders),*);
            #in_copy.function(&#named, __result, #stub);
            __called
        })));
        let arguments = self.list(&mut written.args);
        quote!(Expr::Call(Call { name: #name, target: #target, arguments: #arguments, line: #line }))
    }

    /// The copy of a path that is not called, which hands `probe` the stub that it would have.
    pub fn function_value(&self, function: &ExprPath, probe: &TokenStream) -> TokenStream {
        let Some(call) = Call::new(function, 0) else { return quote!() };
        let (span, named) = (call.name.span(), Ident::new("__function", call.name.span()));
        let catch = if call.is_associated() {
            let stub = stub_path(&call);
            let operators = quote!(
                use ::kernite::__private::by_type::*;
            );
            quote_spanned!(span=> { #operators #probe.function_value(&#named, #stub); })
        } else {
            let stub = free_stub(&call, &quote_spanned!(span=> __arguments));
            quote_spanned! {span=>
                let (__arguments, __result) = ::kernite::__private::Called(&#named).signature_in_kernel();
                #probe.function(&#named, __result, #stub);
            }
        };
        quote_spanned!(span=> ({ let #named = #function; #catch (#named,) }).0)
    }

    /// What the probe of a call of `name` goes through, if the bounds in scope may not prove it.
    pub fn proved(&self, name: &Ident) -> Option<TokenStream> {
        let may_lack = self.is_generic() && ["default", "from", "into"].iter().any(|it| name == it);
        may_lack.then(|| quote_spanned!(name.span()=> .proved_in_kernel()))
    }

    fn check_call(&mut self, &Call { function, name, prefix, .. }: &Call) {
        if function.qself.is_some() {
            return;
        }
        match (prefix, self.context) {
            (Some(prefix), _) if prefix == "Self" => self.siblings.push(name.clone()),
            (None, Context::Function) if *name == self.signature.ident => {
                self.errors.at(name, RECURSION)
            }
            _ => {}
        }
    }

    /// A call of the stub of `Type::function` or `Trait::function`.
    fn associated_stub(&self, call: &Call) -> TokenStream {
        let (Call { function, name, arguments, .. }, stub) = (call, stub_path(call));
        let Some(mut last) = function.path.segments.last().cloned() else { return quote!() };
        last.ident = stub_name(name);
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
}

/// The path of the stub of `Type::function` or `Trait::function`.
fn stub_path(call: &Call) -> TokenStream {
    let (mut stub, name) = (ExprPath::clone(call.function), call.name);
    let Some(last) = stub.path.segments.last_mut() else { return quote!() };
    last.ident = stub_name(name);
    let Some((methods, real)) = foreign_trait(call) else { return stub.into_token_stream() };
    let named = Ident::new("__function", name.span());
    quote_spanned!(name.span()=> ({
        ::kernite::__private::same(&#named, &#real::#name);
        ::kernite::__private::#methods::#last
    }))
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
fn free_stub(Call { function, name, .. }: &Call, arguments: &TokenStream) -> TokenStream {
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
    let (stand_in, open) = match (&*name.to_string(), &generics) {
        (_, PathArguments::None) => (quote!(NoCompanion), quote!(#path)),
        ("size_of" | "align_of", _) => (quote!(Measure), quote!(#named)),
        ("from_fn", PathArguments::AngleBracketed(given)) if given.args.len() == 3 => {
            (quote!(NoArrayCompanion), quote!(#path))
        }
        _ => (quote!(NoGenericCompanion), quote!(#path)),
    };
    let matched = |ty: TokenStream| {
        quote_spanned!(span=> {
            let #value = ::kernite::__private::any();
            match #value { #ty #generics { .. } => (), _ => () }
            #value.stub_in_kernel(#arguments, (#named, #open))
        })
    };
    // A `use` cannot name a derived struct that shadows another, so constructors do without.
    // Nor can it name a companion that shadows a crate.
    if is_capitalised(name) || path.get_ident().is_some_and(names_crate) {
        return matched(path.to_token_stream());
    }
    // The inner `use` imports the companion if there is one; if not, the stand-in shows through.
    let stub = matched(quote_spanned!(span=> __callee));
    quote_spanned!(span=> { use ::kernite::__private::#stand_in as __callee; { use #path as __callee; #stub } })
}

/// For a method of a trait that has no room for stubs: the trait that has them, and the real one.
fn foreign_trait(call: &Call) -> Option<(TokenStream, TokenStream)> {
    Some(match (&*call.prefix?.to_string(), &*call.name.to_string()) {
        ("Default", "default") => (quote!(ConversionMethods), quote!(::core::default::Default)),
        ("From", "from") => (quote!(ConversionMethods), quote!(::core::convert::From)),
        ("Into", "into") => (quote!(ConversionMethods), quote!(::core::convert::Into)),
        ("TryFrom", "try_from") => (quote!(ConversionMethods), quote!(::core::convert::TryFrom)),
        ("TryInto", "try_into") => (quote!(ConversionMethods), quote!(::core::convert::TryInto)),
        ("Add", "add")
        | ("Sub", "sub")
        | ("Mul", "mul")
        | ("Div", "div")
        | ("Neg", "neg")
        | ("BitAnd", "bitand")
        | ("BitOr", "bitor")
        | ("BitXor", "bitxor") => {
            let operator = call.prefix?;
            (quote!(Operators), quote!(::core::ops::#operator))
        }
        ("Clone", "clone") => (quote!(CloneMethods), quote!(::core::clone::Clone)),
        ("Ord", "min" | "max" | "clamp" | "cmp") => (quote!(OrdMethods), quote!(::core::cmp::Ord)),
        ("PartialOrd", "partial_cmp") => {
            (quote!(PartialOrdMethods), quote!(::core::cmp::PartialOrd))
        }
        ("Integer", _) if is_inherent(call.name) => {
            (quote!(IntegerMethods), quote!(::kernite::Integer))
        }
        ("Float", _) if is_inherent(call.name) => (quote!(FloatMethods), quote!(::kernite::Float)),
        _ => return None,
    })
}
