//! Paths that are not called. Their types tell constants, variants and functions apart.

use super::callee::{Callee, Signature};
use super::data::{Data, Printable};
use super::nominal::Described;
use super::probe::{Probe, diverge};
use super::stand_in::{Construct, Standard};
use crate::facts::{Constant, Fact, Link};
use crate::types::Type;
use std::marker::PhantomData;

/// The value of a path that has no stub.
pub struct Path<'a, T>(&'a T);

/// `value`, which has the type that `probe` caught.
pub fn named<T>(_: Probe<T>, value: &T) -> Path<'_, T> {
    Path(value)
}

impl<T: Data> Path<'_, T> {
    /// It is a constant.
    pub fn fact_in_kernel(self) -> Fact {
        Fact::Constant(T::__type(), self.0.__constant())
    }
}

/// Applies, one step of lookup later, to an enum that may hold what no constant can.
pub trait NamedVariant {
    /// It is a variant without fields, or of no use.
    fn fact_in_kernel(&self) -> Fact;
}

impl<T: Described> NamedVariant for Path<'_, T> {
    fn fact_in_kernel(&self) -> Fact {
        match self.0.__variant() {
            variant if T::__nominal().variants[variant].fields.is_empty() => {
                Fact::Constant(Type::described::<T>(), Constant::Record(variant, Vec::new()))
            }
            _ => Fact::Opaque,
        }
    }
}

/// Applies, later still, to all else.
pub trait NamedConstructor<F> {
    /// It is a constructor, or an error.
    fn fact_in_kernel<M>(&mut self) -> Fact
    where
        F: Constructs<M>,
    {
        Fact::Link(F::link())
    }
}

impl<F> NamedConstructor<F> for Path<'_, F> {}

/// A function that gives a struct or an enum.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "use numbers, arrays, tuples, `Option`, `Result`, and structs and enums with `#[kernel]`"
)]
pub trait Constructs<Marker> {
    /// The way to its target.
    fn link() -> Link;
}

#[diagnostic::do_not_recommend]
impl<F: Signature<A, R>, A, R: Described> Constructs<(A, R)> for F {
    fn link() -> Link {
        Link::by_path::<F, Construct<R>>()
    }
}

/// A path that is spelled as those of functions are, and so has been given a stub.
pub struct Spelled<'a, F, C>(&'a F, PhantomData<C>);

/// `value`, which `probe` caught with the callee of its stub.
pub fn spelled<F, C, R>(_: Probe<(F, C, R)>, value: &F) -> Spelled<'_, F, C> {
    Spelled(value, PhantomData)
}

impl<T: Data, G> Spelled<'_, T, Standard<(), (), G, ()>> {
    /// It is a constant after all.
    pub fn fact_in_kernel(self) -> Fact {
        Path(self.0).fact_in_kernel()
    }
}

/// Applies, one step of lookup later, to functions.
pub trait SpelledFunction<F, C> {
    /// It is one.
    fn fact_in_kernel(&self) -> Fact
    where
        C: Callee,
    {
        Fact::Link(Link::by_path::<F, C>())
    }
}

impl<F, C> SpelledFunction<F, C> for Spelled<'_, F, C> {}

/// Asks what a path takes and gives.
pub struct Called<'a, F>(pub &'a F);

/// Applies to a function.
pub trait IsFunction<A, R>: Sized {
    /// Stands for its arguments and its result.
    fn signature_in_kernel(self) -> (A, R) {
        diverge()
    }
}

impl<F: Signature<A, R>, A, R> IsFunction<A, R> for Called<'_, F> {}

/// Applies, one step of lookup later, to a constant.
pub trait IsConstant {
    /// It has neither.
    fn signature_in_kernel(&self) -> ((), ()) {
        ((), ())
    }
}

impl<F> IsConstant for Called<'_, F> {}

/// A `T` behind any number of references, as a pattern looks through them.
pub trait Behind<T, Marker> {}

impl<T> Behind<T, ()> for T {}
impl<T, V: Behind<T, M> + ?Sized, M> Behind<T, (M,)> for &V {}
impl<T, V: Behind<T, M> + ?Sized, M> Behind<T, (M,)> for &mut V {}

impl<F, R> Probe<(F, R)> {
    /// Catches a constructor in a pattern. Only what that matches tells its type arguments.
    pub fn constructs<A, M>(self, _: F, _matched: &impl Behind<R, M>)
    where
        F: Signature<A, R>,
    {
    }
}

impl<F, R: Described> Probe<(F, R)> {
    /// The variant that the constructor makes.
    pub fn variant_in_kernel(self) -> Fact {
        R::__nominal().made_by(typeid::of::<F>()).map_or(Fact::Opaque, Fact::Variant)
    }
}

/// Applies, one step of lookup later, to a struct of arguments.
pub trait NoVariant {
    /// It has none.
    fn variant_in_kernel(&self) -> Fact {
        Fact::Opaque
    }
}

impl<T> NoVariant for Probe<T> {}

impl<F> Probe<F> {
    /// Catches a constant in a pattern, likewise.
    pub fn equals<M>(self, _: &F, _matched: &impl Behind<F, M>) {}
}

impl<T: Described + Printable> Probe<T> {
    /// The variant that a path before braces names. The host makes one of each, and asks `is_it`.
    pub fn braced_in_kernel(self, is_it: fn(&T) -> bool) -> Fact {
        let nominal = T::__nominal();
        let mut samples = nominal
            .tag
            .iter()
            .flat_map(|_| &nominal.variants)
            .map(|variant| T::__decode(&mut std::iter::once(variant.discriminant as u64)));
        samples.find(is_it).map_or(Fact::Opaque, |found| Fact::Variant(found.__variant()))
    }
}

/// Applies, one step of lookup later, to a type that the host cannot make.
pub trait NoSamples<T> {
    /// It is not known.
    fn braced_in_kernel(&self, _: fn(&T) -> bool) -> Fact {
        Fact::Opaque
    }
}

impl<T> NoSamples<T> for Probe<T> {}
