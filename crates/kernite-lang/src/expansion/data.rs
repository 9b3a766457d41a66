//! The values that cross between the host and a body: constants one way, printed values the other.

use crate::facts::{Kind, Type};
use crate::{Element, element};
use kernite_ir::Scalar;

/// An element, or a tuple or an `Option` of data.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "use numbers, `bool`, arrays, tuples, `Option`, and types with `#[derive(Clone, Copy, Element)]`"
)]
pub trait Data: Sized {
    /// Its type.
    fn ty() -> Type;
    /// Appends the canonical bits of its scalars.
    fn encode(&self, bits: &mut Vec<u64>);
    /// Takes its scalars from `bits`.
    fn decode(bits: &mut dyn Iterator<Item = u64>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Data for T {
    fn ty() -> Type {
        T::__type()
    }

    fn encode(&self, bits: &mut Vec<u64>) {
        element::encode(self, bits);
    }

    fn decode(bits: &mut dyn Iterator<Item = u64>) -> Self {
        element::decode(bits)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Data for Option<T> {
    fn ty() -> Type {
        Type::packed(Kind::Option, [Type::Scalar(Scalar::Bool), T::ty()])
    }

    fn encode(&self, bits: &mut Vec<u64>) {
        bits.push(self.is_some().into());
        match self {
            Some(value) => value.encode(bits),
            None => bits.resize(bits.len() + T::ty().scalars(), 0),
        }
    }

    fn decode(bits: &mut dyn Iterator<Item = u64>) -> Self {
        bool::decode(bits).then_some(T::decode(bits))
    }
}

macro_rules! tuples {
    ($(($($part:ident),*))*) => {$(
        #[allow(non_snake_case, unused_variables, clippy::unused_unit)]
        #[diagnostic::do_not_recommend]
        impl<$($part: Data),*> Data for ($($part,)*) {
            fn ty() -> Type {
                Type::packed(Kind::Tuple, [$($part::ty()),*])
            }

            fn encode(&self, bits: &mut Vec<u64>) {
                let ($($part,)*) = self;
                $($part.encode(bits);)*
            }

            fn decode(bits: &mut dyn Iterator<Item = u64>) -> Self {
                ($($part::decode(bits),)*)
            }
        }
    )*};
}

tuples! {
    () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G)
    (A, B, C, D, E, F, G, H)
}

/// Looks through references to the data that `println!` prints.
pub trait Copied: Data {
    /// Stands for a copy of `self`.
    fn printed_in_kernel(&self) -> Self {
        super::probe::diverge()
    }
}

impl<T: Data> Copied for T {}
