//! Estimates what a program asks of a gang, to choose how many lanes it gets.

use crate::lower::Bundle;
use crate::machine::Target;
use kernite_ir::{Address, Binary, Expr, MemoryId, Program, Space, Statement, Unary, Usage};
use kernite_ir::{Divergence, Location, Variability};
use std::collections::HashSet;

/// Rough cycles for one item. A gather or a scatter costs more for each lane than a plain access.
const SCALAR_OPERATION: f64 = 0.4;
const SCALAR_ROUND: f64 = 1.0;
const LANES_GAIN: f64 = 10.0;
const GATHER: f64 = 1.5;
const SCATTER: f64 = 3.0;
/// What is left of either where it moves together with its neighbours.
const BUNDLED: f64 = 0.2;
/// The rounds that a loop is taken to run.
const ROUNDS: f64 = 8.0;
/// From this many statements, a second copy of the code costs more than it saves.
const LARGE: usize = 1500;

#[derive(Default)]
pub(super) struct Cost {
    /// The memories that are accessed at varying indices.
    pub scattered: Vec<MemoryId>,
    /// Where lanes take turns at an atomic access or a print.
    pub per_lane: Vec<Location>,
    /// Where they gather or scatter.
    pub gathers: Vec<Location>,
    statements: usize,
    /// The most 32-bit varying values that nested loops carry at once.
    carried: usize,
    private_bytes: usize,
    /// The cycles of one item on its own, and as one of a gang.
    alone: f64,
    in_lanes: f64,
}

/// What the loops around a statement add up to.
#[derive(Clone, Copy)]
struct Nest {
    carried: usize,
    frequency: f64,
    /// The lanes that run for each one that is active.
    waste: f64,
}

impl Cost {
    pub fn of(program: &Program) -> Self {
        let private_bytes = Usage::of(program).private_bytes;
        let mut cost = Self { private_bytes, alone: SCALAR_ROUND, ..Self::default() };
        let nest = Nest { carried: 0, frequency: 1.0, waste: 1.0 };
        cost.add(program, &Divergence::of(program, true), &program.body, nest);
        cost.scattered.sort_unstable();
        cost.scattered.dedup();
        cost
    }

    /// Whether gathers and scatters cost more than lanes save.
    pub fn prefers_one_lane(&self) -> bool {
        self.alone < self.in_lanes
    }

    /// A rough count of the cycles of one item on its own.
    pub fn cycles(&self) -> f64 {
        self.alone
    }

    /// Whether code with this many vectors for each value is short enough to try.
    pub fn affords(&self, vectors: usize) -> bool {
        vectors == 1 || vectors * self.statements < 2 * LARGE
    }

    pub fn is_large(&self) -> bool {
        self.statements >= LARGE
    }

    /// Several vectors hide latency and share the uniform work, as long as registers last.
    pub fn vectors(&self, target: &Target) -> usize {
        let registers = target.registers.vectors.count_ones() as usize;
        let fits = |vectors: usize| {
            vectors * self.carried * 3 / 2 <= registers
                && self.affords(vectors)
                && vectors * self.private_bytes <= 1024
        };
        [4, 2].into_iter().find(|&vectors| fits(vectors)).unwrap_or(1)
    }

    fn add(&mut self, program: &Program, divergence: &Divergence, body: &[Statement], nest: Nest) {
        let bundles = Bundle::all(program, divergence, body);
        let bundled: HashSet<_> =
            bundles.iter().flat_map(|b| &b.members).map(|m| m.position).collect();
        for (position, statement) in body.iter().enumerate() {
            let (mut inner, mut operations, mut access) = (nest, 1.0, None);
            match statement {
                Statement::If(_, body) if Statement::always_faults(body) => inner.frequency = 0.0,
                Statement::Store(at, _, _) => access = Some((*at, SCATTER)),
                Statement::Let(value) => match program[*value].expr {
                    Expr::Load(at) => access = Some((at, GATHER)),
                    Expr::Atomic(_, at, _) => access = Some((at, GATHER)),
                    Expr::Binary(Binary::Pow, ..) => operations = 90.0,
                    Expr::Unary(Unary::Math(_), _) | Expr::Binary(Binary::Atan2, ..) => {
                        operations = 30.0
                    }
                    Expr::Unary(Unary::Sqrt, _)
                    | Expr::Binary(Binary::Div | Binary::Rem | Binary::Hypot, ..) => {
                        operations = 8.0
                    }
                    _ => {}
                },
                Statement::Loop { carried, body } => {
                    let varying =
                        carried.iter().filter(|c| divergence.get(c.value) == Variability::Varying);
                    let sizes = varying.map(|c| program[c.value].ty.size().div_ceil(4));
                    inner.carried += sizes.sum::<usize>();
                    inner.frequency *= ROUNDS;
                    if body.iter().any(|statement| parts_lanes(divergence, statement)) {
                        inner.waste = 2.0;
                    }
                    self.alone += inner.frequency * SCALAR_ROUND;
                }
                _ => {}
            }
            let is_atomic =
                matches!(*statement, Statement::Let(value) if program[value].expr.has_effect());
            let extra =
                access.filter(|&(at, _)| self.is_scattered(program, divergence, at, is_atomic));
            let location = program.location(statement);
            match extra {
                Some(_) if is_atomic => self.per_lane.extend(location),
                Some(_) => self.gathers.extend(location),
                None if matches!(statement, Statement::Print(..)) => self.per_lane.extend(location),
                None => {}
            }
            let share = if bundled.contains(&position) { BUNDLED } else { 1.0 };
            let in_lanes =
                operations * SCALAR_OPERATION / LANES_GAIN + extra.map_or(0.0, |e| share * e.1);
            self.alone += nest.frequency * operations * SCALAR_OPERATION;
            self.in_lanes += nest.frequency * nest.waste * in_lanes;
            self.statements += usize::from(nest.frequency > 0.0);
            self.carried = self.carried.max(inner.carried);
            self.add(program, divergence, statement.body(), inner);
        }
    }

    /// Notes an access, and tells whether it is likely to need a gather or a scatter.
    fn is_scattered(
        &mut self,
        program: &Program,
        divergence: &Divergence,
        at: Address,
        is_atomic: bool,
    ) -> bool {
        let variability = divergence.get(at.index);
        if variability == Variability::Uniform
            || variability == Variability::Linear(1) && !is_atomic
        {
            return false;
        }
        self.scattered.push(at.memory);
        !divergence.may_count_up(at.index) || matches!(program[at.memory].space, Space::Private)
    }
}

fn parts_lanes(divergence: &Divergence, statement: &Statement) -> bool {
    matches!(statement, Statement::If(test, body)
        if divergence.get(*test) != Variability::Uniform && !Statement::always_faults(body))
}
