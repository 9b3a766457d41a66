//! What a stub tells of a call.

use super::data::Data;
use super::probe::{Probe, diverge};
use crate::facts::Target;
use std::any::TypeId;
use std::marker::PhantomData;

/// The result of a stub: a call of `C` that gives an `R`. The `self` of a method has the type
/// `Receiver`, and the method `WRITES` through it or not.
pub struct Resolution<R, C, Receiver = (), const WRITES: bool = false>(
    PhantomData<fn(Receiver, C) -> R>,
);

/// The body of a stub, which settles its callee.
pub fn resolution<R, C, Receiver, const WRITES: bool>() -> Resolution<R, C, Receiver, WRITES> {
    diverge()
}

impl<S, C> Probe<(S, C)> {
    /// Catches the `self` and the callee of a method call.
    pub fn method<R, const WRITES: bool>(self, _: Resolution<R, C, S, WRITES>) -> (R,) {
        diverge()
    }
}

impl<F, C> Probe<(F, C)> {
    /// Catches the function that a path names, and the callee of its stub. Giving both the same
    /// arguments and result gives them the same generics.
    pub fn function<R, S, const WRITES: bool>(self, _: &F, _: R, _: Resolution<R, C, S, WRITES>) {}
}

/// A pointer to a function without parameters.
pub trait Returns {
    /// What it gives.
    type Result;
}

impl<R> Returns for fn() -> R {
    type Result = R;
}

/// The identity of a function: each has a type of its own.
pub fn function_id<F>(_: &F) -> TypeId {
    typeid::of::<F>()
}

/// Whether an associated item is something other than the `()` that stands in for a missing one.
pub fn exists<F>(item: &F) -> bool {
    function_id(item) != function_id(&())
}

/// A type that stands for one instance of a function.
pub trait Callee {
    /// That function. If the call is by a path, `named` is the function that rustc finds there,
    /// and the target is [`Target::Unmarked`] unless it is this one.
    fn target(named: Option<TypeId>) -> Target;
}

impl Target {
    /// This target, unless it is a marked function other than the one that is `named`.
    #[must_use]
    pub fn if_named(self, named: Option<TypeId>) -> Self {
        match &self {
            Self::Function(function) => {
                let id = function.id;
                self.if_same(named, id)
            }
            _ => self,
        }
    }

    /// This target, which stands for `function`, unless another one is `named`.
    pub(crate) fn if_same(self, named: Option<TypeId>, function: TypeId) -> Self {
        if named.is_none_or(|named| named == function) { self } else { Self::Unmarked }
    }
}

/// The callee of a method whose name and arguments say it all. Only std's own types have such
/// stubs, and no method of the user's can come before theirs in a path.
#[derive(Debug)]
pub struct Builtin;

impl Callee for Builtin {
    fn target(_: Option<TypeId>) -> Target {
        Target::Builtin(None)
    }
}

/// The callee of a method that also needs the type `T`.
pub struct Producing<T>(PhantomData<T>);

impl<T: Data> Callee for Producing<T> {
    fn target(_: Option<TypeId>) -> Target {
        Target::Builtin(Some(T::ty()))
    }
}

/// Writes stubs from signatures in which [`Resolution`] is spelled out.
macro_rules! stubs {
    ($(
        fn $name:ident $([$($generics:tt)*])? ($($parameters:tt)*) -> $result:ty
        $(where [$($bounds:tt)*])?;
    )*) => {
        pastey::paste! {$(
            #[doc(hidden)]
            #[allow(non_snake_case, clippy::wrong_self_convention, clippy::type_complexity)]
            fn [<$name _marked_as_kernel>]$(<$($generics)*>)?($($parameters)*) -> $result
            $(where $($bounds)*)?
            {
                $crate::expansion::probe::diverge()
            }
        )*}
    };
}

pub(crate) use stubs;
