//! The values that cross between the host and a body: constants one way, printed values the other.

use crate::facts::Constant;
use crate::types::{Form, Type};
use kernite_ir::Scalar;
use std::marker::PhantomData;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

/// The canonical bits of scalars, in the order of their type.
pub type Bits<'a> = &'a mut dyn Iterator<Item = u64>;

/// A type whose constants a kernel can hold. Any `Element` bound brings these items into scope, so
/// their names keep out of users' way.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not kernel data",
    note = "use numbers, arrays, tuples, `Option`, `Result`, and structs and enums with `#[kernel]`"
)]
pub trait Data {
    #[doc(hidden)]
    fn __type() -> Type;
    #[doc(hidden)]
    fn __constant(&self) -> Constant;
}

/// Data without references, which the host can put together again.
pub trait Printable: Data + Sized {
    #[doc(hidden)]
    fn __decode(bits: Bits<'_>) -> Self;
}

/// Implements both for types that are one or two scalars.
macro_rules! scalars {
    ($($($ty:ty)*: $type:expr, $constant:expr, $decode:expr;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            fn __type() -> Type {
                $type(<$ty>::default())
            }

            fn __constant(&self) -> Constant {
                $constant(*self)
            }
        }

        impl Printable for $ty {
            fn __decode(bits: Bits<'_>) -> Self {
                $decode(&mut || bits.next().unwrap_or(0))
            }
        }
    )*)*};
}

type Next<'a> = &'a mut dyn FnMut() -> u64;

scalars! {
    i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64: number_type, number, decode_number;
    bool: |_| Type::Scalar(Scalar::Bool), |it| Constant::Scalar(u64::from(it)), |next: Next| next() & 1 == 1;
    char: |_| Type::packed(Form::Char, [u32::__type()]),
        |it| Constant::Record(0, vec![number(u32::from(it))]),
        |next: Next| char::from_u32(next() as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    u128: |_| Type::packed(Form::Wide, [u64::__type(), u64::__type()]), wide, decode_wide;
    i128: |_| Type::packed(Form::Wide, [i64::__type(), u64::__type()]),
        |it| wide(it as u128), |next| decode_wide(next) as i128;
}

fn number_type<T: crate::number::Sealed>(_: T) -> Type {
    Type::Scalar(T::__SCALAR)
}

fn number<T: crate::number::Sealed>(number: T) -> Constant {
    Constant::Scalar(number.__canonical())
}

fn decode_number<T: crate::number::Sealed>(next: Next) -> T {
    T::__from_canonical(next())
}

fn wide(number: u128) -> Constant {
    Constant::Record(0, [number >> 64, number].map(|word| Constant::Scalar(word as u64)).into())
}

fn decode_wide(next: Next) -> u128 {
    u128::from(next()) << 64 | u128::from(next())
}

#[diagnostic::do_not_recommend]
impl<T: Data, const N: usize> Data for [T; N] {
    fn __type() -> Type {
        Type::Array(T::__type().into(), N)
    }

    fn __constant(&self) -> Constant {
        Constant::Array(self.iter().map(T::__constant).collect())
    }
}

impl<T: Printable, const N: usize> Printable for [T; N] {
    fn __decode(bits: Bits<'_>) -> Self {
        std::array::from_fn(|_| T::__decode(bits))
    }
}

macro_rules! references {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $target:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Data for &$ty {
            fn __type() -> Type {
                Type::Open
            }

            fn __constant(&self) -> Constant {
                let $this: &$ty = self;
                Constant::Reference(Box::new($target))
            }
        }
    )*};
}

references! {
    [T: Data] T, |target| (T::__type(), target.__constant());
    [T: Data] [T], |elements| table(elements);
    [] str, |text| table(text.as_bytes());
}

fn table<T: Data>(entries: &[T]) -> (Type, Constant) {
    let constant = Constant::Array(entries.iter().map(T::__constant).collect());
    (Type::Array(T::__type().into(), entries.len()), constant)
}

macro_rules! tuples {
    ($(($($part:ident),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Data),*> Data for ($($part,)*) {
            fn __type() -> Type {
                Type::packed(Form::Tuple, [$($part::__type()),*])
            }

            #[allow(non_snake_case)]
            fn __constant(&self) -> Constant {
                let ($($part,)*) = self;
                Constant::Record(0, vec![$($part.__constant()),*])
            }
        }

        impl<$($part: Printable),*> Printable for ($($part,)*) {
            #[allow(unused_variables, clippy::unused_unit)]
            fn __decode(bits: Bits<'_>) -> Self {
                ($($part::__decode(bits),)*)
            }
        }
    )*};
}

tuples! {
    () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G)
    (A, B, C, D, E, F, G, H)
}

/// Implements `Data` for a type that is a tuple to the translator, but for its form.
macro_rules! like_tuples {
    ($([$($generics:tt)*] $ty:ty: $form:expr, $parts:ty, |$this:pat_param| $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Data for $ty {
            fn __type() -> Type {
                let Type::Record(tuple) = <$parts>::__type() else { unreachable!() };
                Type::packed($form, tuple.members.iter().map(|member| member.ty.clone()))
            }

            fn __constant(&self) -> Constant {
                let $this = self.clone();
                <$parts>::__constant(&$value)
            }
        }
    )*};
}

const HALF_OPEN: Form = Form::Range { is_inclusive: false, is_reversed: false };
const CLOSED: Form = Form::Range { is_inclusive: true, is_reversed: false };

like_tuples! {
    [T: ?Sized] PhantomData<T>: Form::Tuple, (), |_| ();
    [] RangeFull: HALF_OPEN, ((), (), (), ()), |_| ((), (), (), ());
    [T: Data + Clone] Range<T>: HALF_OPEN, (T, T, (), ()), |it| (it.start, it.end, (), ());
    [T: Data + Clone] RangeFrom<T>: HALF_OPEN, (T, (), (), bool), |it| (it.start, (), (), false);
    [T: Data + Clone] RangeTo<T>: HALF_OPEN, ((), T, (), ()), |it| ((), it.end, (), ());
    [T: Data + Clone] RangeToInclusive<T>: CLOSED, ((), T, (), ()), |it| ((), it.end, (), ());
    [T: Data + Clone] RangeInclusive<T>: CLOSED, (T, T, (), bool),
        |it| (it.start().clone(), it.end().clone(), (), false);
}

/// Looks through references to the data that `println!` prints.
pub trait Copied: Printable {
    /// Stands for a copy of `self`.
    fn printed_in_kernel(&self) -> Self {
        super::probe::diverge()
    }
}

impl<T: Printable> Copied for T {}
