//! Takes checks and loads out of loops.
//!
//! What is the same in each round is done once, ahead of the loop. So are the checks of indices that
//! grow with its counter, for the last round. An item of which such a check would fail takes a
//! second, *precise* copy of the loop, and faults there as the body as written does, if at all.

mod batch;
mod distribute;
mod fill;
mod overlap;
mod plan;
mod prefetch;
mod recount;
mod rereads;

use crate::rewrite::{Copier, Pass};
use crate::{
    Binary, Builder, Carried, Compare, Expr, Id, Label, Program, Statement, Uniformity, Usage,
    Value,
};
pub(crate) use batch::batch_rounds;
pub(crate) use distribute::distribute;
pub(crate) use fill::fill_lazily;
use overlap::Early;
use plan::{Count, Plan, Role};
pub(crate) use plan::{checks_ahead, constant_rounds, counted_exit};
pub(crate) use prefetch::prefetch;
pub(crate) use recount::count_from_zero;
pub(crate) use rereads::{has_rereads, unroll_rereads};

/// Which loops run several rounds at once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Overlap {
    None,
    /// For a GPU: those that keep a check. Its own compiler takes care of the loops without any.
    Checks,
    /// For an assembler, which does not: any that is short.
    All,
    /// For SIMD lanes: those in which each item reads along a row of its own.
    Rows,
}

pub(crate) fn hoist(program: &Program, overlap: Overlap) -> Program {
    let lanes =
        Uniformity::of(program, |expr| matches!(expr, Expr::Id(Id::Global(0) | Id::Local(0))));
    Copier::new(program).run(&mut Hoist { usage: Usage::of(program), lanes, overlap })
}

struct Hoist {
    usage: Usage,
    lanes: Uniformity,
    overlap: Overlap,
}

impl Pass for Hoist {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let (program, Statement::Loop { carried, body }) = (copy.source, statement) else {
            return copy.statement(self, statement);
        };
        let plan = Plan::of(program, &self.usage, carried, body);
        let hoisted = || body.iter().zip(&plan.roles).filter(|(_, role)| **role != Role::Variant);
        let early = Early::of(program, &plan, carried, body);
        let early = early.and_then(|early| {
            let rounds = match self.overlap {
                Overlap::None => None,
                Overlap::Checks => early.rounds_for_checks(body),
                Overlap::All => {
                    early.rounds_for_checks(body).or_else(|| overlap::rounds(program, &plan, body))
                }
                Overlap::Rows => early.rounds_for_rows(program, &self.lanes, &plan, body),
            };
            rounds.map(|rounds| (early, rounds))
        });
        let has_copy = early.is_some() || hoisted().any(|(s, _)| matches!(s, Statement::If(..)));
        let loads = hoisted().any(|(s, _)| program.access(s).is_some());
        if !has_copy && (self.overlap == Overlap::Checks || !loads) {
            return copy.statement(self, statement);
        }

        let first = copy.values(carried.iter().map(|c| c.first));
        let precise = copy.builder.begin_block();
        Ahead { plan: &plan, precise, first: &first }.emit(copy, carried, body);
        if copy.builder.is_reachable() {
            if let Some((early, rounds)) = early {
                early.emit(copy, &plan, rounds, precise, carried, body);
            } else {
                let kept = body.iter().zip(&plan.roles).filter(|(_, role)| **role == Role::Variant);
                copy.repeat(self, carried, &first, &Vec::from_iter(kept.map(|(s, _)| s.clone())));
            }
        }
        if let Some(state) = copy.builder.end_block() {
            copy.repeat(&mut (), carried, &state, body);
        }
    }
}

/// The code ahead of a loop.
struct Ahead<'a> {
    plan: &'a Plan,
    /// The block after which the precise loop starts, with these values.
    precise: Label,
    first: &'a [Value],
}

impl Ahead<'_> {
    fn emit(&self, copy: &mut Copier, carried: &[Carried], body: &[Statement]) {
        copy.bind_all(carried.iter().map(|c| c.value), self.first);
        for (position, (statement, &role)) in body.iter().zip(&self.plan.roles).enumerate() {
            if !copy.builder.is_reachable() {
                return;
            }
            match (statement, role, self.plan.count) {
                (&Statement::If(test, _), Role::Invariant, _) => {
                    let fails = copy.value(test);
                    self.give_up_if(&mut copy.builder, fails);
                }
                (&Statement::If(test, _), Role::Growing, Some(count)) => {
                    self.growing(copy, count, test)
                }
                (_, Role::Invariant, _) => copy.body(&mut (), std::slice::from_ref(statement)),
                // A loop of no rounds does nothing that comes after its exit.
                (_, _, Some(count)) if position <= count.exit => {
                    copy.body(&mut (), std::slice::from_ref(statement))
                }
                _ => {}
            }
        }
    }

    /// Follows the index in the first and in the last round. If no step wraps between the two, it
    /// is greatest in the last.
    fn growing(&self, copy: &mut Copier, count: Count, test: Value) {
        let program = copy.source;
        let mut ends = self.span(copy, count);
        let (mut previous, steps) = (count.counter.value, self.plan.growing_index(program, test));
        for step in steps.into_iter().flatten().chain([test]) {
            let (ty, expr) = (program[step].ty, program[step].expr.wrapping());
            let exprs =
                ends.map(|end| expr.map(|a| if a == previous { end } else { copy.value(a) }));
            let b = &mut copy.builder;
            if let Expr::Binary(Binary::Mul, ..) = expr {
                // Factors of 31 bits cannot wrap.
                exprs.iter().for_each(|expr| {
                    expr.operands(|factor| {
                        let high = b.binary_with(Binary::Shr, factor, 31);
                        let is_large = b.compare_with(Compare::Ne, high, 0);
                        self.give_up_if(b, is_large);
                    })
                });
            }
            let [low, high] = exprs.map(|expr| b.emit(ty, expr));
            let fails = if step == test { high } else { b.compare(Compare::Lt, high, low) };
            self.give_up_if(b, fails);
            (ends, previous) = ([low, high], step);
        }
    }

    /// The counter in the first and in the last round.
    fn span(&self, copy: &mut Copier, Count { counter, bound, step, .. }: Count) -> [Value; 2] {
        let (first, bound, b) = (copy.value(counter.first), copy.value(bound), &mut copy.builder);
        let (ty, mut last) = (b.ty(first), b.binary_with(Binary::Sub, bound, 1));
        if step > 1 {
            let distance = b.binary(Binary::Sub, last, first);
            let distance = b.cast(distance, ty.unsigned());
            let rest = b.binary_with(Binary::Rem, distance, step);
            let rest = b.cast(rest, ty);
            last = b.binary(Binary::Sub, last, rest);
            let after = b.binary_with(Binary::Add, last, step);
            let wraps = b.compare(Compare::Lt, after, last);
            self.give_up_if(b, wraps);
        }
        [first, last]
    }

    fn give_up_if(&self, b: &mut Builder, test: Value) {
        b.jump_with_if(test, self.precise, self.first);
    }
}
