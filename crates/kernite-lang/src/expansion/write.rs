//! Makes a write to a by-value field a compile error.
//!
//! For `self.field` in a written place, the copy of the body has `member(&*self, &self.field)
//! .access()`. Method lookup prefers [`ByValue`] where it applies, and [`permit`] refuses that.

use super::callee::Resolution;
use super::data::Printable;
use super::probe::diverge;
use crate::KernelArgs;
use std::marker::PhantomData;

/// A field of type `F` in a struct of type `S`.
pub struct FieldOf<S: ?Sized, F: ?Sized>(PhantomData<S>, PhantomData<F>);

/// Coerces a reference to `self` to a reference to `Self`, however the method takes it.
pub fn receiver<S: ?Sized>(this: &S) -> &S {
    this
}

/// Names the types of a struct and of its field.
pub fn member<'a, S: ?Sized, F: ?Sized>(_: &S, _: &F) -> &'a FieldOf<S, F> {
    diverge()
}

/// A field of which each work-item has a copy.
#[derive(Debug)]
pub struct ByValueField;

/// Any other field.
#[derive(Debug)]
pub struct OtherField;

/// Applies to the by-value fields of kernels.
pub trait ByValue {
    /// Says so.
    fn access(&self) -> ByValueField {
        ByValueField
    }
}

impl<S: KernelArgs, F: Printable> ByValue for FieldOf<S, F> {}

/// Applies, one step of lookup later, to every field.
pub trait NotByValue {
    /// Says so.
    fn access(&self) -> OtherField {
        OtherField
    }
}

impl<S: ?Sized, F: ?Sized> NotByValue for &FieldOf<S, F> {}

/// A field that allows a use which `WRITES` or not.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write to a field that it holds by value",
    label = "every work-item has its own copy of this field",
    note = "copy it into a `let mut`, or make the field a `&mut` reference to write a result"
)]
pub trait Allows<const WRITES: bool> {}

#[diagnostic::do_not_recommend]
impl<const WRITES: bool> Allows<WRITES> for OtherField {}

#[diagnostic::do_not_recommend]
impl Allows<false> for ByValueField {}

/// Refuses a write to a by-value field.
pub fn permit(_: impl Allows<true>) {}

/// Refuses a `&mut self` method on a by-value field.
pub fn permit_call<R, C, S, const WRITES: bool, const OPAQUE: bool>(
    call: Resolution<R, C, S, WRITES, OPAQUE>,
    _: impl Allows<WRITES>,
) -> Resolution<R, C, S, WRITES, OPAQUE> {
    call
}
