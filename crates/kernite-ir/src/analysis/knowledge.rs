//! What is known of a program's integers at one place in it.
//!
//! Each value has an interval, and a *form*: a [`Linear`] of earlier values to which it is
//! congruent in its type. *Relations* are sums that are not negative; they come from conditions and
//! from operations such as division. Forms make a proof independent of how a sum is spelled, and
//! relations carry what holds between values, such as `low < high`.
//!
//! A condition can narrow values that were defined before it, so those are evaluated again when
//! they are next asked for. Each question has a budget, which keeps the analysis linear.

use super::interval::Interval;
use super::linear::Linear;
use crate::{Binary, Compare, Expr, Program, Scalar, Unary, Value, fold};

/// The values that one question may evaluate again.
const VALUES: u32 = 48;
/// The sums that the search for one bound may try, and the relations that it may chain.
const TRIALS: u32 = 24;
const CHAIN: u8 = 3;
/// Only the newest relations are searched.
const RELATIONS: usize = 32;

pub(super) struct Knowledge<'p> {
    program: &'p Program,
    intervals: Vec<Interval>,
    /// Each with whether it equals the value, rather than being only congruent to it.
    forms: Vec<Option<(Linear, bool)>>,
    relations: Vec<Linear>,
    /// Names the conditions in force.
    epoch: u32,
    epochs: u32,
    /// The epoch in which each value was last evaluated.
    evaluated: Vec<u32>,
    /// The intervals and epochs that have been replaced.
    trail: Vec<(Value, Interval, u32)>,
    /// The quotients and remainders that are visible.
    divisions: Vec<Value>,
    budget: u32,
}

/// A state to return to.
#[derive(Clone, Copy)]
pub(super) struct Mark([usize; 3], u32);

impl<'p> Knowledge<'p> {
    /// Starts with an interval for each value.
    pub fn new(program: &'p Program, intervals: Vec<Interval>) -> Self {
        let (forms, evaluated) = (vec![None; intervals.len()], vec![0; intervals.len()]);
        let (relations, trail, divisions) = Default::default();
        let (epoch, epochs, budget) = (0, 0, 0);
        Self {
            program,
            intervals,
            forms,
            relations,
            epoch,
            epochs,
            evaluated,
            trail,
            divisions,
            budget,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark([self.trail.len(), self.relations.len(), self.divisions.len()], self.epoch)
    }

    /// Forgets the conditions since `mark`.
    pub fn restore(&mut self, Mark([trail, relations, divisions], epoch): Mark) {
        for (value, interval, evaluated) in self.trail.drain(trail..).rev() {
            (self.intervals[value.index()], self.evaluated[value.index()]) = (interval, evaluated);
        }
        self.relations.truncate(relations);
        self.divisions.truncate(divisions);
        self.epoch = epoch;
    }

    /// The interval of `value` under the conditions in force.
    pub fn interval(&mut self, value: Value) -> Interval {
        self.budget = VALUES;
        self.current(value)
    }

    /// Defines a value of which only its interval is known.
    pub fn merge(&mut self, value: Value, interval: Interval) {
        (self.intervals[value.index()], self.forms[value.index()]) = (interval, None);
        self.evaluated[value.index()] = self.epoch;
    }

    /// Defines an integer or a `bool` by its expression. Gives its interval, and whether it is sure
    /// not to wrap.
    pub fn define(&mut self, value: Value) -> (Interval, bool) {
        self.budget = VALUES;
        let (ty, expr) = (self.program[value].ty, self.program[value].expr);
        let mut unwrapped = match expr {
            Expr::Select(test, a, b) if ty.is_integer() => self.either(test, a, b),
            _ => self.unwrapped(value),
        };
        let (mut interval, mut form) = (unwrapped.wrap(ty), None);
        if let Some((linear, of_exact)) = self.derive(value) {
            let range = self.range(&linear);
            if of_exact {
                unwrapped =
                    if unwrapped == Interval::ANY { range } else { unwrapped.narrowed(range) };
            }
            interval = unwrapped.wrap(ty).narrowed(range.wrap(ty));
            let shift = if of_exact { unwrapped } else { range }.shift_into(ty);
            form = Some((linear.plus(shift.unwrap_or(0)), shift.is_some()));
        }
        self.merge(value, interval);
        self.forms[value.index()] = form;
        self.relate_to_operands(value);
        (interval, unwrapped.is_within(Interval::of(ty)))
    }

    /// Whether `a + gap <= b` is sure to hold.
    pub fn is_below(&mut self, a: Value, b: Value, gap: i128) -> bool {
        self.budget = VALUES;
        self.precedes(a, b, gap)
    }

    /// Puts a condition in force if any item can meet it, and tells whether one can.
    pub fn assume(&mut self, test: Value, holds: bool) -> bool {
        let mark = self.mark();
        self.budget = 4 * VALUES;
        let possible = self.impose(test, holds);
        if !possible {
            self.restore(mark);
        }
        possible
    }

    fn current(&mut self, value: Value) -> Interval {
        let (known, definition) = (self.intervals[value.index()], &self.program[value]);
        let is_settled = known.point().is_some() || self.evaluated[value.index()] == self.epoch;
        let is_given = definition.expr.is_ambient() || !definition.expr.is_pure();
        if is_settled || is_given || definition.ty.is_float() || self.budget == 0 {
            return known;
        }
        self.budget -= 1;
        let mut interval = known.narrowed(self.unwrapped(value).wrap(definition.ty));
        if let Some((form, _)) = &self.forms[value.index()] {
            interval = interval.narrowed(self.range(form).wrap(definition.ty));
        }
        self.replace(value, interval);
        self.evaluated[value.index()] = self.epoch;
        interval
    }

    fn replace(&mut self, value: Value, interval: Interval) {
        let before = std::mem::replace(&mut self.intervals[value.index()], interval);
        self.trail.push((value, before, self.evaluated[value.index()]));
    }

    /// The results of the expression of `value`, before they wrap to its type.
    fn unwrapped(&mut self, value: Value) -> Interval {
        let (program, ty) = (self.program, self.program[value].ty);
        match program[value].expr {
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => {
                Interval::binary(op, ty, self.current(a), self.current(b))
            }
            Expr::Compare(op, a, b) if !program[a].ty.is_float() => self.compare(op, a, b),
            Expr::Cast(a) | Expr::Widen(a) if !program[a].ty.is_float() => self.current(a),
            Expr::Unary(Unary::Neg, a) => {
                Interval::binary(Binary::Sub, ty, Interval::at(0), self.current(a))
            }
            Expr::Unary(Unary::Not, a) => {
                let ones = Interval::at(ty.integer(ty.wrap(u64::MAX)));
                Interval::binary(Binary::Sub, ty, ones, self.current(a))
            }
            Expr::Unary(Unary::CountOnes | Unary::LeadingZeros, _) => {
                Interval::new(0, ty.bits().into())
            }
            Expr::Select(test, a, b) => match self.current(test).point() {
                Some(holds) => self.current(if holds != 0 { a } else { b }),
                None => self.current(a).join(self.current(b)),
            },
            _ => Interval::of(ty),
        }
    }

    /// The interval of a choice, each of whose sides is taken under its condition.
    fn either(&mut self, test: Value, a: Value, b: Value) -> Interval {
        let sides = [(a, true), (b, false)].into_iter().filter_map(|(side, holds)| {
            let mark = self.mark();
            let interval = self.assume(test, holds).then(|| self.interval(side));
            self.restore(mark);
            interval
        });
        sides.reduce(Interval::join).unwrap_or(Interval::of(self.program[a].ty))
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Interval {
        let outcomes = Interval::compare(op, self.current(a), self.current(b));
        if outcomes.point().is_some() || self.program[a].ty == Scalar::Bool {
            return outcomes;
        }
        let gap = i128::from(op == Compare::Lt);
        match op {
            Compare::Lt | Compare::Le if self.precedes(a, b, gap) => Interval::at(1),
            Compare::Lt | Compare::Le if self.precedes(b, a, 1 - gap) => Interval::at(0),
            Compare::Eq | Compare::Ne if self.precedes(a, b, 1) || self.precedes(b, a, 1) => {
                Interval::at((op == Compare::Ne).into())
            }
            _ => outcomes,
        }
    }

    fn precedes(&mut self, a: Value, b: Value, gap: i128) -> bool {
        let is_plain = self.current(a).high + gap <= self.current(b).low;
        let distance = || self.exact(b).minus(&self.exact(a));
        is_plain || distance().is_some_and(|sum| self.least(&sum, CHAIN, &mut { TRIALS }) >= gap)
    }

    /// A sum that is congruent to `value`, and whether it is equal to it.
    fn form(&self, value: Value) -> (Linear, bool) {
        match (self.intervals[value.index()].point(), &self.forms[value.index()]) {
            (Some(constant), _) => (Linear::constant(constant), true),
            (None, Some(form)) => form.clone(),
            (None, None) => (Linear::of(value), true),
        }
    }

    /// A sum that is equal to `value`.
    fn exact(&self, value: Value) -> Linear {
        let (form, is_exact) = self.form(value);
        if is_exact { form } else { Linear::of(value) }
    }

    /// The form of a linear operation, and whether those of its operands are equal to them.
    fn derive(&self, value: Value) -> Option<(Linear, bool)> {
        let (program, ty) =
            (self.program, Some(self.program[value].ty).filter(|t| t.is_integer())?);
        let point = |a: Value| self.intervals[a.index()].point();
        let scaled = |a, by| {
            let (form, is_exact) = self.form(a);
            Some((form.scale(by)?, is_exact))
        };
        match program[value].expr {
            Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match (op, point(a), point(b)) {
                (Binary::Add | Binary::Sub, ..) => {
                    let ((a, left), (b, right)) = (self.form(a), self.form(b));
                    Some((a.combine(1, &b, if op == Binary::Add { 1 } else { -1 })?, left && right))
                }
                (Binary::Mul, _, Some(by)) => scaled(a, by),
                (Binary::Mul, Some(by), _) => scaled(b, by),
                (Binary::Shl, _, Some(by @ 0..)) if by < ty.bits().into() => scaled(a, 1 << by),
                _ => None,
            },
            Expr::Unary(Unary::Neg, a) => scaled(a, -1),
            Expr::Cast(a) | Expr::Widen(a) if program[a].ty.is_integer() => {
                Some(if ty.size() <= program[a].ty.size() {
                    self.form(a)
                } else {
                    (self.exact(a), true)
                })
            }
            _ => None,
        }
    }

    /// Notes how the result of an operation that is not linear compares with its operands.
    fn relate_to_operands(&mut self, value: Value) {
        use Binary::{And, Div, Max, Min, Rem, Shr};
        let (ty, Expr::Binary(op, a, b)) = (self.program[value].ty, self.program[value].expr)
        else {
            return;
        };
        let [left, right] = [a, b].map(|operand| self.intervals[operand.index()]);
        // The steps of a hash would crowd out the relations that matter.
        let is_size = ty.is_integer() && left.low >= 0 && right.low >= 0 && left.is_narrow();
        if !(is_size && matches!(op, And | Div | Rem | Shr) || matches!(op, Min | Max)) {
            return;
        }
        let [result, x, y] = [value, a, b].map(|value| self.exact(value));
        let divisor = right.point().filter(|&by| by > 0 && (op != Shr || by < ty.bits().into()));
        let found = match (op, divisor) {
            (Max, _) => [result.minus(&x), result.minus(&y)],
            (Min | And, _) => [x.minus(&result), y.minus(&result)],
            (Rem, _) => [
                x.minus(&result),
                y.minus(&result).map(|rest| rest.plus(-1)).filter(|_| right.low > 0),
            ],
            (_, None) => [x.minus(&result), None],
            (_, Some(by)) => {
                let by = if op == Shr { 1 << by } else { by };
                [x.combine(1, &result, -by), result.combine(by, &x, -1).map(|it| it.plus(by - 1))]
            }
        };
        self.relations.extend(found.into_iter().flatten().filter(|sum| sum.terms.len() > 1));
        if let (Div | Rem, Some(by)) = (op, divisor) {
            self.relate_division(value, Expr::Binary(if op == Div { Rem } else { Div }, a, b), by);
        }
    }

    /// A quotient and a remainder make up their dividend, as the row and column of a flat index do.
    fn relate_division(&mut self, value: Value, counterpart: Expr, by: i128) {
        let Expr::Binary(op, dividend, _) = counterpart else { return };
        let mut recent = self.divisions.iter().rev().take(RELATIONS);
        if let Some(&other) = recent.find(|&&other| self.program[other].expr == counterpart) {
            let [quotient, rest] = if op == Binary::Div { [other, value] } else { [value, other] };
            let whole = self.exact(quotient).combine(by, &self.exact(rest), 1);
            let zero = whole.and_then(|whole| whole.minus(&self.exact(dividend)));
            self.relations
                .extend(zero.as_ref().and_then(|zero| zero.scale(-1)).into_iter().chain(zero));
        }
        self.divisions.push(value);
    }

    fn range(&self, sum: &Linear) -> Interval {
        let least = |sum: &Linear| self.least(sum, CHAIN, &mut { TRIALS });
        Interval::new(least(sum), sum.scale(-1).map_or(Interval::ANY.high, |sum| -least(&sum)))
    }

    /// A lower bound of `sum`. Taking off a relation so that a value cancels gives a sum that is no
    /// greater, and whose intervals may say more.
    fn least(&self, sum: &Linear, chain: u8, trials: &mut u32) -> i128 {
        let mut least = sum.least(&self.intervals);
        for relation in self.relations.iter().rev().take(if chain > 0 { RELATIONS } else { 0 }) {
            for &(value, own) in &sum.terms {
                let other = relation.factor(value);
                if other.signum() == own.signum()
                    && *trials > 0
                    && let Some(lesser) = sum.combine(other.abs(), relation, -own.abs())
                {
                    *trials -= 1;
                    let bound = self.least(&lesser, chain - 1, trials);
                    least = least.max(-(-bound).div_euclid(other.abs()));
                }
            }
        }
        least
    }

    /// Gives whether any item can meet the condition. If none can, the state is to be dropped.
    fn impose(&mut self, test: Value, holds: bool) -> bool {
        let program = self.program;
        if let Some(known) = self.current(test).point() {
            return known == i128::from(holds);
        }
        self.restrict(test, Interval::at(holds.into()));
        match (program[test].expr, holds) {
            _ if self.budget == 0 => true,
            (Expr::Unary(Unary::Not, a), _) => self.impose(a, !holds),
            (Expr::Binary(Binary::And, a, b), true) | (Expr::Binary(Binary::Or, a, b), false) => {
                self.budget -= 1;
                self.impose(a, holds) && self.impose(b, holds)
            }
            // One side must hold, which tells something only if the other cannot.
            (Expr::Binary(Binary::And | Binary::Or, a, b), _) => {
                self.budget -= 1;
                match [a, b].map(|side| self.current(side).point().is_some()) {
                    [true, false] if self.current(a).point() != Some(holds.into()) => {
                        self.impose(b, holds)
                    }
                    [false, true] if self.current(b).point() != Some(holds.into()) => {
                        self.impose(a, holds)
                    }
                    _ => true,
                }
            }
            (expr @ Expr::Compare(_, a, _), _) if !program[a].ty.is_float() => {
                let expr = if holds { Some(expr) } else { fold::opposite(program, expr) };
                let Some(Expr::Compare(op, a, b)) = expr else { return true };
                self.impose_comparison(op, a, b)
            }
            _ => true,
        }
    }

    fn impose_comparison(&mut self, op: Compare, a: Value, b: Value) -> bool {
        let (left, right) = Interval::given(op, self.current(a), self.current(b));
        let orders: &[_] = match op {
            Compare::Eq => &[(a, b, 0), (b, a, 0)],
            Compare::Lt => &[(a, b, 1)],
            Compare::Le => &[(a, b, 0)],
            Compare::Ne if self.precedes(a, b, 0) => &[(a, b, 1)],
            Compare::Ne if self.precedes(b, a, 0) => &[(b, a, 1)],
            Compare::Ne => &[],
        };
        let relation =
            |&(a, b, gap): &(_, _, i128)| Some(self.exact(b).minus(&self.exact(a))?.plus(-gap));
        let relations = Vec::from_iter(orders.iter().filter_map(relation));
        self.restrict(a, left)
            && self.restrict(b, right)
            && relations.into_iter().all(|relation| self.impose_relation(relation))
    }

    /// Narrows each value of a sum that is not negative, by what the others can add at most.
    fn impose_relation(&mut self, relation: Linear) -> bool {
        let Some(negated) = relation.scale(-1) else { return true };
        let slack = -negated.least(&self.intervals);
        let possible = slack >= 0
            && relation.terms.iter().all(|&(value, factor)| {
                let (Interval { low, high }, reach) =
                    (self.intervals[value.index()], slack / factor);
                let left = if factor > 0 { (high - reach, high) } else { (low, low - reach) };
                self.restrict(value, Interval::new(left.0, left.1))
            });
        if relation.terms.len() > 1 {
            self.relations.push(relation);
            self.begin_epoch();
        }
        possible
    }

    /// Narrows `value`, and gives whether any is left.
    pub fn restrict(&mut self, value: Value, to: Interval) -> bool {
        let (known, left) = (self.intervals[value.index()], self.intervals[value.index()].meet(to));
        if !left.is_empty() && left != known {
            self.replace(value, left);
            self.begin_epoch();
        }
        !left.is_empty()
    }

    fn begin_epoch(&mut self) {
        self.epochs += 1;
        self.epoch = self.epochs;
    }
}
