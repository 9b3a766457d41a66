//! Finds the stores that *update* a place which other items can reach: they write what they made of
//! its old contents, with no barrier since they read those.

use super::sources::Sources;
use crate::{Address, Binary, Compare, Expr, Id, Label, Program, Space, Statement, Unary, Value};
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
    /// Whether a condition on the way seems to single out one item.
    pub is_singled_out: bool,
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
        barriers: 0,
        calls: 0,
        writes: vec![0; program.memories.len()],
        path: Vec::new(),
        found: Vec::new(),
    };
    search.body(&program.body, false);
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
    loads: HashMap<Address, Load>,
    /// The pairs of values that have been compared by size.
    ordered: HashSet<[Value; 2]>,
    barriers: usize,
    calls: usize,
    writes: Vec<usize>,
    path: Vec<Enclosing>,
    found: Vec<Update<'p>>,
}

impl<'p> Search<'p> {
    fn body(&mut self, body: &'p [Statement], mut is_singled_out: bool) {
        let (program, mut shadowed) = (self.program, Vec::new());
        for statement in body {
            let enclosing = match *statement {
                Statement::Let(value) => {
                    match program[value].expr {
                        Expr::Load(at) if !matches!(program[at.memory].space, Space::Private) => {
                            let load =
                                Load { value, barriers: self.barriers, writes: self.writes(at) };
                            shadowed.push((at, self.loads.insert(at, load)));
                        }
                        Expr::Compare(Compare::Lt | Compare::Le, a, b) => {
                            self.ordered.extend([[a, b], [b, a]])
                        }
                        _ => {}
                    }
                    None
                }
                Statement::Store(at, value) => {
                    self.found.extend(self.update(statement, at, value, is_singled_out));
                    None
                }
                Statement::If(test, ref body) => {
                    is_singled_out |=
                        !Statement::always_faults(body) && singles_out(program, test, 4);
                    Some(Enclosing::If(test))
                }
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
            let depth = self.path.len();
            self.path.extend(enclosing);
            self.body(statement.body(), is_singled_out);
            self.path.truncate(depth);
        }
        for (at, before) in shadowed.into_iter().rev() {
            match before {
                Some(load) => self.loads.insert(at, load),
                None => self.loads.remove(&at),
            };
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

    fn update(
        &self,
        store: &'p Statement,
        at: Address,
        new: Value,
        is_singled_out: bool,
    ) -> Option<Update<'p>> {
        let load = self.loads.get(&at).filter(|load| load.barriers == self.barriers)?;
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
            false => self.ordered.contains(&[old, new]).then(|| vec![new])?,
        };
        let accumulates = derived.iter().any(|&value| accumulates(self.program[value].expr));
        let (is_undisturbed, path) = (load.writes == self.writes(at), self.path.clone());
        Some(Update { store, at, old, accumulates, operands, is_undisturbed, is_singled_out, path })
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

/// Whether `test` sets one id apart from all others, as `lane == 0` and `lane > 0` do.
fn singles_out(program: &Program, test: Value, depth: u8) -> bool {
    let is_first = |value| program.constant(value).is_some_and(|bound| bound <= 1);
    let inner = |test| depth > 0 && singles_out(program, test, depth - 1);
    match program[test].expr {
        Expr::Compare(op, a, b) => {
            (matches!(op, Compare::Eq | Compare::Ne) || is_first(a) || is_first(b))
                && (is_position(program, a, 4) || is_position(program, b, 4))
        }
        Expr::Binary(Binary::And | Binary::Or, a, b) => inner(a) || inner(b),
        Expr::Unary(Unary::Not, a) => inner(a),
        _ => false,
    }
}

/// Whether `value` is an id, or a sum or product with one.
fn is_position(program: &Program, value: Value, depth: u8) -> bool {
    let inner = |value| depth > 0 && is_position(program, value, depth - 1);
    match program[value].expr {
        Expr::Id(id) => id != Id::Pass,
        Expr::Cast(a) => inner(a),
        Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, a, b) => inner(a) || inner(b),
        _ => false,
    }
}
