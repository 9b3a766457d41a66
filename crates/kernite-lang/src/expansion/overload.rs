//! Lists the `#[kernel]` operators of a type, for code that has only a bound such as `T: Add`.
//!
//! rustc finds an `impl` only where the bounds in scope prove that it applies. So a type asks for
//! its operators where it is defined, and a generic one again wherever a body makes one.

use super::nominal::Generic;
use super::operator::{Marked, Operator, Question};
use super::probe::{Probe, probe};
use crate::facts::{Overload, Target};
use crate::syntax::Op;
use kernite_ir::Scalar;
use std::any::TypeId;
use std::marker::PhantomData;

type Found = Option<fn() -> Target>;

/// The operator `op`, if it has been `found`. Its second operand is a float of this many bits, or
/// with 0 of the first one's type.
pub const fn overload(op: Op, factor_bits: u32, found: Found) -> Option<Overload> {
    let factor = match factor_bits {
        32 => Some(Scalar::F32),
        64 => Some(Scalar::F64),
        _ => None,
    };
    match found {
        Some(target) => Some(Overload { op, factor, target }),
        None => None,
    }
}

impl<O, A: Operator<O, B, Marked>, B> Question<O, A, B> {
    /// There is such an operator.
    pub const FOUND: Found = Some(A::target);
}

/// Applies where there is not.
pub trait NotFound {
    /// There is none.
    const FOUND: Found = None;

    /// Nor is one offered.
    fn offered_in_kernel(&self) -> Found {
        None
    }
}

impl<O, A, B> NotFound for Question<O, A, B> {}

/// An operator whose `impl` is generic. Asking for any other could settle the type of a literal.
pub trait Offered<O, Rhs> {}

impl<O, A: Offered<O, B> + Operator<O, B, Marked>, B> Question<O, A, B> {
    /// There is such an operator.
    pub fn offered_in_kernel(self) -> Found {
        Some(A::target)
    }
}

impl<T: Generic> Probe<T> {
    /// The type is worth asking about.
    pub fn generic_in_kernel(self) -> Self {
        self
    }
}

/// Applies to the other types.
pub trait NotGeneric {
    /// It is not.
    fn generic_in_kernel(&self) -> Probe<()> {
        probe()
    }
}

impl<T> NotGeneric for Probe<T> {}

impl<T> Probe<T> {
    /// The identity of the type.
    pub fn id(self) -> TypeId {
        typeid::of::<T>()
    }

    /// The question of operator `O` on two values of the type.
    pub fn with_itself<O>(self, _: O) -> Question<O, T, T> {
        Question(PhantomData)
    }

    /// The question of operator `O` on the type and a `B`.
    pub fn with<B, O>(self, _: O) -> Question<O, T, B> {
        Question(PhantomData)
    }
}

impl<F, C, R> Probe<(F, C, R)> {
    /// A probe of the result of the call that this one caught.
    pub fn result(self) -> Probe<R> {
        probe()
    }
}

/// The overloads of a type: `of` its name, or `at` a probe of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __overloads {
    (of $ty:ty) => {
        const {
            use $crate::expansion::operator::{self, NotFound as _, Question, overload};
            &$crate::__overloads!(@all of $ty;
                BitAnd BitAnd, BitOr BitOr, BitXor BitXor, Shl Shl, Shr Shr, RemAssign RemAssign,
                BitAndAssign BitAndAssign, BitOrAssign BitOrAssign, BitXorAssign BitXorAssign,
                ShlAssign ShlAssign, ShrAssign ShrAssign, Not Not, Rem Rem, Default Default,)
        }
    };
    (at $facts:ident, $probe:expr) => {{
        use $crate::expansion::operator::{self, overload};
        let asked = $probe.generic_in_kernel();
        $facts.overloads(asked.id(), &$crate::__overloads!(@all at asked;));
    }};
    (@all $how:ident $subject:tt; $($rare:tt)*) => {
        $crate::__overloads!(@list $how $subject;
            [$($rare)* Add Add, Sub Sub, Mul Mul, Div Div, Neg Neg, AddAssign AddAssign,
                SubAssign SubAssign, MulAssign MulAssign, DivAssign DivAssign, Index Index,
                IndexMut IndexMut, Eq PartialEq, PartialCmp PartialOrd, Cmp Ord, Clone Clone,
                Next Iterator, NextBack DoubleEndedIterator, Len ExactSizeIterator, IntoIter IntoIterator,]
            [Mul f32 32, Mul f64 64, Div f32 32, Div f64 64,])
    };
    (@list of $ty:tt; [$($op:ident $mirror:ident,)*] [$($scale:ident $by:ident $bits:literal,)*]) => {[
        $(overload($crate::syntax::Op::$op, 0, <Question<operator::$mirror, $ty, $ty>>::FOUND),)*
        $(overload($crate::syntax::Op::$scale, $bits, <Question<operator::$scale, $ty, $by>>::FOUND),)*
    ]};
    (@list at $probe:tt; [$($op:ident $mirror:ident,)*] [$($scale:ident $by:ident $bits:literal,)*]) => {[
        $(overload($crate::syntax::Op::$op, 0, $probe.with_itself(operator::$mirror).offered_in_kernel()),)*
        $(overload($crate::syntax::Op::$scale, $bits, $probe.with::<$by, _>(operator::$scale).offered_in_kernel()),)*
    ]};
}

pub use __overloads as overloads;
