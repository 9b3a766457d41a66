//! The two promises that an expansion makes about what it hands to the translator.
#![allow(unsafe_code)]

use super::collect::Facts;
use crate::KernelArgs;
use crate::facts::{Function, Hidden};
use crate::syntax;
use std::any::TypeId;
use std::marker::PhantomData;

impl Function {
    /// Joins the identity, the syntax and the facts of a function.
    ///
    /// # Safety
    /// All must come from one function that rustc accepted. The translator checks types and
    /// bounds itself, but relies on rustc for variables being initialised before they are read.
    pub unsafe fn new(id: TypeId, syntax: &'static syntax::Function, facts: Facts) -> Self {
        Self { id, syntax, facts: facts.0, hidden: Hidden::Never, provided: Vec::new() }
    }
}

/// How far a kernel's floats may be from Rust's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    /// Not at all.
    Strict,
    /// As `relaxed_math` allows.
    Relaxed,
    /// As `fast_math` allows.
    Fast,
}

/// The translation of the `run` of kernel `K`, not yet made.
pub struct Twin<K> {
    pub(crate) run: fn() -> Function,
    pub(crate) math: Math,
    kernel: PhantomData<fn(K) -> K>,
}

impl<K: KernelArgs> Twin<K> {
    /// Wraps the twin of `run`.
    ///
    /// # Safety
    /// It must be that of a method of `K` with the signature of `run`.
    pub unsafe fn new(run: fn() -> Function, math: Math) -> Self {
        Self { run, math, kernel: PhantomData }
    }
}

impl<K> std::fmt::Debug for Twin<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Twin").field("math", &self.math).finish_non_exhaustive()
    }
}
