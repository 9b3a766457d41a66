//! Finds the stores that *update* a place which other items can reach: they write what they made of
//! its old contents, with no barrier since they read those.

use super::sources::Sources;
use crate::{
    Address, Binary, Compare, Expr, Label, Program, Scalar, Space, Statement, Unary, Value, fold,
};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The most values that are followed back from one store, which keeps the search linear.
const EFFORT: usize = 128;

pub(crate) struct Update<'p> {
    pub store: &'p Statement,
    pub at: Address,
    /// The load of the old contents.
    pub old: Value,
    /// Whether doing it twice differs from doing it once, even with the same operands.
    pub accumulates: bool,
    /// What it combines the old contents with.
    pub operands: Vec<Value>,
    /// Whether the item cannot itself have changed the place since the load.
    pub is_undisturbed: bool,
    /// The pairs of values that the conditions on the way make equal.
    pub equal: Vec<[Value; 2]>,
    /// What stands around it, outermost first.
    pub path: Vec<Enclosing>,
}

#[derive(Clone, Copy)]
pub(crate) enum Enclosing {
    If(Value),
    Block(Label),
    Routine,
}

pub(crate) fn updates(program: &Program) -> Vec<Update<'_>> {
    let mut search = Search {
        program,
        sources: Sources::of(program),
        loads: HashMap::new(),
        ordered: HashSet::new(),
        equal: Vec::new(),
        barriers: 0,
        calls: 0,
        writes: vec![0; program.memories.len()],
        path: Vec::new(),
        found: Vec::new(),
    };
    search.body(&program.body);
    search.found
}

/// A load, with the numbers of barriers and of possible writes to its memory before it.
#[derive(Clone, Copy)]
struct Load {
    value: Value,
    barriers: usize,
    writes: usize,
}

struct Search<'p> {
    program: &'p Program,
    sources: Sources<'p>,
    /// The latest visible load of each place.
    loads: HashMap<(Address, Scalar), Load>,
    /// Each value that has been compared by size, with the expression of the other.
    ordered: HashSet<(Value, Expr)>,
    equal: Vec<[Value; 2]>,
    barriers: usize,
    calls: usize,
    writes: Vec<usize>,
    path: Vec<Enclosing>,
    found: Vec<Update<'p>>,
}

impl<'p> Search<'p> {
    fn body(&mut self, body: &'p [Statement]) {
        let (program, mut shadowed, outer) = (self.program, Vec::new(), self.equal.len());
        for statement in body {
            let enclosing = match *statement {
                Statement::Let(value) => {
                    match program[value].expr {
                        Expr::Load(at) if !matches!(program[at.memory].space, Space::Private) => {
                            let load =
                                Load { value, barriers: self.barriers, writes: self.writes(at) };
                            let place = (at, program[value].ty);
                            shadowed.push((place, self.loads.insert(place, load)));
                        }
                        Expr::Compare(Compare::Lt | Compare::Le, a, b) => {
                            self.ordered.extend([(a, program[b].expr), (b, program[a].expr)])
                        }
                        _ => {}
                    }
                    None
                }
                Statement::Store(at, value, _) => {
                    self.found.extend(self.update(statement, at, value));
                    None
                }
                Statement::If(test, _) => Some(Enclosing::If(test)),
                Statement::Block { label, .. } => Some(Enclosing::Block(label)),
                Statement::Routine(..) => Some(Enclosing::Routine),
                // The effects of one round come before the statements of the next.
                Statement::Loop { ref body, .. } => {
                    Statement::walk(body, &mut |inner| self.count(inner));
                    None
                }
                _ => None,
            };
            self.count(statement);
            let (depth, known) = (self.path.len(), self.equal.len());
            self.path.extend(enclosing);
            self.assume(enclosing, true);
            self.body(statement.body());
            self.path.truncate(depth);
            self.equal.truncate(known);
            self.assume(enclosing.filter(|_| !Statement::always_faults(statement.body())), false);
        }
        self.equal.truncate(outer);
        for (place, before) in shadowed.into_iter().rev() {
            match before {
                Some(load) => self.loads.insert(place, load),
                None => self.loads.remove(&place),
            };
        }
    }

    fn assume(&mut self, enclosing: Option<Enclosing>, holds: bool) {
        if let Some(Enclosing::If(test)) = enclosing {
            equalities(self.program, test, holds, 4, &mut self.equal);
        }
    }

    fn count(&mut self, statement: &Statement) {
        self.barriers += usize::from(self.program.is_barrier(statement));
        self.calls += usize::from(matches!(statement, Statement::Call(_)));
        let only_reads =
            matches!(*statement, Statement::Let(value) if !self.program[value].expr.has_effect());
        if let Some((at, _)) = self.program.access(statement).filter(|_| !only_reads) {
            self.writes[at.memory.index()] += 1;
        }
    }

    fn writes(&self, at: Address) -> usize {
        self.writes[at.memory.index()] + self.calls
    }

    fn update(&self, store: &'p Statement, at: Address, new: Value) -> Option<Update<'p>> {
        let load = self
            .loads
            .get(&(at, self.program[new].ty))
            .filter(|load| load.barriers == self.barriers)?;
        let (old, derived) = (load.value, self.derived(load.value, new));
        let operands = match derived.contains(&new) {
            true => {
                let steps = derived.iter().filter(|&&value| value != old);
                steps
                    .flat_map(|&value| self.sources.direct(value))
                    .filter(|value| !derived.contains(value))
                    .collect()
            }
            // `if new > old { store }`
            false => self.ordered.contains(&(old, self.program[new].expr)).then(|| vec![new])?,
        };
        let accumulates = derived.iter().any(|&value| accumulates(self.program[value].expr));
        let (is_undisturbed, path) = (load.writes == self.writes(at), self.path.clone());
        let equal = self.equal.iter().rev().take(EFFORT).copied().collect();
        Some(Update { store, at, old, accumulates, operands, is_undisturbed, equal, path })
    }

    /// `old`, and those values that come from it and lead to `new`.
    fn derived(&self, old: Value, new: Value) -> BTreeSet<Value> {
        let (mut leading, mut pending) = (BTreeSet::new(), vec![new]);
        while let Some(value) = pending.pop().filter(|_| leading.len() < EFFORT) {
            let expr = self.program[value].expr;
            if value > old && (expr.is_pure() || expr == Expr::Merge) && leading.insert(value) {
                pending.extend(self.sources.direct(value));
            }
        }
        let (mut derived, mut known) = (BTreeSet::from([old]), 0);
        while std::mem::replace(&mut known, derived.len()) < derived.len() {
            for &value in &leading {
                if self.sources.direct(value).iter().any(|source| derived.contains(source)) {
                    derived.insert(value);
                }
            }
        }
        derived
    }
}

fn accumulates(expr: Expr) -> bool {
    use Binary::{And, Copysign, Max, Min, Or};
    match expr {
        Expr::Binary(op, ..) => !matches!(op, And | Or | Min | Max | Copysign),
        Expr::Unary(op, _) => matches!(op, Unary::Neg | Unary::Not | Unary::Sqrt | Unary::Math(_)),
        _ => matches!(expr, Expr::MulAdd(..)),
    }
}

/// Finds the values that are equal if `test` is as `holds` says. `id < 1` counts too.
fn equalities(program: &Program, test: Value, holds: bool, depth: u8, found: &mut Vec<[Value; 2]>) {
    let mut inner = |test, holds| {
        if depth > 0 {
            equalities(program, test, holds, depth - 1, found);
        }
    };
    match (program[test].expr, holds) {
        (Expr::Binary(Binary::And, a, b), true) | (Expr::Binary(Binary::Or, a, b), false) => {
            inner(a, holds);
            inner(b, holds);
        }
        (Expr::Unary(Unary::Not, a), _) => inner(a, !holds),
        (expr, _) => {
            if let Some(Expr::Compare(op, a, b)) =
                if holds { Some(expr) } else { fold::opposite(program, expr) }
                && matches!(
                    (op, program.constant(b)),
                    (Compare::Eq, _) | (Compare::Lt, Some(1)) | (Compare::Le, Some(0))
                )
            {
                found.push([a, b]);
            }
        }
    }
}
