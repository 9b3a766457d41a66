//! Proves that items meet at every barrier, so that nothing need check that they do.

use super::uniformity::Uniformity;
use super::warps;
use crate::{Address, Expr, Id, Label, MemoryId, Party, Program, Space, Statement, Usage};
use std::collections::{HashMap, HashSet};

/// What the items of a group or of a warp are sure to do alike, until one of them faults.
#[derive(Debug)]
pub struct Convergence<'p> {
    program: &'p Program,
    uniformity: Uniformity,
    /// Whether the places at which only a warp meets count as barriers.
    counts_warps: bool,
}

impl<'p> Convergence<'p> {
    /// Analyses the groups of a program without calls.
    pub fn of(program: &'p Program) -> Self {
        Self::within(Party::Group, program)
    }

    pub(crate) fn within(party: Party, program: &'p Program) -> Self {
        let (usage, racy) = (Usage::of(program), racy_loads(program));
        let shared = if party == Party::Warp { warps::shared(program) } else { Vec::new() };
        let uniformity = Uniformity::within(party, program, &shared, |expr| match expr {
            Expr::Load(at) if matches!(program[at.memory].space, Space::Group(_)) => {
                racy.contains(&at)
            }
            Expr::Load(at) => usage.access(at.memory).written,
            Expr::Id(Id::Global(dim) | Id::Local(dim)) => {
                party == Party::Group || warps::span(program, dim)
            }
            _ => false,
        });
        Self { program, uniformity, counts_warps: true }
    }

    /// The same for a device whose warps meet by themselves.
    pub(crate) fn apart_from_warps(self) -> Self {
        Self { counts_warps: false, ..self }
    }

    /// Whether `statement` counts as a barrier.
    pub(crate) fn waits_at(&self, statement: &Statement) -> bool {
        self.program.party(statement).is_some_and(|it| it == Party::Group || self.counts_warps)
    }

    /// Whether each barrier is reached by all of those items or by none.
    pub fn holds(&self) -> bool {
        self.converges(&self.program.body, &mut Vec::new(), false)
    }

    pub(crate) fn uniformity(&self) -> &Uniformity {
        &self.uniformity
    }

    /// `left` holds the open blocks that some items may have left.
    fn converges(&self, body: &[Statement], left: &mut Vec<Label>, is_split: bool) -> bool {
        let waits = |statement: &Statement| self.waits_at(statement);
        body.iter().all(|statement| match statement {
            _ if waits(statement) => !is_split && left.is_empty(),
            Statement::If(test, body) => {
                self.converges(body, left, is_split || !self.uniformity.is_uniform(*test))
            }
            Statement::Block { label, body, .. } => {
                let converges = self.converges(body, left, is_split);
                left.retain(|left| left != label);
                converges
            }
            Statement::Loop { body, .. } => {
                let before = left.len();
                self.converges(body, left, is_split)
                    && (left.len() == before || !Statement::any(body, &waits))
            }
            Statement::Jump(label, _) if self.uniformity.is_divergent(*label) => {
                left.push(*label);
                true
            }
            _ => true,
        })
    }
}

/// The places that are loaded while some item may be writing to their memory. Two items may then
/// read different values at one address.
fn racy_loads(program: &Program) -> HashSet<Address> {
    let mut phases = Phases {
        program,
        parents: vec![0],
        ends: HashMap::new(),
        loads: Vec::new(),
        writes: Vec::new(),
    };
    phases.body(&program.body, 0);
    let (loads, writes) = (std::mem::take(&mut phases.loads), std::mem::take(&mut phases.writes));
    let written: HashSet<_> =
        writes.into_iter().map(|(phase, memory)| (phases.root(phase), memory)).collect();
    let racy =
        loads.into_iter().filter(|&(phase, at)| written.contains(&(phases.root(phase), at.memory)));
    racy.map(|(_, at)| at).collect()
}

/// Numbers the stretches between barriers. Those that can lead to the same place count as one.
struct Phases<'p> {
    program: &'p Program,
    /// A forest of the phases that have been united.
    parents: Vec<usize>,
    /// The phase after each open block.
    ends: HashMap<Label, usize>,
    loads: Vec<(usize, Address)>,
    writes: Vec<(usize, MemoryId)>,
}

impl Phases<'_> {
    /// Gives the phase at the end of `body`.
    fn body(&mut self, body: &[Statement], mut phase: usize) -> usize {
        for statement in body {
            match (statement, self.program.access(statement)) {
                _ if self.program.party(statement) == Some(Party::Group) => {
                    phase = self.parents.len();
                    self.parents.push(phase);
                }
                (&Statement::Let(value), Some((at, _)))
                    if !self.program[value].expr.has_effect() =>
                {
                    self.loads.push((phase, at));
                }
                (_, Some((at, _))) => self.writes.push((phase, at.memory)),
                (Statement::If(_, body), _) => _ = self.body(body, phase),
                (Statement::Block { label, body, .. }, _) => {
                    self.body(body, phase);
                    phase = self.ends.remove(label).unwrap_or(phase);
                }
                (Statement::Loop { body, .. }, _) => {
                    let end = self.body(body, phase);
                    self.unite(phase, end);
                }
                (Statement::Jump(label, _), _) => {
                    let end = *self.ends.entry(*label).or_insert(phase);
                    self.unite(end, phase);
                }
                _ => {}
            }
        }
        phase
    }

    fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[b] = a;
    }

    fn root(&mut self, mut phase: usize) -> usize {
        while self.parents[phase] != phase {
            self.parents[phase] = self.parents[self.parents[phase]];
            phase = self.parents[phase];
        }
        phase
    }
}
