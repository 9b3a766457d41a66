//! Turns private memory that is only ever addressed by constants, and by one routine, into values.
//!
//! Each scalar of such a memory is a *slot*. A block gains a result, and a loop a carried value,
//! for each slot that is written inside it and touched outside it.

use crate::rewrite::{Copier, Pass};
use crate::{Expr, Label, Layout, MemoryId, Program, Scalar, Space, Statement, Value};
use std::collections::{BTreeSet, HashMap};

/// Larger memories stay: their slots would only be spilled.
const MAX_BYTES: usize = 1024;

type Slot = (MemoryId, u64, Scalar);

pub(crate) fn promote(program: &Program) -> Program {
    let small =
        |m: &crate::Memory| matches!(m.space, Space::Private) && m.element.size() <= MAX_BYTES;
    let mut promotable: Vec<bool> = program.memories.iter().map(small).collect();
    let (mut spans, mut position) = (HashMap::new(), 0);
    let mut owners = vec![None; program.memories.len()];
    for outermost in &program.body {
        let routine = if let Statement::Routine(label, _) = outermost { Some(label) } else { None };
        Statement::walk(std::slice::from_ref(outermost), &mut |statement| {
            if let Some((at, ty)) = program.access(statement) {
                let owner = *owners[at.memory.index()].get_or_insert(routine);
                match program.constant(at.index).filter(|_| owner == routine) {
                    Some(index) => {
                        spans.entry((at.memory, index, ty)).or_insert([position; 2])[1] = position
                    }
                    None => promotable[at.memory.index()] = false,
                }
            }
            position += 1;
        });
    }
    spans.retain(|slot: &Slot, _| promotable[slot.0.index()]);

    let mut positions = HashMap::new();
    Statement::walk(&program.body, &mut |statement| {
        positions.insert(std::ptr::from_ref(statement), positions.len());
    });
    let mut pass = Promote { spans, positions, ..Promote::default() };
    Copier::new(program).run(&mut pass)
}

#[derive(Default)]
struct Promote {
    /// The positions of the first and last access to each slot.
    spans: HashMap<Slot, [usize; 2]>,
    /// Where each statement comes in the program's text.
    positions: HashMap<*const Statement, usize>,
    current: HashMap<Slot, Value>,
    /// What each write replaced, so that those in an `If` can be undone.
    replaced: Vec<(Slot, Option<Value>)>,
    results: HashMap<Label, Vec<Slot>>,
}

impl Pass for Promote {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        match (statement, self.slot(copy.source, statement)) {
            (&Statement::Let(value), Some(slot)) => {
                let current = self.read(copy, slot);
                copy.bind(value, current);
            }
            (&Statement::Store(_, value, _), Some(slot)) => {
                let value = copy.value(value);
                self.write(copy, &[slot], &[value]);
            }
            (Statement::If(..) | Statement::Routine(..), _) => {
                let before = self.replaced.len();
                copy.statement(self, statement);
                for (slot, value) in self.replaced.drain(before..).rev() {
                    match value {
                        Some(value) => self.current.insert(slot, value),
                        None => self.current.remove(&slot),
                    };
                }
            }
            (Statement::Block { label, results, body }, _) => {
                let slots = self.escaping(copy.source, statement);
                self.results.insert(*label, slots.clone());
                if let Some(new) = copy.block(self, *label, body) {
                    copy.bind_all(results.iter().copied(), &new);
                    self.write(copy, &slots, &new[results.len()..]);
                }
            }
            (Statement::Jump(label, arguments), _) => {
                let mut arguments = copy.values(arguments.iter().copied());
                arguments.extend(self.results[label].iter().map(|&slot| self.read(copy, slot)));
                copy.jump(*label, arguments);
            }
            (Statement::Loop { carried, body }, _) => {
                let slots = self.escaping(copy.source, statement);
                let carried = copy.changing(carried);
                let mut first = copy.values(carried.iter().map(|c| c.first));
                first.extend(slots.iter().map(|&slot| self.read(copy, slot)));
                let new = copy.builder.begin_loop(&first);
                copy.bind_all(carried.iter().map(|c| c.value), &new);
                self.write(copy, &slots, &new[carried.len()..]);
                copy.body(self, body);
                let mut next = copy.next(&carried);
                next.extend(slots.iter().map(|&slot| self.read(copy, slot)));
                copy.builder.end_loop(&next);
            }
            _ => copy.statement(self, statement),
        }
    }
}

impl Promote {
    fn slot(&self, program: &Program, statement: &Statement) -> Option<Slot> {
        let (at, ty) = program.access(statement)?;
        Some((at.memory, program.constant(at.index)?, ty))
            .filter(|slot| self.spans.contains_key(slot))
    }

    /// The slots that `statement` writes and that are touched outside it.
    fn escaping(&self, program: &Program, statement: &Statement) -> Vec<Slot> {
        let start = self.positions[&std::ptr::from_ref(statement)];
        let (mut end, mut written) = (start, BTreeSet::new());
        Statement::walk(statement.body(), &mut |inner| {
            end += 1;
            if let Statement::Store(..) = inner {
                written.extend(self.slot(program, inner));
            }
        });
        let escapes = |slot: &Slot| self.spans[slot][0] < start || self.spans[slot][1] > end;
        written.into_iter().filter(escapes).collect()
    }

    /// A slot that has not been written is one whose value is not used on this path.
    fn read(&self, copy: &mut Copier, slot: Slot) -> Value {
        self.current.get(&slot).copied().unwrap_or_else(|| copy.builder.constant(slot.2, 0))
    }

    fn write(&mut self, copy: &mut Copier, slots: &[Slot], values: &[Value]) {
        for (&slot, &value) in slots.iter().zip(values) {
            let memory = &copy.source[slot.0];
            if !matches!(memory.element, Layout::Array(..))
                || copy.builder.program()[value].expr == Expr::Merge
            {
                copy.builder.name(value, memory.name.clone());
            }
            self.replaced.push((slot, self.current.insert(slot, value)));
        }
    }
}
