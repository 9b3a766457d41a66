//! Reuses the value that an item has last loaded from or stored to a place, instead of loading it.

use crate::rewrite::{Copier, Pass};
use crate::{Address, Expr, MemoryId, Program, Scalar, Statement, Usage, Value};
use std::collections::HashMap;

pub(crate) fn reuse_loads(program: &Program) -> Program {
    let (usage, versions) = (Usage::of(program), vec![0; program.memories.len()]);
    let (known, order) = Default::default();
    Copier::new(program).run(&mut Reuse { usage, versions, known, order })
}

/// A version of a memory, a new index and the type there.
type Place = (MemoryId, u32, Value, Scalar);

struct Reuse {
    usage: Usage,
    /// Each memory's goes up wherever it may change.
    versions: Vec<u32>,
    known: HashMap<Place, Value>,
    /// The keys of `known`, those of the innermost body last.
    order: Vec<Place>,
}

impl Reuse {
    fn place(&self, copy: &mut Copier, at: Address, ty: Scalar) -> Place {
        (at.memory, self.versions[at.memory.index()], copy.value(at.index), ty)
    }

    fn learn(&mut self, place: Place, value: Value) {
        self.known.insert(place, value);
        self.order.push(place);
    }

    /// Forgets what `statement` itself may change, or may let other items change.
    fn forget(&mut self, program: &Program, statement: &Statement) {
        let opens_all = match *statement {
            Statement::Store(at, _) => return self.versions[at.memory.index()] += 1,
            Statement::Let(value) => program[value].expr.has_effect(),
            _ => matches!(statement, Statement::Barrier(_) | Statement::Call(_)),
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
                copy.statement(self, statement);
                return self.learn(place, copy.value(value));
            }
            Statement::Store(at, value) => {
                let place = self.place(copy, at, program[value].ty);
                self.learn(place, copy.value(value));
            }
            Statement::Loop { ref body, .. } => {
                Statement::walk(body, &mut |inner| self.forget(program, inner));
            }
            _ => {}
        }
        copy.statement(self, statement);
    }
}
