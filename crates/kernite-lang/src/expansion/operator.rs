//! Which operators a kernel may use on which types.
//!
//! std's traits have no room for stubs, so each has a mirror here: `A: Operator<Add, B, _>`.

use super::probe::Probe;
use crate::facts::Target;
use crate::{Integer, Number};
use std::marker::PhantomData;

/// Operator `O`, with an operand of type `Rhs`. `Marker` keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this operator on `{Self}`",
    label = "no `#[kernel]` implementation takes `{Self}` and `{Rhs}`",
    note = "put `#[kernel]` on the `impl` of the operator's trait; a derived `PartialEq` of a struct \
            does not count, so write it out or compare the fields"
)]
pub trait Operator<O, Rhs, Marker> {
    /// What it stands for.
    fn target() -> Target {
        Target::Builtin(None)
    }
}

/// The marker of the user's implementations.
#[derive(Debug)]
pub struct Marked;

/// The marker of the language's own, by the number of references on each side.
#[derive(Debug)]
pub struct Own<const LEFT: u8, const RIGHT: u8>;

/// A type whose comparisons the translator knows.
pub trait Comparable {}

macro_rules! comparable {
    ($($ty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Comparable for $ty {}
    )*};
}

comparable!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

impl<T: Comparable, const N: usize> Comparable for [T; N] {}
impl<T: Comparable> Comparable for Option<T> {}
impl<T: Comparable> Comparable for [T] {}
impl<T: Comparable + ?Sized> Comparable for &T {}
impl<T: Comparable + ?Sized> Comparable for &mut T {}

macro_rules! comparable_tuples {
    ($(($($part:ident),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($part: Comparable),*> Comparable for ($($part,)*) {}
    )*};
}

comparable_tuples! {
    () (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G)
    (A, B, C, D, E, F, G, H)
}

/// A number or a `bool`.
pub trait Primitive {}

impl<T: Number> Primitive for T {}
impl Primitive for bool {}

macro_rules! operators {
    ($($name:ident)*; $implementations:tt) => {$(
        #[doc = concat!("The operator `", stringify!($name), "`.")]
        #[derive(Debug)]
        pub struct $name;

        operators!(@own $name $implementations);
    )*};
    (@own $name:ident { $([$($generics:tt)*] $left:ty, $right:ty, $marker:ty;)* }) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<$name, $right, $marker> for $left {}
    )*};
}

operators! {
    Add Sub Mul Div Rem BitAnd BitOr BitXor AddAssign SubAssign MulAssign DivAssign RemAssign
    BitAndAssign BitOrAssign BitXorAssign Neg Not; {
        [T: Primitive] T, T, Own<0, 0>;
        [T: Primitive] T, &T, Own<0, 1>;
        [T: Primitive] &T, T, Own<1, 0>;
        [T: Primitive] &T, &T, Own<1, 1>;
    }
}

operators! {
    Shl Shr ShlAssign ShrAssign; {
        [T: Integer, U: Integer] T, U, Own<0, 0>;
        [T: Integer, U: Integer] T, &U, Own<0, 1>;
        [T: Integer, U: Integer] &T, U, Own<1, 0>;
        [T: Integer, U: Integer] &T, &U, Own<1, 1>;
    }
}

operators! {
    PartialEq PartialOrd; {
        [T: Comparable, U: Comparable] T, U, Own<0, 0>;
    }
}

operators!(Index IndexMut From Default; {});

#[diagnostic::do_not_recommend]
impl<T: Number + std::convert::From<U>, U: Primitive> Operator<From, U, Own<0, 0>> for T {
    fn target() -> Target {
        Target::Builtin(Some(T::__type()))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Primitive + crate::Element> Operator<Default, (), Own<0, 0>> for T {
    fn target() -> Target {
        Target::Builtin(Some(T::__type()))
    }
}

/// `&a == &b` compares what they point to.
#[diagnostic::do_not_recommend]
impl<T: Operator<PartialEq, U, Marked>, U> Operator<PartialEq, &U, Own<1, 1>> for &T {
    fn target() -> Target {
        T::target()
    }
}

/// Asks for an operator that generic code may be unable to name: `ask(op, probe).target_in_kernel()`.
pub struct Question<O, A, B>(PhantomData<(O, A, B)>);

/// The question of operator `O` on the types that `probe` caught.
pub fn ask<O, A, B>(_: O, _: Probe<(A, B)>) -> Question<O, A, B> {
    Question(PhantomData)
}

/// The answer where the bounds in scope prove that there is such an operator.
pub trait Known<Marker> {
    /// What it stands for.
    fn target_in_kernel(self) -> fn() -> Target;
}

impl<O, M, A: Operator<O, B, M>, B> Known<M> for Question<O, A, B> {
    fn target_in_kernel(self) -> fn() -> Target {
        A::target
    }
}

/// The answer otherwise, which method lookup comes to one step later.
pub trait Unknown {
    /// Leaves it to the operands' types.
    fn target_in_kernel(&self) -> fn() -> Target {
        || Target::Deferred
    }

    /// A compound assignment evaluates its place first.
    fn value_is_first(&self) -> bool {
        false
    }
}

impl<O, A, B> Unknown for Question<O, A, B> {}

/// A number or a `bool`, and no type parameter: no bound implies this.
pub trait Plain {}

macro_rules! plain {
    ($($ty:ty)*) => { $(impl Plain for $ty {})* };
}

plain!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

impl<O, A: Plain, B: Plain> Question<O, A, B> {
    /// Whether a compound assignment evaluates its value before its place. Rust does that only if
    /// it sees two primitives, before generics are filled in; otherwise it calls a method.
    pub fn value_is_first(self) -> bool {
        true
    }
}

/// The `operator` of a [`Nominal`](super::Nominal) for type `$ty`.
#[doc(hidden)]
#[macro_export]
macro_rules! __operators_of {
    ($ty:ty) => {
        $crate::__operators_of!($ty:
            Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr AddAssign SubAssign MulAssign DivAssign
            RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign Neg Not Index IndexMut)
    };
    ($ty:ty: $($name:ident)*) => {
        |op| {
            use $crate::expansion::operator::{self, Known as _, Unknown as _};
            use $crate::expansion::{Target, probe, syntax::Op};
            let target = match op {
                $(Op::$name => operator::ask(operator::$name, probe::<($ty, $ty)>()).target_in_kernel(),)*
                Op::Eq | Op::Ne => operator::ask(operator::PartialEq, probe::<($ty, $ty)>()).target_in_kernel(),
                _ => return ::core::option::Option::None,
            };
            ::core::option::Option::Some(target()).filter(|target| ::core::matches!(target, Target::Function(_)))
        }
    };
}

pub use __operators_of as operators_of;

/// Two variants of an enum, for asking the host how they compare.
pub struct Variants<'a, T>(pub &'a T, pub &'a T);

/// The answers for an enum that has the operators.
pub trait HostEq {
    /// `==`
    fn equal(self) -> Option<bool>;
}

/// The answers for an enum that has an order.
pub trait HostOrd {
    /// `<`
    fn less(self) -> Option<bool>;
}

impl<T: std::cmp::PartialEq> HostEq for Variants<'_, T> {
    fn equal(self) -> Option<bool> {
        Some(self.0 == self.1)
    }
}

impl<T: std::cmp::PartialOrd> HostOrd for Variants<'_, T> {
    fn less(self) -> Option<bool> {
        self.0.partial_cmp(self.1).map(std::cmp::Ordering::is_lt)
    }
}

/// The answers otherwise, which method lookup comes to one step later.
pub trait HostLacks {
    /// There is no `==`.
    fn equal(&self) -> Option<bool> {
        None
    }

    /// There is no `<`.
    fn less(&self) -> Option<bool> {
        None
    }
}

impl<T> HostLacks for Variants<'_, T> {}
