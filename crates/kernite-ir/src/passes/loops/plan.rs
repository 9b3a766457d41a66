//! Finds what can be done ahead of a loop.

use crate::{Binary, Carried, Compare, Expr, MemoryId, Program, Statement, Usage, Value};
use std::collections::HashSet;

/// Longer loops are not written twice, and gain little by it.
const MAX_STATEMENTS: usize = 300;

/// How a loop counts: `for counter in (first..bound).step_by(step)`.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub counter: Carried,
    pub bound: Value,
    pub step: u64,
    /// The position of the `If` that ends it.
    pub exit: usize,
}

impl Count {
    /// The most rounds, if its ends are constant.
    pub fn rounds(self, program: &Program) -> Option<u64> {
        let span =
            program.constant(self.bound)?.checked_sub(program.constant(self.counter.first)?)?;
        Some(span.div_ceil(self.step))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It stays in the loop.
    Variant,
    /// A value that is the same in each round, or a check of one.
    Invariant,
    /// A check of an index that grows with the counter, which passes if it does in the last round.
    Growing,
}

pub(super) struct Plan {
    pub count: Option<Count>,
    /// For each statement of the body.
    pub roles: Vec<Role>,
    /// Whether the loop may be written twice.
    pub is_small: bool,
    /// The values that change from round to round.
    changing: HashSet<Value>,
    /// The memories that the loop may write. Without a barrier, no other item's writes concern it.
    written: HashSet<MemoryId>,
}

impl Plan {
    pub fn of(program: &Program, usage: &Usage, carried: &[Carried], body: &[Statement]) -> Self {
        let (mut size, mut is_plain, mut written) = (0, true, HashSet::new());
        let mut is_open = false;
        Statement::walk(body, &mut |statement| {
            size += 1;
            is_open |= program.is_barrier(statement) || matches!(statement, Statement::Call(_));
            match *statement {
                Statement::Store(at, _, _) => _ = written.insert(at.memory),
                // A loop of atomics may be waiting for another item's writes.
                Statement::Let(value) => is_open |= program[value].expr.has_effect(),
                _ => {}
            }
            is_plain &=
                !matches!(statement, Statement::Loop { .. }) && !program.is_barrier(statement);
        });
        if is_open {
            let all = program.each_memory().map(|(memory, _)| memory);
            written.extend(all.filter(|&memory| usage.access(memory).written));
        }
        let (changing, is_small) =
            (carried.iter().map(|c| c.value).collect(), is_plain && size <= MAX_STATEMENTS);
        let mut plan = Self { count: None, roles: Vec::new(), is_small, changing, written };
        // Whether the first round is sure to get here, and whether it has done nothing so far.
        let (mut is_certain, mut is_idle) = (true, true);
        for (position, statement) in body.iter().enumerate() {
            let mut role = Role::Variant;
            match statement {
                &Statement::Let(value) => {
                    let expr = program[value].expr;
                    let is_constant = matches!(expr, Expr::Load(at)
                        if !usage.access(at.memory).written
                            || plan.count.is_some() && !plan.writes(at.memory));
                    let is_safe = program.is_total(value);
                    let mut is_fixed = is_safe || is_certain && (is_constant || expr.is_pure());
                    expr.operands(|operand| is_fixed &= !plan.changing.contains(&operand));
                    if is_fixed {
                        role = Role::Invariant;
                    } else {
                        plan.changing.insert(value);
                        is_idle &= is_safe;
                    }
                }
                &Statement::If(test, ref inner) if is_small && Statement::always_faults(inner) => {
                    if !plan.changing.contains(&test) {
                        role = Role::Invariant;
                    } else if plan.growing_index(program, test).is_some() {
                        role = Role::Growing;
                    } else {
                        (is_certain, is_idle) = (false, false);
                    }
                }
                &Statement::If(test, ref inner)
                    if is_idle
                        && plan.count.is_none()
                        && matches!(inner[..], [.., Statement::Jump(..)])
                        && inner.iter().all(|s| s.body().is_empty() && !program.is_barrier(s))
                        && let Some(count) = plan.count(program, carried, test, position) =>
                {
                    plan.count = Some(count);
                }
                Statement::Note(_) => {}
                _ => {
                    plan.changing.extend(statement.defined());
                    is_certain &= !may_stop(statement);
                    is_idle = false;
                }
            }
            plan.roles.push(role);
        }
        plan
    }

    pub fn writes(&self, memory: MemoryId) -> bool {
        self.written.contains(&memory)
    }

    fn count(
        &self,
        program: &Program,
        carried: &[Carried],
        test: Value,
        exit: usize,
    ) -> Option<Count> {
        let Expr::Compare(Compare::Le, bound, counter) = program[test].expr else { return None };
        let counter =
            *carried.iter().find(|c| c.value == counter && program[c.value].ty.is_integer())?;
        let (Expr::Binary(Binary::Add, from, step) | Expr::Exact(Binary::Add, from, step)) =
            program[counter.next].expr
        else {
            return None;
        };
        let step = program.constant(step).filter(|step| (1..1 << 16).contains(step))?;
        let is_wide = program[bound].ty.size() >= 4;
        (is_wide && from == counter.value && !self.changing.contains(&bound)).then_some(Count {
            counter,
            bound,
            step,
            exit,
        })
    }

    /// For a check `limit <= index` or `limit < index`, the steps that lead from the counter to the
    /// index: sums with what is invariant, casts that do not shorten, and products in 64 bits.
    pub fn growing_index(&self, program: &Program, test: Value) -> Option<Vec<Value>> {
        let Expr::Compare(Compare::Le | Compare::Lt, limit, mut index) = program[test].expr else {
            return None;
        };
        let (counter, mut steps) = (self.count?.counter.value, Vec::new());
        let is_fixed = |value| !self.changing.contains(&value);
        while index != counter && steps.len() < 8 && program[index].ty.is_integer() {
            steps.insert(0, index);
            let size = program[index].ty.size();
            index = match program[index].expr {
                Expr::Cast(a) | Expr::Widen(a) if program[a].ty.size() <= size => a,
                Expr::Binary(op, a, b) | Expr::Exact(op, a, b) => match op {
                    Binary::Mul if size < 8 => return None,
                    Binary::Add | Binary::Sub | Binary::Mul if is_fixed(b) => a,
                    Binary::Add | Binary::Mul if is_fixed(a) => b,
                    _ => return None,
                },
                _ => return None,
            };
        }
        (index == counter && is_fixed(limit)).then_some(steps)
    }
}

/// The most rounds of a counted loop whose ends are constant.
pub(crate) fn constant_rounds(
    program: &Program,
    usage: &Usage,
    carried: &[Carried],
    body: &[Statement],
) -> Option<u64> {
    Plan::of(program, usage, carried, body).count?.rounds(program)
}

/// The position of the `If` that ends a counted loop.
pub(crate) fn counted_exit(
    program: &Program,
    usage: &Usage,
    carried: &[Carried],
    body: &[Statement],
) -> Option<usize> {
    Some(Plan::of(program, usage, carried, body).count?.exit)
}

/// The positions of the checks that [`super::hoist`] makes once, ahead of a loop.
pub(crate) fn checks_ahead(
    program: &Program,
    usage: &Usage,
    carried: &[Carried],
    body: &[Statement],
) -> Vec<usize> {
    let roles = Plan::of(program, usage, carried, body).roles;
    let is_ahead =
        |&at: &usize| roles[at] != Role::Variant && matches!(body[at], Statement::If(..));
    (0..body.len()).filter(is_ahead).collect()
}

/// Whether an item that starts on `statement` might not get past it.
pub(super) fn may_stop(statement: &Statement) -> bool {
    let stops = |s: &Statement| {
        matches!(s, Statement::Fault(..) | Statement::Call(_) | Statement::Loop { .. })
    };
    statement.contains(&stops) || !statement.exits().is_empty()
}
