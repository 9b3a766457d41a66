//! Counts through a range of integers, without overflow at the ends of their type.

use super::code::{Code, Term};
use kernite_ir::{self as ir, Scalar};

#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    pub start: ir::Value,
    pub end: ir::Value,
    pub inclusive: bool,
    pub reversed: bool,
    /// A `U64` that is not zero.
    pub step: Option<ir::Value>,
}

impl Counter {
    fn bounds(self, code: &Code) -> (Term<'_>, Term<'_>) {
        (code.term(self.start), code.term(self.end))
    }

    fn is_empty(self, code: &Code) -> Term<'_> {
        let (start, end) = self.bounds(code);
        if self.inclusive { start.gt(end) } else { start.ge(end) }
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
        let skip = if self.tests_first() { code.truth(false) } else { self.is_empty(code) };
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
            (true, false) => (Self { start: state, ..self }.is_empty(code).value, state),
            (true, true) => {
                (Self { end: state, ..self }.is_empty(code).value, (code.term(state) - 1).value)
            }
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
