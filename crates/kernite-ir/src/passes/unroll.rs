//! Writes out the rounds of short loops whose length has a constant bound.

use crate::rewrite::{Copier, Pass};
use crate::{Carried, Label, Party, Program, Space, Statement, Value, fold};
use std::collections::HashMap;

pub(super) const MAX_ROUNDS: usize = 32;
/// The most statements that one loop, with the loops inside it, may grow to.
const MAX_STATEMENTS: usize = 640;
/// A loop that stays counts as this many rounds: unrolling around it gains little.
const TYPICAL_ROUNDS: usize = 8;

/// Unrolls every short loop without a barrier. With `cheap_warps`, those of warps do not count.
pub(crate) fn unroll(program: &Program, cheap_warps: bool) -> Program {
    let wanted = |_: &Statement| true;
    let passes = |party| party == Party::Warp && cheap_warps;
    Copier::new(program).run(&mut Unroll { wanted, is_weighted: true, passes })
}

/// Unrolls the short loops that have a barrier, once the whole group is known to reach each.
pub(crate) fn unroll_barriers(program: &Program) -> Program {
    let wanted = |statement: &Statement| program.is_barrier(statement);
    Copier::new(program).run(&mut Unroll { wanted, is_weighted: true, passes: |_| true })
}

/// Unrolls only the short loops that index private arrays, which may then become values.
pub(crate) fn unroll_over_private_arrays(program: &Program) -> Program {
    let wanted = |statement: &Statement| {
        program
            .access(statement)
            .is_some_and(|(at, _)| matches!(program[at.memory].space, Space::Private))
    };
    Copier::new(program).run(&mut Unroll { wanted, is_weighted: false, passes: |_| false })
}

struct Unroll<F, G> {
    /// Whether a statement is a reason to unroll the loops around it.
    wanted: F,
    /// Whether a float function counts for the length of its code.
    is_weighted: bool,
    /// Whether a loop may be unrolled though this party meets in it.
    passes: G,
}

impl<F: Fn(&Statement) -> bool, G: Fn(Party) -> bool> Pass for Unroll<F, G> {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let (program, Statement::Loop { carried, body }) = (copy.source, statement) else {
            return copy.statement(self, statement);
        };
        let is_costly = |party| !(self.passes)(party);
        let is_wanted = Statement::any(body, &self.wanted)
            && !Statement::any(body, &|statement| program.party(statement).is_some_and(is_costly));
        let Some(rounds) = is_wanted.then(|| rounds(copy, statement, self.is_weighted)).flatten()
        else {
            return copy.statement(self, statement);
        };
        write_out(self, copy, rounds, carried, body);
    }
}

/// Copies a loop whose body is entered at most so many times.
pub(super) fn write_out(
    pass: &mut impl Pass,
    copy: &mut Copier,
    rounds: usize,
    carried: &[Carried],
    body: &[Statement],
) {
    let mut values = copy.values(carried.iter().map(|c| c.first));
    for _ in 0..rounds {
        copy.bind_all(carried.iter().map(|c| c.value), &values);
        copy.body(pass, body);
        values = copy.next(carried);
    }
    // Rounds remain only if the builder has folded less than was foreseen.
    if copy.builder.is_reachable() {
        copy.repeat(&mut (), carried, &values, body);
    }
}

/// How often the body of a loop is entered at most, if that is known and it is small once unrolled.
fn rounds(copy: &Copier, the_loop: &Statement, is_weighted: bool) -> Option<usize> {
    let Statement::Loop { carried, body } = the_loop else { return None };
    let (known, arrivals) = Default::default();
    let mut trial =
        Trial { program: copy.source, known, arrivals, is_weighted, size: 0, effort: 0 };
    Statement::walk(std::slice::from_ref(the_loop), &mut |statement| {
        statement.operands(copy.source, |value| trial.set(value, copy.constant(value)));
    });
    trial.repeat(carried, body).filter(|_| trial.size <= MAX_STATEMENTS)
}

/// Runs a loop on those values that are constant, and counts the statements that would be left.
struct Trial<'p> {
    program: &'p Program,
    known: HashMap<Value, u64>,
    /// The arguments on which the jumps to each open block agree.
    arrivals: HashMap<Label, Vec<Option<u64>>>,
    is_weighted: bool,
    size: usize,
    effort: usize,
}

impl Trial<'_> {
    fn get(&self, value: Value) -> Option<u64> {
        self.known.get(&value).copied()
    }

    fn set(&mut self, value: Value, bits: Option<u64>) {
        match bits {
            Some(bits) => self.known.insert(value, bits),
            None => self.known.remove(&value),
        };
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement]) -> Option<usize> {
        let mut state = Vec::from_iter(carried.iter().map(|c| self.get(c.first)));
        for round in 1..=MAX_ROUNDS + 1 {
            carried.iter().zip(&state).for_each(|(c, &bits)| self.set(c.value, bits));
            if !self.body(body) {
                return Some(round);
            }
            let next = Vec::from_iter(carried.iter().map(|c| self.get(c.next)));
            if std::mem::replace(&mut state, next) == state || self.size > MAX_STATEMENTS {
                break;
            }
        }
        None
    }

    /// Gives whether the end of `body` is reachable.
    fn body(&mut self, body: &[Statement]) -> bool {
        self.effort += body.len();
        if self.effort > 16 * MAX_STATEMENTS {
            self.size = usize::MAX / 2;
            return false;
        }
        body.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        let program = self.program;
        match statement {
            &Statement::Let(value) => {
                let (ty, expr) = (program[value].ty, program[value].expr);
                let bits = fold::constant(program, ty, expr, |a| self.get(a));
                let weight = if self.is_weighted { program.weight(value) } else { 1 };
                self.size += if bits.is_none() { weight } else { 0 };
                self.set(value, bits);
            }
            Statement::If(test, body) => match self.get(*test) {
                Some(0) => {}
                Some(_) => return self.body(body),
                None if Statement::always_faults(body) => {}
                None => {
                    self.size += 1;
                    self.body(body);
                }
            },
            Statement::Block { label, results, body } => {
                self.body(body);
                let Some(agreed) = self.arrivals.remove(label) else { return false };
                results.iter().zip(agreed).for_each(|(&result, bits)| self.set(result, bits));
            }
            Statement::Loop { carried, body } => {
                let before = self.size;
                if self.repeat(carried, body).is_none() {
                    carried.iter().for_each(|c| self.set(c.value, None));
                    self.size = 0;
                    self.body(body);
                    self.size = self.size.min(MAX_STATEMENTS) * TYPICAL_ROUNDS + before;
                }
                return false;
            }
            Statement::Jump(label, arguments) => {
                let given = Vec::from_iter(arguments.iter().map(|&a| self.get(a)));
                let agreed = self.arrivals.entry(*label).or_insert_with(|| given.clone());
                agreed
                    .iter_mut()
                    .zip(given)
                    .for_each(|(own, new)| *own = new.filter(|_| *own == new));
                return false;
            }
            Statement::Fault(..) => return false,
            Statement::Note(_) => {}
            _ => self.size += 1,
        }
        true
    }
}
