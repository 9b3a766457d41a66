//! Finds the [`Facts`] of a launch, by running the program on what is known of its values.
//!
//! A branch adds its condition to the [`Knowledge`]. A loop is widened until it is stable, then
//! tightened once; one whose counter doubles or halves is run round by round. Memory is unknown.

use super::claims::Goal;
use super::facts::{Fact, Facts};
use super::interval::Interval;
use super::knowledge::Knowledge;
use crate::{Binary, Carried, Expr, Id, Label, Launch, Program, Scalar, Statement, Value};
use std::collections::BTreeMap;
use std::mem::take;
use std::ops::Range;

/// After this many statements, loops are no longer iterated, which keeps deep nests linear.
const EFFORT: usize = 50_000;
/// The most rounds of a loop that are run one by one.
const MAX_ROUNDS: usize = 33;

/// The facts about the items of `launch` whose global id in dimension 0 is in `columns`.
pub(crate) fn prove(
    program: &Program,
    launch: &Launch,
    columns: Range<usize>,
    goal: Goal,
) -> Facts {
    Prover::new(program, launch, columns, goal).run()
}

/// Facts that are likely of launches like this one: no branch is taken to be dead.
pub(crate) fn guess(
    program: &Program,
    launch: &Launch,
    columns: Range<usize>,
    goal: Goal,
) -> Facts {
    Prover { guessing: true, ..Prover::new(program, launch, columns, goal) }.run()
}

/// Is shown a statement, and what holds in the items that run it.
type Watcher<'w> = &'w mut dyn FnMut(&Statement, &mut Knowledge);

/// Shows `watcher` each load and store that some item of `launch` may get to.
pub(super) fn watch(program: &Program, launch: &Launch, watcher: Watcher) {
    let prover = Prover::new(program, launch, 0..launch.size[0], Goal::Checks);
    Prover { watcher: Some(watcher), ..prover }.run();
}

struct Prover<'p> {
    program: &'p Program,
    watcher: Option<Watcher<'p>>,
    known: Knowledge<'p>,
    /// The counter of each open loop that takes fixed steps, a value of it, and a number that
    /// divides its distance to all others.
    strides: Vec<(Value, i128, i128)>,
    /// The join of the arguments of the jumps to each open block.
    arrivals: BTreeMap<Label, Vec<Interval>>,
    /// Off while a loop's intervals are sought.
    recording: bool,
    guessing: bool,
    goal: Goal,
    effort: usize,
    facts: Facts,
}

impl<'p> Prover<'p> {
    fn new(program: &'p Program, launch: &Launch, columns: Range<usize>, goal: Goal) -> Self {
        let below = |count: usize| Interval::new(0, count as i128 - 1);
        let start = |definition: &crate::Definition| match definition.expr {
            _ if definition.ty.is_float() => Interval::of(definition.ty),
            Expr::Constant(bits) => Interval::at(definition.ty.integer(bits)),
            Expr::Input(input) => Interval::at(definition.ty.integer(launch.inputs[input])),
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
        Self {
            program,
            watcher: None,
            known: Knowledge::new(program, program.values.iter().map(start).collect()),
            strides: Vec::new(),
            arrivals: BTreeMap::new(),
            recording: true,
            guessing: false,
            goal,
            effort: 0,
            facts: Facts::untested(program.values.len()),
        }
    }

    fn run(mut self) -> Facts {
        let program = self.program;
        for value in (0..program.values.len() as u32).map(Value) {
            if program[value].expr.is_ambient() {
                let interval = self.known.interval(value);
                self.record_width(value, interval);
            }
        }
        self.body(&program.body);
        self.facts
    }

    /// Gives whether the end of `body` is reachable. The conditions in it stay in force.
    fn body(&mut self, body: &[Statement]) -> bool {
        self.effort += body.len();
        body.iter().all(|statement| match statement {
            &Statement::Let(value) => {
                self.show(statement);
                self.evaluate(value);
                true
            }
            Statement::Store(..) => {
                self.show(statement);
                true
            }
            Statement::If(test, body) => self.branch(*test, body),
            Statement::Block { label, results, body } => {
                self.scoped(|this| this.body(body));
                let arrived = self.arrivals.remove(label);
                let merged = results.iter().zip(arrived.iter().flatten());
                merged.for_each(|(&result, &interval)| self.merge(result, interval));
                arrived.is_some()
            }
            Statement::Loop { carried, body } => {
                self.repeat(carried, body);
                false
            }
            Statement::Jump(label, arguments) => {
                let mut joined: Vec<_> =
                    arguments.iter().map(|&a| self.known.interval(a)).collect();
                let earlier = self.arrivals.get(label).into_iter().flatten();
                joined.iter_mut().zip(earlier).for_each(|(new, old)| *new = new.join(*old));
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

    fn show(&mut self, statement: &Statement) {
        if let Some(watcher) = self.watcher.as_mut().filter(|_| self.recording) {
            watcher(statement, &mut self.known);
        }
    }

    /// Whether what a check shows is to be left out of a loop's intervals.
    fn ignores_checks(&self) -> bool {
        self.goal == Goal::Threads && !self.recording
    }

    fn branch(&mut self, test: Value, body: &[Statement]) -> bool {
        let is_check = Statement::always_faults(body);
        if is_check && self.ignores_checks() {
            return true;
        }
        let taken = self.scoped(|this| {
            let taken = this.assume(test, true);
            if taken || this.guessing && !is_check {
                this.body(body);
            }
            taken
        });
        let passed = self.assume(test, false);
        self.record(test, Fact::NEVER_TAKEN, !taken);
        self.record(test, Fact::ALWAYS_TAKEN, !passed);
        passed || self.guessing
    }

    /// Puts a condition in force, and rounds the bounds of counters to the values that they take.
    fn assume(&mut self, test: Value, holds: bool) -> bool {
        let mark = self.known.mark();
        let possible = self.known.assume(test, holds)
            && self.strides.iter().all(|&(counter, origin, stride)| {
                let Interval { low, high } = self.known.interval(counter);
                let (up, down) =
                    ((origin - low).rem_euclid(stride), (high - origin).rem_euclid(stride));
                self.known.restrict(counter, Interval::new(low + up, high - down))
            });
        if !possible {
            self.known.restore(mark);
        }
        possible
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement]) {
        let mut first: Vec<_> = carried.iter().map(|c| self.known.interval(c.first)).collect();
        for _ in 0..MAX_ROUNDS {
            let mut counters = carried.iter().zip(&first);
            let scales =
                |(c, first): (_, &Interval)| first.point().is_some() && self.scales(c, body);
            if self.effort > EFFORT || !counters.any(scales) {
                break;
            }
            let next = self.sought(|this| this.round(carried, body, &first));
            self.round(carried, body, &first);
            let Some(next) = next else { return };
            first = next;
        }
        let outer = self.strides.len();
        let strides = carried
            .iter()
            .zip(&first)
            .filter_map(|(c, first)| Some((c.value, first.point()?, self.stride(c)?)));
        let strides = Vec::from_iter(strides);
        self.strides.extend(strides);
        let stable = self.sought(|this| this.widen(carried, body, &first));
        self.round(carried, body, &stable);
        self.strides.truncate(outer);
    }

    /// Intervals that hold the carried values in every round.
    fn widen(
        &mut self,
        carried: &[Carried],
        body: &[Statement],
        first: &[Interval],
    ) -> Vec<Interval> {
        let limits: Vec<_> =
            carried.iter().map(|c| Interval::of(self.program[c.value].ty)).collect();
        let mut stable = first.to_vec();
        while self.effort <= EFFORT {
            let next = self.round(carried, body, &stable).unwrap_or_else(|| first.to_vec());
            if next.iter().zip(&stable).all(|(next, stable)| next.is_within(*stable)) {
                return first.iter().zip(next).map(|(first, next)| first.join(next)).collect();
            }
            for ((stable, next), limit) in stable.iter_mut().zip(next).zip(&limits) {
                stable.low = if next.low < stable.low { limit.low } else { stable.low };
                stable.high = if next.high > stable.high { limit.high } else { stable.high };
            }
        }
        limits
    }

    /// Whether a value is multiplied or divided in each round, and decides when the loop ends.
    fn scales(&self, carried: &Carried, body: &[Statement]) -> bool {
        use Binary::{Add, Div, Mul, Shl, Shr};
        let (program, own) = (self.program, carried.value);
        let tests = |statement: &Statement| {
            matches!(*statement, Statement::If(test, _)
                if matches!(program[test].expr, Expr::Compare(_, a, b) if a == own || b == own))
        };
        matches!(program[carried.next].expr, Expr::Binary(op, a, b)
            if a == own && (matches!(op, Mul | Div | Shl | Shr) || op == Add && b == own))
            && body.iter().any(tests)
    }

    /// The largest power of two that divides a counter's step, which even wrapping preserves.
    fn stride(&mut self, carried: &Carried) -> Option<i128> {
        let Expr::Binary(Binary::Add | Binary::Sub, counter, step) =
            self.program[carried.next].expr
        else {
            return None;
        };
        let is_fixed = counter == carried.value && self.program[step].expr.is_ambient();
        let step = self.known.interval(step).point().filter(|&step| is_fixed && step != 0)?;
        Some(1 << step.trailing_zeros()).filter(|&stride| stride > 1)
    }

    /// Runs a loop's body once, and gives the carried values at its end if that is reachable.
    fn round(
        &mut self,
        carried: &[Carried],
        body: &[Statement],
        start: &[Interval],
    ) -> Option<Vec<Interval>> {
        self.scoped(|this| {
            carried.iter().zip(start).for_each(|(c, &interval)| this.merge(c.value, interval));
            this.body(body).then(|| carried.iter().map(|c| this.known.interval(c.next)).collect())
        })
    }

    fn evaluate(&mut self, value: Value) {
        let ty = self.program[value].ty;
        if ty.is_float() {
            return;
        }
        let (interval, is_exact) = self.known.define(value);
        if !self.recording {
            return;
        }
        self.record_width(value, interval);
        self.record(value, Fact::NARROW, is_exact || ty.size() == 8);
        match self.program[value].expr {
            Expr::Compare(..) => {
                self.record(value, Fact::TRUE, interval.low == 1);
                self.record(value, Fact::FALSE, interval.high == 0);
            }
            Expr::Binary(op @ (Binary::Min | Binary::Max | Binary::Rem), a, b) => {
                let known = &mut self.known;
                let (left, right) = match op {
                    Binary::Min => (known.is_below(a, b, 0), known.is_below(b, a, 0)),
                    Binary::Max => (known.is_below(b, a, 0), known.is_below(a, b, 0)),
                    _ => (known.interval(a).low >= 0 && known.is_below(a, b, 1), false),
                };
                self.record(value, Fact::LEFT, left);
                self.record(value, Fact::RIGHT, right);
            }
            _ => {}
        }
    }

    fn merge(&mut self, value: Value, interval: Interval) {
        self.known.merge(value, interval);
        self.record_width(value, interval);
    }

    fn record_width(&mut self, value: Value, interval: Interval) {
        self.record(value, Fact::NARROW, interval.is_narrow());
        self.record(value, Fact::UNSIGNED, interval.is_within(Interval::of(Scalar::U32)));
    }

    fn record(&mut self, value: Value, fact: Fact, holds: bool) {
        if self.recording {
            self.facts.record(value, fact, holds);
        }
    }

    /// Runs `inner`, then lifts the conditions that it put in force.
    fn scoped<R>(&mut self, inner: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.known.mark();
        let result = inner(self);
        self.known.restore(mark);
        result
    }

    /// Runs `search` without a trace in the facts or in the results of open blocks.
    fn sought<R>(&mut self, search: impl FnOnce(&mut Self) -> R) -> R {
        let (recording, arrivals) = (take(&mut self.recording), take(&mut self.arrivals));
        let result = search(self);
        (self.recording, self.arrivals) = (recording, arrivals);
        result
    }
}
