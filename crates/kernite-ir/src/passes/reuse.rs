//! Reuses the value that an item has last loaded from or stored to a place, instead of loading it.
//!
//! The first load from a small element takes all its scalars, so that no check comes between them
//! and a backend can merge them. Those that are never wanted are dead code.

use crate::analysis::{Affine, Affinity};
use crate::rewrite::{Copier, Pass};
use crate::{Address, Binary, Expr, MemoryId, Program, Scalar, Space, Statement, Usage, Value};
use std::collections::HashMap;

pub(crate) fn reuse_loads(program: &Program) -> Program {
    let (usage, versions) = (Usage::of(program), vec![0; program.memories.len()]);
    let (known, order) = Default::default();
    Copier::new(program).run(&mut Reuse {
        usage,
        affinity: Affinity::of(program),
        versions,
        known,
        order,
    })
}

/// The bytes that a GPU loads at once.
const MAX_ELEMENT: usize = 16;

/// A version of a memory, an index as a sum of new values, and the types of the index and the scalar.
type Place = (MemoryId, u32, Affine, [Scalar; 2]);

/// An index as a value and a constant term.
fn terms(program: &Program, index: Value) -> (Value, u64) {
    match program[index].expr.wrapping() {
        Expr::Binary(Binary::Add, rest, term) if let Some(term) = program.constant(term) => {
            (rest, term)
        }
        _ => (index, 0),
    }
}

struct Reuse {
    usage: Usage,
    affinity: Affinity,
    /// Each memory's goes up wherever it may change.
    versions: Vec<u32>,
    known: HashMap<Place, Value>,
    /// The keys of `known`, those of the innermost body last.
    order: Vec<Place>,
}

impl Reuse {
    fn place(&self, copy: &mut Copier, at: Address, ty: Scalar) -> Place {
        let mut index = self.affinity.affine(at.index);
        index.terms.iter_mut().for_each(|(term, _)| *term = copy.value(*term));
        index.terms.sort_unstable();
        (at.memory, self.versions[at.memory.index()], index, [copy.source[at.index].ty, ty])
    }

    fn learn(&mut self, place: Place, value: Value) {
        self.known.insert(place.clone(), value);
        self.order.push(place);
    }

    /// The index of the first scalar of the element at `at`, if that is worth loading whole.
    fn start_of_element(&self, program: &Program, at: Address, ty: Scalar) -> Option<Value> {
        let size = program[at.memory].element.size();
        let is_vector = size.is_power_of_two() && (2 * ty.size()..=MAX_ELEMENT).contains(&size);
        let memory = &program[at.memory];
        let is_constant =
            matches!(memory.space, Space::Field(_)) && !self.usage.access(at.memory).written;
        if !is_vector || !is_constant {
            return None;
        }
        let (first, part) = terms(program, at.index);
        let Expr::Binary(Binary::Mul, _, stride) = program[first].expr.wrapping() else {
            return None;
        };
        let scalars = (size / ty.size()) as u64;
        let mut own = 0;
        memory.element.each_scalar(0, &mut |_, other| own += u64::from(other == ty));
        let is_part = program.constant(stride) == Some(scalars) && part < scalars;
        (is_part && own == scalars).then_some(first)
    }

    fn load_element(&mut self, copy: &mut Copier, at: Address, value: Value, first: Value) {
        let (program, ty) = (copy.source, copy.source[value].ty);
        let start = copy.value(first);
        let add = if program[first].ty == Scalar::I32 { Expr::Exact } else { Expr::Binary };
        for part in 0..program[at.memory].element.size() / ty.size() {
            let b = &mut copy.builder;
            let offset = b.constant(program[first].ty, part as u64);
            let index = b.emit(program[first].ty, add(Binary::Add, start, offset));
            let loaded = b.emit(ty, Expr::Load(Address { index, ..at }));
            let mut place = self.place(copy, Address { index: first, ..at }, ty);
            place.2.constant = place.2.constant.wrapping_add(part as i64);
            self.learn(place, loaded);
            if part as u64 == terms(program, at.index).1 {
                copy.bind(value, loaded);
            }
        }
    }

    /// Forgets what `statement` itself may change, or may let other items change.
    fn forget(&mut self, program: &Program, statement: &Statement) {
        let opens_all = match *statement {
            Statement::Store(at, _, _) => return self.versions[at.memory.index()] += 1,
            Statement::Let(value) => program[value].expr.has_effect(),
            _ => program.is_barrier(statement) || matches!(statement, Statement::Call(_)),
        };
        for (memory, _) in program.each_memory().filter(|_| opens_all) {
            self.versions[memory.index()] += u32::from(self.usage.access(memory).written);
        }
    }
}

impl Pass for Reuse {
    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        let outer = self.order.len();
        copy.body(self, body);
        self.order.drain(outer..).for_each(|place| _ = self.known.remove(&place));
    }

    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        self.forget(program, statement);
        match *statement {
            Statement::Let(value) if let Expr::Load(at) = program[value].expr => {
                let place = self.place(copy, at, program[value].ty);
                if let Some(&known) = self.known.get(&place) {
                    return copy.bind(value, known);
                }
                if let Some(first) = self.start_of_element(program, at, program[value].ty) {
                    return self.load_element(copy, at, value, first);
                }
                copy.statement(self, statement);
                return self.learn(place, copy.value(value));
            }
            Statement::Store(at, value, _) => {
                let place = self.place(copy, at, program[value].ty);
                self.learn(place, copy.value(value));
            }
            Statement::Loop { ref body, .. } => {
                Statement::walk(body, &mut |inner| self.forget(program, inner));
            }
            // It sees no value from outside.
            Statement::Routine(..) => self.known.clear(),
            _ => {}
        }
        copy.statement(self, statement);
    }
}
