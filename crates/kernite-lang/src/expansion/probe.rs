//! Catches types in the copy of a body.

use std::marker::PhantomData;

/// Opens the copy of a body. rustc types what follows it, but leaves it out of the borrow check.
pub fn diverge() -> ! {
    unreachable!("the copy of a kernel's body is only there to be type-checked")
}

/// Stands for a value of whatever type rustc infers.
pub fn any<T>() -> T {
    diverge()
}

/// Compiles only if both are the same function.
pub fn same<F>(_: &F, _: &F) {}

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

impl<T, const N: usize> Probe<[T; N]> {
    /// The length of the array.
    pub fn elements(self) -> usize {
        N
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

impl<A: ?Sized, B: ?Sized> Probe<(PhantomData<A>, PhantomData<B>)> {
    /// Catches the type of a comparison's first operand, which it only borrows.
    pub fn compared(self, operand: &A) -> &A {
        operand
    }

    /// Catches that of the second.
    pub fn compared_with(self, operand: &B) -> &B {
        operand
    }
}

impl<A: ?Sized, B> Probe<(PhantomData<A>, PhantomData<B>)> {
    /// [`Self::compared_with`] an operand that rustc may coerce.
    pub fn compared_with_value(self, operand: B) -> B {
        operand
    }
}

impl<V, R> Probe<(V, R)> {
    /// Catches the operand of a `?`, and stands for what it returns.
    pub fn residual(self, _: &V) -> R {
        diverge()
    }
}

/// Checks the copy of a body whose result has the bounds of what `bounded` points to.
pub fn returning<R>(_bounded: *mut R, _body: impl FnOnce() -> R) {}

macro_rules! batch {
    ($($part:ident)*) => {
        impl<$($part),*> Probe<($($part,)*)> {
            /// Takes this probe apart into a batch of 32.
            ///
            /// At each step rustc goes over all the types that it has yet to infer. A batch counts
            /// as one until it is opened, which keeps the time for a long body near linear.
            #[inline(always)]
            #[allow(clippy::type_complexity)]
            pub fn open(self) -> ($(Probe<$part>,)*) {
                ($(Probe::<$part>(PhantomData),)*)
            }
        }
    };
}

batch! {
    A0 A1 A2 A3 A4 A5 A6 A7 B0 B1 B2 B3 B4 B5 B6 B7 C0 C1 C2 C3 C4 C5 C6 C7 D0 D1 D2 D3 D4 D5 D6 D7
}
