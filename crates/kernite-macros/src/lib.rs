//! The attribute and derives of kernite. They check the syntax, then expand; they never panic.
//!
//! This crate is internal to kernite; use the macros through `kernite`.

mod body;
mod companion;
mod conditions;
mod derive;
mod errors;
mod function_kernel;
mod hiding;
mod item;
mod library;
mod mirror;
mod options;
mod returned;

use proc_macro::TokenStream;

/// Lets devices run a function: the `run` of an `impl Kernel`, a free function, or the methods of
/// an `impl` block or a trait. On a struct or an enum, it lets them hold values of that type and use
/// the derives that are written after it.
///
/// The item stays as written. Whatever its bodies use that is not part of the kernel language is an
/// error, nearly always at compile time. Every function that they call must be marked too.
///
/// | Option | On | Effect |
/// | --- | --- | --- |
/// | `struct Name` | a function that first takes a `WorkItem` | declares a kernel `Name` that calls it, with a field for each other parameter |
/// | `relaxed_math` | a kernel | devices may fuse a product into a sum, flush subnormals, and divide and take roots within OpenCL's bounds |
/// | `fast_math` | a kernel | they may also reorder and approximate, and assume that there are no NaNs or infinities |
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

/// Lets a type lie in a kernel's fields: a `#[repr(C)]` or `#[repr(transparent)]` struct of elements,
/// or a `#[repr(u8)]` or `#[repr(u32)]` enum that has a variant 0 and only elements in its fields.
#[proc_macro_derive(Element, attributes(kernite))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(derive::element)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// What `#[kernel]` adds to a struct or an enum. A derive sees only the fields that `#[cfg]` leaves.
#[doc(hidden)]
#[proc_macro_derive(Marked, attributes(kernite))]
pub fn derive_marked(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(derive::marked).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `#[kernel]` for kernite's own library, which stands in for the items of other crates.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(name: TokenStream, item: TokenStream) -> TokenStream {
    library::expand(name.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
