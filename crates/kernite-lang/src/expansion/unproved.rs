//! Conversions and defaults in generic code. Its bounds name only std's traits, which prove no
//! mirror, but the identity of a type still tells whether it is a primitive.

use super::callee::{Callee, function_id};
use super::data::Data;
use super::operator;
use super::probe::{Probe, probe};
use super::traits::{Converted, Defaulted, Mirrored};
use crate::facts::Target;
use std::any::TypeId;

/// A probe of a call, by a path or as a method.
pub trait OfCall {
    /// What the stub names.
    type Callee;
    /// The probe of the same call, to another callee.
    type With<C>;
}

impl<S, C> OfCall for (S, C) {
    type Callee = C;
    type With<D> = (S, D);
}

impl<F, C, R> OfCall for (F, C, R) {
    type Callee = C;
    type With<D> = (F, D, R);
}

impl<P: OfCall<Callee: Callee>> Probe<P> {
    /// The bounds prove the callee.
    pub fn proved_in_kernel(self) -> Self {
        self
    }
}

/// Applies, one step of lookup later, where they do not.
pub trait NotProved<P: OfCall> {
    /// It is left to the types' identities.
    fn proved_in_kernel(&self) -> Probe<P::With<Unproved<P::Callee>>> {
        probe()
    }
}

impl<P: OfCall> NotProved<P> for Probe<P> {}

/// The callee `C`, where nothing proves it.
pub struct Unproved<C>(C);

impl<T: Into<U>, U> Callee for Unproved<Converted<T, U, ()>> {
    fn target(named: Option<TypeId>) -> Target {
        conversion::<T, U>().if_same(named, function_id(&<T as Into<U>>::into))
    }
}

impl<T, U: From<T>> Callee for Unproved<Mirrored<U, operator::From, T, ()>> {
    fn target(named: Option<TypeId>) -> Target {
        conversion::<T, U>().if_same(named, function_id(&<U as From<T>>::from))
    }
}

impl<T: Default> Callee for Unproved<Defaulted<T>> {
    fn target(named: Option<TypeId>) -> Target {
        let refusal = "generic code has the `default` only of a primitive; add the bound `Element`";
        default_of(typeid::of::<T>())
            .unwrap_or(Target::Refused(refusal))
            .if_same(named, function_id(&<T as Default>::default))
    }
}

fn conversion<T, U>() -> Target {
    let ids = [typeid::of::<T>(), typeid::of::<U>()];
    match ids.map(default_of) {
        _ if ids[0] == ids[1] => Target::Intrinsic("std", "identity"),
        [Some(_), Some(Target::Default(ty, _))] => Target::Builtin(Some(ty)),
        _ => Target::Refused(
            "generic code can convert only between primitives; convert in the caller",
        ),
    }
}

/// The default of the primitive with this identity.
fn default_of(id: TypeId) -> Option<Target> {
    macro_rules! among {
        ($($ty:ty)*) => {$(
            if id == TypeId::of::<$ty>() {
                return Some(Target::Default(<$ty>::__type(), || <$ty>::default().__constant()));
            }
        )*};
    }
    among!(bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
    None
}
