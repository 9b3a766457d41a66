//! Arithmetic operators, on numbers and the user's own.

use super::code::Term;
use super::state::{Flow, Translator};
use super::value::{Subject, Value};
use super::wide;
use crate::facts::{Fact, Function, Target};
use crate::syntax::{Expr, FactId, Mutability, Op};
use crate::types::Form;
use kernite_ir::{Binary, Scalar};

const ALIKE: &str = "on numbers, on two values of one type, or to scale one by a float";

impl Translator {
    pub fn unary(&mut self, op: Op, operand: &Expr, target: FactId) -> Flow<Value> {
        let operand = self.evaluate(operand)?;
        if let Some(target) =
            self.overload(op, target, Subject::Value(operand.clone()), &operand)?
        {
            return self.call(target, "", vec![operand]);
        }
        self.opposite(op, operand)
    }

    /// `-value` or `!value`, on a number or on each part of a vector.
    fn opposite(&mut self, op: Op, value: Value) -> Flow<Value> {
        match self.pointee(value)? {
            value @ Value::Record(Form::Wide, _) if op == Op::Neg => {
                self.on_numbers(Op::Sub, wide::constant(&self.code, &value, 0), value)
            }
            Value::Record(form, parts) => {
                let parts = parts.iter().map(|part| self.opposite(op, part.clone()));
                Ok(Value::Record(form, parts.collect::<Flow<_>>()?))
            }
            value => {
                let value = self.scalar(value).map(|value| self.code.term(value))?;
                Ok(if op == Op::Neg { -value } else { !value }.into())
            }
        }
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
        let result = match self.overload(op, target, subject.clone(), &value)? {
            Some(Target::Assigned(binary)) => {
                self.load(place).and_then(|old| self.inline(binary, vec![old, value]))?
            }
            Some(target) => {
                return self.call(target, "", vec![Value::Reference(place.clone()), value]);
            }
            None => self.load(place).and_then(|old| self.on_numbers(op, old, value))?,
        };
        self.store(place, result).map(|()| Value::unit())
    }

    /// Notes the operators of generic types that the bounds of `function` prove.
    pub fn learn_overloads(&mut self, function: &Function) {
        for fact in &function.facts {
            let Fact::Overloads(id, proved) = fact else { continue };
            let known = self.overloads.entry(*id).or_default();
            for new in proved {
                if !known.iter().any(|it| (it.op, it.factor) == (new.op, new.factor)) {
                    known.push(*new);
                }
            }
        }
    }

    /// The `#[kernel]` implementation of `op` on records of this form, with a second operand that
    /// is a `factor` or else of the same type.
    pub fn overload_in(&self, form: &Form, op: Op, factor: Option<Scalar>) -> Option<Target> {
        let nominal = form.nominal()?;
        let learned = self.overloads.get(&nominal.id).into_iter().flatten();
        let mut all = nominal.overloads.iter().flatten().chain(learned);
        all.find(|it| (it.op, it.factor) == (op, factor)).map(|it| (it.target)())
    }

    /// [`Self::overload_in`] the form of `subject`.
    pub fn overload_of(&self, subject: &Subject, op: Op, factor: Option<Scalar>) -> Option<Target> {
        self.overload_in(subject.form()?, op, factor)
    }

    /// The implementation of `op` that the type of `subject` must have.
    pub fn operator_of(&self, subject: &Subject, op: Op) -> Flow<Target> {
        self.overload_of(subject, op, None).map_or_else(|| self.lacks(subject, op), Ok)
    }

    pub fn lacks<T>(&self, subject: &Subject, op: Op) -> Flow<T> {
        let name = subject.form().and_then(Form::nominal).map_or("this", |nominal| nominal.name);
        let implemented = match op {
            Op::Eq => "PartialEq".into(),
            Op::PartialCmp => "PartialOrd".into(),
            Op::Cmp => "Ord".into(),
            Op::Next => "Iterator".into(),
            Op::NextBack => "DoubleEndedIterator".into(),
            Op::Len => "ExactSizeIterator".into(),
            op => format!("{op:?}"),
        };
        self.fail(format!("`{name}` has no `#[kernel]` implementation of `{implemented}`"))
    }

    /// The function for an operator whose first operand is `first`, unless it is built in.
    fn overload(
        &mut self,
        op: Op,
        target: FactId,
        first: Subject,
        second: &Value,
    ) -> Flow<Option<Target>> {
        let mut target = self.target(target)?;
        if let Target::Deferred = target {
            let (first, second) =
                (self.look_through(first)?, self.look_through(Subject::Value(second.clone()))?);
            if [&first, &second].iter().any(|it| it.form().and_then(Form::nominal).is_some()) {
                target = self.operator_between(&first, second, op)?;
            }
        }
        Ok(Some(target).filter(|it| matches!(it, Target::Function(_) | Target::Assigned(_))))
    }

    /// [`Self::operator_of`], where the second operand must fit too.
    pub fn operator_between(&mut self, first: &Subject, second: Subject, op: Op) -> Flow<Target> {
        let second = self.look_through(second)?;
        let id = |operand: &Subject| operand.form()?.nominal().map(|nominal| nominal.id);
        if id(first) == id(&second) {
            return self.operator_of(first, op);
        }
        let scaled = self.scalar_type(&second).and_then(|ty| self.overload_of(first, op, Some(ty)));
        scaled.map_or_else(|| self.fail(format!("generic code can use `{op:?}` only {ALIKE}")), Ok)
    }

    /// An operator that is built in: on numbers, or on the parts of another crate's vector.
    pub fn on_numbers(&mut self, op: Op, left: Value, right: Value) -> Flow<Value> {
        let binary = arithmetic(op).expect("comparisons go elsewhere");
        let (form, pairs): (_, Vec<_>) = match (self.pointee(left)?, self.pointee(right)?) {
            (left @ Value::Record(Form::Wide, _), right) => return self.wide(binary, left, right),
            (Value::Scalar(a), Value::Scalar(b)) => {
                let (a, b) = (self.code.term(a), self.code.term(b));
                return Ok(match binary {
                    Binary::Shl | Binary::Shr => a.binary(binary, b.cast(a.ty())),
                    Binary::Div | Binary::Rem if a.ty().is_integer() => divide(binary, a, b),
                    _ => a.binary(binary, b),
                }
                .into());
            }
            (a, Value::Record(Form::Wide, b)) => return self.on_numbers(op, a, b[1].clone()),
            (Value::Record(form, a), Value::Record(_, b)) => {
                (form, a.iter().cloned().zip(b.iter().cloned()).collect())
            }
            (Value::Record(form, a), b @ Value::Scalar(_)) => {
                (form, a.iter().map(|a| (a.clone(), b.clone())).collect())
            }
            (a @ Value::Scalar(_), Value::Record(form, b)) => {
                (form, b.iter().map(|b| (a.clone(), b.clone())).collect())
            }
            _ => return self.fail(format!("generic code can use `{op:?}` only {ALIKE}")),
        };
        let parts = pairs.into_iter().map(|(a, b)| self.on_numbers(op, a, b));
        Ok(Value::Record(form, parts.collect::<Flow<_>>()?))
    }
}

/// Integer `/` or `%`, with Rust's checks.
pub(super) fn divide<'c>(op: Binary, a: Term<'c>, b: Term<'c>) -> Term<'c> {
    forbid_division(op, b, division_overflows(a, b));
    a.binary(op, b)
}

pub(super) fn forbid_division(op: Binary, divisor: Term<'_>, overflows: Term<'_>) {
    forbid_zero_divisor(op, divisor);
    let cause = match op {
        Binary::Div => "attempt to divide with overflow",
        _ => "attempt to calculate the remainder with overflow",
    };
    divisor.code.forbid(overflows, cause);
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
