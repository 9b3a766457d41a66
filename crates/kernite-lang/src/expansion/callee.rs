//! What a stub tells of a call.

use super::data::Data;
use super::probe::{Probe, diverge};
use crate::facts::Target;
use std::any::TypeId;
use std::marker::PhantomData;

/// The result of a stub: a call of `C` that gives an `R`. The `self` of a method has the type
/// `Receiver`, and the method `WRITES` through it or not. An `OPAQUE` result is an `impl Trait`.
pub struct Resolution<R, C, Receiver = (), const WRITES: bool = false, const OPAQUE: bool = false>(
    PhantomData<fn(Receiver, C) -> R>,
);

/// The body of a stub, which settles its callee, and by `result` any `impl Trait` that it gives.
pub fn resolution<R, C, Receiver, const WRITES: bool, const OPAQUE: bool>(
    _result: R,
) -> Resolution<R, C, Receiver, WRITES, OPAQUE> {
    diverge()
}

impl<S, C> Probe<(S, C)> {
    /// Catches the `self` and the callee of a method call.
    pub fn method<R, const WRITES: bool, const OPAQUE: bool>(
        self,
        _: Resolution<R, C, S, WRITES, OPAQUE>,
    ) -> (R,) {
        diverge()
    }
}

impl<F, C, R> Probe<(F, C, R)> {
    /// Catches the function that a path names, the callee of its stub and its result. Giving both
    /// the same arguments and result gives them the same generics.
    pub fn function<Q, S, const WRITES: bool, const OPAQUE: bool>(
        self,
        _: &F,
        _: R,
        _: Resolution<Q, C, S, WRITES, OPAQUE>,
    ) where
        Opacity<OPAQUE>: Agrees<R, Q>,
    {
    }

    /// The same for a path that is not called, and for that of its stub.
    pub fn function_value<A, Q, S, const WRITES: bool, const OPAQUE: bool>(
        self,
        _: &F,
        _: impl Signature<A, Resolution<Q, C, S, WRITES, OPAQUE>>,
    ) where
        F: Signature<A, R>,
        Opacity<OPAQUE>: Agrees<R, Q>,
    {
    }
}

/// Whether a result is an `impl Trait`.
pub struct Opacity<const OPAQUE: bool>;

/// A function and its stub have one result, except that each has an `impl Trait` of its own.
pub trait Agrees<R, Q> {}

impl<R> Agrees<R, R> for Opacity<false> {}
impl<R, Q> Agrees<R, Q> for Opacity<true> {}

/// A function that takes the tuple `A` and gives an `R`.
pub trait Signature<A, R> {}

macro_rules! signatures {
    () => {
        #[diagnostic::do_not_recommend]
        impl<Z: FnOnce() -> R, R> Signature<(), R> for Z {}
    };
    ($first:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<Z: FnOnce($first, $($rest),*) -> R, R, $first, $($rest),*> Signature<($first, $($rest),*), R> for Z {}
        signatures!($($rest)*);
    };
}

signatures!(A B C D E F G H I J K L M N O P);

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
            Self::Function(function) if !function.syntax.is_library => {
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
        Target::Builtin(Some(T::__type()))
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
