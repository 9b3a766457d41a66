//! Fills a private stack only as far as it is used.
//!
//! Rust wants `[0; 64]` where C leaves a stack as it is. A GPU has no cache for so much in every
//! thread, though most use a few entries. So a count says how many scalars hold their values, and
//! the others are taken to hold the filler.

use super::plan::{Plan, constant_rounds};
use crate::builder::scope::Variable;
use crate::rewrite::{Copier, Pass};
use crate::{Address, Binary, Compare, Expr, MemoryId, Program, Scalar, Space, Statement};
use crate::{Usage, Value, fold};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;

/// The scalars of an array for which this pays, and whose fill is quick to follow.
const SCALARS: RangeInclusive<u64> = 16..=4096;
/// Each other access gains a comparison.
const MAX_ACCESSES: usize = 24;

pub(crate) fn fill_lazily(program: &Program) -> Program {
    let mut survey = Survey { program, usage: Usage::of(program), arrays: BTreeMap::new() };
    survey.body(&program.body, false);
    let (mut copy, mut lazy) = (Copier::new(program), Lazy::default());
    for (memory, Array { filler, fills, sizes, is_stack }) in survey.arrays {
        if let Some((bits, size)) = filler
            && is_stack
            && sizes.len() <= MAX_ACCESSES
            && sizes.iter().all(|&other| other == size)
        {
            let b = &mut copy.builder;
            let (count, zero) = (b.variable("filled", Scalar::I32), b.constant(Scalar::I32, 0));
            b.write(count, zero);
            lazy.arrays.insert(memory, (bits, count));
            lazy.fills.extend(fills.into_iter().map(|fill| (fill, count)));
        }
    }
    copy.run(&mut lazy)
}

#[derive(Default)]
struct Array {
    /// The bits and the size of each scalar after a fill.
    filler: Option<(u64, usize)>,
    /// The statements of its fills.
    fills: HashSet<*const Statement>,
    /// The size of each other access.
    sizes: Vec<usize>,
    /// Whether it is read in a loop that does not count.
    is_stack: bool,
}

struct Survey<'p> {
    program: &'p Program,
    usage: Usage,
    arrays: BTreeMap<MemoryId, Array>,
}

/// A store of a constant: the memory, the index, and the bits with their size.
type Stored = (MemoryId, u64, (u64, usize));

impl Survey<'_> {
    fn body(&mut self, mut body: &[Statement], in_open_loop: bool) {
        let program = self.program;
        while let [statement, rest @ ..] = body {
            if let Some((memory, filler, len)) = self.fill(body) {
                let array = self.arrays.entry(memory).or_default();
                if *array.filler.get_or_insert(filler) == filler {
                    array.fills.extend(body[..len].iter().map(std::ptr::from_ref));
                    body = &body[len..];
                    continue;
                }
            }
            if let Some((at, ty)) = program.access(statement) {
                let array = self.arrays.entry(at.memory).or_default();
                array.sizes.push(ty.size());
                array.is_stack |= in_open_loop && matches!(statement, Statement::Let(_));
            }
            let is_open = match statement {
                Statement::Loop { carried, body } => {
                    Plan::of(program, &self.usage, carried, body).count.is_none()
                }
                _ => in_open_loop,
            };
            self.body(statement.body(), is_open);
            body = rest;
        }
    }

    /// If `body` starts by giving every scalar of a private array one value: the array, that
    /// filler, and the number of statements.
    fn fill(&self, body: &[Statement]) -> Option<(MemoryId, (u64, usize), usize)> {
        let &(memory, _, filler) = self.stores(&body[0])?.first()?;
        let (array, mut done) = (&self.program[memory], 0);
        let len = (array.element.size() / filler.1) as u64;
        if !matches!(array.space, Space::Private) || !SCALARS.contains(&len) {
            return None;
        }
        for (position, statement) in body.iter().enumerate() {
            for stored in self.stores(statement)? {
                done += (stored == (memory, done, filler)).then_some(1)?;
            }
            if done == len {
                return Some((memory, filler, position + 1));
            }
        }
        None
    }

    /// All that `statement` does, if that is to store constants at constant indices.
    fn stores(&self, statement: &Statement) -> Option<Vec<Stored>> {
        let (program, mut known) = (self.program, HashMap::<Value, u64>::new());
        let (counter, rounds, body) = match (statement, statement.body()) {
            (Statement::Store(..), _) => (None, 1, std::slice::from_ref(statement)),
            (Statement::Block { label, results, .. }, [Statement::Loop { carried, body }]) => {
                let ([counter], [Statement::Let(test), exit, rest @ ..]) =
                    (&carried[..], &body[..])
                else {
                    return None;
                };
                let only_ends = matches!(exit.body(), [Statement::Jump(to, _)] if to == label)
                    && matches!(exit, Statement::If(own, _) if own == test);
                let rounds = constant_rounds(program, &self.usage, carried, body)?;
                let is_plain = only_ends && results.is_empty() && rounds <= *SCALARS.end();
                known.insert(counter.value, program.constant(counter.first)?);
                (Some(counter), is_plain.then_some(rounds)?, rest)
            }
            _ => return None,
        };
        let mut stores = Vec::new();
        for _ in 0..rounds {
            for statement in body {
                let get = |value| program.constant(value).or_else(|| known.get(&value).copied());
                match *statement {
                    Statement::Let(value) => {
                        let (ty, expr) = (program[value].ty, program[value].expr);
                        known.insert(value, fold::constant(program, ty, expr, get)?);
                    }
                    Statement::Store(at, value, _) => {
                        let size = program[value].ty.size();
                        stores.push((at.memory, get(at.index)?, (program.constant(value)?, size)));
                    }
                    _ => return None,
                }
            }
            if let Some(counter) = counter {
                known.insert(counter.value, *known.get(&counter.next)?);
            }
        }
        Some(stores)
    }
}

#[derive(Default)]
struct Lazy {
    /// Each array's filler, and its count.
    arrays: HashMap<MemoryId, (u64, Variable)>,
    fills: HashMap<*const Statement, Variable>,
}

impl Pass for Lazy {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        if let Some(&count) = self.fills.get(&std::ptr::from_ref(statement)) {
            let zero = copy.builder.constant(Scalar::I32, 0);
            return copy.builder.write(count, zero);
        }
        let access = copy.source.access(statement);
        let Some(((at, ty), &(bits, count))) =
            access.and_then(|access| Some((access, self.arrays.get(&access.0.memory)?)))
        else {
            return copy.statement(self, statement);
        };
        let (index, b) = (copy.value(at.index), &mut copy.builder);
        let (narrow, filled) = (b.cast(index, Scalar::I32), b.read(count));
        let filler = b.constant(ty, bits);
        if let Statement::Let(value) = *statement {
            let held = b.emit(ty, Expr::Load(Address { index, ..at }));
            let is_filled = b.compare(Compare::Lt, narrow, filled);
            let new = b.select(is_filled, held, filler);
            return copy.bind(value, new);
        }
        b.repeat(
            [filled],
            |b, [gap]| b.compare(Compare::Lt, gap, narrow),
            |b, [gap]| {
                b.store(Address { index: gap, ..at }, filler);
                [b.binary_with(Binary::Add, gap, 1)]
            },
        );
        let after = b.binary_with(Binary::Add, narrow, 1);
        let most = b.binary(Binary::Max, filled, after);
        b.write(count, most);
        copy.statement(self, statement);
    }
}
