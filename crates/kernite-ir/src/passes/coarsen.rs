//! Gives each thread of a GPU several work-items.
//!
//! The items of a thread go through uniform control flow together, statement by statement. So
//! their loads are in flight at once, and what they have in common is computed and loaded once. A
//! divergent block is written out for one item after the other.

use crate::rewrite::Copier;
use crate::{
    Binary, Coarsening, Collective, Expr, Id, Input, Launch, Program, Scalar, Statement,
    Uniformity, Usage, Value,
};

/// Four neighbouring words make one vector access. Two gain less, and eight no longer coalesce.
const FACTOR: usize = 4;
/// The fewest threads that keep a large GPU busy.
const MIN_THREADS: usize = 1 << 18;
/// Larger kernels have work enough in one item, and no registers to spare.
const MAX_STATEMENTS: usize = 400;
/// The threads of a warp, which a group should still fill.
const WARP: usize = 32;

impl Coarsening {
    /// Whether the coarse program gives the results of `launch`.
    pub fn fits(self, launch: &Launch) -> bool {
        let (size, group) = (launch.size[self.dim], launch.group[self.dim]);
        // Only then are a thread's items the ones that the first steps of the tree combine.
        let keeps_tree = group.is_power_of_two() && group == launch.group.iter().product();
        size as i128 <= crate::NARROW
            && if self.uses_groups { group } else { size }.is_multiple_of(self.factor)
            && (keeps_tree || !self.reduces)
    }

    /// Whether `launch` still fills a GPU with fewer threads.
    pub fn pays(self, launch: &Launch) -> bool {
        let threads = |sizes: [usize; 3]| {
            sizes.iter().fold(1, |all: usize, &size| all.saturating_mul(size)) / self.factor
        };
        threads(launch.size) >= MIN_THREADS && (!self.uses_groups || threads(launch.group) >= WARP)
    }
}

/// Whether `program` uses nothing that rules out a coarse form. A fault names its item, for one.
pub(crate) fn may_coarsen(program: &Program) -> bool {
    let usage = Usage::of(program);
    let calls = Statement::any(&program.body, &|s| matches!(s, Statement::Call(_)));
    !(usage.faults || usage.prints || usage.private_bytes > 0 || calls)
}

/// The coarse form of a program that [`may_coarsen`], if that is likely to be faster.
pub(crate) fn coarsen(program: &Program) -> Option<Program> {
    let (mut statements, mut scans, mut planar) = (0, false, false);
    Statement::walk(&program.body, &mut |statement| {
        statements += 1;
        scans |= matches!(*statement, Statement::Let(value) if matches!(program[value].expr, Expr::Collective(Collective::PrefixSum, ..)));
        statement.operands(program, |value| {
            planar |= matches!(program[value].expr, Expr::Id(Id::Global(1) | Id::Local(1)))
        });
    });
    if scans || statements > MAX_STATEMENTS {
        return None;
    }
    // Rows of a plane share columns, and leave accesses along dimension 0 as they were.
    let dim = u8::from(planar);
    let uniformity = Uniformity::of(program, |expr| {
        expr == Expr::Id(Id::Global(dim)) || expr == Expr::Id(Id::Local(dim))
    });
    let spoils = |statement: &Statement| {
        let heavy = |inner: &Statement| {
            program.is_barrier(inner) || matches!(inner, Statement::Loop { .. })
        };
        matches!(statement, Statement::Block { label, body, .. } if uniformity.is_divergent(*label) && Statement::any(body, &heavy))
    };
    if Statement::any(&program.body, &spoils) {
        return None;
    }
    let coarsening = Coarsening {
        dim: dim.into(),
        factor: FACTOR,
        uses_groups: program.uses_groups,
        reduces: Usage::of(program).collectives,
    };
    let (copy, results) = (Copier::new(program), program.block_results());
    let mut thread = Thread { copy, uniformity, results, items: Vec::new() };
    thread.deal(coarsening);
    thread.body(&program.body);
    Some(Program { coarsening: Some(coarsening), ..thread.copy.builder.finish() })
}

/// The code of one thread, under construction.
struct Thread<'p> {
    copy: Copier<'p>,
    uniformity: Uniformity,
    results: Vec<&'p [Value]>,
    /// What the source's values are in each of a thread's items.
    items: Vec<Vec<Option<Value>>>,
}

impl Thread<'_> {
    /// Gives each item its ids. A thread's items are adjacent, unless a reduction needs them to be
    /// the ones that its tree starts with.
    fn deal(&mut self, Coarsening { dim, factor, uses_groups, reduces }: Coarsening) {
        let (source, builder, dim) = (self.copy.source, &mut self.copy.builder, dim as u8);
        let (id, extent) = if uses_groups {
            (Id::Local(dim), Input::GroupSize(dim))
        } else {
            (Id::Global(dim), Input::GlobalSize(dim))
        };
        let wide = [builder.id(id), builder.input(extent), builder.id(Id::Group(dim))];
        let [thread, extent, group] = wide.map(|wide| builder.cast(wide, Scalar::I32));
        let threads = builder.binary_with(Binary::Shr, extent, factor.ilog2().into());
        for item in 0..factor {
            let [item, factor] =
                [item, factor].map(|number| builder.constant(Scalar::I32, number as u64));
            let mut exact = |op, a, b| builder.emit(Scalar::I32, Expr::Exact(op, a, b));
            let (start, offset) = if reduces {
                (thread, exact(Binary::Mul, threads, item))
            } else {
                (exact(Binary::Mul, thread, factor), item)
            };
            let (local, before) =
                (exact(Binary::Add, start, offset), exact(Binary::Mul, group, extent));
            let global = if uses_groups { exact(Binary::Add, before, local) } else { local };
            let [local, global] =
                [local, global].map(|id| builder.emit(Scalar::U64, Expr::Widen(id)));
            let id = |definition: &crate::Definition| match definition.expr {
                Expr::Id(Id::Local(along)) if along == dim => Some(local),
                Expr::Id(Id::Global(along)) if along == dim => Some(global),
                _ => None,
            };
            self.items.push(source.values.iter().map(id).collect());
        }
    }

    fn body(&mut self, body: &[Statement]) {
        for statement in body {
            if self.copy.builder.is_reachable() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let source = self.copy.source;
        match statement {
            &Statement::Let(value)
                if let Expr::Collective(Collective::Reduce(op), operand, message) =
                    source[value].expr =>
            {
                let mut parts = self.each(|copy| copy.value(operand));
                while parts.len() > 1 {
                    let upper = parts.split_off(parts.len() / 2);
                    parts.iter_mut().zip(upper).for_each(|(lower, upper)| {
                        *lower = self.copy.builder.binary(op, *lower, upper)
                    });
                }
                let all = self.copy.builder.emit(
                    source[value].ty,
                    Expr::Collective(Collective::Reduce(op), parts[0], message),
                );
                self.each(|copy| copy.bind(value, all));
            }
            &Statement::Let(value) if self.uniformity.is_uniform(value) => {
                let shared = self.first(|copy| {
                    copy.statement(&mut (), statement);
                    copy.value(value)
                });
                self.each(|copy| copy.bind(value, shared));
            }
            Statement::If(test, body) => {
                let test = self.first(|copy| copy.value(*test));
                self.copy.builder.begin_if(test);
                self.body(body);
                self.copy.builder.end_if();
            }
            Statement::Block { label, results, body } if !self.uniformity.is_divergent(*label) => {
                self.copy.open(*label);
                self.body(body);
                if let Some(new) = self.copy.builder.end_block() {
                    self.scatter(results.iter().copied(), &new);
                }
            }
            Statement::Jump(label, arguments) => {
                let results = self.results[label.index()].iter().copied();
                let arguments = self.gather(results.zip(arguments.iter().copied()));
                self.copy.jump(*label, arguments);
            }
            Statement::Loop { carried, body } => {
                let first = self.gather(carried.iter().map(|c| (c.value, c.first)));
                let new = self.copy.builder.begin_loop(&first);
                self.scatter(carried.iter().map(|c| c.value), &new);
                self.body(body);
                let reachable = self.copy.builder.is_reachable();
                let next =
                    self.gather(carried.iter().filter(|_| reachable).map(|c| (c.value, c.next)));
                self.copy.builder.end_loop(&next);
            }
            // Nothing calls it.
            Statement::Routine(..) => {}
            Statement::Barrier(_) | Statement::Note(_) => {
                self.copy.builder.effect(statement.clone())
            }
            _ => drop(self.each(|copy| copy.statement(&mut (), statement))),
        }
    }

    /// The arguments of merged values: one for a uniform one, else one for each item.
    fn gather(&mut self, pairs: impl Iterator<Item = (Value, Value)>) -> Vec<Value> {
        let mut arguments = Vec::new();
        for (merged, argument) in pairs {
            let each = self.each(|copy| copy.value(argument));
            arguments.extend(&each[..self.copies(merged)]);
        }
        arguments
    }

    /// Binds merged values to what [`Self::gather`] gave arguments for.
    fn scatter(&mut self, merged: impl Iterator<Item = Value>, mut new: &[Value]) {
        for value in merged {
            let (own, rest) = new.split_at(self.copies(value));
            let mut own = own.iter().cycle();
            self.each(|copy| own.next().map(|&new| copy.bind(value, new)));
            new = rest;
        }
    }

    fn copies(&self, value: Value) -> usize {
        if self.uniformity.is_uniform(value) { 1 } else { self.items.len() }
    }

    fn first<T>(&mut self, act: impl FnOnce(&mut Copier) -> T) -> T {
        self.copy.with_values(&mut self.items[0], act)
    }

    fn each<T>(&mut self, mut act: impl FnMut(&mut Copier) -> T) -> Vec<T> {
        self.items.iter_mut().map(|values| self.copy.with_values(values, &mut act)).collect()
    }
}
