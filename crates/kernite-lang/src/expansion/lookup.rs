//! Makes the lookup of a method's stub agree with that of the method.
//!
//! rustc tries a receiver of type `X` as `X`, `&X` and `&mut X`, then does the same with what `X`
//! points to. At each of these *steps* an inherent method comes before those of traits.

use super::callee::Resolution;
use super::probe::{Probe, diverge};
use crate::{Local, LocalSlice};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// A receiver of type `X`, one step early.
///
/// The stubs of std's inherent methods have to be in traits. Implementing those for this type too
/// puts them before the stubs of the user's traits, as the methods themselves are.
pub struct Inherent<X: ?Sized>(PhantomData<X>);

/// Stands for `receiver`.
pub fn inherent<X: ?Sized>(_receiver: &X) -> Inherent<X> {
    diverge()
}

impl<X: ?Sized> Deref for Inherent<X> {
    type Target = X;

    fn deref(&self) -> &X {
        diverge()
    }
}

impl<X: ?Sized> DerefMut for Inherent<X> {
    fn deref_mut(&mut self) -> &mut X {
        diverge()
    }
}

/// The steps from `X` up to, but without, the `Found` at which there is a stub.
///
/// The copy calls the method on a value of each of these types, with a decoy of that name in scope
/// for every type. That compiles only if no real method, which would be unmarked, is there too.
/// A `Spare`, on which the decoy always wins, fills the places that have no step.
pub struct Steps<X: ?Sized, Found, Spare>(PhantomData<(Found, Spare, X)>);

impl<R, C, Found, const WRITES: bool, const OPAQUE: bool> Resolution<R, C, Found, WRITES, OPAQUE> {
    /// The steps that come before this stub.
    pub fn steps<X: ?Sized, Spare>(&self, _: &Inherent<X>, _: Spare) -> Steps<X, Found, Spare> {
        diverge()
    }
}

/// The last three places: these steps, and then none.
type Last<A, B, Spare> = (A, B, Spare, Steps<Spare, Spare, Spare>);

impl<X, Spare> Steps<X, X, Spare> {
    /// There are none left.
    pub fn next_in_kernel(self) -> Last<Spare, Spare, Spare> {
        diverge()
    }
}

impl<X, Spare> Steps<X, &X, Spare> {
    /// There is one left.
    pub fn next_in_kernel(self) -> Last<X, Spare, Spare> {
        diverge()
    }
}

impl<'a, X, Spare> Steps<X, &'a mut X, Spare> {
    /// There are two left.
    pub fn next_in_kernel(self) -> Last<X, &'a X, Spare> {
        diverge()
    }
}

impl<T, Found, Spare> Steps<[T], Found, Spare> {
    /// A slice ends the lookup, and cannot be passed by value.
    pub fn next_in_kernel(self) -> Last<Spare, Spare, Spare> {
        diverge()
    }
}

impl<Found, Spare> Steps<str, Found, Spare> {
    /// So does a string.
    pub fn next_in_kernel(self) -> Last<Spare, Spare, Spare> {
        diverge()
    }
}

/// Applies where the stub is found only beyond `X`.
pub trait Further<X: Pointer, Found, Spare>: Sized {
    /// The three steps of `X`, and those of what it points to.
    fn next_in_kernel<'a>(self) -> (X, &'a X, &'a mut X, Steps<X::Target, Found, Spare>) {
        diverge()
    }
}

impl<X: Pointer, Found, Spare> Further<X, Found, Spare> for Steps<X, Found, Spare> {}

/// Applies, one step of lookup later, where only a `Deref` says that `X` leads to a slice or an
/// array, as in generic code. The translator takes no value of the user's for either.
pub trait ToElements<X: Deref, Found, Spare> {
    /// The three steps of `X`, and those of its elements.
    fn next_in_kernel<'a>(&self) -> (X, &'a X, &'a mut X, Steps<X::Target, Found, Spare>) {
        diverge()
    }
}

impl<X: Deref<Target: Elements>, Found, Spare> ToElements<X, Found, Spare>
    for Steps<X, Found, Spare>
{
}

/// A slice or an array.
pub trait Elements {}

impl<T> Elements for [T] {}
impl<T, const N: usize> Elements for [T; N] {}

/// Applies, later still, where `X` has another `Deref` of the user's.
pub trait NoFurther<X, Spare> {
    /// Says that it is no [`Pointer`].
    fn next_in_kernel(&mut self) -> Last<Spare, Spare, Spare>
    where
        X: Pointer,
    {
        diverge()
    }
}

impl<X, Found, Spare> NoFurther<X, Spare> for Steps<X, Found, Spare> {}

/// A type that the translator looks through as rustc does.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot reach a method through the `Deref` of `{Self}`",
    label = "this method belongs to what `{Self}` dereferences to",
    note = "call it on the field that holds that value"
)]
pub trait Pointer {
    /// What lookup tries next.
    type Target: ?Sized;
}

macro_rules! pointers {
    ($([$($generics:tt)*] $pointer:ty => $target:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Pointer for $pointer {
            type Target = $target;
        }
    )*};
}

pointers! {
    [T: ?Sized] &T => T;
    [T: ?Sized] &mut T => T;
    [T: ?Sized] Box<T> => T;
    [T: ?Sized] Arc<T> => T;
    [T] Vec<T> => [T];
    [T, const N: usize] [T; N] => [T];
    [T, const N: usize] Local<T, N> => [T; N];
    [T] LocalSlice<T> => [T];
}

/// A type that may have inherent methods, or a reference to one. No bound implies this, so it tells
/// such a type from a type parameter. `ELEMENT` keeps the two derives apart on one type.
pub trait Named<const ELEMENT: bool> {}

macro_rules! named {
    ($([$($generics:tt)*] $ty:ty;)*) => { $(impl<$($generics)*> Named<true> for $ty {})* };
}

named! {
    [] bool; [] i8; [] i16; [] i32; [] i64; [] isize; [] u8; [] u16; [] u32; [] u64; [] usize;
    [] f32; [] f64; [T, const N: usize] [T; N];
}

impl<T: Named<ELEMENT>, const ELEMENT: bool> Named<ELEMENT> for &T {}
impl<T: Named<ELEMENT>, const ELEMENT: bool> Named<ELEMENT> for &mut T {}

impl<S: Named<true>, C> Probe<(S, C)> {
    /// The receiver of this method call is [`Named`].
    pub fn is_named_in_kernel(self) -> bool {
        true
    }
}

/// Applies, one step of lookup later, to a struct of arguments.
pub trait NamedArguments {
    /// It is [`Named`].
    fn is_named_in_kernel(&self) -> bool {
        true
    }
}

impl<S: Named<false>, C> NamedArguments for Probe<(S, C)> {}

/// Applies, later still, to the other receivers.
pub trait Unnamed {
    /// It is not.
    fn is_named_in_kernel(&mut self) -> bool {
        false
    }
}

impl<T> Unnamed for Probe<T> {}
