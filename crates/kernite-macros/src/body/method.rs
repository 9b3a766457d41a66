//! Method calls. In the copy each goes to the method's stub; see `kernite_lang::expansion::lookup`.

use super::lowering::Lowering;
use super::probes::Probe;
use super::tokens::{line, stub_name};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{Expr, Ident};

/// How many pointers lookup is followed through, the receiver included: `&mut Local<T, N>`, the
/// `Local` and its array come before a slice.
const LOOKUP_DEPTH: usize = 3;

/// The inherent methods of std's types that have stubs. The name only says that the stub may have
/// to come before that of a marked trait; the receiver's type says whether it does.
const INHERENT: &str = "\
    abs abs_diff acos acosh asin asinh atan atan2 atanh cast_signed cast_unsigned cbrt ceil \
    checked_abs checked_add checked_add_signed checked_div checked_div_euclid checked_ilog2 \
    checked_mul checked_neg checked_next_power_of_two checked_pow checked_rem checked_rem_euclid \
    checked_shl checked_shr checked_sub clamp copysign cos cosh count_ones count_zeros div_ceil \
    div_euclid exp exp2 exp_m1 expect first floor fract get hypot ilog10 ilog2 is_empty \
    is_finite is_infinite is_multiple_of is_nan is_negative is_none is_normal is_positive \
    is_power_of_two is_sign_negative is_sign_positive is_some isqrt iter last leading_ones \
    leading_zeros len ln ln_1p log log10 log2 max midpoint min mul_add next_multiple_of \
    next_power_of_two or overflowing_add overflowing_mul overflowing_neg overflowing_sub pow \
    powf powi recip rem_euclid reverse_bits rotate_left rotate_right round round_ties_even \
    saturating_abs saturating_add saturating_add_signed saturating_div saturating_mul \
    saturating_neg saturating_pow saturating_sub signum sin sin_cos sinh split_at sqrt \
    swap_bytes tan tanh then_some to_be to_be_bytes to_bits to_degrees to_le to_le_bytes \
    to_ne_bytes to_radians trailing_ones trailing_zeros trunc unsigned_abs unwrap unwrap_or \
    wrapping_abs wrapping_add wrapping_add_signed wrapping_add_unsigned wrapping_div \
    wrapping_div_euclid wrapping_mul wrapping_neg wrapping_pow wrapping_rem wrapping_rem_euclid \
    wrapping_shl wrapping_shr wrapping_sub wrapping_sub_unsigned";

pub fn is_inherent(name: &Ident) -> bool {
    let name = name.to_string();
    INHERENT.split(' ').any(|inherent| inherent == name)
}

impl Lowering<'_> {
    pub fn method_call(&mut self, expr: &mut Expr) -> TokenStream {
        let Expr::MethodCall(call) = expr else { return quote!() };
        let (name, span) = (call.method.clone(), call.method.span());
        if matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident("self")) {
            self.siblings.push(name.clone());
        }
        self.methods.extend((!self.is_library).then(|| name.unraw()));
        let accesses = self.accesses(&call.receiver);
        let mut arguments = vec![self.expr(&mut call.receiver)];
        arguments.extend(call.args.iter_mut().map(|argument| self.value(argument)));

        let [receiver, resolved] = ["__receiver", "__resolved"].map(|name| Ident::new(name, span));
        let first_step = if is_inherent(&name) {
            quote!(#receiver)
        } else {
            quote_spanned!(span=> (*#receiver))
        };
        let syn::ExprMethodCall { receiver: written, turbofish, args, .. } = &*call;
        let stub = stub_name(&name);
        let permit =
            |call, access| quote_spanned!(span=> ::kernite::__private::permit_call(#call, #access));
        let stub = accesses.into_iter().fold(quote!(#first_step.#stub #turbofish(#args)), permit);
        let in_branch = (self.nesting > 0 && (name == "local" || name == "local_slice"))
            .then(|| quote_spanned!(span=> #resolved.in_branch();));
        let none_is_earlier =
            (!self.is_library).then(|| none_is_earlier(&name, &receiver, &resolved));
        let Probe { in_copy, in_facts } = self.probes.probe(span);
        let is_generic = self.is_generic();
        let is_named = match is_generic {
            _ if self.is_library => quote!(false),
            true => quote!({ #in_facts }.is_named_in_kernel()),
            false => quote!(true),
        };
        let proved = self.proved(&name);
        let target =
            self.fact(quote_spanned!(span=> method(#in_facts #proved, #is_named, #is_generic)));
        *expr = Expr::Verbatim(quote_spanned!(span=> ({
            let #receiver = ::kernite::__private::inherent(&#written);
            let #resolved = #stub;
            #in_branch
            #none_is_earlier
            #in_copy.method(#resolved)
        }).0));

        let (name, line) = (name.unraw().to_string(), line(span));
        quote!(Expr::MethodCall(Call { name: #name, target: #target, arguments: &[#(#arguments),*], line: #line }))
    }
}

/// A block that compiles only if lookup finds no method `name` before it gets to the stub.
fn none_is_earlier(name: &Ident, receiver: &Ident, resolved: &Ident) -> TokenStream {
    let span = name.span();
    let [steps, a, b, c] = ["__steps", "__a", "__b", "__c"].map(|name| Ident::new(name, span));
    let pointer = quote_spanned! {span=>
        let (#a, #b, #c, #steps) = #steps.next_in_kernel();
        let _: [__decoys::NoUnmarkedMethod; 3] = [#a.#name(), #b.#name(), #c.#name()];
    };
    let pointers = std::iter::repeat_n(pointer, LOOKUP_DEPTH);
    quote!({
        use __decoys::MustBeMarkedAsKernel as _;
        let #steps = #resolved.steps(&#receiver, __decoys::NoUnmarkedMethod);
        #(#pointers)*
    })
}

/// Stubs of these names that never apply, for the sake of the error where no other does.
pub fn refusals<'a>(names: impl Iterator<Item = &'a Ident>) -> Option<TokenStream> {
    let stubs: Vec<_> =
        names.map(|name| Ident::new(&stub_name(name).to_string(), Span::call_site())).collect();
    (!stubs.is_empty()).then(|| {
        quote! {
            trait __Callable { #(fn #stubs(&self) {})* }
            impl<T: __kernite::MarkedAsKernel + ?::core::marker::Sized> __Callable for T {}
        }
    })
}

/// The decoys of the methods with these names. rustc's errors show the names of the trait and type.
pub fn decoys(names: &BTreeSet<Ident>) -> Option<TokenStream> {
    let raw = |name: &Ident| Ident::new_raw(&name.to_string(), name.span());
    let names: Vec<_> = names.iter().map(raw).collect();
    (!names.is_empty()).then(|| {
        quote! {
            mod __decoys {
                pub struct NoUnmarkedMethod;

                impl NoUnmarkedMethod {
                    #(pub fn #names(self) -> Self { self })*
                }

                pub trait MustBeMarkedAsKernel: ::core::marker::Sized {
                    #(fn #names(self) -> NoUnmarkedMethod { NoUnmarkedMethod })*
                }

                impl<T> MustBeMarkedAsKernel for T {}
            }
        }
    })
}
