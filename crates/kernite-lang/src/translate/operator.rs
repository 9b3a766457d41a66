//! Operators: on numbers, on whole values for comparisons, and the user's own.

use super::code::Term;
use super::place::form;
use super::state::{Flow, Translator};
use super::value::{Form, Subject, Value};
use crate::facts::Target;
use crate::facts::{Kind, Nominal};
use crate::syntax::{Expr, FactId, Mutability, Op};
use kernite_ir::{self as ir, Binary, Scalar};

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
        let (left, right) = (self.evaluate(operands[0])?, self.evaluate(operands[1])?);
        self.code.at(line);
        if arithmetic(op).is_none() {
            return match self.target(target)? {
                target @ Target::Function(_) => self.call_eq(op, target, left, right),
                _ => self.compare_parts(op, left, right, true),
            }
            .map(Value::Scalar);
        }
        match self.overload(op, target, Subject::Value(left.clone()), &right)? {
            Some(target) => self.call(target, "", vec![left, right]),
            None => self.on_numbers(op, left, right),
        }
    }

    /// `place op= value`. For numbers Rust evaluates the value first, and otherwise the place.
    pub fn update(
        &mut self,
        op: Op,
        place: &Expr,
        value: &Expr,
        target: FactId,
        line: u32,
    ) -> Flow<Value> {
        let early = matches!(self.target(target)?, Target::Builtin(_))
            .then(|| self.evaluate(value))
            .transpose()?;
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

    /// Compares two values part by part, as derived comparisons do. With `by_operator`, a part of
    /// the user's own type is compared as its `==` would; without, as a pattern would.
    pub fn compare_parts(
        &mut self,
        op: Op,
        left: Value,
        right: Value,
        by_operator: bool,
    ) -> Flow<ir::Value> {
        let (left, right) = (self.pointee(left)?, self.pointee(right)?);
        let (lefts, rights) = match (&left, &right) {
            (&Value::Scalar(a), &Value::Scalar(b)) => {
                return Ok(compare(op, self.code.term(a), self.code.term(b)).value);
            }
            (Value::Record(Form::Nominal(record), _), _)
                if by_operator && !compares_by_discriminant(record.kind, op) =>
            {
                let target = self.operator_between(&Subject::Value(left.clone()), &right, op)?;
                return self.call_eq(op, target, left, right);
            }
            (Value::Record(Form::Option, _), _) => {
                let ((has_left, left), (has_right, right)) =
                    (self.option(left)?, self.option(right)?);
                let flags = [has_left, has_right].map(|flag| self.code.term(flag));
                let (both, by_flags) =
                    ((flags[0] & flags[1]).value, compare(op, flags[0], flags[1]).into());
                let by_values = |this: &mut Self| {
                    this.compare_parts(op, left, right, by_operator).map(Value::Scalar)
                };
                return self
                    .choose(both, by_values, by_flags)
                    .and_then(|outcome| self.scalar(outcome));
            }
            (Value::Record(_, a), Value::Record(_, b)) => (a.to_vec(), b.to_vec()),
            _ => (self.elements(left)?, self.elements(right)?),
        };
        if lefts.len() != rights.len() {
            return self.fail("a kernel can compare only arrays of one length");
        }
        // From the last part to the first: a part decides unless it is equal.
        let mut outcome = self.code.truth(matches!(op, Op::Eq | Op::Le | Op::Ge)).value;
        for (a, b) in lefts.into_iter().zip(rights).rev() {
            let equal = self.compare_parts(Op::Eq, a.clone(), b.clone(), by_operator)?;
            let decided = match op {
                Op::Eq | Op::Ne => self.code.truth(op == Op::Ne).value,
                _ => self.compare_parts(op, a, b, by_operator)?,
            };
            outcome = self
                .code
                .term(equal)
                .select(self.code.term(outcome), self.code.term(decided))
                .value;
        }
        Ok(outcome)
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
                    .map(|_| self.operator_between(&first, second, op))
                    .transpose()?
            }
            _ => None,
        })
    }

    /// [`Self::operator_of`], which knows only operators on two values of one type.
    fn operator_between(&mut self, first: &Subject, second: &Value, op: Op) -> Flow<Target> {
        let second = self.look_through(Subject::Value(second.clone()))?;
        match [first, &second].map(|operand| self.nominal(operand).map(|nominal| nominal.id)) {
            [first, second] if first != second => {
                self.fail(format!("generic code can use `{op:?}` only {ALIKE}"))
            }
            _ => self.operator_of(first, op),
        }
    }

    /// `==` or `!=` by the user's `eq`.
    fn call_eq(&mut self, op: Op, target: Target, left: Value, right: Value) -> Flow<ir::Value> {
        let operands =
            [left, right].map(|operand| self.borrow(Subject::Value(operand), Mutability::Shared));
        let equal = self.call(target, "eq", operands.into_iter().collect::<Flow<_>>()?)?;
        let equal = self.scalar(equal).map(|equal| self.code.term(equal))?;
        Ok(if op == Op::Ne { !equal } else { equal }.value)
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

fn compare<'c>(op: Op, a: Term<'c>, b: Term<'c>) -> Term<'c> {
    match op {
        Op::Eq => a.eq(b),
        Op::Ne => a.ne(b),
        _ if a.ty() == Scalar::Bool => compare(op, a.cast(Scalar::U8), b.cast(Scalar::U8)),
        Op::Lt => a.lt(b),
        Op::Le => a.le(b),
        Op::Gt => a.gt(b),
        _ => a.ge(b),
    }
}

/// Whether this is an enum on which the host's `op` agrees with that of the discriminants.
fn compares_by_discriminant(kind: Kind, op: Op) -> bool {
    let Kind::Enum(_, discriminants, host) = kind else { return false };
    let mut pairs =
        (0..discriminants.len()).flat_map(|a| (0..discriminants.len()).map(move |b| (a, b)));
    pairs.all(|(a, b)| match op {
        Op::Eq | Op::Ne => host(Op::Eq, a, b) == Some(a == b),
        _ => host(Op::Lt, a, b) == Some(discriminants[a] < discriminants[b]),
    })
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
