//! The stubs of the functions that are called by a plain name and have no `#[kernel]`: constructors,
//! and a few of std's.
//!
//! The copy matches a value against `name { .. }`, which gives it the type of the function's
//! companion, of the tuple struct or of the enum. The stub is a method of that value. It takes the
//! arguments as a tuple, and the function twice: as it is called, and with its generics left open.

use super::callee::{Callee, Resolution, function_id};
use super::data::Data;
use super::probe::diverge;
use crate::Integer;
use crate::facts::{Target, Type};
use std::any::TypeId;
use std::marker::PhantomData;
use std::{cmp, mem};

/// The callee that makes the tuple struct `T`.
pub struct Construct<T>(PhantomData<T>);

impl<T: Data> Callee for Construct<T> {
    fn target(named: Option<TypeId>) -> Target {
        let ty = T::ty();
        let Type::Record(record) = &ty else { return Target::Unmarked };
        match record.kind.nominal().and_then(|nominal| nominal.constructor) {
            Some(constructor) => Target::Constructor(ty).if_same(named, constructor),
            None => Target::Unmarked,
        }
    }
}

/// Applies to whatever has no stub of its own.
pub trait StructConstructor: Sized {
    /// The stub of a tuple struct.
    fn stub_in_kernel<A, F>(&self, _: A, _: (F, F)) -> Resolution<Self, Construct<Self>> {
        diverge()
    }
}

impl<T> StructConstructor for T {}

/// The callee that makes an `Option<T>`.
pub struct ConstructSome<T>(PhantomData<T>);

impl<T> Callee for ConstructSome<T> {
    fn target(named: Option<TypeId>) -> Target {
        Target::Intrinsic("std", "Some").if_same(named, function_id(&Some::<T>))
    }
}

/// Applies to `Option`, whose value need not be data.
pub trait SomeConstructor<T>: Sized {
    /// The stub of `Some`, under any name.
    fn stub_in_kernel<F>(self, _: (T,), _: (F, F)) -> Resolution<Self, ConstructSome<T>> {
        diverge()
    }
}

impl<T> SomeConstructor<T> for Option<T> {}

/// Takes the place of a missing companion.
#[derive(Debug)]
pub struct NoCompanion {}

/// The same, for a call that gives a type argument.
pub struct NoGenericCompanion<T> {
    argument: PhantomData<T>,
}

macro_rules! stand_ins {
    ($($name:ident $(<$parameter:ident>)?),*) => {$(
        impl$(<$parameter>)? $name$(<$parameter>)? {
            /// The stub of any function without a companion.
            pub fn stub_in_kernel<A, F, G, M, R>(self, _: A, _: (F, G)) -> Resolution<R, Standard<A, G, M>> {
                diverge()
            }
        }
    )*};
}

stand_ins!(NoCompanion, NoGenericCompanion<T>);

/// The callee of the function of std that takes the arguments `A`; `G` is another instance of it.
pub struct Standard<A, G, M>(PhantomData<(A, G, M)>);

impl<A: Callable<G, M>, G, M> Callee for Standard<A, G, M> {
    fn target(named: Option<TypeId>) -> Target {
        let found = A::functions().into_iter().find(|&(_, id)| named == Some(id));
        found.map_or(Target::Unmarked, |(name, _)| Target::Intrinsic("std", name))
    }
}

/// A type that no function of the user's mentions.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Witness;

/// The arguments of the functions of std that a kernel can call.
///
/// A function's identity is known only when the kernel is translated. But one that does not also
/// take a [`Witness`] is not as generic as std's, so nearly every other is refused by rustc.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not marked `#[kernel]`",
    note = "put `#[kernel]` on its definition; of std's functions, a kernel can call \
            `std::cmp::{{min, max}}` on integers, and `std::mem::{{swap, replace}}`"
)]
pub trait Callable<G, Marker> {
    /// Those functions, with their names.
    fn functions() -> Vec<(&'static str, TypeId)>;
}

#[diagnostic::do_not_recommend]
impl<T: Integer, G: Fn(Witness, Witness) -> Witness> Callable<G, [(); 0]> for (T, T) {
    fn functions() -> Vec<(&'static str, TypeId)> {
        vec![("min", function_id(&cmp::min::<T>)), ("max", function_id(&cmp::max::<T>))]
    }
}

#[diagnostic::do_not_recommend]
impl<T, G: Fn(&'static mut Witness, &'static mut Witness)> Callable<G, [(); 1]>
    for (&mut T, &mut T)
{
    fn functions() -> Vec<(&'static str, TypeId)> {
        vec![("swap", function_id(&mem::swap::<T>))]
    }
}

#[diagnostic::do_not_recommend]
impl<T, G: Fn(&'static mut Witness, Witness) -> Witness> Callable<G, [(); 2]> for (&mut T, T) {
    fn functions() -> Vec<(&'static str, TypeId)> {
        vec![("replace", function_id(&mem::replace::<T>))]
    }
}

/// What no function is.
pub trait Impossible {}

/// With a second candidate, rustc gives the trait's own message and not a mismatch of signatures.
#[diagnostic::do_not_recommend]
impl<A, G: Impossible> Callable<G, ()> for A {
    fn functions() -> Vec<(&'static str, TypeId)> {
        Vec::new()
    }
}
