//! `for` loops, to which [the library](crate::library) reduces all that iterators do.
//!
//! An iterator is not asked for its next item: it runs its own loop, and hands each item to the body
//! of the `for`. So a chain of adapters becomes the one loop that would be written by hand. Each
//! keeps its state up to date as it goes, which costs nothing unless something reads that later.

use super::counter::Counter;
use super::state::{Flow, Stop, Translator};
use super::value::{Place, Sink, Subject, Value};
use crate::facts::Target;
use crate::library::sources;
use crate::syntax::{Expr, FactId, Line, Mutability, Op, Pattern};
use crate::types::Form;
use kernite_ir as ir;
use std::rc::Rc;

impl Translator {
    pub fn for_loop(
        &mut self,
        pattern: &'static Pattern,
        [source, body]: [&'static Expr; 2],
        into_iter: Option<FactId>,
        line: Line,
    ) -> Flow<Value> {
        let mut source = self.evaluate(source)?;
        self.code.at(line);
        if let Some(marked @ Target::Function(_)) =
            into_iter.map(|it| self.target(it)).transpose()?
        {
            source = self.call(marked, "into_iter", vec![source])?;
        }
        self.merged(|this, exit| {
            let sink = Sink { pattern, body, frame: this.active, site: this.code.site.get(), exit };
            this.iterate(source, false, &Rc::new(sink))
        })
    }

    /// Runs the body of a `for` on one item.
    pub fn give(&mut self, sink: &Sink, item: Value) -> Flow<()> {
        let (active, site) = (self.active, self.code.site.replace(sink.site));
        self.active = sink.frame;
        let bind = |this: &mut Self| this.bind(sink.pattern, Subject::Value(item));
        let result = self.round(sink.exit, bind, sink.body);
        self.active = active;
        self.code.site.set(site);
        result
    }

    /// `source.into_iter()`
    pub fn iterator(&mut self, source: Value) -> Flow<Value> {
        let subject = self.look_through(Subject::Value(source.clone()))?;
        let is_borrowed = matches!(source, Value::Reference(_));
        let function = match subject.form() {
            None if is_borrowed => sources::of_slice::of_slice_kernel_twin(),
            None => sources::of_array::of_array_kernel_twin(),
            Some(form) if form.is_like(&Form::of::<Option<()>>()) && is_borrowed => {
                sources::of_borrowed_option::of_borrowed_option_kernel_twin()
            }
            Some(form) if form.is_like(&Form::of::<Option<()>>()) => {
                sources::of_option::of_option_kernel_twin()
            }
            _ => match self.overload_of(&subject, Op::IntoIter, None) {
                Some(Target::Function(function)) if !is_borrowed => function,
                _ => return Ok(source),
            },
        };
        self.call(Target::Function(function), "into_iter", vec![source])
    }

    /// The number of items that an iterator has left.
    pub fn remaining(&mut self, iterator: Subject) -> Flow<Value> {
        let iterator = self.look_through(iterator)?;
        match (iterator.form(), &self.parts_of(&iterator)[..]) {
            (Some(Form::Range { .. }), _) => {
                Ok(Value::Scalar(self.counter(&iterator)?.len(&self.code)))
            }
            (Some(Form::Counted), [counts, ..]) => self.remaining(counts.clone()),
            (Some(Form::Adapter), [state, _, len]) => {
                let state = self.borrow(state.clone(), Mutability::Shared)?;
                self.apply(len.clone(), vec![state])
            }
            _ => {
                let len = self.operator_of(&iterator, Op::Len)?;
                let iterator = self.borrow(iterator, Mutability::Shared)?;
                self.call(len, "len", vec![iterator])
            }
        }
    }

    pub fn counter(&mut self, range: &Subject) -> Flow<Counter> {
        let (Some(&Form::Range { is_inclusive, is_reversed }), Value::Record(_, parts)) =
            (range.form(), self.read(range.clone())?)
        else {
            return self.fail("a range is needed here");
        };
        let mut given = [None; 4];
        for (given, part) in given.iter_mut().zip(parts.iter()).filter(|it| !it.1.is_unit()) {
            *given = Some(match self.pointee(part.clone())? {
                Value::Scalar(scalar) => scalar,
                _ => return self.fail("a kernel can count only in integers of up to 64 bits"),
            });
        }
        let [Some(start), end, step, done] = given else {
            return self.fail("a loop's range needs a start");
        };
        let first = self.code.term(start);
        let greatest = first.with(first.ty().range().1).value;
        let inclusive = is_inclusive || end.is_none();
        Ok(Counter {
            start,
            end: end.unwrap_or(greatest),
            inclusive,
            reversed: is_reversed,
            step,
            done,
        })
    }

    fn iterate(&mut self, source: Value, backwards: bool, sink: &Rc<Sink>) -> Flow<Value> {
        let subject = self.look_through(Subject::Value(source.clone()))?;
        match (subject.form(), &self.parts_of(&subject)[..]) {
            (None, _) => {
                let slice = self.slice_of(subject, Mutability::Shared)?;
                let counter = Counter::up_to(&self.code, self.len(&slice));
                self.count(counter, None, sink, |this, index| match source {
                    Value::Array(_) => this.load(&slice.element(index)),
                    _ => Ok(Value::Reference(slice.element(index))),
                })
            }
            (
                Some(Form::Directed),
                [Subject::Value(inner), Subject::Value(Value::Scalar(flag))],
            ) => self.iterate(inner.clone(), self.code.term(*flag).bits() == Some(1), sink),
            (Some(Form::Range { .. }), _) => {
                self.count_through(&subject, backwards, sink, |_, count| Ok(Value::Scalar(count)))
            }
            (Some(Form::Counted), [counts, rule, ..]) => {
                self.count_through(counts, backwards, sink, |this, count| {
                    this.apply(rule.clone(), vec![Value::Scalar(count)])
                })
            }
            (Some(Form::Adapter), [state, each, _]) => {
                let (state, backwards) = (self.lend(state.clone())?, self.code.truth(backwards));
                let arguments =
                    vec![Value::Reference(state), backwards.into(), Value::Sink(sink.clone())];
                self.apply(each.clone(), arguments)
            }
            (Some(form), _)
                if form.is_like(&Form::of::<Option<()>>())
                    || self.overload_of(&subject, Op::IntoIter, None).is_some()
                        && !matches!(source, Value::Reference(_)) =>
            {
                self.iterator(source).and_then(|iterator| self.iterate(iterator, backwards, sink))
            }
            _ => self.ask_for_items(subject, if backwards { Op::NextBack } else { Op::Next }, sink),
        }
    }

    /// The place of `subject`, or of a copy if it has none.
    fn lend(&mut self, subject: Subject) -> Flow<Place> {
        match subject {
            Subject::Place(place) => Ok(place),
            Subject::Value(value) => self.spill(value, ""),
        }
    }

    /// The loop over an iterator of the user's.
    fn ask_for_items(&mut self, iterator: Subject, op: Op, sink: &Sink) -> Flow<Value> {
        let place = self.lend(iterator.clone())?;
        self.repeat(&[], |this, _| {
            let next = this.operator_of(&iterator, op)?;
            let next = this.call(next, "next", vec![Value::Reference(place.clone())])?;
            let next = Subject::Value(this.pointee(next)?);
            let is_some = this.is_variant(&next, 1)?;
            this.leave_if((!this.code.term(is_some)).value, sink.exit)?;
            let item = this.part(&next, 1).ok_or(Stop::Diverged).and_then(|it| this.read(it))?;
            this.give(sink, item).map(|()| Vec::new())
        })
    }

    fn count_through(
        &mut self,
        range: &Subject,
        backwards: bool,
        sink: &Sink,
        item: impl Fn(&mut Self, ir::Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut counter = self.counter(range)?;
        if backwards {
            counter = counter.turned(&self.code);
        }
        self.count(counter, matches!(range, Subject::Place(_)).then_some(range), sink, item)
    }

    /// Drops up to `count` items from the front of a counted iterator. Tells whether it is one.
    pub fn leap(&mut self, iterator: Subject, count: ir::Value) -> Flow<bool> {
        let iterator = self.look_through(iterator)?;
        let range = match iterator.form() {
            Some(Form::Counted) => self.part(&iterator, 0),
            Some(Form::Range { .. }) => Some(iterator),
            _ => None,
        };
        let Some(range @ Subject::Place(_)) = range else { return Ok(false) };
        let (counter, code) = (self.counter(&range)?, &self.code);
        let dropped = code.term(count).min(code.term(counter.len(code)));
        let (last, any) = (counter.at(code, (dropped - 1).value), dropped.gt(0).value);
        self.advance(&range, counter, last, any).map(|()| true)
    }

    /// Leaves in `range` what follows the `count` of its `counter`, if that `is_taken`.
    fn advance(
        &mut self,
        range: &Subject,
        counter: Counter,
        count: ir::Value,
        is_taken: ir::Value,
    ) -> Flow<()> {
        let (bound, done) = counter.after(&self.code, count);
        for (position, value) in [(usize::from(counter.reversed), bound), (3, done)] {
            if let Some(Subject::Place(place)) = self.part(range, position)
                && place.ty.size() > 0
            {
                let old = self.load(&place).and_then(|old| self.scalar(old))?;
                let [is_taken, value, old] = [is_taken, value, old].map(|it| self.code.term(it));
                let new = is_taken.select(value, old).value;
                self.store(&place, Value::Scalar(new))?;
            }
        }
        Ok(())
    }

    /// The loop of `counter`. What is left of it stands in `range` during each round.
    fn count(
        &mut self,
        counter: Counter,
        range: Option<&Subject>,
        sink: &Sink,
        item: impl Fn(&mut Self, ir::Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let (empty, first) = counter.begin(&self.code);
        self.leave_if(empty, sink.exit)?;
        self.repeat(&[first], |this, state| {
            let (over, count) = counter.enter(&this.code, state[0]);
            this.leave_if(over, sink.exit)?;
            if let Some(range) = range {
                this.advance(range, counter, count, this.code.truth(true).value)?;
            }
            item(this, count).and_then(|item| this.give(sink, item))?;
            this.leave_if(counter.is_last(&this.code, count), sink.exit)?;
            Ok(vec![counter.next(&this.code, count)])
        })
    }
}
