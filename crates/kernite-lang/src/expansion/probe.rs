//! Catches types in the copy of a body.

use crate::facts::Target;
use std::marker::PhantomData;

/// Opens the copy of a body. rustc types what follows it, but leaves it out of the borrow check.
pub fn diverge() -> ! {
    unreachable!("the copy of a kernel's body is only there to be type-checked")
}

/// Holds the type that passes through it.
///
/// The value comes back in a tuple. Otherwise rustc would take the type that is expected of the
/// result for that of the argument, and coerce it before the probe sees it.
pub struct Probe<T>(PhantomData<fn() -> T>);

impl<T> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Probe<T> {}

/// A probe of a type that is still to be inferred.
#[inline(always)]
pub fn probe<T>() -> Probe<T> {
    Probe(PhantomData)
}

impl<T> Probe<T> {
    /// Catches the type of a value.
    pub fn is(self, value: T) -> (T,) {
        (value,)
    }
}

impl<A, B> Probe<(A, B)> {
    /// Catches the type of an operator's first operand.
    pub fn left(self, value: A) -> (A,) {
        (value,)
    }

    /// Catches the type of the place of a compound assignment.
    pub fn place(self, place: &mut A) -> &mut A {
        place
    }

    /// Catches the type of an operator's second operand.
    pub fn right(self, value: B) -> B {
        value
    }
}

impl<C> Probe<C> {
    /// Catches the callee of a call.
    pub fn call<R, const WRITES: bool>(self, _: Resolution<R, C, WRITES>) -> (R,) {
        diverge()
    }
}

/// The result of a stub: a call of `C` that gives an `R`, and that `WRITES` to its receiver or not.
pub struct Resolution<R, C, const WRITES: bool = false>(PhantomData<fn() -> (R, C)>);

/// The body of a stub, which settles its callee.
pub fn resolution<R, C, const WRITES: bool>() -> Resolution<R, C, WRITES> {
    diverge()
}

/// A type that stands for one instance of a function.
pub trait Callee {
    /// That function.
    fn target() -> Target;
}
