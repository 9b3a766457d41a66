//! Interval analysis: what holds of a program's integers in every item of one launch.
//!
//! The analysis runs the program on intervals. A branch narrows the intervals that its condition
//! speaks of; a loop is widened until it is stable, then tightened once. Memory is unknown.

use super::interval::Interval;
use crate::{
    Binary, Carried, Expr, Id, Label, Launch, Program, Scalar, Statement, Unary, Value, fold,
};
use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;

/// How far back a value is evaluated again, under conditions that came after its definition.
const DEPTH: u8 = 4;
/// After this many statements, loops are no longer iterated, which keeps deep nests linear.
const EFFORT: usize = 100_000;

bitflags::bitflags! {
    /// Statements about a value, each of which is true of every item of a launch or not known.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Fact: u8 {
        /// It is within [`crate::NARROW`], and its operation did not wrap.
        const NARROW = 1;
        /// No `If` with this condition is entered.
        const NEVER_TAKEN = 1 << 1;
        /// No `If` with this condition is passed.
        const ALWAYS_TAKEN = 1 << 2;
        /// The comparison holds.
        const TRUE = 1 << 3;
        /// The comparison does not hold.
        const FALSE = 1 << 4;
        /// The minimum, maximum or remainder is its first operand.
        const LEFT = 1 << 5;
        /// The minimum or maximum is its second operand.
        const RIGHT = 1 << 6;
    }
}

/// What was proved of each value.
pub(crate) struct Facts {
    /// Every fact holds of a value that no item evaluates.
    holds: Vec<Fact>,
    /// The facts that were put to the test.
    tested: Vec<Fact>,
}

impl Facts {
    /// The facts about the items of `launch` whose global id in dimension 0 is in `columns`.
    pub fn prove(program: &Program, launch: &Launch, columns: Range<usize>) -> Self {
        Prover::run(program, launch, columns, false)
    }

    /// Facts that are likely of launches like this one: no branch is taken to be dead.
    pub fn guess(program: &Program, launch: &Launch, columns: Range<usize>) -> Self {
        Prover::run(program, launch, columns, true)
    }

    pub fn holds(&self, value: Value) -> Fact {
        self.holds[value.index()]
    }

    /// What holds of `value`, and not merely because no item evaluates it.
    pub fn shown(&self, value: Value) -> Fact {
        self.holds[value.index()] & self.tested[value.index()]
    }

    fn record(&mut self, value: Value, fact: Fact, holds: bool) {
        self.tested[value.index()] |= fact;
        if !holds {
            self.holds[value.index()].remove(fact);
        }
    }
}

struct Prover<'p> {
    program: &'p Program,
    intervals: Vec<Interval>,
    /// For a loop's counter, a value of it and a power of two that divides its distance to all others.
    strides: Vec<Option<(i128, i128)>>,
    /// What each condition in force replaced.
    replaced: Vec<(Value, Interval)>,
    /// The join of the arguments of the jumps to each open block.
    arrivals: BTreeMap<Label, Vec<Interval>>,
    /// Off while a loop's intervals are not yet stable.
    recording: bool,
    guessing: bool,
    effort: usize,
    facts: Facts,
}

impl<'p> Prover<'p> {
    fn run(program: &'p Program, launch: &Launch, columns: Range<usize>, guessing: bool) -> Facts {
        let below = |count: usize| Interval::new(0, count as i128 - 1);
        let start = |definition: &crate::Definition| match definition.expr {
            _ if definition.ty.is_float() => Interval::of(definition.ty),
            Expr::Constant(bits) => Interval::point(definition.ty.integer(bits)),
            Expr::Input(input) => Interval::point(definition.ty.integer(launch.inputs[input])),
            Expr::Id(Id::Global(0)) => {
                Interval::new(columns.start as i128, columns.end as i128 - 1)
            }
            Expr::Id(Id::Global(dim)) => below(launch.size[usize::from(dim)]),
            Expr::Id(Id::Local(dim)) => below(launch.group[usize::from(dim)]),
            Expr::Id(Id::Group(dim)) => {
                below(launch.size[usize::from(dim)] / launch.group[usize::from(dim)])
            }
            Expr::Id(Id::Pass) => below(launch.passes),
            _ => Interval::of(definition.ty),
        };
        let count = program.values.len();
        let mut prover = Self {
            program,
            intervals: program.values.iter().map(start).collect(),
            strides: vec![None; count],
            replaced: Vec::new(),
            arrivals: BTreeMap::new(),
            recording: true,
            guessing,
            effort: 0,
            facts: Facts { holds: vec![Fact::all(); count], tested: vec![Fact::empty(); count] },
        };
        for value in (0..count as u32).map(Value).filter(|&value| program[value].expr.is_ambient())
        {
            prover.define(value, prover.intervals[value.index()]);
        }
        prover.body(&program.body);
        prover.facts
    }

    /// Gives whether the end of `body` is reachable. The conditions in it stay in force.
    fn body(&mut self, body: &[Statement]) -> bool {
        self.effort += body.len();
        body.iter().all(|statement| match statement {
            &Statement::Let(value) => {
                self.evaluate(value);
                true
            }
            Statement::If(test, body) => self.branch(*test, body),
            Statement::Block { label, results, body } => {
                self.scoped(|this| this.body(body));
                let arrived = self.arrivals.remove(label);
                results
                    .iter()
                    .zip(arrived.iter().flatten())
                    .for_each(|(&r, &it)| self.define(r, it));
                arrived.is_some()
            }
            Statement::Loop { carried, body } => {
                self.repeat(carried, body);
                false
            }
            Statement::Jump(label, arguments) => {
                let mut joined: Vec<_> =
                    arguments.iter().map(|&a| self.interval(a, DEPTH)).collect();
                for (new, old) in
                    joined.iter_mut().zip(self.arrivals.get(label).into_iter().flatten())
                {
                    *new = new.join(*old);
                }
                self.arrivals.insert(*label, joined);
                false
            }
            Statement::Routine(_, body) => {
                self.scoped(|this| this.body(body));
                true
            }
            Statement::Fault(..) => false,
            _ => true,
        })
    }

    fn branch(&mut self, test: Value, body: &[Statement]) -> bool {
        let hopeful = self.guessing && !Statement::always_faults(body);
        let taken = self.scoped(|this| {
            let taken = this.try_assume(test, true);
            if taken || hopeful {
                this.body(body);
            }
            taken
        });
        let passed = self.try_assume(test, false);
        self.record(test, Fact::NEVER_TAKEN, !taken);
        self.record(test, Fact::ALWAYS_TAKEN, !passed);
        passed || self.guessing
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement]) {
        let all = |c: &Carried| Interval::of(self.program[c.value].ty);
        let limits: Vec<_> = carried.iter().map(all).collect();
        let first: Vec<_> = carried.iter().map(|c| self.interval(c.first, DEPTH)).collect();
        for (carried, first) in carried.iter().zip(&first) {
            self.strides[carried.value.index()] = self
                .stride(carried)
                .filter(|_| first.low == first.high)
                .map(|stride| (first.low, stride));
        }
        let (recording, arrivals) = (take(&mut self.recording), take(&mut self.arrivals));
        let mut stable = first.clone();
        loop {
            if self.effort > EFFORT {
                stable = limits;
                break;
            }
            let next = self.round(carried, body, &stable).unwrap_or_else(|| first.clone());
            if next.iter().zip(&stable).all(|(next, stable)| next.is_within(*stable)) {
                stable = first.iter().zip(next).map(|(first, next)| first.join(next)).collect();
                break;
            }
            for ((stable, next), limit) in stable.iter_mut().zip(next).zip(&limits) {
                stable.low = if next.low < stable.low { limit.low } else { stable.low };
                stable.high = if next.high > stable.high { limit.high } else { stable.high };
            }
        }
        (self.recording, self.arrivals) = (recording, arrivals);
        self.round(carried, body, &stable);
    }

    /// The largest power of two that divides a counter's step, which even wrapping preserves.
    fn stride(&self, carried: &Carried) -> Option<i128> {
        let Expr::Binary(Binary::Add | Binary::Sub, counter, step) =
            self.program[carried.next].expr
        else {
            return None;
        };
        let fixed = counter == carried.value && self.program[step].expr.is_ambient();
        let Interval { low, high } = self.intervals[step.index()];
        (fixed && low == high && low != 0).then(|| 1 << low.trailing_zeros())
    }

    /// Runs a loop's body once, and gives the carried values at its end if that is reachable.
    fn round(
        &mut self,
        carried: &[Carried],
        body: &[Statement],
        start: &[Interval],
    ) -> Option<Vec<Interval>> {
        carried.iter().zip(start).for_each(|(c, &interval)| self.define(c.value, interval));
        self.scoped(|this| {
            this.body(body).then(|| carried.iter().map(|c| this.interval(c.next, DEPTH)).collect())
        })
    }

    fn evaluate(&mut self, value: Value) {
        let ty = self.program[value].ty;
        if ty.is_float() {
            return;
        }
        let exact = self.unwrapped(value, DEPTH / 2);
        self.define(value, exact.wrap(ty));
        self.record(value, Fact::NARROW, exact.is_within(Interval::of(ty)));
        match self.program[value].expr {
            Expr::Compare(..) => {
                self.record(value, Fact::TRUE, exact.low == 1);
                self.record(value, Fact::FALSE, exact.high == 0);
            }
            Expr::Binary(op @ (Binary::Min | Binary::Max | Binary::Rem), a, b) => {
                let (a, b) = (self.intervals[a.index()], self.intervals[b.index()]);
                let (left, right) = match op {
                    Binary::Min => (a.high <= b.low, b.high <= a.low),
                    Binary::Max => (a.low >= b.high, b.low >= a.high),
                    _ => (a.low >= 0 && a.high < b.low, false),
                };
                self.record(value, Fact::LEFT, left);
                self.record(value, Fact::RIGHT, right);
            }
            _ => {}
        }
    }

    fn define(&mut self, value: Value, interval: Interval) {
        self.intervals[value.index()] = interval;
        self.record(value, Fact::NARROW, interval.is_narrow());
    }

    fn record(&mut self, value: Value, fact: Fact, holds: bool) {
        if self.recording {
            self.facts.record(value, fact, holds);
        }
    }

    /// The interval of `value` under the conditions now in force.
    fn interval(&mut self, value: Value, depth: u8) -> Interval {
        let (known, definition) = (self.intervals[value.index()], &self.program[value]);
        let settled = known.low == known.high || definition.ty.is_float();
        if depth == 0 || settled || definition.expr.is_ambient() || !definition.expr.is_pure() {
            return known;
        }
        // The two exclude each other only where no item gets.
        let fresh = self.unwrapped(value, depth - 1).wrap(definition.ty).meet(known);
        if fresh.is_empty() { known } else { fresh }
    }

    /// The results of the expression of `value`, before they wrap to its type.
    fn unwrapped(&mut self, value: Value, depth: u8) -> Interval {
        let (program, ty) = (self.program, self.program[value].ty);
        match program[value].expr {
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
                Interval::binary(op, ty, self.interval(a, depth), self.interval(b, depth))
            }
            Expr::Compare(op, a, b) if !program[a].ty.is_float() => {
                Interval::compare(op, self.interval(a, depth), self.interval(b, depth))
            }
            Expr::Cast(a) | Expr::Widen(a) if !program[a].ty.is_float() => self.interval(a, depth),
            Expr::Unary(Unary::Neg, a) => {
                Interval::binary(Binary::Sub, ty, Interval::point(0), self.interval(a, depth))
            }
            Expr::Unary(Unary::Not, a) => {
                let ones = Interval::point(ty.integer(ty.wrap(u64::MAX)));
                Interval::binary(Binary::Sub, ty, ones, self.interval(a, depth))
            }
            Expr::Unary(Unary::CountOnes | Unary::LeadingZeros, _) => {
                Interval::new(0, ty.bits().into())
            }
            Expr::Select(test, a, b) if depth == 0 => match self.intervals[test.index()] {
                Interval { low: 1, .. } => self.intervals[a.index()],
                Interval { high: 0, .. } => self.intervals[b.index()],
                _ => self.intervals[a.index()].join(self.intervals[b.index()]),
            },
            Expr::Select(test, a, b) => {
                let arm = |(arm, holds)| {
                    self.scoped(|this| {
                        this.assume(test, holds, depth - 1).then(|| this.interval(arm, depth))
                    })
                };
                [(a, true), (b, false)]
                    .into_iter()
                    .filter_map(arm)
                    .reduce(Interval::join)
                    .unwrap_or(Interval::of(ty))
            }
            _ => Interval::of(ty),
        }
    }

    /// Runs `inner`, then lifts the conditions that it put in force.
    fn scoped<R>(&mut self, inner: impl FnOnce(&mut Self) -> R) -> R {
        let before = self.replaced.len();
        let result = inner(self);
        self.lift(before);
        result
    }

    fn lift(&mut self, from: usize) {
        for (value, interval) in self.replaced.drain(from..).rev() {
            self.intervals[value.index()] = interval;
        }
    }

    /// Like [`Self::assume`], but an impossible condition leaves no trace.
    fn try_assume(&mut self, test: Value, holds: bool) -> bool {
        let before = self.replaced.len();
        let possible = self.assume(test, holds, DEPTH);
        if !possible {
            self.lift(before);
        }
        possible
    }

    /// Puts a condition in force, and gives whether any item can meet it.
    fn assume(&mut self, test: Value, holds: bool, depth: u8) -> bool {
        let program = self.program;
        let known = self.intervals[test.index()];
        if known.low == known.high {
            return known.low == i128::from(holds);
        }
        self.restrict(test, Interval::point(holds.into()), 0);
        match (program[test].expr, holds) {
            (Expr::Unary(Unary::Not, a), _) => self.assume(a, !holds, depth),
            (Expr::Binary(Binary::And, a, b), true) | (Expr::Binary(Binary::Or, a, b), false) => {
                self.assume(a, holds, depth) && self.assume(b, holds, depth)
            }
            (Expr::Binary(Binary::And | Binary::Or, a, b), _) if depth > 0 => [a, b]
                .into_iter()
                .any(|side| self.scoped(|this| this.assume(side, holds, depth - 1))),
            (expr @ Expr::Compare(_, a, _), _) if !program[a].ty.is_float() => {
                let expr = if holds { Some(expr) } else { fold::opposite(program, expr) };
                let Some(Expr::Compare(op, a, b)) = expr else { return true };
                let (left, right) =
                    Interval::given(op, self.interval(a, depth), self.interval(b, depth));
                self.restrict(a, left, depth) && self.restrict(b, right, depth)
            }
            _ => true,
        }
    }

    /// Narrows `value`, and the operands that it is an exact function of. Gives whether any is left.
    fn restrict(&mut self, value: Value, to: Interval, depth: u8) -> bool {
        let (known, ty) = (self.intervals[value.index()], self.program[value].ty);
        let mut left = known.meet(to);
        if let Some((origin, stride)) = self.strides[value.index()] {
            left.low += (origin - left.low).rem_euclid(stride);
            left.high -= (left.high - origin).rem_euclid(stride);
        }
        if left.is_empty() || left == known {
            return !left.is_empty();
        }
        self.replaced.push((value, known));
        self.intervals[value.index()] = left;
        if depth == 0 || ty == Scalar::Bool || !self.unwrapped(value, 0).is_within(Interval::of(ty))
        {
            return true;
        }
        match self.program[value].expr {
            Expr::Cast(a) if self.program[a].ty.is_integer() => self.restrict(a, left, depth - 1),
            Expr::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
                let inverse = if op == Binary::Add { Binary::Sub } else { Binary::Add };
                self.restrict(
                    a,
                    Interval::binary(inverse, ty, left, self.intervals[b.index()]),
                    depth - 1,
                )
            }
            _ => true,
        }
    }
}
