//! Which operators a kernel may use on which types.
//!
//! std's traits have no room for stubs, so each has a mirror here: `A: Operator<Add, B, _>`.

use super::data::Data;
use super::probe::Probe;
use crate::facts::Target;
use crate::syntax::Op;
use crate::types::{Form, Type};
use crate::{Integer, Number};
use std::marker::PhantomData;

pub use super::overload::*;

/// Operator `O`, with an operand of type `Rhs`. `Marker` keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this operator on `{Self}`",
    label = "no `#[kernel]` implementation takes `{Self}` and `{Rhs}`",
    note = "put `#[kernel]` on the `impl` of the operator's trait, or on the type before its derives"
)]
pub trait Operator<O, Rhs: ?Sized, Marker> {
    /// What it stands for.
    fn target() -> Target {
        Target::Builtin(None)
    }
}

/// The marker of the implementations that are functions.
#[derive(Debug)]
pub struct Marked;

/// The marker of the language's own, by the number of references on each side.
#[derive(Debug)]
pub struct Own<const LEFT: u8, const RIGHT: u8>;

/// The marker of a derived comparison.
#[derive(Debug)]
pub struct Derived;

/// The marker of a comparison of references, to what compares by the marker `M`.
#[derive(Debug)]
pub struct Through<M>(M);

/// A type that has `==` and `<` with itself, if its parts do.
pub trait Comparable {}

/// An array, or what is compared as one.
pub trait Sequence {}

/// A number, a `bool` or a `char`.
pub trait Primitive: Data {}

/// An integer of any size.
pub trait Whole: Data {}

macro_rules! implement {
    ($($name:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $name for $ty {}
    )*)*};
}

implement! {
    Primitive: [T: Number] T, [] bool, [] char, [] i128, [] u128;
    Whole: [T: Integer] T, [] i128, [] u128;
    Sequence: [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [] str;
    Comparable: [] bool, [] char, [] f32, [] f64, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize,
        [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [T] std::ops::Range<T>, [] (), [A] (A,),
        [A, B] (A, B), [A, B, C] (A, B, C), [A, B, C, D] (A, B, C, D), [A, B, C, D, E] (A, B, C, D, E),
        [A, B, C, D, E, F] (A, B, C, D, E, F), [A, B, C, D, E, F, G] (A, B, C, D, E, F, G),
        [A, B, C, D, E, F, G, H] (A, B, C, D, E, F, G, H);
}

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
        [T: Whole, U: Whole] T, U, Own<0, 0>;
        [T: Whole, U: Whole] T, &U, Own<0, 1>;
        [T: Whole, U: Whole] &T, U, Own<1, 0>;
        [T: Whole, U: Whole] &T, &U, Own<1, 1>;
    }
}

operators! {
    PartialEq PartialOrd; {
        [T: Comparable] T, T, Own<0, 0>;
        [T: Sequence + ?Sized, U: Sequence + ?Sized] T, U, Own<2, 2>;
        [T, U, const N: usize] [T; N], &[U], Own<0, 1>;
        [T, U, const N: usize] [T; N], &mut [U], Own<0, 1>;
        [T, U, const N: usize] &[T], [U; N], Own<1, 0>;
        [T, U, const N: usize] &mut [T], [U; N], Own<1, 0>;
    }
}

operators! {
    Index IndexMut From TryFrom Default Ord Clone Iterator DoubleEndedIterator ExactSizeIterator
    IntoIterator Sum Product; {}
}

/// `&a == &b` compares what they point to.
macro_rules! through {
    ($($name:ident: $left:ty, $right:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Operator<$name, U, M> + ?Sized, U: ?Sized, M> Operator<$name, $right, Through<M>> for $left {
            fn target() -> Target {
                T::target()
            }
        }
    )*};
}

through! {
    PartialEq: &T, &U; PartialEq: &T, &mut U; PartialEq: &mut T, &U; PartialEq: &mut T, &mut U;
    PartialOrd: &T, &U; PartialOrd: &mut T, &mut U;
}

/// The conversions that need only the type that they produce.
macro_rules! conversions {
    ($($name:ident[$($generics:tt)*]: $from:ty => $to:ty, $marker:ty, $produced:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operator<$name, $from, $marker> for $to {
            fn target() -> Target {
                Target::Builtin(Some($produced))
            }
        }
    )*};
}

conversions! {
    From[T: Primitive + std::convert::From<U>, U: Primitive]: U => T, Own<0, 0>, T::__type();
    TryFrom[T: Whole, U: Whole]: U => T, Own<0, 0>, T::__type();
    TryFrom[T, const N: usize]: &[T] => [T; N], Own<1, 0>, array(N);
    TryFrom[T, const N: usize]: &mut [T] => [T; N], Own<1, 0>, array(N);
    TryFrom[T, const N: usize]: &[T] => &[T; N], Own<1, 1>, Type::packed(Form::Tuple, [array(N)]);
    TryFrom[T, const N: usize]: &mut [T] => &mut [T; N], Own<1, 1>, Type::packed(Form::Tuple, [array(N)]);
}

fn array(len: usize) -> Type {
    Type::Array(Type::Open.into(), len)
}

/// Asks for an operator that generic code may be unable to name: `ask(op, probe).target_in_kernel()`.
pub struct Question<O, A, B>(pub(super) PhantomData<(O, A, B)>);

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

/// [`Known`], of a comparison.
pub trait KnownComparison<Marker> {
    /// What it stands for.
    fn comparison_in_kernel(self) -> fn() -> Target;
}

impl<O, M, A: Operator<O, B, M> + ?Sized, B: ?Sized> KnownComparison<M>
    for Question<O, PhantomData<A>, PhantomData<B>>
{
    fn comparison_in_kernel(self) -> fn() -> Target {
        A::target
    }
}

/// The answer otherwise, which method lookup comes to one step later.
pub trait Unknown {
    /// Leaves it to the operands' types.
    fn target_in_kernel(&self) -> fn() -> Target {
        || Target::Deferred
    }

    /// So does this.
    fn comparison_in_kernel(&self) -> fn() -> Target {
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

plain!(bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

impl<O, A: Plain, B: Plain> Question<O, A, B> {
    /// Whether a compound assignment evaluates its value before its place. Rust does that only if
    /// it sees two primitives, before generics are filled in; otherwise it calls a method.
    pub fn value_is_first(self) -> bool {
        true
    }
}

/// Whether `op` on the variants of an enum goes by their `discriminants`. `host` has its `==` and
/// `<` on the variants at two positions.
pub fn goes_by_discriminant(
    op: Op,
    discriminants: &[u32],
    host: fn(Op, usize, usize) -> Option<bool>,
) -> bool {
    let positions = || 0..discriminants.len();
    positions().flat_map(|a| positions().map(move |b| (a, b))).all(|(a, b)| match op {
        Op::Clone => true,
        Op::Eq => host(Op::Eq, a, b) == Some(a == b),
        Op::PartialCmp | Op::Cmp => host(Op::Lt, a, b) == Some(discriminants[a] < discriminants[b]),
        _ => false,
    })
}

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
