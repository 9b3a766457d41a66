//! Turns the types that probes caught into facts.

use super::callee::Callee;
use super::data::{Data, Printable};
use super::nominal::Described;
use super::operator::{self, Operator};
use super::probe::Probe;
use crate::facts::{Fact, Hidden, Link, Overload, Target};
use crate::syntax::Mutability;
use crate::types::{Form, Type};
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

/// Asks what `T` is.
pub struct Declared<T: ?Sized>(pub PhantomData<T>);

impl<T: Data> Declared<T> {
    /// It is data.
    pub fn type_in_kernel(self) -> Fact {
        Fact::Type(T::__type())
    }
}

/// Applies, one step of lookup later, to the other structs and enums.
pub trait DeclaredNominal {
    /// It is that.
    fn type_in_kernel(&self) -> Fact;
}

impl<T: Described> DeclaredNominal for Declared<T> {
    fn type_in_kernel(&self) -> Fact {
        Fact::Type(Type::described::<T>())
    }
}

/// Applies, later still, to the other types.
pub trait NotData {
    /// It is not known.
    fn type_in_kernel(&mut self) -> Fact {
        Fact::Opaque
    }
}

impl<T: ?Sized> NotData for Declared<T> {}

impl<A, B> Probe<(Option<A>, Option<B>)> {
    /// This `?` has no error to convert.
    pub fn conversion_in_kernel(self) -> fn() -> Target {
        || Target::Deferred
    }
}

impl<A, B, E> Probe<(Result<A, E>, Result<B, E>)> {
    /// This `?` leaves its error as it is.
    pub fn conversion_in_kernel(self) -> fn() -> Target {
        || Target::Deferred
    }
}

/// Applies, one step of lookup later, to a `?` from an error `E` to an error `F`.
pub trait Converts<E, F> {
    /// It goes through `From`.
    fn conversion_in_kernel<M>(&self) -> fn() -> Target
    where
        F: Operator<operator::From, E, M>,
    {
        F::target
    }
}

impl<A, B, E, F> Converts<E, F> for Probe<(Result<A, E>, Result<B, F>)> {}

/// The references around a type, outermost first. No bound tells them in generic code, but the name
/// of each instance does.
pub(super) fn references(name: &'static str) -> impl Iterator<Item = Mutability> {
    let layers = std::iter::successors(name.strip_prefix('&'), |rest| {
        rest.trim_start_matches("'_ ").trim_start_matches("mut ").strip_prefix('&')
    });
    layers.map(|rest| match rest.trim_start_matches("'_ ").starts_with("mut ") {
        true => Mutability::Mutable,
        false => Mutability::Shared,
    })
}

impl Link {
    pub(super) fn by_path<F, C: Callee>() -> Self {
        Self {
            target: C::target,
            named: Some(typeid::of::<F>()),
            tolerates: Hidden::Always,
            receiver: None,
        }
    }
}

/// The facts of a function, in the order of their ids. The methods stay out of line, so that a
/// large body costs the user's build little.
#[derive(Debug, Default)]
pub struct Facts(pub(super) Vec<Fact>);

impl Facts {
    /// Adds a fact.
    #[inline(never)]
    pub fn push(&mut self, fact: Fact) {
        self.0.push(fact);
    }

    /// Adds the type that `probe` caught.
    #[inline(never)]
    pub fn ty<T: Data>(&mut self, _: Probe<T>) {
        self.push(Fact::Type(T::__type()));
    }

    /// Adds the struct or enum that `probe` caught.
    #[inline(never)]
    pub fn nominal<T: Described>(&mut self, _: Probe<T>) {
        self.push(Fact::Type(Type::packed(Form::of::<T>(), [])));
    }

    /// Adds the depth of the pointer that `probe` caught.
    #[inline(never)]
    pub fn depth<T: ?Sized>(&mut self, _: Probe<(PhantomData<T>, ())>) {
        self.add_depth(type_name::<T>());
    }

    /// Adds a constant of the type that `probe` caught.
    #[inline(never)]
    pub fn constant<T: Data>(&mut self, _: Probe<T>, value: &T) {
        self.push(Fact::Constant(T::__type(), value.__constant()));
    }

    /// Adds the callee of the method call that `probe` caught. An inherent method can hide it only
    /// where the receiver `is_named`, and is no type parameter. The caller `is_generic` or not.
    #[inline(never)]
    pub fn method<S, C: Callee>(&mut self, _: Probe<(S, C)>, is_named: bool, is_generic: bool) {
        self.add_method(C::target, type_name::<S>(), is_named, is_generic);
    }

    /// Adds the callee of the function that `probe` caught.
    #[inline(never)]
    pub fn function<F, C: Callee, R>(&mut self, _: Probe<(F, C, R)>) {
        self.push(Fact::Link(Link::by_path::<F, C>()));
    }

    /// Adds operator `O` on the types that `probe` caught.
    #[inline(never)]
    pub fn operator<O, M, A: Operator<O, B, M>, B>(&mut self, _: O, _: Probe<(A, B)>) {
        self.target(A::target);
    }

    /// Adds comparison `O` on the types that `probe` caught.
    #[inline(never)]
    pub fn comparison<O, M, A: Operator<O, B, M> + ?Sized, B: ?Sized>(
        &mut self,
        _: O,
        _: Probe<(PhantomData<A>, PhantomData<B>)>,
    ) {
        self.target(A::target);
    }

    /// Adds a target.
    #[inline(never)]
    pub fn target(&mut self, target: fn() -> Target) {
        self.push(Fact::Target(target));
    }

    /// Adds the operators that have been found for the type with this identity.
    #[inline(never)]
    pub fn overloads(&mut self, id: TypeId, found: &[Option<Overload>]) {
        self.push(Fact::Overloads(id, found.iter().flatten().copied().collect()));
    }

    /// Adds a text of the tuple of values that `probe` caught.
    pub fn format<T: Printable + 'static>(&mut self, _: Probe<T>, format: fn(T) -> String) {
        let format = move |bits: &[u64]| format(T::__decode(&mut bits.iter().copied()));
        self.push(Fact::Format(T::__type(), Arc::new(format)));
    }

    fn add_depth(&mut self, name: &'static str) {
        self.push(Fact::Depth(references(name).count()));
    }

    fn add_method(
        &mut self,
        target: fn(Option<TypeId>) -> Target,
        receiver: &'static str,
        is_named: bool,
        is_generic: bool,
    ) {
        let tolerates = match (is_named, is_generic) {
            (true, true) => Hidden::OutsideGenericCode,
            (true, false) => Hidden::Never,
            (false, _) => Hidden::Always,
        };
        let receiver = references(receiver).next();
        self.push(Fact::Link(Link { target, named: None, tolerates, receiver }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Mutability::{Mutable, Shared};

    #[test]
    fn the_name_of_a_type_shows_the_references_around_it() {
        assert!(references(type_name::<&mut &&mut [&u8]>()).eq([Mutable, Shared, Mutable]));
        assert_eq!(references(type_name::<(&u8,)>()).count(), 0);
        assert_eq!(references(std::any::type_name_of_val(&<&u8>::clone)).count(), 0);
    }
}
