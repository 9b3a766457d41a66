//! Comparisons, of numbers and of whole values part by part.
//!
//! An *outcome* is a `bool` for `==`. For `partial_cmp` and `cmp` it is an `i32`: the discriminant
//! of an `Ordering`, or [`UNORDERED`].

use super::code::Term;
use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::facts::Target;
use crate::syntax::{Expr, FactId, Mutability, Op};
use crate::types::{Form, Nominal};
use kernite_ir::{self as ir, Scalar};
use std::cmp::Reverse;

pub(super) const UNORDERED: i128 = 2;

/// How a part of one of the user's types is compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    /// As its `==` would.
    Operator,
    /// As a pattern would, field by field.
    Structure,
}

type Pair = [Subject; 2];

impl Translator {
    /// `left op right`
    pub fn comparison(
        &mut self,
        op: Op,
        [left, right]: [&Expr; 2],
        target: FactId,
        line: u32,
    ) -> Flow<ir::Value> {
        let operands = [self.compared(left)?, self.compared(right)?];
        self.code.at(line);
        match self.target(target)? {
            target @ Target::Function(_) => {
                let outcome = self.call_relation(relation(op), target, operands)?;
                Ok(holds(op, self.code.term(outcome)).value)
            }
            _ => self.compare(op, operands, By::Operator),
        }
    }

    /// Whether `op` holds between two values.
    pub fn compare(&mut self, op: Op, [left, right]: Pair, by: By) -> Flow<ir::Value> {
        let pair = [self.look_through(left)?, self.look_through(right)?];
        if pair[0].is_scalar() || matches!(pair[0].form(), Some(Form::Char)) {
            let [a, b] = self.numbers(pair)?;
            return Ok(compare(op, self.code.term(a), self.code.term(b)).value);
        }
        let outcome = self.relate(relation(op), pair, by)?;
        Ok(holds(op, self.code.term(outcome)).value)
    }

    /// The outcome of `Eq`, `PartialCmp` or `Cmp` on two values.
    pub fn relate(&mut self, op: Op, [left, right]: Pair, by: By) -> Flow<ir::Value> {
        let (left, right) = (self.look_through(left)?, self.look_through(right)?);
        match left.form().cloned() {
            Some(Form::Nominal(nominal))
                if by == By::Operator
                    && (self.overload_of(&left, op, None).is_some() || !(nominal.derives)(op)) =>
            {
                let target = self.operator_between(&left, right.clone(), op)?;
                self.call_relation(op, target, [left, right])
            }
            Some(Form::Nominal(nominal)) if nominal.tag.is_some() => {
                self.relate_enums(op, &nominal, [left, right], by)
            }
            Some(form) if op != Op::Eq && form.is_like(&Form::of::<Reverse<()>>()) => {
                let swapped = [right, left].map(|it| self.parts_of(&it).remove(0));
                self.relate(op, swapped, by)
            }
            Some(_) => {
                let pairs = self.parts_of(&left).into_iter().zip(self.parts_of(&right));
                self.relate_in_turn(op, pairs.map(Pair::from).collect(), by)
            }
            None if left.is_scalar() => {
                let [a, b] = self.numbers([left, right])?.map(|it| self.code.term(it));
                Ok(relate(op, a, b).value)
            }
            None => {
                let left = self.slice_of(left, Mutability::Shared)?;
                let right = self.slice_of(right, Mutability::Shared)?;
                self.relate_slices(op, [left, right], by)
            }
        }
    }

    /// An operand. Rust copies a number, which the other operand may then change, and borrows
    /// anything else.
    fn compared(&mut self, operand: &Expr) -> Flow<Subject> {
        let subject = self.locate(operand, Mutability::Shared)?;
        match subject.is_scalar() || matches!(subject.form(), Some(Form::Char | Form::Wide)) {
            true => self.read(subject).map(Subject::Value),
            false => Ok(subject),
        }
    }

    fn numbers(&mut self, pair: Pair) -> Flow<[ir::Value; 2]> {
        let [a, b] = pair.map(|it| self.read(it).and_then(|value| self.scalar(value)));
        Ok([a?, b?])
    }

    fn relate_enums(&mut self, op: Op, nominal: &Nominal, pair: Pair, by: By) -> Flow<ir::Value> {
        let [left, right] = [0, 1].map(|side| self.parts_of(&pair[side]));
        let at = |position: usize| [left[position].clone(), right[position].clone()];
        let mut outcome = self.relate(op, at(0), by)?;
        for variant in nominal.with_fields() {
            let (a, b) = (self.is_variant(&pair[0], variant)?, self.is_variant(&pair[1], variant)?);
            let by_fields = |this: &mut Self| {
                this.relate_in_turn(op, nominal.parts(variant).map(at).collect(), by)
                    .map(Value::Scalar)
            };
            let both = (self.code.term(a) & self.code.term(b)).value;
            let chosen = self.choose(both, by_fields, Value::Scalar(outcome))?;
            outcome = self.scalar(chosen)?;
        }
        Ok(outcome)
    }

    fn relate_slices(&mut self, op: Op, [left, right]: [Place; 2], by: By) -> Flow<ir::Value> {
        let [a, b] = [&left, &right].map(|slice| self.code.term(self.len(slice)));
        let (by_lens, are_as_long) = (relate(op, a, b).value, a.eq(b).bits() == Some(1));
        // Only slices of one length can be equal, and that of an array is a constant.
        let common = if op != Op::Eq {
            a.min(b)
        } else if a.bits().is_some() {
            a
        } else {
            b
        };
        let common = Place { len: Some(common.value), ..left.clone() };
        let pair = |index| [&left, &right].map(|slice| Subject::Place(slice.element(index)));
        if let (true, Some(len)) = (are_as_long, self.unrolled_len(&common)) {
            let pairs = (0..len).map(|index| pair(self.code.size(index).value)).collect();
            return self.relate_in_turn(op, pairs, by);
        }
        let outcome = self.merged(|this, exit| {
            if op == Op::Eq {
                this.decide(op, by_lens, exit)?;
            }
            this.for_each_index(&common, |this, index| {
                this.relate(op, pair(index), by).and_then(|outcome| this.decide(op, outcome, exit))
            })?;
            Ok(Value::Scalar(by_lens))
        })?;
        self.scalar(outcome)
    }

    /// The first pair that is not equal decides.
    fn relate_in_turn(&mut self, op: Op, pairs: Vec<Pair>, by: By) -> Flow<ir::Value> {
        let equal = relate(op, self.code.size(0), self.code.size(0)).value;
        // The user's `eq` may have effects, so it must not see the pairs after that one.
        if by == By::Operator && pairs.iter().skip(1).any(|[part, _]| !part.is_scalar()) {
            let outcome = self.merged(|this, exit| {
                for pair in pairs {
                    this.relate(op, pair, by).and_then(|outcome| this.decide(op, outcome, exit))?;
                }
                Ok(Value::Scalar(equal))
            })?;
            return self.scalar(outcome);
        }
        pairs.into_iter().try_fold(equal, |earlier, pair| {
            let [earlier, own] = [earlier, self.relate(op, pair, by)?].map(|it| self.code.term(it));
            Ok(if op == Op::Eq { earlier & own } else { earlier.eq(0).select(own, earlier) }.value)
        })
    }

    /// Takes `exit` with `outcome` unless that is equality.
    fn decide(&mut self, op: Op, outcome: ir::Value, exit: usize) -> Flow<()> {
        let outcome = self.code.term(outcome);
        let (differs, outcome) = match op {
            Op::Eq => ((!outcome).value, self.code.truth(false).into()),
            _ => (outcome.ne(0).value, outcome.into()),
        };
        self.guard(differs, |this| this.leave(exit, outcome))
    }

    /// The outcome by the user's `eq`, `partial_cmp` or `cmp`.
    fn call_relation(&mut self, op: Op, target: Target, operands: Pair) -> Flow<ir::Value> {
        let operands = operands.map(|operand| self.borrow(operand, Mutability::Shared));
        let result = self.call(target, "", operands.into_iter().collect::<Flow<_>>()?)?;
        let (Op::PartialCmp, Value::Record(_, parts)) = (op, &result) else {
            return self.scalar(result);
        };
        let (is_some, unordered) = (self.scalar(parts[0].clone())?, UNORDERED as u64);
        let unordered = self.code.constant(Scalar::I32, unordered).value;
        let order =
            if let Value::Absent = parts[1] { unordered } else { self.scalar(parts[1].clone())? };
        let [is_some, order, unordered] = [is_some, order, unordered].map(|it| self.code.term(it));
        Ok(is_some.select(order, unordered).value)
    }
}

/// The method that an operator goes by.
fn relation(op: Op) -> Op {
    if matches!(op, Op::Eq | Op::Ne) { Op::Eq } else { Op::PartialCmp }
}

/// Whether `op` holds, given the outcome of its [`relation`].
fn holds(op: Op, outcome: Term<'_>) -> Term<'_> {
    match op {
        Op::Eq => outcome,
        Op::Ne => !outcome,
        Op::Lt => outcome.lt(0),
        Op::Le => outcome.le(0),
        Op::Gt => outcome.eq(1),
        _ => outcome.unsigned().le(1),
    }
}

fn relate<'c>(op: Op, a: Term<'c>, b: Term<'c>) -> Term<'c> {
    if op == Op::Eq {
        return a.eq(b);
    }
    let order = |order: i128| a.code.constant(Scalar::I32, order as u64);
    let greater = if a.ty().is_float() { a.gt(b).select(order(1), UNORDERED) } else { order(1) };
    compare(Op::Lt, a, b).select(order(-1), a.eq(b).select(order(0), greater))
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
