//! Estimates how often an item runs each statement.

use super::region::is_box;
use crate::passes::{checks_ahead, constant_rounds, counted_exit};
use crate::{Binary, Carried, Compare, Expr, Id, Label, Program, Statement, Unary};
use crate::{Uniformity, Usage, Value};
use std::collections::HashMap;

/// The iterations of a loop whose ends are not constant.
const ROUNDS: f64 = 32.0;
/// The share of items in which two numbers are equal.
const EQUAL: f64 = 1.0 / 32.0;

/// How often an item gets to some place.
#[derive(Clone, Copy)]
pub(super) struct Frequency {
    /// On average, by estimate.
    pub times: f64,
    /// At most.
    pub most: f64,
    /// Whether the launch alone decides that, and nearly all items that the prover allows come here.
    pub is_sure: bool,
}

/// Each statement, outer ones first.
pub(super) fn frequencies(program: &Program) -> Vec<(&Statement, Frequency)> {
    let mut walk = Walk {
        program,
        usage: Usage::of(program),
        by_data: Uniformity::of(program, |expr| matches!(expr, Expr::Load(_) | Expr::Id(Id::Pass))),
        arrivals: HashMap::new(),
        found: Vec::new(),
    };
    walk.body(&program.body, Frequency { times: 1.0, most: 1.0, is_sure: true }, None);
    // A routine stands ahead of its calls.
    for statement in program.body.iter().rev() {
        if let Statement::Routine(label, body) = statement
            && let Some(&calls) = walk.arrivals.get(label)
        {
            walk.body(body, Frequency { most: f64::INFINITY, is_sure: false, ..calls }, None);
        }
    }
    walk.found
}

struct Walk<'p> {
    program: &'p Program,
    usage: Usage,
    /// What varies here depends on memory or on the pass.
    by_data: Uniformity,
    /// The jumps to each block, and the calls of each routine.
    arrivals: HashMap<Label, Frequency>,
    found: Vec<(&'p Statement, Frequency)>,
}

/// The loop that a body belongs to.
struct Nest {
    outside: Frequency,
    /// The position of the `If` that counts its iterations.
    exit: Option<usize>,
    /// The positions of the checks that are made once, ahead of it.
    ahead: Vec<usize>,
}

impl<'p> Walk<'p> {
    fn body(&mut self, body: &'p [Statement], mut here: Frequency, nest: Option<&Nest>) {
        for (position, statement) in body.iter().enumerate() {
            self.found.push((statement, here));
            match statement {
                Statement::If(_, inner) if Statement::always_faults(inner) => {
                    let hoisted = nest.filter(|nest| nest.ahead.contains(&position));
                    let made = hoisted.map_or(here, |nest| nest.outside);
                    self.found.extend(inner.last().map(|fault| (fault, made)));
                }
                Statement::If(_, inner)
                    if let Some(nest) = nest.filter(|nest| nest.exit == Some(position)) =>
                {
                    self.body(inner, nest.outside, None);
                }
                Statement::If(test, inner) => {
                    let odds = self.odds(*test);
                    let is_known = self.by_data.is_uniform(*test) && is_box(self.program, *test);
                    let side = |share: f64| Frequency {
                        times: here.times * share,
                        is_sure: here.is_sure && is_known && share > 2.0 * EQUAL,
                        ..here
                    };
                    self.body(inner, side(odds), None);
                    here = side(1.0 - odds);
                }
                Statement::Block { label, body, .. } => {
                    self.body(body, here, None);
                    let (exits, arrived) = (statement.exits(), self.arrivals.get(label));
                    if let Some(arrived) = arrived.filter(|_| !exits.is_empty()) {
                        here.times = here.times.min(arrived.times);
                        here.is_sure &= exits.iter().all(|&exit| !self.by_data.is_divergent(exit));
                    }
                }
                Statement::Loop { carried, body } => self.repeat(statement, carried, body, here),
                Statement::Jump(label, _) | Statement::Call(label) => {
                    let none = Frequency { times: 0.0, ..here };
                    self.arrivals.entry(*label).or_insert(none).times += here.times;
                }
                _ => {}
            }
        }
    }

    fn repeat(
        &mut self,
        whole: &Statement,
        carried: &[Carried],
        body: &'p [Statement],
        outside: Frequency,
    ) {
        let (program, usage) = (self.program, &self.usage);
        let rounds = constant_rounds(program, usage, carried, body).map(|rounds| rounds as f64);
        let ends_by_data = whole.exits().iter().any(|&exit| self.by_data.is_divergent(exit));
        let inside = Frequency {
            times: outside.times * rounds.unwrap_or(ROUNDS),
            most: outside.most * rounds.unwrap_or(f64::INFINITY),
            is_sure: outside.is_sure && !ends_by_data,
        };
        let exit = counted_exit(program, usage, carried, body);
        let ahead = checks_ahead(program, usage, carried, body);
        self.body(body, inside, Some(&Nest { outside, exit, ahead }));
    }

    /// The share of items in which `test` holds.
    fn odds(&self, test: Value) -> f64 {
        self.odds_within(test, 4)
    }

    fn odds_within(&self, test: Value, depth: u8) -> f64 {
        let of = |operand| depth.checked_sub(1).map_or(0.5, |left| self.odds_within(operand, left));
        match self.program[test].expr {
            Expr::Compare(Compare::Eq, ..) => EQUAL,
            Expr::Compare(Compare::Ne, ..) => 1.0 - EQUAL,
            Expr::Unary(Unary::Not, a) => 1.0 - of(a),
            // Several conditions on one position seldom exclude more items than one of them.
            Expr::Binary(Binary::And, a, b) => of(a).min(of(b)),
            Expr::Binary(Binary::Or, a, b) => of(a).max(of(b)),
            _ => 0.5,
        }
    }
}
