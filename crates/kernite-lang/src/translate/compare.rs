//! Comparisons, of numbers and of whole values part by part.

use super::code::Term;
use super::place::{form, part};
use super::state::{Flow, Translator};
use super::value::{Form, Place, Subject, Value};
use crate::facts::{Kind, Target, Type};
use crate::syntax::{Expr, FactId, Mutability, Op};
use kernite_ir::{self as ir, Scalar};

/// How a part of one of the user's types is compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum By {
    /// As its `==` would.
    Operator,
    /// As a pattern would, field by field.
    Structure,
}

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
            target @ Target::Function(_) => self.call_eq(op, target, operands),
            _ => self.compare(op, operands, By::Operator),
        }
    }

    /// Compares two values part by part, as derived comparisons do.
    pub fn compare(&mut self, op: Op, [left, right]: [Subject; 2], by: By) -> Flow<ir::Value> {
        let (left, right) = (self.look_through(left)?, self.look_through(right)?);
        match form(&left) {
            Some(Form::Nominal(record))
                if by == By::Operator && !compares_by_discriminant(record.kind, op) =>
            {
                let target = self.operator_between(&left, right.clone(), op)?;
                self.call_eq(op, target, [left, right])
            }
            Some(Form::Option) => self.compare_options(op, [left, right], by),
            Some(_) => {
                let pair = |position| Some([part(&left, position)?, part(&right, position)?]);
                self.compare_in_turn(op, (0..).map_while(pair).collect(), by)
            }
            None if is_scalar(&left) => {
                let a = self.read(left).and_then(|a| self.scalar(a))?;
                let b = self.read(right).and_then(|b| self.scalar(b))?;
                Ok(compare(op, self.code.term(a), self.code.term(b)).value)
            }
            None => {
                let left = self.slice_of(left, Mutability::Shared)?;
                let right = self.slice_of(right, Mutability::Shared)?;
                self.compare_slices(op, [left, right], by)
            }
        }
    }

    /// An operand. Rust copies a number, which the other operand may then change, and borrows
    /// anything else.
    fn compared(&mut self, operand: &Expr) -> Flow<Subject> {
        let subject = self.locate(operand, Mutability::Shared)?;
        if is_scalar(&subject) { self.read(subject).map(Subject::Value) } else { Ok(subject) }
    }

    fn compare_options(&mut self, op: Op, [left, right]: [Subject; 2], by: By) -> Flow<ir::Value> {
        let (has_left, has_right) = (self.is_some(&left)?, self.is_some(&right)?);
        let flags = [has_left, has_right].map(|flag| self.code.term(flag));
        let (both, by_flags) =
            ((flags[0] & flags[1]).value, compare(op, flags[0], flags[1]).into());
        let by_values = |this: &mut Self| {
            let left = this.member(left, "1", Mutability::Shared)?;
            let right = this.member(right, "1", Mutability::Shared)?;
            this.compare(op, [left, right], by).map(Value::Scalar)
        };
        self.choose(both, by_values, by_flags).and_then(|outcome| self.scalar(outcome))
    }

    fn compare_slices(&mut self, op: Op, [left, right]: [Place; 2], by: By) -> Flow<ir::Value> {
        let lens = [&left, &right].map(|slice| self.code.term(self.len(slice)));
        let (by_lens, are_as_long) = (compare(op, lens[0], lens[1]).into(), lens[0].eq(lens[1]));
        let common = Place { len: Some(lens[0].min(lens[1]).value), ..left.clone() };
        let pair = |index| [&left, &right].map(|slice| Subject::Place(slice.element(index)));
        if let (Some(1), Some(len)) = (are_as_long.bits(), self.unrolled_len(&common)) {
            let pairs = (0..len).map(|index| pair(self.code.size(index).value)).collect();
            return self.compare_in_turn(op, pairs, by);
        }
        let outcome = self.merged(|this, exit| {
            this.for_each_index(&common, |this, index| this.decide(op, pair(index), by, exit))?;
            Ok(by_lens)
        })?;
        self.scalar(outcome)
    }

    /// The first pair that is not equal decides.
    fn compare_in_turn(&mut self, op: Op, pairs: Vec<[Subject; 2]>, by: By) -> Flow<ir::Value> {
        let mut outcome = self.code.truth(matches!(op, Op::Eq | Op::Le | Op::Ge)).value;
        // The user's `eq` may have effects, so it must not see the pairs after that one.
        let may_call = |[part, _]: &[Subject; 2]| !is_scalar(part);
        if by == By::Operator && pairs.iter().skip(1).any(may_call) {
            let outcome = self.merged(|this, exit| {
                pairs.into_iter().try_for_each(|pair| this.decide(op, pair, by, exit))?;
                Ok(Value::Scalar(outcome))
            })?;
            return self.scalar(outcome);
        }
        for pair in pairs.into_iter().rev() {
            let equal = self.compare(Op::Eq, pair.clone(), by)?;
            let decided = self.unequal(op, pair, by)?;
            let [equal, rest, decided] = [equal, outcome, decided].map(|x| self.code.term(x));
            outcome = equal.select(rest, decided).value;
        }
        Ok(outcome)
    }

    /// Takes `exit` with the outcome unless `pair` is equal.
    fn decide(&mut self, op: Op, pair: [Subject; 2], by: By, exit: usize) -> Flow<()> {
        let equal = self.compare(Op::Eq, pair.clone(), by)?;
        self.guard((!self.code.term(equal)).value, |this| {
            this.unequal(op, pair, by).and_then(|outcome| this.leave(exit, Value::Scalar(outcome)))
        })
    }

    /// The outcome if `pair` is not equal.
    fn unequal(&mut self, op: Op, pair: [Subject; 2], by: By) -> Flow<ir::Value> {
        match op {
            Op::Eq | Op::Ne => Ok(self.code.truth(op == Op::Ne).value),
            _ => self.compare(op, pair, by),
        }
    }

    /// `==` or `!=` by the user's `eq`.
    fn call_eq(&mut self, op: Op, target: Target, operands: [Subject; 2]) -> Flow<ir::Value> {
        let operands = operands.map(|operand| self.borrow(operand, Mutability::Shared));
        let equal = self.call(target, "eq", operands.into_iter().collect::<Flow<_>>()?)?;
        let equal = self.scalar(equal).map(|equal| self.code.term(equal))?;
        Ok(if op == Op::Ne { !equal } else { equal }.value)
    }
}

fn is_scalar(subject: &Subject) -> bool {
    match subject {
        Subject::Value(value) => matches!(value, Value::Scalar(_)),
        Subject::Place(place) => matches!(place.sized(), Some(Type::Scalar(_))),
    }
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
