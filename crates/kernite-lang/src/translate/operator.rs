//! Arithmetic operators, on numbers and the user's own.

use super::code::Term;
use super::place::form;
use super::state::{Flow, Translator};
use super::value::{Form, Subject, Value};
use crate::facts::Nominal;
use crate::facts::Target;
use crate::syntax::{Expr, FactId, Mutability, Op};
use kernite_ir::Binary;

const ALIKE: &str = "on numbers, or on two values of one type";

impl Translator {
    pub fn unary(&mut self, op: Op, operand: &Expr, target: FactId) -> Flow<Value> {
        let operand = self.evaluate(operand)?;
        if let Some(target) =
            self.overload(op, target, Subject::Value(operand.clone()), &operand)?
        {
            return self.call(target, "", vec![operand]);
        }
        let operand = self.scalar(operand).map(|operand| self.code.term(operand))?;
        Ok(if op == Op::Neg { -operand } else { !operand }.into())
    }

    pub fn binary(
        &mut self,
        op: Op,
        operands: [&Expr; 2],
        target: FactId,
        line: u32,
    ) -> Flow<Value> {
        if arithmetic(op).is_none() {
            return self.comparison(op, operands, target, line).map(Value::Scalar);
        }
        let (left, right) = (self.evaluate(operands[0])?, self.evaluate(operands[1])?);
        self.code.at(line);
        match self.overload(op, target, Subject::Value(left.clone()), &right)? {
            Some(target) => self.call(target, "", vec![left, right]),
            None => self.on_numbers(op, left, right),
        }
    }

    /// `place op= value`
    pub fn update(
        &mut self,
        op: Op,
        place: &Expr,
        value: &Expr,
        [target, order]: [FactId; 2],
        line: u32,
    ) -> Flow<Value> {
        let order = self.known_constant(order, "").and_then(|order| self.scalar(order))?;
        let value_is_first = self.code.term(order).bits() == Some(1);
        let early = value_is_first.then(|| self.evaluate(value)).transpose()?;
        let subject = self
            .locate(place, Mutability::Mutable)
            .and_then(|subject| self.look_through(subject))?;
        let value = early.map_or_else(|| self.evaluate(value), Ok)?;
        self.code.at(line);
        let Subject::Place(place) = &subject else {
            return self.fail("a kernel cannot assign to this");
        };
        if let Some(target) = self.overload(op, target, subject.clone(), &value)? {
            return self.call(target, "", vec![Value::Reference(place.clone()), value]);
        }
        let result = self.load(place).and_then(|old| self.on_numbers(op, old, value))?;
        self.store(place, result).map(|()| Value::unit())
    }

    /// The user's type that `subject` has, if any.
    pub fn nominal(&self, subject: &Subject) -> Option<Nominal> {
        match form(subject)? {
            Form::Nominal(record) => record.kind.nominal(),
            Form::Tuple | Form::Option => None,
        }
    }

    /// The `#[kernel]` implementation of `op` that the type of `subject` knows of.
    pub fn operator_of(&self, subject: &Subject, op: Op) -> Flow<Target> {
        let nominal = self.nominal(subject);
        nominal.and_then(|nominal| (nominal.operator)(op)).map_or_else(
            || {
                self.fail(format!(
                    "`{}` has no `#[kernel]` implementation of `{op:?}`",
                    nominal.map_or("this", |n| n.name)
                ))
            },
            Ok,
        )
    }

    /// The user's function for an operator whose first operand is `first`, if it has one.
    fn overload(
        &mut self,
        op: Op,
        target: FactId,
        first: Subject,
        second: &Value,
    ) -> Flow<Option<Target>> {
        Ok(match self.target(target)? {
            target @ Target::Function(_) => Some(target),
            Target::Deferred => {
                let first = self.look_through(first)?;
                self.nominal(&first)
                    .map(|_| self.operator_between(&first, Subject::Value(second.clone()), op))
                    .transpose()?
            }
            _ => None,
        })
    }

    /// [`Self::operator_of`], which knows only operators on two values of one type.
    pub fn operator_between(&mut self, first: &Subject, second: Subject, op: Op) -> Flow<Target> {
        let second = self.look_through(second)?;
        match [first, &second].map(|operand| self.nominal(operand).map(|nominal| nominal.id)) {
            [first, second] if first != second => {
                self.fail(format!("generic code can use `{op:?}` only {ALIKE}"))
            }
            _ => self.operator_of(first, op),
        }
    }

    fn on_numbers(&mut self, op: Op, left: Value, right: Value) -> Flow<Value> {
        let (Value::Scalar(a), Value::Scalar(b)) = (self.pointee(left)?, self.pointee(right)?)
        else {
            return self.fail(format!("generic code can use `{op:?}` only {ALIKE}"));
        };
        let (a, b) = (self.code.term(a), self.code.term(b));
        Ok(match arithmetic(op).expect("comparisons go elsewhere") {
            op @ (Binary::Shl | Binary::Shr) => a.binary(op, b.cast(a.ty())),
            op @ (Binary::Div | Binary::Rem) if a.ty().is_integer() => divide(op, a, b),
            op => a.binary(op, b),
        }
        .into())
    }
}

/// Integer `/` or `%`, with Rust's checks.
pub(super) fn divide<'c>(op: Binary, a: Term<'c>, b: Term<'c>) -> Term<'c> {
    forbid_zero_divisor(op, b);
    let cause = match op {
        Binary::Div => "attempt to divide with overflow",
        _ => "attempt to calculate the remainder with overflow",
    };
    a.code.forbid(division_overflows(a, b), cause);
    a.binary(op, b)
}

pub(super) fn forbid_zero_divisor(op: Binary, divisor: Term<'_>) {
    let cause = match op {
        Binary::Div => "attempt to divide by zero",
        _ => "attempt to calculate the remainder with a divisor of zero",
    };
    divisor.code.forbid(divisor.eq(0), cause);
}

pub(super) fn division_overflows<'c>(a: Term<'c>, b: Term<'c>) -> Term<'c> {
    if a.ty().is_signed() { b.eq(-1) & a.eq(a.ty().range().0) } else { a.code.truth(false) }
}

fn arithmetic(op: Op) -> Option<Binary> {
    Some(match op {
        Op::Add | Op::AddAssign => Binary::Add,
        Op::Sub | Op::SubAssign => Binary::Sub,
        Op::Mul | Op::MulAssign => Binary::Mul,
        Op::Div | Op::DivAssign => Binary::Div,
        Op::Rem | Op::RemAssign => Binary::Rem,
        Op::BitAnd | Op::BitAndAssign => Binary::And,
        Op::BitOr | Op::BitOrAssign => Binary::Or,
        Op::BitXor | Op::BitXorAssign => Binary::Xor,
        Op::Shl | Op::ShlAssign => Binary::Shl,
        Op::Shr | Op::ShrAssign => Binary::Shr,
        _ => return None,
    })
}
