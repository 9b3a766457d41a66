//! Copies statements so that an item can leave them at a *stop*, and later go on from there.
//!
//! Stops are numbered in the order of the text. An item that comes back has its stop's number in
//! the variable `state`, and finds its way by forward jumps alone, entering each loop at its head:
//! OpenCL need not allow a jump into the middle of one, and NVIDIA's compiler gets it wrong. Those
//! jumps cut the code into *segments*, and a value that is used outside its own gets a variable.

use crate::builder::scope::Variable;
use crate::rewrite::Copier;
use crate::{Builder, Carried, Compare, Definition, Program, Scalar, Statement, Value};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

/// What an item does at a stop, given its number. It must leave by a jump.
pub(super) type Suspend<'a> = dyn FnMut(&mut Builder, &Statement, u32) + 'a;

pub(super) struct Resumable<'p> {
    program: &'p Program,
    uses: &'p [u32],
    is_stop: fn(&Statement) -> bool,
    /// An `I32`, which is below the numbers of all stops ahead unless an item is on its way back.
    pub state: Variable,
    /// The last number that has been given out.
    pub stops: u32,
    variables: BTreeMap<Value, Variable>,
    /// Those values of `variables` that the current segment has defined or read.
    at_hand: HashSet<Value>,
}

/// Statements that an item enters at their start, or by way of their first.
struct Segment<'s> {
    /// The first stop that is reached by way of this segment.
    stop: u32,
    follows_stop: bool,
    statements: &'s [Statement],
}

impl<'p> Resumable<'p> {
    /// Emits the start of the state. `uses` are those of the source.
    pub fn new<'s: 'p>(
        copy: &mut Copier<'s>,
        uses: &'p [u32],
        is_stop: fn(&Statement) -> bool,
    ) -> Self {
        let state = copy.builder.variable("state", Scalar::I32);
        set(&mut copy.builder, state, 0);
        let (variables, at_hand) = Default::default();
        Self { program: copy.source, uses, is_stop, state, stops: 0, variables, at_hand }
    }

    /// The number of stops in `body`.
    pub fn count(&self, body: &[Statement]) -> u32 {
        let mut stops = 0;
        Statement::walk(body, &mut |statement| stops += u32::from((self.is_stop)(statement)));
        stops
    }

    /// Copies `body`, whose stops take the next numbers.
    pub fn body(&mut self, copy: &mut Copier, body: &[Statement], suspend: &mut Suspend) {
        let segments = self.segments(body);
        let stops: Vec<_> = segments.iter().map(|segment| segment.stop).collect();
        let state = self.state;
        dispatch(copy, state, &stops, 0..stops.len(), &mut |copy, segment| {
            self.segment(copy, &segments[segment], suspend);
        });
    }

    /// Makes the values that `body` defines visible here, after its copy.
    pub fn recall(&mut self, copy: &mut Copier, body: &[Statement]) {
        self.at_hand.clear();
        body.iter().flat_map(Statement::defined).for_each(|&value| self.fetch(copy, value));
    }

    fn segments<'s>(&self, body: &'s [Statement]) -> Vec<Segment<'s>> {
        let (mut segments, mut start, mut passed) = (Vec::new(), 0, self.stops);
        let (mut stop, mut follows_stop) = (0, false);
        for (position, statement) in body.iter().enumerate() {
            let (is_stop, inner) = ((self.is_stop)(statement), self.count(statement.body()));
            let end = position + usize::from(is_stop);
            if is_stop || inner > 0 {
                if end > 0 {
                    segments.push(Segment { stop, follows_stop, statements: &body[start..end] });
                }
                (start, stop, follows_stop) = (end, passed + 1, is_stop);
                passed += inner + u32::from(is_stop);
            }
        }
        segments.push(Segment { stop, follows_stop, statements: &body[start..] });
        segments
    }

    fn segment(&mut self, copy: &mut Copier, segment: &Segment, suspend: &mut Suspend) {
        self.at_hand.clear();
        let mut plain = segment.statements;
        if segment.follows_stop {
            set(&mut copy.builder, self.state, 0);
        } else if let [first, rest @ ..] = plain
            && self.count(first.body()) > 0
        {
            self.enclosing(copy, first, suspend);
            plain = rest;
        }

        let mut local_uses = HashMap::new();
        Statement::walk(plain, &mut |statement| {
            statement.operands(self.program, |value| *local_uses.entry(value).or_insert(0) += 1);
        });
        for statement in plain {
            if (self.is_stop)(statement) {
                self.stops += 1;
                suspend(&mut copy.builder, statement, self.stops);
            } else {
                let statements = std::slice::from_ref(statement);
                Statement::walk(statements, &mut |inner| {
                    inner.operands(self.program, |value| self.fetch(copy, value));
                });
                copy.body(&mut (), statements);
                for &value in statement.defined() {
                    if local_uses.get(&value).copied().unwrap_or(0) < self.uses[value.index()] {
                        self.keep(copy, value);
                    }
                }
            }
        }
    }

    /// Copies a statement that has stops in its body.
    fn enclosing(&mut self, copy: &mut Copier, statement: &Statement, suspend: &mut Suspend) {
        match statement {
            // For an item on its way back, the test's variable still holds.
            &Statement::If(test, ref body) => {
                self.fetch(copy, test);
                let test = copy.value(test);
                copy.builder.begin_if(test);
                self.body(copy, body, suspend);
                copy.builder.end_if();
            }
            Statement::Block { label, results, body } => {
                copy.open(*label);
                self.body(copy, body, suspend);
                if let Some(new) = copy.builder.end_block() {
                    copy.bind_all(results.iter().copied(), &new);
                }
            }
            Statement::Loop { carried, body } => {
                let started = copy.builder.begin_block();
                let returning = seeks(&mut copy.builder, self.state, self.stops + 1);
                copy.builder.jump_if(returning, started);
                self.carry(copy, carried, |carried| carried.first);
                copy.builder.leave(started);
                copy.builder.begin_loop(&[]);
                self.body(copy, body, suspend);
                self.carry(copy, carried, |carried| carried.next);
                copy.builder.end_loop(&[]);
            }
            _ => unreachable!("no other statement of a linked body has one of its own"),
        }
        self.at_hand.clear();
        statement.defined().iter().for_each(|&result| self.keep(copy, result));
    }

    fn carry(&mut self, copy: &mut Copier, carried: &[Carried], source: fn(&Carried) -> Value) {
        if copy.builder.is_reachable() {
            carried.iter().for_each(|carried| self.fetch(copy, source(carried)));
            let new = copy.values(carried.iter().map(source));
            copy.bind_all(carried.iter().map(|carried| carried.value), &new);
        }
        carried.iter().for_each(|carried| self.keep(copy, carried.value));
    }

    /// Writes `value` to its variable. It gets one even where no item can come, because later
    /// segments always seem reachable.
    fn keep(&mut self, copy: &mut Copier, value: Value) {
        let Definition { ty, name, .. } = &self.program[value];
        let fresh = || copy.builder.variable(name.as_deref().unwrap_or(""), *ty);
        let variable = *self.variables.entry(value).or_insert_with(fresh);
        if copy.builder.is_reachable() {
            let new = copy.value(value);
            copy.builder.write(variable, new);
            self.at_hand.insert(value);
        }
    }

    /// Reads `value` from its variable, if it has one and is not at hand.
    fn fetch(&mut self, copy: &mut Copier, value: Value) {
        if let Some(&variable) = self.variables.get(&value)
            && self.at_hand.insert(value)
        {
            let new = copy.builder.read(variable);
            copy.bind(value, new);
        }
    }
}

/// Emits `parts` one after the other, behind a binary search that takes each item to the last of
/// them whose entry in `stops` its state has reached.
pub(super) fn dispatch(
    copy: &mut Copier,
    state: Variable,
    stops: &[u32],
    parts: Range<usize>,
    emit: &mut dyn FnMut(&mut Copier, usize),
) {
    if parts.len() == 1 {
        return emit(copy, parts.start);
    }
    let (middle, skip) = (parts.start.midpoint(parts.end), copy.builder.begin_block());
    let later = seeks(&mut copy.builder, state, stops[middle]);
    copy.builder.jump_if(later, skip);
    dispatch(copy, state, stops, parts.start..middle, emit);
    copy.builder.leave(skip);
    dispatch(copy, state, stops, middle..parts.end, emit);
}

/// Whether the item is on its way to `stop` or to a later one.
pub(super) fn seeks(b: &mut Builder, state: Variable, stop: u32) -> Value {
    let (stop, state) = (b.constant(Scalar::I32, stop.into()), b.read(state));
    b.compare(Compare::Le, stop, state)
}

pub(super) fn set(b: &mut Builder, variable: Variable, stop: u32) {
    let stop = b.constant(Scalar::I32, stop.into());
    b.write(variable, stop);
}
