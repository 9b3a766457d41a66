//! The form of a stretch that trusts the device, and keeps note of its smallest operands.
//!
//! A sum of multiples of the least normal number is one too, so it is exact as it stands. Products
//! are of operands that are large enough to give such a multiple. Until the next test, the values
//! may be wrong, so that comes before anything that could be seen or might not end.

use super::bounds::{Bound, FRACTION, NORMAL};
use super::{Flaws, Software, in_place, is_quotient, rounded, stretch};
use crate::builder::scope::Variable;
use crate::passes::counted_exit;
use crate::rewrite::{Copier, Pass};
use crate::{
    Binary, Builder, Carried, Compare, Expr, Label, Scalar, Soft, Statement, Usage, Value,
};
use std::collections::{BTreeMap, BTreeSet};

/// The exponents that operands are tested against: those of sums, of products, and of fused ones.
const LIMITS: [i32; 3] = [-77, -51, -40];

pub(super) struct Fast<'a> {
    flaws: Flaws,
    usage: &'a Usage,
    /// The block after which the stretch is done again.
    again: Label,
    /// For each limit, the least [`size`] so far. A driver drops those that nothing lowers.
    least: [Variable; 3],
    /// What holds of the source's values where the copy has come to, unless the stretch gives up.
    known: BTreeMap<Value, Bound>,
    /// The blocks of the stretch that are open, and the bounds of their results so far.
    open: Vec<Label>,
    arrivals: BTreeMap<Label, Vec<Bound>>,
}

impl<'a> Fast<'a> {
    pub fn new(b: &mut Builder, flaws: Flaws, usage: &'a Usage, again: Label) -> Self {
        let least = LIMITS.map(|_| {
            let (least, none) =
                (b.variable("least", Scalar::U32), b.constant(Scalar::U32, u64::MAX));
            b.write(least, none);
            least
        });
        let (known, open, arrivals) = Default::default();
        Self { flaws, usage, again, least, known, open, arrivals }
    }

    pub fn give_up_if_tiny(&self, b: &mut Builder) {
        let mut is_tiny = b.constant(Scalar::Bool, 0);
        for (least, limit) in self.least.into_iter().zip(LIMITS) {
            let (least, limit) = (b.read(least), b.float(Scalar::F32, 2_f64.powi(limit)));
            let limit = size(b, limit);
            let is_below = b.compare(Compare::Lt, least, limit);
            is_tiny = b.binary(Binary::Or, is_tiny, is_below);
        }
        b.jump_if(is_tiny, self.again);
    }

    fn bound(&self, copy: &Copier, value: Value) -> Bound {
        self.known.get(&value).copied().unwrap_or_else(|| Bound::of_constant(copy.source, value))
    }

    /// Sees to it that `value` is zero or at least two to the `floor`, and tells whether it could.
    fn demand(&mut self, copy: &mut Copier, value: Value, floor: i32) -> bool {
        let (bound, floor) = (self.bound(copy, value), floor.max(NORMAL));
        if bound.floor >= floor {
            return true;
        }
        let class = LIMITS.iter().position(|&limit| limit >= floor);
        let Some(class) = class.filter(|_| copy.source.constant(value).is_none()) else {
            return false;
        };
        let (copied, least) = (copy.value(value), self.least[class]);
        let (own, before) = (size(&mut copy.builder, copied), copy.builder.read(least));
        let after = copy.builder.binary(Binary::Min, before, own);
        copy.builder.write(least, after);
        self.known.insert(value, bound.and(Bound::at_least(LIMITS[class])));
        true
    }

    /// As [`Self::demand`], for an operand of a sum.
    fn demand_term(&mut self, copy: &mut Copier, value: Value) -> bool {
        self.bound(copy, value).grain >= NORMAL || self.demand(copy, value, NORMAL + FRACTION)
    }

    /// Sees to it that the device does `operation` exactly, as far as the operands that are
    /// `at_hand` go, and tells whether it could.
    fn prepare(
        &mut self,
        copy: &mut Copier,
        operation: Soft,
        at_hand: impl Fn(Value) -> bool,
    ) -> bool {
        let (factors, terms) = match operation {
            Soft::Binary(Binary::Mul, a, b) => (Some((a, b, false)), vec![]),
            Soft::MulAdd(a, b, c) => (Some((a, b, true)), vec![c]),
            Soft::Binary(_, a, b) => (None, vec![a, b]),
            Soft::Sqrt(_) => (None, vec![]),
        };
        let mut is_exact = true;
        if let Some((a, b, is_fused)) = factors {
            let [first, second] = [a, b].map(|factor| self.bound(copy, factor));
            let (product, even) = (first.times(second), LIMITS[1 + usize::from(is_fused)]);
            // What one factor needs, beside another with this bound.
            let beside =
                |other: Bound| NORMAL + FRACTION - if is_fused { other.grain } else { other.floor };
            let is_settled = |factor, bound: Bound| {
                bound.floor >= even || copy.source.constant(factor).is_some()
            };
            let floors = match () {
                () if if is_fused { product.grain } else { product.floor } >= NORMAL => [NORMAL; 2],
                () if is_settled(a, first) => [NORMAL, beside(first)],
                () if is_settled(b, second) => [beside(second), NORMAL],
                () => [even; 2],
            };
            for (factor, floor) in [a, b].into_iter().zip(floors).filter(|it| at_hand(it.0)) {
                is_exact &= self.demand(copy, factor, floor);
            }
        }
        terms.into_iter().filter(|&term| at_hand(term)).all(|term| self.demand_term(copy, term))
            && is_exact
    }

    fn define(&mut self, copy: &mut Copier, statement: &Statement, value: Value) {
        let program = copy.source;
        let arithmetic = rounded(program, value).filter(|_| !is_quotient(program, value));
        if arithmetic.is_some_and(|operation| !self.prepare(copy, operation, |_| true)) {
            return Software(self.flaws).statement(copy, statement);
        }
        match in_place(copy, self.flaws, value, |operand| self.known.get(&operand).copied()) {
            Some(new) => copy.bind(value, new),
            None => copy.statement(&mut (), statement),
        }
        if program[value].ty == Scalar::F32 {
            let bound =
                Bound::of(program, program[value].expr, |operand| self.bound(copy, operand));
            self.known.insert(value, bound);
        }
    }

    fn repeat(&mut self, copy: &mut Copier, carried: &[Carried], body: &[Statement]) {
        let program = copy.source;
        // What is the same in each round is tested ahead of them.
        let mut inside = BTreeSet::from_iter(carried.iter().map(|c| c.value));
        let mut operations = Vec::new();
        Statement::walk(body, &mut |statement| {
            inside.extend(statement.defined());
            match *statement {
                Statement::Loop { ref carried, .. } => {
                    inside.extend(carried.iter().map(|c| c.value))
                }
                Statement::Let(it) if !is_quotient(program, it) => {
                    operations.extend(rounded(program, it))
                }
                _ => {}
            }
        });
        for operation in operations {
            self.prepare(copy, operation, |operand| !inside.contains(&operand));
        }
        // A running sum that starts as a term stays one.
        let is_sum = |c: &&Carried| {
            let is_of_sum = matches!(
                program[c.next].expr,
                Expr::Binary(Binary::Add | Binary::Sub, ..) | Expr::MulAdd(..)
            );
            is_of_sum && program[c.value].ty == Scalar::F32 && self.demand_term(copy, c.first)
        };
        let sums = Vec::from_iter(carried.iter().filter(is_sum));
        // A count may be wrong too.
        self.give_up_if_tiny(&mut copy.builder);

        self.known.extend(sums.iter().map(|c| (c.value, Bound::multiple_of(NORMAL))));
        let first = copy.values(carried.iter().map(|c| c.first));
        let new = copy.builder.begin_loop(&first);
        copy.bind_all(carried.iter().map(|c| c.value), &new);
        let is_counted = counted_exit(program, self.usage, carried, body).is_some();
        copy.body(self, body);
        if copy.builder.is_reachable() {
            sums.iter().for_each(|c| _ = self.demand_term(copy, c.next));
            if !is_counted {
                self.give_up_if_tiny(&mut copy.builder);
            }
        }
        let next = copy.next(carried);
        copy.builder.end_loop(&next);
    }
}

impl Pass for Fast<'_> {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        match statement {
            &Statement::Let(value) => self.define(copy, statement, value),
            Statement::If(test, body)
                if stretch::is_departure(copy.source, statement, &self.open) =>
            {
                let test = copy.value(*test);
                copy.builder.begin_if(test);
                self.give_up_if_tiny(&mut copy.builder);
                copy.body(&mut Software(self.flaws), body);
                copy.builder.end_if();
            }
            Statement::If(..) => {
                let known = self.known.clone();
                copy.statement(self, statement);
                self.known = known;
            }
            Statement::Block { label, results, .. } => {
                let known = self.known.clone();
                self.open.push(*label);
                copy.statement(self, statement);
                self.open.pop();
                self.known = known;
                let bounds = self.arrivals.remove(label).unwrap_or_default();
                self.known.extend(results.iter().copied().zip(bounds));
            }
            Statement::Loop { carried, body } => self.repeat(copy, carried, body),
            Statement::Jump(label, arguments) => {
                if self.open.contains(label) {
                    let own = Vec::from_iter(arguments.iter().map(|&it| self.bound(copy, it)));
                    let all = self.arrivals.entry(*label).or_insert_with(|| own.clone());
                    all.iter_mut().zip(own).for_each(|(all, own)| *all = all.or(own));
                } else {
                    self.give_up_if_tiny(&mut copy.builder);
                }
                copy.statement(self, statement);
            }
            _ => copy.statement(self, statement),
        }
    }
}

/// A `U32` that orders floats by their size, but for zeroes, which come last.
fn size(b: &mut Builder, float: Value) -> Value {
    let bits = b.reinterpret(float, Scalar::U32);
    let doubled = b.binary(Binary::Add, bits, bits);
    b.binary_with(Binary::Sub, doubled, 1)
}
