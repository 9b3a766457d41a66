//! Turns the types that probes caught into facts.

use super::callee::Callee;
use super::data::Data;
use super::operator::Operator;
use super::probe::Probe;
use crate::facts::{Fact, Hidden, Target, Type};
use std::marker::PhantomData;
use std::sync::Arc;

/// A constant that a path in a body can name: data, or a reference to a table.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "use numbers, `bool`, arrays, tuples, `Option`, and types with `#[derive(Clone, Copy, Element)]`"
)]
pub trait Constant<Marker> {
    /// Its fact.
    fn fact(&self) -> Fact;
}

#[diagnostic::do_not_recommend]
impl<T: Data> Constant<()> for T {
    fn fact(&self) -> Fact {
        let mut bits = Vec::new();
        self.encode(&mut bits);
        Fact::Constant(T::ty(), bits)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Constant<[(); 0]> for &[T] {
    fn fact(&self) -> Fact {
        table(self, Fact::Borrowed)
    }
}

fn table<T: Data>(entries: &[T], fact: fn(Type, Vec<u64>) -> Fact) -> Fact {
    let mut bits = Vec::new();
    entries.iter().for_each(|entry| entry.encode(&mut bits));
    fact(Type::Array(T::ty().into(), entries.len()), bits)
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Constant<[(); 1]> for &[T; N] {
    fn fact(&self) -> Fact {
        table(*self, Fact::Borrowed)
    }
}

/// Arrays of tuples and of `Option`s, which are not elements.
macro_rules! tables {
    ($([$($part:ident),*] $entry:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Data,)* const N: usize> Constant<[(); 2]> for [$entry; N] {
            fn fact(&self) -> Fact {
                table(self, Fact::Constant)
            }
        }
    )*};
}

tables! {
    [A] Option<A>;
    [A, B] (A, B);
    [A, B, C] (A, B, C);
    [A, B, C, D] (A, B, C, D);
}

/// The constant that a pattern names. Only the value that it is matched against says what a `None`
/// is an `Option` of, and any type will do.
pub struct InPattern<'a, T>(pub &'a T);

impl<'a> InPattern<'a, Option<()>> {
    /// The constant, which is a `None` of no known type.
    pub fn typed_in_kernel(self) -> &'a Option<()> {
        self.0
    }
}

/// Applies to a constant whose type is known.
pub trait AnyConstant<'a, T> {
    /// The constant.
    fn typed_in_kernel(self) -> &'a T;
}

impl<'a, T> AnyConstant<'a, T> for InPattern<'a, T> {
    fn typed_in_kernel(self) -> &'a T {
        self.0
    }
}

/// Asks what `T` is, if it is data.
pub struct Declared<T: ?Sized>(pub PhantomData<T>);

impl<T: Data> Declared<T> {
    /// It is this.
    pub fn type_in_kernel(self) -> Option<Type> {
        Some(T::ty())
    }
}

/// Applies to the other types.
pub trait NotData {
    /// It is no data.
    fn type_in_kernel(&self) -> Option<Type> {
        None
    }
}

impl<T: ?Sized> NotData for Declared<T> {}

/// The facts of a function, in the order of their ids. The methods stay out of line, so that a
/// large body costs the user's build little.
#[derive(Debug, Default)]
pub struct Facts(pub(super) Vec<Fact>);

impl Facts {
    /// Adds the type that `probe` caught.
    #[inline(never)]
    pub fn ty<T: Data>(&mut self, _: Probe<T>) {
        self.0.push(Fact::Type(T::ty()));
    }

    /// Adds the type of a parameter.
    pub fn declared(&mut self, ty: Option<Type>) {
        self.0.push(ty.map_or(Fact::Opaque, Fact::Type));
    }

    /// Adds a constant of the type that `probe` caught.
    #[inline(never)]
    pub fn constant<M, T: Constant<M>>(&mut self, _: Probe<T>, value: &T) {
        self.0.push(value.fact());
    }

    /// Adds the callee of the method call that `probe` caught. An inherent method can hide it only
    /// where the receiver `is_named`, and is no type parameter. The caller `is_generic` or not.
    #[inline(never)]
    pub fn method<S, C: Callee>(&mut self, _: Probe<(S, C)>, is_named: bool, is_generic: bool) {
        self.target(match (is_named, is_generic) {
            (true, true) => || C::target(None).unless(|hidden| hidden == Hidden::Always),
            (true, false) => || C::target(None).unless(|hidden| hidden != Hidden::Never),
            (false, _) => || C::target(None),
        });
    }

    /// Adds the callee of the function that `probe` caught.
    #[inline(never)]
    pub fn function<F, C: Callee>(&mut self, _: Probe<(F, C)>) {
        self.target(|| C::target(Some(typeid::of::<F>())));
    }

    /// Adds operator `O` on the types that `probe` caught.
    #[inline(never)]
    pub fn operator<O, M, A: Operator<O, B, M>, B>(&mut self, _: O, _: Probe<(A, B)>) {
        self.target(A::target);
    }

    /// Adds a target.
    #[inline(never)]
    pub fn target(&mut self, target: fn() -> Target) {
        self.0.push(Fact::Target(target));
    }

    /// Adds a text of the tuple of values that `probe` caught.
    pub fn format<T: Data + 'static>(&mut self, _: Probe<T>, format: fn(T) -> String) {
        self.0
            .push(Fact::Format(Arc::new(move |bits| format(T::decode(&mut bits.iter().copied())))));
    }
}
