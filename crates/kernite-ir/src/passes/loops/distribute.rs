//! Splits a loop that carries more sums than a CPU has registers into several that carry a few each.

use crate::rewrite::{Copier, Pass};
use crate::{Carried, Program, Statement, Value};
use std::collections::{HashMap, HashSet};

/// The results of each new loop.
const SHARE: usize = 16;
/// The new loops may repeat work that their sums have in common, up to this many times the whole.
const MAX_GROWTH: f64 = 1.6;

pub(crate) fn distribute(program: &Program) -> Program {
    Copier::new(program).run(&mut Distribute)
}

struct Distribute;

impl Pass for Distribute {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Block { label, results, body } = statement else {
            return copy.statement(self, statement);
        };
        if results.len() < 2 * SHARE || !is_worthwhile(copy.source, statement) {
            return copy.statement(self, statement);
        }
        // Each copy is whole, and loses what it does not need as dead code.
        for first in (0..results.len()).step_by(SHARE) {
            let Some(new) = copy.block(&mut (), *label, body) else { return };
            copy.bind_all(results[first..].iter().take(SHARE).copied(), &new[first..]);
        }
    }
}

/// Whether `block` is one loop that only reads and computes, and its shares have little in common.
fn is_worthwhile(program: &Program, block: &Statement) -> bool {
    let (Statement::Block { label, .. }, [Statement::Loop { carried, body }]) =
        (block, block.body())
    else {
        return false;
    };
    let mut exits = Vec::new();
    for statement in body {
        match (statement, statement.body()) {
            (Statement::If(test, _), [Statement::Jump(to, given)]) if to == label => {
                exits.push((*test, given));
            }
            (&Statement::Let(value), _) if !program[value].expr.has_effect() => {}
            (Statement::Note(_), _) => {}
            _ => return false,
        }
    }
    let [(test, given)] = exits[..] else { return false };
    let work = |results: &[Value]| work(program, carried, body, [results, &[test]].concat());
    given.chunks(SHARE).map(work).sum::<f64>() <= MAX_GROWTH * work(given)
}

/// How many values of a loop those that are `wanted` depend on.
fn work(program: &Program, carried: &[Carried], body: &[Statement], mut wanted: Vec<Value>) -> f64 {
    let next = HashMap::<_, _>::from_iter(carried.iter().map(|c| (c.value, c.next)));
    let mut left = HashSet::<&Value>::from_iter(body.iter().flat_map(Statement::defined));
    left.extend(next.keys());
    let all = left.len();
    while let Some(value) = wanted.pop() {
        if left.remove(&value) {
            program[value].expr.operands(|operand| wanted.push(operand));
            wanted.extend(next.get(&value));
        }
    }
    (all - left.len()) as f64
}
