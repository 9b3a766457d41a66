//! Counts through a range of integers, without overflow at the ends of their type.

use super::code::{Code, Term};
use super::value::Value;
use crate::types::Form;
use kernite_ir::{self as ir, Scalar};

#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    pub start: ir::Value,
    pub end: ir::Value,
    pub inclusive: bool,
    pub reversed: bool,
    /// A `U64` that is not zero.
    pub step: Option<ir::Value>,
    /// Whether it is used up, where its bounds could not say so without leaving their type.
    pub done: Option<ir::Value>,
}

impl Counter {
    pub fn up_to(code: &Code, end: ir::Value) -> Self {
        let start = code.size(0).value;
        Self { start, end, inclusive: false, reversed: false, step: None, done: None }
    }

    /// The range that holds it.
    pub fn value(self, code: &Code) -> Value {
        let done = self.done.or(self.step.map(|_| code.truth(false).value));
        let parts = [Some(self.start), Some(self.end), self.step, done];
        let form = Form::Range { is_inclusive: self.inclusive, is_reversed: self.reversed };
        Value::record(form, parts.map(|part| part.map_or(Value::unit(), Value::Scalar)))
    }

    /// The same counts, from the other end.
    pub fn turned(self, code: &Code) -> Self {
        let turned = Self { reversed: !self.reversed, ..self };
        if self.step.is_none() {
            return turned;
        }
        let last = code.term(self.at(code, (code.term(self.len(code)) - 1).value));
        let done = Some(self.is_empty(code).value);
        match self.reversed {
            true => Self { start: last.value, done, ..turned },
            false => Self { end: (last + i128::from(!self.inclusive)).value, done, ..turned },
        }
    }

    fn bounds(self, code: &Code) -> (Term<'_>, Term<'_>) {
        (code.term(self.start), code.term(self.end))
    }

    pub fn is_empty(self, code: &Code) -> Term<'_> {
        let (start, end) = self.bounds(code);
        self.is_done(code) | if self.inclusive { start.gt(end) } else { start.ge(end) }
    }

    fn is_done(self, code: &Code) -> Term<'_> {
        self.done.map_or(code.truth(false), |done| code.term(done))
    }

    fn last(self, code: &Code) -> Term<'_> {
        code.term(self.end) - i128::from(!self.inclusive)
    }

    /// The number of counts; the 2^64 of a full range is taken for one fewer.
    pub fn len(self, code: &Code) -> ir::Value {
        let (start, end) = self.bounds(code);
        let span = |high: Term<'_>| code.term((high - start).unsigned().cast(Scalar::U64).value);
        if !self.inclusive && self.step.is_none() {
            return span(end.max(start)).value;
        }
        let steps = span(self.last(code)) / self.step.map_or(code.size(1), |step| code.term(step));
        self.is_empty(code).select(code.size(0), steps.min(u64::MAX as i128 - 1) + 1).value
    }

    pub fn at(self, code: &Code, position: ir::Value) -> ir::Value {
        let start = code.term(self.start);
        let distance = (code.term(position)
            * self.step.map_or(code.size(1), |step| code.term(step)))
        .cast(start.ty());
        if self.reversed { self.last(code) - distance } else { start + distance }.value
    }

    /// Whether each round is tested before it, rather than after the round before it.
    fn tests_first(self) -> bool {
        if self.reversed {
            !self.inclusive && self.step.is_none()
        } else {
            !self.inclusive || self.step.is_some()
        }
    }

    /// Whether to skip the loop, and its first state.
    pub fn begin(self, code: &Code) -> (ir::Value, ir::Value) {
        let skip = if self.tests_first() { self.is_done(code) } else { self.is_empty(code) };
        let first = match (self.reversed, self.tests_first()) {
            (false, _) => self.start,
            (true, true) => self.end,
            (true, false) => self.last(code).value,
        };
        (skip.value, first)
    }

    /// Whether the loop is over at `state`, and otherwise the count of this round.
    pub fn enter(self, code: &Code, state: ir::Value) -> (ir::Value, ir::Value) {
        match (self.tests_first(), self.reversed) {
            (false, _) => (code.truth(false).value, state),
            (true, false) => {
                (Self { start: state, done: None, ..self }.is_empty(code).value, state)
            }
            (true, true) => (
                Self { end: state, done: None, ..self }.is_empty(code).value,
                (code.term(state) - 1).value,
            ),
        }
    }

    /// Whether no round follows that of `count`, where the test before a round would not tell.
    pub fn is_last(self, code: &Code, count: ir::Value) -> ir::Value {
        let ((start, end), count) = (self.bounds(code), code.term(count));
        match (self.step.map(|step| code.term(step)), self.reversed) {
            (None, _) if self.tests_first() => code.truth(false),
            (None, false) => count.ge(end),
            (None, true) => count.le(start),
            (Some(step), true) => (count - start).unsigned().cast(Scalar::U64).lt(step),
            (Some(step), false) => {
                let ty = count.ty();
                let furthest = end
                    .bits()
                    .zip(step.bits())
                    .map(|(end, step)| ty.integer(end) + i128::from(step));
                match furthest.is_some_and(|furthest| furthest <= ty.range().1) {
                    true => code.truth(false),
                    false => step.gt(ty.unsigned().range().1) | (count + step.cast(ty)).lt(count),
                }
            }
        }
        .value
    }

    /// The bound that moves once `count` is taken, and whether the counter is then used up.
    pub fn after(self, code: &Code, count: ir::Value) -> (ir::Value, ir::Value) {
        let (done, next) =
            (code.term(self.is_last(code, count)), code.term(self.next(code, count)));
        let is_open = self.reversed && !self.inclusive && !self.tests_first();
        (done.select(code.term(count), next + i128::from(is_open)).value, done.value)
    }

    pub fn next(self, code: &Code, count: ir::Value) -> ir::Value {
        let count = code.term(count);
        let step = self.step.map_or(count.with(1), |step| code.term(step).cast(count.ty()));
        match (self.reversed, self.tests_first()) {
            (false, _) => count + step,
            (true, true) => count,
            (true, false) => count - step,
        }
        .value
    }
}
