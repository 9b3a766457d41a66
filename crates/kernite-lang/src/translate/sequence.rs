//! `for` loops, and the iterators that they run over.
//!
//! Plain, reversed and stepped ranges count in the user's own values, which is what lets interval
//! analysis bound them; other adapters count positions in the sequence beneath.

use super::counter::Counter;
use super::state::{Flow, Stop, Translator};
use super::value::{Range, Rule, Sequence, Subject, Value};
use crate::syntax::{Expr, Mutability, Pattern};
use kernite_ir as ir;
use std::rc::Rc;

impl Translator {
    pub fn for_loop(&mut self, pattern: &Pattern, source: &Expr, body: &Expr) -> Flow<Value> {
        let source = self.evaluate(source)?;
        let Sequence { counter, rule } = self.sequence(source)?;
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

    /// The adapter `name` on the iterator that `source` is or becomes.
    pub fn adapter(&mut self, name: &str, source: Value, rest: &[Value]) -> Flow<Option<Value>> {
        let mut sequence = self.sequence(source)?;
        match (name, rest) {
            ("into_iter", []) => {}
            ("copied" | "cloned", []) => sequence.rule = Rule::Copied(sequence.rule.into()),
            ("rev", []) => {
                sequence = self.without_step(sequence);
                sequence.counter.reversed ^= true;
            }
            ("step_by", [step]) => {
                sequence = self.without_step(sequence);
                let step = self.scalar(step.clone())?;
                self.code.forbid(self.code.term(step).eq(0), "assertion failed: step != 0");
                sequence.counter.step = Some(step);
            }
            ("enumerate", []) => {
                sequence = self.positions(sequence);
                sequence.rule = Rule::Pair([Rule::Count, sequence.rule].into());
            }
            ("take", [count]) => {
                sequence = self.positions(sequence);
                let count = self.scalar(count.clone()).map(|count| self.code.term(count))?;
                sequence.counter.end = self.code.term(sequence.counter.end).min(count).value;
            }
            ("skip", [count]) => {
                sequence = self.positions(sequence);
                sequence.counter.start = self.scalar(count.clone())?;
            }
            ("zip", [other]) => {
                let left = self.positions(sequence);
                let right = self.sequence(other.clone()).map(|other| self.positions(other))?;
                let count = self.code.term(left.counter.end).min(self.code.term(right.counter.end));
                sequence = self.up_to(count.value, Rule::Pair([left.rule, right.rule].into()));
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Iterator(sequence.into())))
    }

    /// What `into_iter` makes of `source`.
    fn sequence(&mut self, source: Value) -> Flow<Sequence> {
        match source {
            Value::Iterator(sequence) => Ok(Rc::unwrap_or_clone(sequence)),
            Value::Range(range) => {
                Ok(Sequence { counter: self.counter(&range)?, rule: Rule::Count })
            }
            Value::Array(_) | Value::Reference(_) => {
                let by_value = matches!(source, Value::Array(_));
                let slice = self.slice_of(Subject::Value(source), Mutability::Shared)?;
                let (len, rule) = (self.len(&slice), Rule::Element(slice));
                Ok(self.up_to(len, if by_value { Rule::Copied(rule.into()) } else { rule }))
            }
            _ => self.fail("a kernel can iterate only over ranges, arrays and slices"),
        }
    }

    fn counter(&mut self, range: &Range) -> Flow<Counter> {
        let Some(start) = self.bound(&range.start)? else {
            return self.fail("a loop's range needs a start");
        };
        let end = self.bound(&range.end)?;
        let first = self.code.term(start);
        let greatest = first.with(first.ty().range().1).value;
        let inclusive = range.inclusive || end.is_none();
        Ok(Counter { start, end: end.unwrap_or(greatest), inclusive, reversed: false, step: None })
    }

    fn up_to(&self, end: ir::Value, rule: Rule) -> Sequence {
        let start = self.code.size(0).value;
        Sequence {
            counter: Counter { start, end, inclusive: false, reversed: false, step: None },
            rule,
        }
    }

    /// The same elements, counted by their positions.
    fn positions(&self, inner: Sequence) -> Sequence {
        self.up_to(inner.counter.len(&self.code), Rule::Position(inner.into()))
    }

    fn without_step(&self, inner: Sequence) -> Sequence {
        if inner.counter.step.is_some() { self.positions(inner) } else { inner }
    }

    fn element(&mut self, rule: &Rule, count: ir::Value) -> Flow<Value> {
        match rule {
            Rule::Count => Ok(Value::Scalar(count)),
            Rule::Element(slice) => Ok(Value::Reference(slice.element(count))),
            Rule::Copied(inner) => match self.element(inner, count)? {
                Value::Reference(place) => self.load(&place),
                value => Ok(value),
            },
            Rule::Position(inner) => self.element(&inner.rule, inner.counter.at(&self.code, count)),
            Rule::Pair(rules) => {
                Ok(Value::tuple([self.element(&rules[0], count)?, self.element(&rules[1], count)?]))
            }
        }
    }
}
