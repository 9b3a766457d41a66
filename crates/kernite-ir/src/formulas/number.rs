//! Lets a formula be written with operators, each of which emits one instruction.

use super::format::{Format, bits, sign_bit};
use crate::{Compare, Scalar};
use std::cell::RefCell;
use std::ops;

/// A backend's number for one of its registers, which may hold a float or an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

/// One instruction, on floats or on integers of their size, which wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the others are the operations of their names")]
pub enum Step {
    /// These bits.
    Constant(u64),
    Add,
    Sub,
    Mul,
    Div,
    MulAdd,
    Sqrt,
    Trunc,
    /// `if a < b { a } else { b }`, also with NaNs.
    Min,
    /// `if a > b { a } else { b }`, also with NaNs.
    Max,
    And,
    Xor,
    ShiftLeft(u8),
    ShiftRight(u8),
    /// `if a op b { x } else { y }`
    Pick(Compare),
}

/// A backend.
pub trait Emit {
    /// Emits `step` on operands of type `ty`, and gives its result.
    fn emit(&mut self, step: Step, ty: Scalar, operands: &[Register]) -> Register;
}

/// Hides the lifetime of a backend's borrow.
pub(super) trait Shared {
    fn emit(&self, step: Step, ty: Scalar, operands: &[Register]) -> Register;
}

impl Shared for RefCell<&mut (dyn Emit + '_)> {
    fn emit(&self, step: Step, ty: Scalar, operands: &[Register]) -> Register {
        self.borrow_mut().emit(step, ty, operands)
    }
}

/// A float in a register, or its bits as an integer.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    code: &'a dyn Shared,
    ty: Scalar,
    pub register: Register,
}

/// A number, or a constant: an `f64` is rounded to the type, and a `u64` is bits.
pub(super) trait Operand: Copy {
    fn register(self, beside: Number) -> Register;
}

impl Operand for Number<'_> {
    fn register(self, _: Number) -> Register {
        self.register
    }
}

impl Operand for u64 {
    fn register(self, beside: Number) -> Register {
        beside.code.emit(Step::Constant(self), beside.ty, &[])
    }
}

impl Operand for f64 {
    fn register(self, beside: Number) -> Register {
        bits(beside.format().ty, self).register(beside)
    }
}

/// `a op b`
#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub op: Compare,
    pub a: Number<'a>,
    pub b: Number<'a>,
}

impl<'a> Condition<'a> {
    /// The floats `x` where it holds, else `y`.
    pub fn pick(self, x: impl Operand, y: impl Operand) -> Number<'a> {
        let Self { op, a, b } = self;
        a.emit(Step::Pick(op), &[a.register, b.register, x.register(a), y.register(a)]).floats()
    }
}

impl<'a> Number<'a> {
    pub fn new(code: &'a dyn Shared, ty: Scalar, register: Register) -> Self {
        Self { code, ty, register }
    }

    pub fn format(self) -> &'static Format {
        Format::of(self.ty)
    }

    /// `operand`, as a number like this one.
    pub fn like(self, operand: impl Operand) -> Self {
        Self { register: operand.register(self), ..self }
    }

    pub fn bits(self) -> Self {
        Self { ty: self.ty.unsigned(), ..self }
    }

    pub fn floats(self) -> Self {
        Self { ty: self.format().ty, ..self }
    }

    fn emit(self, step: Step, operands: &[Register]) -> Self {
        Self { register: self.code.emit(step, self.ty, operands), ..self }
    }

    fn binary(self, step: Step, b: impl Operand) -> Self {
        self.emit(step, &[self.register, b.register(self)])
    }

    pub fn mul_add(self, b: impl Operand, c: impl Operand) -> Self {
        self.emit(Step::MulAdd, &[self.register, b.register(self), c.register(self)])
    }

    pub fn sqrt(self) -> Self {
        self.emit(Step::Sqrt, &[self.register])
    }

    pub fn trunc(self) -> Self {
        self.emit(Step::Trunc, &[self.register])
    }

    /// This is `self` if either is NaN.
    pub fn at_most(self, limit: impl Operand) -> Self {
        self.like(limit).binary(Step::Min, self)
    }

    /// This is `self` if either is NaN.
    pub fn at_least(self, limit: impl Operand) -> Self {
        self.like(limit).binary(Step::Max, self)
    }

    pub fn abs(self) -> Self {
        self & !sign_bit(self.ty)
    }

    /// The sign bit alone, which `^` can give to a magnitude.
    pub fn sign(self) -> Self {
        self & sign_bit(self.ty)
    }

    pub fn below(self, b: impl Operand) -> Condition<'a> {
        Condition { op: Compare::Lt, a: self, b: self.like(b) }
    }

    pub fn not_above(self, b: impl Operand) -> Condition<'a> {
        Condition { op: Compare::Le, a: self, b: self.like(b) }
    }

    pub fn equals(self, b: impl Operand) -> Condition<'a> {
        Condition { op: Compare::Eq, a: self, b: self.like(b) }
    }

    /// Unlike `below(0.0)`, this holds of a negative zero.
    pub fn has_sign(self) -> Condition<'a> {
        Self { ty: self.ty.signed(), ..self }.below(0)
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $op:ident),*) => {$(
        impl<T: Operand> ops::$Trait<T> for Number<'_> {
            type Output = Self;

            fn $method(self, b: T) -> Self {
                self.binary(Step::$op, b)
            }
        }

        impl<'a> ops::$Trait<Number<'a>> for f64 {
            type Output = Number<'a>;

            fn $method(self, b: Number<'a>) -> Number<'a> {
                b.like(self).binary(Step::$op, b)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitXor bitxor Xor);

impl ops::Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.binary(Step::Xor, sign_bit(self.ty))
    }
}

impl ops::Shl<u32> for Number<'_> {
    type Output = Self;

    fn shl(self, amount: u32) -> Self {
        self.emit(Step::ShiftLeft(amount as u8), &[self.register])
    }
}

impl ops::Shr<u32> for Number<'_> {
    type Output = Self;

    fn shr(self, amount: u32) -> Self {
        self.emit(Step::ShiftRight(amount as u8), &[self.register])
    }
}
