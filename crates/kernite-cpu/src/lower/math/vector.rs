//! Lets a formula be written with operators, each of which emits one instruction.

use super::format::Format;
use crate::lower::float::{bits, sign_bit};
use crate::machine::{Builder, Lanewise, Op, Reg, Rounding};
use kernite_ir::{Compare, Scalar};
use std::cell::RefCell;
use std::ops;

/// A vector of floats, or of their bits as integers.
#[derive(Clone, Copy)]
pub(super) struct Vector<'a> {
    code: &'a RefCell<&'a mut Builder>,
    ty: Scalar,
    pub register: Reg,
}

/// A vector, or a constant for every lane: an `f64` is rounded to the type, and a `u64` is bits.
pub(super) trait Operand: Copy {
    fn register(self, beside: Vector) -> Reg;
}

impl Operand for Vector<'_> {
    fn register(self, _: Vector) -> Reg {
        self.register
    }
}

impl Operand for u64 {
    fn register(self, beside: Vector) -> Reg {
        beside.code.borrow_mut().splat(beside.ty, self)
    }
}

impl Operand for f64 {
    fn register(self, beside: Vector) -> Reg {
        bits(beside.format().ty, self).register(beside)
    }
}

/// `a op b`, in each lane.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a> {
    pub op: Compare,
    pub a: Vector<'a>,
    pub b: Vector<'a>,
}

impl<'a> Condition<'a> {
    /// The floats `x` where it holds, else `y`.
    pub fn pick(self, x: impl Operand, y: impl Operand) -> Vector<'a> {
        let Self { op, a, b } = self;
        a.emit(Op::Pick(op, a.ty), &[a.register, b.register, x.register(a), y.register(a)]).floats()
    }
}

impl<'a> Vector<'a> {
    pub fn new(code: &'a RefCell<&'a mut Builder>, ty: Scalar, register: Reg) -> Self {
        Self { code, ty, register }
    }

    pub fn format(self) -> &'static Format {
        Format::of(self.ty)
    }

    /// `operand`, as a vector like this one.
    pub fn like(self, operand: impl Operand) -> Self {
        Self { register: operand.register(self), ..self }
    }

    pub fn bits(self) -> Self {
        Self { ty: self.ty.unsigned(), ..self }
    }

    pub fn floats(self) -> Self {
        Self { ty: self.format().ty, ..self }
    }

    fn emit(self, op: Op, operands: &[Reg]) -> Self {
        Self { register: self.code.borrow_mut().pure(op, operands), ..self }
    }

    fn lanewise(self, op: Lanewise, b: impl Operand) -> Self {
        self.emit(Op::Lanewise(op, self.ty), &[self.register, b.register(self)])
    }

    pub fn mul_add(self, b: impl Operand, c: impl Operand) -> Self {
        self.emit(Op::MulAdd(self.ty), &[self.register, b.register(self), c.register(self)])
    }

    pub fn sqrt(self) -> Self {
        self.emit(Op::Sqrt(self.ty), &[self.register])
    }

    pub fn trunc(self) -> Self {
        self.emit(Op::Round(Rounding::Zero, self.ty), &[self.register])
    }

    /// This is `self` if either is NaN.
    pub fn at_most(self, limit: impl Operand) -> Self {
        self.like(limit).lanewise(Lanewise::Min, self)
    }

    /// This is `self` if either is NaN.
    pub fn at_least(self, limit: impl Operand) -> Self {
        self.like(limit).lanewise(Lanewise::Max, self)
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
        impl<T: Operand> ops::$Trait<T> for Vector<'_> {
            type Output = Self;

            fn $method(self, b: T) -> Self {
                self.lanewise(Lanewise::$op, b)
            }
        }

        impl<'a> ops::$Trait<Vector<'a>> for f64 {
            type Output = Vector<'a>;

            fn $method(self, b: Vector<'a>) -> Vector<'a> {
                b.like(self).lanewise(Lanewise::$op, b)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitXor bitxor Xor);

impl ops::Neg for Vector<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.lanewise(Lanewise::Xor, sign_bit(self.ty))
    }
}

impl ops::Shl<u32> for Vector<'_> {
    type Output = Self;

    fn shl(self, amount: u32) -> Self {
        self.emit(Op::ShiftLeft(self.ty.unsigned(), amount as u8), &[self.register])
    }
}

impl ops::Shr<u32> for Vector<'_> {
    type Output = Self;

    fn shr(self, amount: u32) -> Self {
        self.emit(Op::ShiftRight(self.ty.unsigned(), amount as u8), &[self.register])
    }
}
