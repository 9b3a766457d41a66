//! What the expansions of `#[kernel]` and the derives call. Nothing else should.
//!
//! A macro sees no types, so a twin asks rustc. It holds a copy of the body in a closure that is
//! never called, in which each literal, cast, operator and call passes through a [`Probe`]. rustc
//! types the copy exactly as it types the original, and so types the probes; the rest of the twin
//! then turns each probe into a [`Fact`].
//!
//! In the copy, a call of `f` becomes a call of its *stub* `f_marked_as_kernel`. The stub has the
//! signature of `f`, so rustc resolves it in the same way, and its result names the twin of `f`.
//! What has no stub cannot be called, which is a compile error at the user's own tokens.
#![allow(unsafe_code)]

mod data;
mod methods;
pub mod operator;
mod probe;
pub mod syntax;
mod write;

pub use crate::args::{Argument, Field, Hold, Shape};
pub use crate::ty::{Member, Nominal, Type};
pub use data::{Copied, Data};
pub use methods::*;
pub use probe::*;
pub use write::*;

use crate::KernelArgs;
use std::marker::PhantomData;

/// A function as the translator needs it.
#[derive(Debug)]
pub struct Function {
    pub(crate) syntax: &'static syntax::Function,
    pub(crate) facts: Vec<Fact>,
}

impl Function {
    /// Joins a function's syntax and its facts.
    ///
    /// # Safety
    /// Both must come from one function that rustc accepted. The translator checks types and
    /// bounds itself, but relies on rustc for variables being initialised before they are read.
    pub unsafe fn new(syntax: &'static syntax::Function, facts: Facts) -> Self {
        Self { syntax, facts: facts.0 }
    }
}

/// What a call or an operator stands for.
#[derive(Debug)]
pub enum Target {
    /// A `#[kernel]` function.
    Function(Function),
    /// What the language itself gives that name or sign, with the type that it produces if the
    /// arguments do not tell.
    Builtin(Option<Type>),
    /// A function of the language, by its module and its name.
    Intrinsic(&'static str, &'static str),
    /// An operator of generic code, which the types of its operands supply.
    Deferred,
}

/// The translation of the `run` of kernel `K`, not yet made.
pub struct Twin<K> {
    pub(crate) run: fn() -> Function,
    pub(crate) fast_math: bool,
    kernel: PhantomData<fn(K) -> K>,
}

impl<K: KernelArgs> Twin<K> {
    /// Wraps the twin of `run`.
    ///
    /// # Safety
    /// It must be that of a method of `K` with the signature of `run`.
    pub unsafe fn new(run: fn() -> Function, fast_math: bool) -> Self {
        Self { run, fast_math, kernel: PhantomData }
    }
}

impl<K> std::fmt::Debug for Twin<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Twin").field("fast_math", &self.fast_math).finish_non_exhaustive()
    }
}

/// Defines functions that the translator knows, each with the companion that holds its stub.
macro_rules! intrinsics {
    ($module:literal; $(
        $(#[$doc:meta])*
        pub fn $name:ident[$($generics:tt)*]($($argument:ident: $ty:ty),*) -> $result:ty $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline]
        #[allow(clippy::unused_unit)]
        pub fn $name<$($generics)*>($($argument: $ty),*) -> $result $body

        #[doc(hidden)]
        #[derive(Debug)]
        #[allow(non_camel_case_types)]
        pub struct $name {}

        #[doc(hidden)]
        impl $name {
            pub fn marked_as_kernel<$($generics)*>($(_: $ty),*) -> $crate::expansion::Call<$result, Self> {
                $crate::expansion::diverge()
            }
        }

        impl $crate::expansion::UsesLoopsInsteadOfRecursion for $name {}

        impl $crate::expansion::Callee for $name {
            fn target() -> $crate::expansion::Target {
                $crate::expansion::Target::Intrinsic($module, stringify!($name))
            }
        }
    )*};
}

pub(crate) use intrinsics;

/// Stands for the functions of `std::cmp` and `std::mem` in the copy of a body.
pub mod standard {
    use crate::Integer;

    intrinsics! {
        "std";

        /// `std::cmp::min`
        pub fn min[T: Integer](a: T, b: T) -> T { a.min(b) }
        /// `std::cmp::max`
        pub fn max[T: Integer](a: T, b: T) -> T { a.max(b) }
        /// `std::mem::swap`
        pub fn swap[T](a: &mut T, b: &mut T) -> () { std::mem::swap(a, b) }
        /// `std::mem::replace`
        pub fn replace[T](place: &mut T, value: T) -> T { std::mem::replace(place, value) }
    }
}
