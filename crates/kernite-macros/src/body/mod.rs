//! Makes the twin of a body.
//!
//! One walk does two things. Each method returns the tokens of the node's *syntax*, a constant of a
//! type in `kernite_lang::syntax`. And it edits the node in place into the *copy* that
//! rustc type-checks, with a probe wherever the translator will need a type.

mod alternatives;
mod block;
mod call;
mod closure;
mod control;
mod expr;
mod lowering;
mod macros;
mod matched;
mod method;
mod path;
mod pattern;
mod probes;
mod scopes;
mod tokens;

pub use lowering::{Context, RECURSION};
pub use method::is_inherent;
pub use tokens::{is_primitive, member_name, plain_name, pointee, stub_name};

use crate::companion::Origin;
use crate::errors::Errors;
use lowering::Lowering;
use probes::Probes;
use proc_macro2::TokenStream;
use quote::quote;
use scopes::Scopes;
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{Block, Ident, ReturnType, Signature, Stmt};
use tokens::line;

pub struct Twin {
    /// A block that gives the `Function`.
    pub tokens: TokenStream,
    /// The methods that it calls on `self` or `Self`.
    pub siblings: Vec<Ident>,
}

/// `id` is an expression that gives the identity of the function as written. `bounded` is
/// a pointer to a type that has the bounds of its `impl Trait`, if it gives one.
pub fn twin(
    id: &TokenStream,
    signature: &Signature,
    block: &Block,
    (context, origin): (Context, Origin),
    bounded: Option<TokenStream>,
    errors: &mut Errors,
) -> Twin {
    let before = errors.count();
    // The items at the top of the body serve both the copy and the facts.
    let (items, stmts): (Vec<_>, _) =
        block.stmts.iter().cloned().partition(|stmt| matches!(stmt, Stmt::Item(_)));
    let mut copy = Block { stmts, ..*block };
    let mut lowering = Lowering {
        errors,
        signature,
        context,
        is_library: origin == Origin::Library,
        scopes: Scopes::default(),
        levels: Vec::new(),
        nesting: 0,
        items: Vec::new(),
        probes: Probes::default(),
        methods: BTreeSet::new(),
        functions: BTreeSet::new(),
        siblings: Vec::new(),
    };
    let (declared, parameters): (Vec<_>, Vec<_>) =
        signature.inputs.iter().map(|input| lowering.parameter(input)).unzip();
    // As written, those items may hide parameters.
    if !items.is_empty() {
        lowering.scopes.items(&[]);
    }
    let body = lowering.block(&mut copy);
    let Lowering { errors, is_library, scopes, probes, methods, functions, siblings, .. } =
        lowering;
    if errors.count() > before {
        return Twin { tokens: quote!({ ::kernite::__private::diverge() }), siblings };
    }

    let (name, line, slots) =
        (signature.ident.unraw().to_string(), line(signature.ident.span()), scopes.slots());
    let (output, resolutions) = (&signature.output, scopes.resolutions());
    let output = if let ReturnType::Default = output { quote!(-> ()) } else { quote!(#output) };
    let copy = quote!({ __kernite::diverge(); #copy });
    let copy = match bounded {
        Some(bounded) => quote!({ __kernite::diverge(); __kernite::returning(#bounded, || #copy) }),
        None => quote!(#output #copy),
    };
    let (declarations, facts) = (probes.declarations(), probes.facts());
    let (decoys, refusals) =
        (method::decoys(&methods), method::refusals(methods.union(&functions)));
    let tokens = quote!({ let __id = #id; {
        use ::kernite::__private::{self as __kernite, in_scope::*};
        #(#items)*
        #resolutions
        #decoys
        #refusals
        static __SYNTAX: __kernite::syntax::Function = {
            use ::core::option::Option::{None, Some};
            use ::kernite::__private::syntax::*;
            Function {
                name: #name, module: ::core::module_path!(), file: ::core::file!(), line: #line,
                slots: #slots, is_library: #is_library,
                parameters: &[#(#parameters),*], body: #body,
            }
        };
        #declarations
        let _ = |#(#declared),*| #copy;
        let mut __facts = <__kernite::Facts as ::core::default::Default>::default();
        #facts
        // SAFETY: all come from one function, which rustc checks as it is written.
        unsafe { __kernite::Function::new(__id, &__SYNTAX, __facts) }
    }});
    Twin { tokens, siblings }
}
