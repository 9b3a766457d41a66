//! The stubs of the methods of std's traits, which any type may have.

use super::callee::{Builtin, Callee, Resolution, function_id, stubs};
use super::collect::references;
use super::data::Data;
use super::operator::{self, Operator};
use crate::facts::{Function, Target};
use std::any::{TypeId, type_name};
use std::cmp::Ordering;
use std::iter::{Product, Sum};
use std::marker::PhantomData;

/// The callee of a method of one of std's traits.
pub struct Mirrored<T, O, Rhs, M>(PhantomData<(T, O, Rhs, M)>);

impl<T: Operator<O, Rhs, M>, O, Rhs, M> Callee for Mirrored<T, O, Rhs, M> {
    fn target(named: Option<TypeId>) -> Target {
        T::target().if_named(named)
    }
}

/// The callee of `into`, which is the `from` of its result.
pub struct Converted<T, U, M>(PhantomData<(T, U, M)>);

impl<T: Into<U>, U: Operator<operator::From, T, M>, M> Callee for Converted<T, U, M> {
    fn target(named: Option<TypeId>) -> Target {
        U::target().if_same(named, function_id(&<T as Into<U>>::into))
    }
}

/// The callee of `try_into`.
pub struct Tried<T, U, M>(PhantomData<(T, U, M)>);

impl<T: TryInto<U>, U: Operator<operator::TryFrom, T, M>, M> Callee for Tried<T, U, M> {
    fn target(named: Option<TypeId>) -> Target {
        U::target().if_same(named, function_id(&<T as TryInto<U>>::try_into))
    }
}

/// The callee of `default`. Unless that is marked, the host runs it, as it does a constant.
pub struct Defaulted<T>(PhantomData<T>);

impl<T: Data + Default> Callee for Defaulted<T> {
    fn target(named: Option<TypeId>) -> Target {
        let on_host = || T::default().__constant();
        Target::Default(T::__type(), on_host).if_same(named, function_id(&<T as Default>::default))
    }
}

/// The methods of `From`, `Into`, their fallible forms and `Default`.
pub trait ConversionMethods: Sized {
    stubs! {
        fn from[U, M](_: U) -> Resolution<Self, Mirrored<Self, operator::From, U, M>>;
        fn into[U, M](self) -> Resolution<U, Converted<Self, U, M>, Self>;
        fn try_from[U, M](_: U) -> Resolution<Result<Self, Self::Error>, Mirrored<Self, operator::TryFrom, U, M>>
            where [Self: TryFrom<U>];
        fn try_into[U, M](self) -> Resolution<Result<U, Self::Error>, Tried<Self, U, M>, Self>
            where [Self: TryInto<U>];
        fn default() -> Resolution<Self, Defaulted<Self>>;
    }
}

impl<T> ConversionMethods for T {}

/// The callee of `clone`.
pub struct Cloned<T>(PhantomData<T>);

impl<T: Clone> Callee for Cloned<T> {
    fn target(named: Option<TypeId>) -> Target {
        match references(type_name::<T>()).next() {
            Some(_) => Target::Intrinsic("std", "identity"),
            None => Target::Builtin(None),
        }
        .if_same(named, function_id(&<T as Clone>::clone))
    }
}

/// The method of `Clone`.
pub trait CloneMethods: Clone {
    stubs! {
        fn clone(&self) -> Resolution<Self, Cloned<Self>, &Self>;
    }
}

impl<T: Clone> CloneMethods for T {}

/// The method of `PartialOrd` that no operator stands for.
pub trait PartialOrdMethods: PartialOrd {
    stubs! {
        fn partial_cmp(&self, _: &Self) -> Resolution<Option<Ordering>, Builtin, &Self>;
    }
}

impl<T: PartialOrd + ?Sized> PartialOrdMethods for T {}

/// The methods of `Ord`.
pub trait OrdMethods: Ord {
    stubs! {
        fn cmp(&self, _: &Self) -> Resolution<Ordering, Builtin, &Self>;
        fn min(self, _: Self) -> Resolution<Self, Builtin, Self> where [Self: Sized];
        fn max(self, _: Self) -> Resolution<Self, Builtin, Self> where [Self: Sized];
        fn clamp(self, _: Self, _: Self) -> Resolution<Self, Builtin, Self> where [Self: Sized];
    }
}

impl<T: Ord + ?Sized> OrdMethods for T {}

/// The method of `IntoIterator`.
pub trait IntoIteratorMethods: IntoIterator + Sized {
    stubs! {
        fn into_iter(self) -> Resolution<Self::IntoIter, Builtin, Self>;
    }
}

impl<T: IntoIterator> IntoIteratorMethods for T {}

/// The method of `ExactSizeIterator`.
pub trait ExactSizeMethods: ExactSizeIterator {
    stubs! {
        fn len(&self) -> Resolution<usize, Builtin, &Self>;
    }
}

impl<I: ExactSizeIterator> ExactSizeMethods for I {}

/// A sum or a product `O` of items of type `A`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot add up or multiply `{A}` into `{Self}`",
    note = "put `#[kernel]` on the `impl` of `Sum` or `Product`, or write a `fold`"
)]
pub trait Accumulates<O, A> {
    /// The function that makes it of the items of an `I`.
    fn function<I: Iterator<Item = A>>() -> Function;
}

/// The callee that makes the sum or product `S` of the items of an `I`.
pub struct Accumulated<O, I, S>(PhantomData<(O, I, S)>);

impl<O, I: Iterator, S: Accumulates<O, I::Item>> Callee for Accumulated<O, I, S> {
    fn target(_: Option<TypeId>) -> Target {
        Target::Function(S::function::<I>())
    }
}

/// The methods of `Iterator` that their result's type implements.
pub trait TotalMethods: Iterator + Sized {
    stubs! {
        fn sum[S: Sum<Self::Item>](self) -> Resolution<S, Accumulated<operator::Sum, Self, S>, Self>;
        fn product[P: Product<Self::Item>](self) -> Resolution<P, Accumulated<operator::Product, Self, P>, Self>;
    }
}

impl<I: Iterator> TotalMethods for I {}
