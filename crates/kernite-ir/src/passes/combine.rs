//! Combines the atomic updates of a [`Reduction`] within a thread and then within its group.
//!
//! Where the index comes from ids alone, a thread keeps a partial result for as long as the index
//! stays the same, and at its end the group combines those that it agrees on. Other indices go to a
//! table in group memory, if the field is small.

use crate::analysis::{Place, Reduction, reductions};
use crate::builder::scope::Variable;
use crate::rewrite::{Copier, Pass};
use crate::{Address, Atomic, Binary, Builder, Collective, Compare, Expr, Input, Layout, Memory};
use crate::{MemoryId, Program, Scalar, Space, Statement, Usage, Value};
use std::collections::{BTreeMap, BTreeSet};

/// Each costs the group a reduction or two.
const MAX_PARTIALS: usize = 12;
/// The group memory for all tables: half of what OpenCL promises.
const TABLE_BYTES: u64 = 16 << 10;
/// The table of a field whose length is not known takes the indices that lie below this.
const GUESSED_BYTES: u64 = 4 << 10;

/// For a serial program, or one in groups whose author has not had them meet.
pub(crate) fn combine_atomics(program: &Program) -> Program {
    let mut copy = Copier::new(program);
    let mut combine = plan(program, &mut copy.builder);
    if combine.partials.is_empty() && combine.tables.is_empty() {
        return program.clone();
    }

    let barrier = Statement::Barrier(copy.builder.certain_barrier());
    let wait = |b: &mut Builder, is_needed: bool| is_needed.then(|| b.effect(barrier.clone()));
    let starts = combine.tables.values().map(|table| table.start(&mut copy.builder));
    let has_started = starts.fold(false, |any, own| any | own);
    wait(&mut copy.builder, has_started);
    copy.body(&mut combine, &program.body);
    if copy.builder.is_reachable() {
        combine.partials.values().for_each(|partial| partial.finish(&mut copy.builder));
        wait(&mut copy.builder, !combine.tables.is_empty());
        combine.tables.values().for_each(|table| table.finish(&mut copy.builder));
    }
    copy.builder.finish()
}

/// The memories whose updates [`combine_atomics`] combines.
pub(crate) fn combined(program: &Program) -> BTreeSet<MemoryId> {
    let Combine { partials, tables } = plan(program, &mut Copier::new(program).builder);
    partials.into_values().map(|partial| partial.memory).chain(tables.into_keys()).collect()
}

/// Decides what to combine and how, and emits what has to come first.
fn plan(program: &Program, b: &mut Builder) -> Combine {
    let is_serial = program.coarsening.is_some_and(|how| how.is_serial);
    if !is_serial && (!program.uses_groups || Usage::of(program).barriers) {
        return Combine::default();
    }
    let reductions = reductions(program);
    let (mut combine, mut room) = (Combine::default(), if is_serial { TABLE_BYTES } else { 0 });
    Statement::walk(&program.body, &mut |statement| {
        let &Statement::Let(old) = statement else { return };
        let Expr::Atomic(Atomic::Update(op), at, _) = program[old].expr else { return };
        let Some(reduction) = reductions.iter().find(|it| it.memory == at.memory) else { return };
        let place = Place::new(program, 0, program[old].ty, op);
        let is_of_ids = program.with_operands(at.index).iter().all(|&value| {
            program[value].expr.is_pure()
                || is_serial && program[value].expr == Expr::Merge && is_item_number(program, value)
        });
        let can_reduce = matches!(place.op, Binary::Add | Binary::Min | Binary::Max);
        if is_of_ids && can_reduce && combine.partials.len() < MAX_PARTIALS {
            let fixed = program.constant(at.index);
            let key = (at.memory, fixed.ok_or(old), place.ty);
            combine.partials.entry(key).or_insert_with(|| Partial::new(b, at.memory, place, fixed));
        } else if !combine.tables.contains_key(&at.memory) {
            combine
                .tables
                .extend(Table::new(b, reduction, &mut room).map(|table| (at.memory, table)));
        }
    });
    combine
}

/// Whether `value` counts the items of a serial thread, whose loop is the outermost.
fn is_item_number(program: &Program, value: Value) -> bool {
    let last = program.body.last().map_or(&[][..], Statement::body).last();
    matches!(last, Some(Statement::Loop { carried, .. }) if carried.iter().any(|c| c.value == value))
}

#[derive(Default)]
struct Combine {
    /// By memory, and by constant index or else by the update's own value.
    partials: BTreeMap<(MemoryId, Result<u64, Value>, Scalar), Partial>,
    tables: BTreeMap<MemoryId, Table>,
}

impl Pass for Combine {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        if let Statement::Let(old) = *statement
            && let Expr::Atomic(Atomic::Update(op), at, operand) = program[old].expr
        {
            let key = (at.memory, program.constant(at.index).ok_or(old), program[old].ty);
            let (index, operand) = (copy.value(at.index), copy.value(operand));
            if let Some(partial) = self.partials.get(&key) {
                return partial.update(&mut copy.builder, op, index, operand);
            } else if let Some(table) = self.tables.get(&at.memory) {
                return table.update(&mut copy.builder, op, index, operand);
            }
        }
        copy.statement(self, statement);
    }
}

fn update(b: &mut Builder, op: Binary, memory: MemoryId, index: Value, operand: Value) {
    b.emit(b.ty(operand), Expr::Atomic(Atomic::Update(op), Address { memory, index }, operand));
}

/// Whether a partial result has anything to add.
fn has_changed(b: &mut Builder, place: Place, result: Value) -> Value {
    let bits = b.reinterpret(result, place.ty.unsigned());
    b.compare_with(Compare::Ne, bits, place.identity)
}

/// A thread's own result for one index.
struct Partial {
    memory: MemoryId,
    place: Place,
    fixed: Option<u64>,
    /// The index plus one, and zero while there is none.
    number: Variable,
    result: Variable,
}

impl Partial {
    fn new(b: &mut Builder, memory: MemoryId, place: Place, fixed: Option<u64>) -> Self {
        let [number, result] = [("number", Scalar::U64, 0), ("partial", place.ty, place.identity)]
            .map(|(name, ty, bits)| {
                let (variable, first) = (b.variable(name, ty), b.constant(ty, bits));
                b.write(variable, first);
                variable
            });
        Self { memory, place, fixed, number, result }
    }

    fn update(&self, b: &mut Builder, op: Binary, index: Value, operand: Value) {
        if self.fixed.is_none() {
            let index = b.cast(index, Scalar::U64);
            let (number, held) = (b.binary_with(Binary::Add, index, 1), b.read(self.number));
            let differs = b.compare(Compare::Ne, number, held);
            b.when(differs, |b| {
                let (result, identity) =
                    (b.read(self.result), b.constant(self.place.ty, self.place.identity));
                self.flush(b, held, result);
                b.write(self.result, identity);
                b.write(self.number, number);
            });
        }
        let before = b.read(self.result);
        let after = b.binary(op, before, operand);
        b.write(self.result, after);
    }

    fn finish(&self, b: &mut Builder) {
        let (mut result, place) = (b.read(self.result), b.certain_barrier());
        let reduce = |b: &mut Builder, op, own| {
            b.emit(b.ty(own), Expr::Collective(Collective::Reduce(op), own, place))
        };
        let shared = if let Some(index) = self.fixed {
            b.constant(Scalar::U64, index + 1)
        } else {
            let own = b.read(self.number);
            let shared = reduce(b, Binary::Max, own);
            let (differs, identity) = (
                b.compare(Compare::Ne, own, shared),
                b.constant(self.place.ty, self.place.identity),
            );
            b.when(differs, |b| self.flush(b, own, result));
            result = b.select(differs, identity, result);
            shared
        };
        let (result, thread) = (reduce(b, self.place.op, result), b.local_index());
        let is_first = b.compare_with(Compare::Eq, thread, 0);
        b.when(is_first, |b| self.flush(b, shared, result));
    }

    /// A result that has not changed may be of an index that no item has checked.
    fn flush(&self, b: &mut Builder, number: Value, result: Value) {
        let (has_changed, exists) =
            (has_changed(b, self.place, result), b.compare_with(Compare::Ne, number, 0));
        let is_due = b.binary(Binary::And, has_changed, exists);
        b.when(is_due, |b| {
            let index = b.binary_with(Binary::Sub, number, 1);
            update(b, self.place.op, self.memory, index, result);
        });
    }
}

/// A group's own copy of the start of a field.
struct Table {
    reduction: Reduction,
    copy: MemoryId,
    /// The number of periods that it holds, as a `U64`.
    periods: Value,
}

impl Table {
    fn new(b: &mut Builder, reduction: &Reduction, room: &mut u64) -> Option<Self> {
        let Memory { name, element, space: Space::Field(field) } =
            b.program()[reduction.memory].clone()
        else {
            return None;
        };
        let (size, period) = (element.size() as u64, reduction.period as u64);
        // Only a field of one element needs no length for its checks.
        let has_len = b.program().inputs.contains(&Input::Len(field));
        let len = if has_len { b.input(Input::Len(field)) } else { b.constant(Scalar::U64, 1) };
        let bytes = b.program().constant(len).map_or(GUESSED_BYTES, |len| len.saturating_mul(size));
        *room = room.checked_sub(bytes).filter(|_| size.is_multiple_of(period))?;
        let periods = b.binary_with(Binary::Mul, len, size / period);
        let periods = b.binary_with(Binary::Min, periods, bytes / period);
        let (element, space) =
            (Layout::Scalar(Scalar::U64), Space::Group(b.constant(Scalar::U64, bytes.div_ceil(8))));
        Some(Self {
            reduction: reduction.clone(),
            copy: b.memory(Memory { name, element, space }),
            periods,
        })
    }

    /// Sets the places whose identity is not the zero that group memory starts as. Tells if any is.
    fn start(&self, b: &mut Builder) -> bool {
        let is_needed = self.reduction.places.iter().any(|place| place.identity != 0);
        if is_needed {
            self.each_place(b, |b, place, index| {
                let identity = b.constant(place.ty, place.identity);
                b.store(Address { memory: self.copy, index }, identity);
            });
        }
        is_needed
    }

    fn update(&self, b: &mut Builder, op: Binary, index: Value, operand: Value) {
        let end = b.binary_with(
            Binary::Mul,
            self.periods,
            (self.reduction.period / b.ty(operand).size()) as u64,
        );
        let end = b.cast(end, b.ty(index));
        let is_beyond = b.compare(Compare::Le, end, index);
        b.block(|b, done| {
            b.begin_if(is_beyond);
            update(b, op, self.reduction.memory, index, operand);
            b.jump(done, Vec::new());
            b.end_if();
            update(b, op, self.copy, index, operand);
        });
    }

    fn finish(&self, b: &mut Builder) {
        self.each_place(b, |b, place, index| {
            let result = b.emit(place.ty, Expr::Load(Address { memory: self.copy, index }));
            let is_due = has_changed(b, place, result);
            b.when(is_due, |b| update(b, place.op, self.reduction.memory, index, result));
        });
    }

    /// Deals the table's places to the threads of the group.
    fn each_place(&self, b: &mut Builder, act: impl Fn(&mut Builder, Place, Value)) {
        let (first, stride, end) =
            (b.local_index(), b.local_count(), b.cast(self.periods, Scalar::I32));
        let going = |b: &mut Builder, [period]: [Value; 1]| b.compare(Compare::Lt, period, end);
        b.repeat([first], going, |b, [period]| {
            for &place in &self.reduction.places {
                let start = b.binary_with(
                    Binary::Mul,
                    period,
                    (self.reduction.period / place.ty.size()) as u64,
                );
                let index =
                    b.binary_with(Binary::Add, start, (place.offset / place.ty.size()) as u64);
                act(b, place, index);
            }
            [b.exact(Binary::Add, period, stride)]
        });
    }
}
