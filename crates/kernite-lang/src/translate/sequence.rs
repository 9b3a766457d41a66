//! `for` loops.
//!
//! Every sequence is a counter over a range of integers, and a rule that makes an element of each
//! count. Plain, reversed and stepped ranges count in the user's own values, which is what lets
//! interval analysis bound them; other adapters count positions in the sequence beneath.

use super::code::{Code, Term};
use super::state::{Flow, Stop, Translator};
use super::value::{Place, Subject, Value};
use crate::syntax::{Expr, Mutability, Pattern, Sequence};
use kernite_ir::{self as ir, Scalar};

struct Run {
    counter: Counter,
    rule: Rule,
}

#[derive(Clone, Copy)]
struct Counter {
    start: ir::Value,
    end: ir::Value,
    inclusive: bool,
    reversed: bool,
    /// A `U64` that is not zero.
    step: Option<ir::Value>,
}

enum Rule {
    /// The count itself.
    Count,
    /// A reference to that element of a slice.
    Element(Place),
    /// What the inner rule points to.
    Copied(Box<Rule>),
    /// The element at that position of another sequence.
    Position(Box<Run>),
    Pair(Box<[Rule; 2]>),
}

impl Translator {
    pub fn for_loop(&mut self, pattern: &Pattern, sequence: &Sequence, body: &Expr) -> Flow<Value> {
        let Run { counter, rule } = self.sequence(sequence)?;
        self.merged(|this, exit| {
            let (empty, first) = counter.begin(&this.code);
            this.leave_if(empty, exit)?;
            let state = this.builder().begin_loop(&[first])[0];
            let next = this.repeatedly(|this| {
                let (over, count) = counter.enter(&this.code, state);
                this.leave_if(over, exit)?;
                let bind = |this: &mut Self| {
                    this.element(&rule, count)
                        .and_then(|element| this.bind(pattern, Subject::Value(element)))
                };
                this.round(exit, bind, body)?;
                this.leave_if(counter.is_last(&this.code, count), exit)?;
                Ok(counter.next(&this.code, count))
            })?;
            this.builder().end_loop(next.as_slice());
            Err(Stop::Diverged)
        })
    }

    fn sequence(&mut self, sequence: &Sequence) -> Flow<Run> {
        Ok(match sequence {
            Sequence::Range(range) => {
                let Some(start) = &range.start else {
                    return self.fail("a loop's range needs a start");
                };
                let start = self.evaluate_scalar(start)?;
                let end = range.end.as_ref().map(|end| self.evaluate_scalar(end)).transpose()?;
                let greatest =
                    self.code.term(start).with(self.code.term(start).ty().range().1).value;
                let inclusive = range.inclusive || end.is_none();
                let counter = Counter {
                    start,
                    end: end.unwrap_or(greatest),
                    inclusive,
                    reversed: false,
                    step: None,
                };
                Run { counter, rule: Rule::Count }
            }
            Sequence::Elements(elements) => {
                let elements = self.evaluate(elements)?;
                let by_value = matches!(elements, Value::Array(_));
                let slice = self.slice_of(Subject::Value(elements), Mutability::Shared)?;
                let run = self.up_to(self.len(&slice), Rule::Element(slice));
                if by_value { Run { rule: Rule::Copied(run.rule.into()), ..run } } else { run }
            }
            Sequence::Copied(inner) => {
                let run = self.sequence(inner)?;
                Run { rule: Rule::Copied(run.rule.into()), ..run }
            }
            Sequence::Rev(inner) => {
                let mut run = self.sequence(inner).map(|run| self.without_step(run))?;
                run.counter.reversed ^= true;
                run
            }
            Sequence::StepBy(inner, step, line) => {
                let mut run = self.sequence(inner).map(|run| self.without_step(run))?;
                let step = self.evaluate_scalar(step)?;
                self.code.at(*line);
                self.code.forbid(self.code.term(step).eq(0), "assertion failed: step != 0");
                run.counter.step = Some(step);
                run
            }
            Sequence::Enumerate(inner) => {
                let run = self.sequence(inner).map(|run| self.positions(run))?;
                Run { rule: Rule::Pair([Rule::Count, run.rule].into()), ..run }
            }
            Sequence::Take(inner, count) | Sequence::Skip(inner, count) => {
                let mut run = self.sequence(inner).map(|run| self.positions(run))?;
                let count = self.evaluate_scalar(count)?;
                match sequence {
                    Sequence::Take(..) => {
                        run.counter.end =
                            self.code.term(run.counter.end).min(self.code.term(count)).value
                    }
                    _ => run.counter.start = count,
                }
                run
            }
            Sequence::Zip(left, right) => {
                let left = self.sequence(left).map(|run| self.positions(run))?;
                let right = self.sequence(right).map(|run| self.positions(run))?;
                let count =
                    self.code.term(left.counter.end).min(self.code.term(right.counter.end)).value;
                self.up_to(count, Rule::Pair([left.rule, right.rule].into()))
            }
        })
    }

    fn up_to(&self, end: ir::Value, rule: Rule) -> Run {
        let start = self.code.size(0).value;
        Run { counter: Counter { start, end, inclusive: false, reversed: false, step: None }, rule }
    }

    /// The same elements, counted by their positions.
    fn positions(&self, run: Run) -> Run {
        self.up_to(run.counter.len(&self.code), Rule::Position(run.into()))
    }

    fn without_step(&self, run: Run) -> Run {
        if run.counter.step.is_some() { self.positions(run) } else { run }
    }

    fn element(&mut self, rule: &Rule, count: ir::Value) -> Flow<Value> {
        match rule {
            Rule::Count => Ok(Value::Scalar(count)),
            Rule::Element(slice) => Ok(Value::Reference(slice.element(count))),
            Rule::Copied(inner) => match self.element(inner, count)? {
                Value::Reference(place) => self.load(&place),
                value => Ok(value),
            },
            Rule::Position(run) => self.element(&run.rule, run.counter.at(&self.code, count)),
            Rule::Pair(rules) => {
                Ok(Value::tuple([self.element(&rules[0], count)?, self.element(&rules[1], count)?]))
            }
        }
    }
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
    fn len(self, code: &Code) -> ir::Value {
        let (start, end) = self.bounds(code);
        let span = |high: Term<'_>| code.term((high - start).unsigned().cast(Scalar::U64).value);
        if !self.inclusive && self.step.is_none() {
            return span(end.max(start)).value;
        }
        let steps = span(self.last(code)) / self.step.map_or(code.size(1), |step| code.term(step));
        self.is_empty(code).select(code.size(0), steps.min(u64::MAX as i128 - 1) + 1).value
    }

    fn at(self, code: &Code, position: ir::Value) -> ir::Value {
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
    fn begin(self, code: &Code) -> (ir::Value, ir::Value) {
        let skip = if self.tests_first() { code.truth(false) } else { self.is_empty(code) };
        let first = match (self.reversed, self.tests_first()) {
            (false, _) => self.start,
            (true, true) => self.end,
            (true, false) => self.last(code).value,
        };
        (skip.value, first)
    }

    /// Whether the loop is over at `state`, and otherwise the count of this round.
    fn enter(self, code: &Code, state: ir::Value) -> (ir::Value, ir::Value) {
        match (self.tests_first(), self.reversed) {
            (false, _) => (code.truth(false).value, state),
            (true, false) => (Self { start: state, ..self }.is_empty(code).value, state),
            (true, true) => {
                (Self { end: state, ..self }.is_empty(code).value, (code.term(state) - 1).value)
            }
        }
    }

    /// Whether no round follows that of `count`, where the test before a round would not tell.
    fn is_last(self, code: &Code, count: ir::Value) -> ir::Value {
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

    fn next(self, code: &Code, count: ir::Value) -> ir::Value {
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
