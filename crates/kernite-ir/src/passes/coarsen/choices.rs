//! Which ways to coarsen a program are worth building.

use super::Item;
use crate::analysis::{Convergence, reductions};
use crate::rewrite::Copier;
use crate::{
    Address, Binary, Coarsening, Collective, Compare, Effort, Expr, Id, Input, Label, Program,
};
use crate::{Scalar, Statement, Uniformity, Usage, Value, WARP};
use std::collections::{BTreeSet, HashMap};

/// Larger kernels have work enough in one item, and no registers to spare.
const MAX_STATEMENTS: usize = 500;
/// The most items of a serial thread.
const MAX_SERIAL: usize = 64;
/// The most values that a thread computes for each item to learn its guards.
const MAX_GUARD_VALUES: usize = 64;

/// The coarse forms to build, the likeliest to be fastest first.
pub(crate) fn coarsenings(program: &Program, effort: Effort) -> Vec<Coarsening> {
    let (usage, uses_groups) = (Usage::of(program), program.uses_groups);
    let (mut statements, mut is_barred, mut is_planar) = (0, usage.prints || usage.warps, false);
    Statement::walk(&program.body, &mut |statement| {
        statements +=
            if let Statement::Let(value) = *statement { program.weight(value) } else { 1 };
        is_barred |= match *statement {
            Statement::Let(value) => {
                matches!(program[value].expr, Expr::Collective(Collective::PrefixSum, ..))
            }
            _ => matches!(statement, Statement::Routine(..)),
        };
        statement.operands(program, |value| {
            is_planar |= matches!(program[value].expr, Expr::Id(Id::Global(1) | Id::Local(1)))
        });
    });
    if is_barred || usage.barriers && !Convergence::of(program).holds() {
        return Vec::new();
    }

    let reduces = usage.collectives;
    let form = |dim, factor, is_spread: bool| {
        let is_spread = is_spread || reduces;
        Coarsening {
            dim,
            factor,
            is_spread,
            is_serial: false,
            is_ragged: false,
            uses_groups,
            reduces,
        }
    };
    // Four neighbouring words make one vector access, but larger elements would no longer coalesce.
    let used = program.fields.iter().zip(&usage.fields).filter(|(_, access)| access.is_used());
    let is_bulky = used.map(|(field, _)| field.element.size()).any(|size| size > 8) && !uses_groups;
    let mut forms = match is_planar {
        // Rows of a plane share columns, and leave accesses along dimension 0 as they were.
        true => vec![form(1, 4, false), form(0, 4, is_bulky), form(1, 2, false)],
        false => vec![form(0, 4, is_bulky), form(0, 4, !is_bulky), form(0, 2, true)],
    };
    forms.dedup();
    let is_heavy = |s: &Statement| program.is_barrier(s) || matches!(s, Statement::Loop { .. });
    forms.retain_mut(|how| {
        let guards = Guards::of(program, *how);
        let size = program.fixed(Input::GlobalSize(how.dim as u8));
        let dealt = (how.factor * how.spacing()) as u64;
        let is_even = |size: u64| size.is_multiple_of(dealt);
        let has_both_ways = !guards.tests.is_empty() || effort == Effort::Thorough;
        how.is_ragged = !uses_groups && size.map_or(has_both_ways, |size| !is_even(size));
        let group = program.fixed(Input::GroupSize(how.dim as u8));
        // A group of less than a warp would leave lanes idle.
        let fills = |items: u64| items >= (how.factor * WARP) as u64;
        let items = (0..3).map(|dim| program.fixed(Input::GroupSize(dim))).product::<Option<_>>();
        group.is_none_or(is_even)
            && (!uses_groups || items.is_none_or(fills))
            && usage.private_bytes == 0
            && statements * how.factor <= 4 * MAX_STATEMENTS
            && !guards.leave_apart(is_heavy, program)
    });
    let reductions = reductions(program);
    if !uses_groups && !reductions.is_empty() {
        // A thread combines most where its items update the same place.
        let follows = |dim| {
            let across = Uniformity::of(program, |expr| expr == Expr::Id(Id::Global(dim)));
            let is_reduced = |at: Address| reductions.iter().any(|it| it.memory == at.memory);
            Statement::any(&program.body, &|s| {
                program
                    .access(s)
                    .is_some_and(|(at, _)| is_reduced(at) && !across.is_uniform(at.index))
            })
        };
        let dims: &[usize] = if !is_planar {
            &[0]
        } else if follows(0) && !follows(1) {
            &[1, 0]
        } else {
            &[0, 1]
        };
        let serial = |&dim| Coarsening {
            is_serial: true,
            is_ragged: true,
            ..form(dim, MAX_SERIAL, dim == 0)
        };
        forms.splice(..0, dims.iter().map(serial));
    }
    // Only a small body, or rows that share their loads, are likely enough to gain unseen.
    let is_likely =
        |how: &Coarsening| how.is_serial || is_planar || statements <= MAX_STATEMENTS / 2;
    forms.truncate(match effort {
        Effort::Plain => 0,
        Effort::Likeliest => usize::from(forms.first().is_some_and(is_likely)),
        Effort::Thorough => forms.len(),
    });
    forms
}

/// The conditions on which a thread's items must agree if they are to run together.
pub(super) struct Guards {
    tests: Vec<Value>,
    /// All that the tests are computed from, themselves included.
    values: BTreeSet<Value>,
    /// Among items that agree.
    pub uniformity: Uniformity,
}

impl Guards {
    pub fn of(program: &Program, how: Coarsening) -> Self {
        let dim = how.dim as u8;
        let is_dealt = |expr| expr == Expr::Id(Id::Global(dim)) || expr == Expr::Id(Id::Local(dim));
        let (apart, mut weights) = (Uniformity::of(program, is_dealt), HashMap::<Label, _>::new());
        let (mut tests, mut values) = (Vec::new(), BTreeSet::new());
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::Block { label, ref body, .. } => {
                _ = weights.insert(label, weight(program, body))
            }
            // Items of a group cannot take turns, since they may have to meet.
            Statement::If(test, _) if !how.uses_groups && !apart.is_uniform(test) => {
                let sources = program.with_operands(test);
                let is_early =
                    |&value: &Value| program[value].expr.is_ambient() || program.is_total(value);
                if statement.exits().iter().any(|label| weights[label] >= 3)
                    && sources.iter().all(is_early)
                    && values.len() + sources.len() <= MAX_GUARD_VALUES
                {
                    tests.push(test);
                    values.extend(sources);
                }
            }
            _ => {}
        });
        Self { uniformity: Uniformity::sharing(program, &tests, is_dealt), tests, values }
    }

    /// Whether a heavy statement would have to be written out for one item after the other.
    pub fn leave_apart(&self, is_heavy: impl Fn(&Statement) -> bool, program: &Program) -> bool {
        Statement::any(&program.body, &|statement| match *statement {
            Statement::Block { label, ref body, .. } => {
                self.uniformity.is_divergent(label) && Statement::any(body, &is_heavy)
            }
            Statement::If(test, ref body) => {
                !self.uniformity.is_uniform(test) && Statement::any(body, &is_heavy)
            }
            _ => false,
        })
    }

    /// Emits the test of whether `items` differ in some guard.
    pub fn disagree(&self, copy: &mut Copier, items: &mut [Item]) -> Value {
        let (program, mut first) = (copy.source, None);
        let mut disagree = copy.builder.constant(Scalar::Bool, 0);
        for item in items {
            let own = copy.with_values(&mut item.values.clone(), |copy| {
                for &value in self.values.iter().filter(|&&value| !program[value].expr.is_ambient())
                {
                    let expr = program[value].expr.wrapping().map(|operand| copy.value(operand));
                    let new = copy.builder.emit(program[value].ty, expr);
                    copy.bind(value, new);
                }
                copy.values(self.tests.iter().copied())
            });
            for (&first, &own) in first.get_or_insert(own.clone()).iter().zip(&own) {
                let differs = copy.builder.compare(Compare::Ne, first, own);
                disagree = copy.builder.binary(Binary::Or, disagree, differs);
            }
        }
        disagree
    }
}

/// The accesses in `body`; a loop counts as many.
fn weight(program: &Program, body: &[Statement]) -> usize {
    let mut weight = 0;
    Statement::walk(body, &mut |statement| {
        weight += usize::from(program.access(statement).is_some());
        weight += 8 * usize::from(matches!(statement, Statement::Loop { .. }));
    });
    weight
}
