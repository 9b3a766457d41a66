//! The parts of std and of other crates that kernels can use, written in the kernel language.
//!
//! `#[library(Name)] impl Type` gives `Type` the stubs of its own methods, by way of a trait `Name`,
//! with these bodies as their twins. So each signature is std's. The values need not be: a type
//! such as `iter::Map` is only a disguise for one of the iterators in [`native`].

mod adapters;
mod consumers;
mod counted;
mod fallible;
#[cfg(any(feature = "glam", feature = "half", feature = "num-complex"))]
mod foreign;
pub(crate) mod native;
mod operators;
mod option;
mod parts;
mod peekable;
mod random;
mod result;
mod slice;
mod sort;
pub(crate) mod sources;
mod text;

pub use operators::{Operators, by_type};
pub use random::Rng;

/// The traits that hold the stubs.
pub mod in_scope {
    pub use super::adapters::Adapters as _;
    pub use super::consumers::Consumers as _;
    pub use super::fallible::FallibleConsumers as _;
    #[cfg(any(feature = "glam", feature = "half", feature = "num-complex"))]
    pub use super::foreign::in_scope::*;
    pub use super::option::{
        BoolMethods as _, NestedOptionMethods as _, OptionMethods as _,
        OptionOfReferenceMethods as _,
    };
    pub use super::parts::{ExactChunks as _, SliceParts as _};
    pub use super::peekable::{PeekableAdapter as _, PeekableMethods as _};
    pub use super::result::{OrderingMethods as _, ResultMethods as _};
    pub use super::slice::{ArrayMethods as _, SliceContents as _};
    pub use super::sort::SliceOrder as _;
    pub use super::text::{
        AsciiBytes as _, AsciiChars as _, AsciiSlices as _, CharMethods as _, StrMethods as _,
    };
}
