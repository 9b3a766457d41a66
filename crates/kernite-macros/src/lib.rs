//! The attribute and derives of kernite. They check the syntax, then expand; they never panic.
//!
//! This crate is internal to kernite; use the macros through `kernite`.

mod body;
mod companion;
mod derive;
mod errors;
mod hiding;
mod item;
mod mirror;

use proc_macro::TokenStream;

/// Lets devices run a function: the `run` of an `impl Kernel`, a free function, or the methods of
/// an `impl` block or a trait.
///
/// The item stays as written. Whatever its bodies use that is not part of the kernel language is an
/// error, nearly always at compile time. Every function that they call must be marked too.
///
/// `#[kernel(fast_math)]`, on an `impl Kernel`, lets devices fuse and approximate float operations
/// and assume that there are no NaNs or infinities.
///
/// A marked free function takes its name among types as well as among values, so it cannot share
/// that name with a module in the same scope.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(options.into(), item.into()).into()
}

/// Describes the fields of a kernel, or of a struct that is nested in one.
#[proc_macro_derive(KernelArgs)]
pub fn derive_kernel_args(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(derive::kernel_args)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Lets kernels use a `#[repr(C)]` struct of elements, or a `#[repr(u32)]` enum without fields that
/// has a variant 0.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(derive::element)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
