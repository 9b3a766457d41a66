//! Removes values that nothing needs, and stores to private memory that nothing reads.

use crate::analysis::Sources;
use crate::{Expr, Label, Program, Space, Statement, Usage, Value};
use std::collections::HashMap;

/// `program` without its dead code.
pub(crate) fn prune(mut program: Program) -> Program {
    let usage = Usage::of(&program);
    let unread = |(id, memory): (_, &crate::Memory)| {
        matches!(memory.space, Space::Private) && !usage.access(id).read
    };
    let unread: Vec<bool> = program.each_memory().map(unread).collect();

    let mut needed = Vec::new();
    Statement::walk(&program.body, &mut |statement| match statement {
        Statement::Let(value) if program[*value].expr.has_effect() => needed.push(*value),
        Statement::Store(at, value, _) if !unread[at.memory.index()] => {
            needed.extend([at.index, *value])
        }
        Statement::If(test, _) => needed.push(*test),
        Statement::Fault(_, arguments) | Statement::Print(_, arguments) => needed.extend(arguments),
        _ => {}
    });
    let live = Sources::of(&program).closure(needed, |_: Expr| true);
    Sweep { live, unread, kept: HashMap::new() }.body(&mut program.body);
    program
}

struct Sweep {
    live: Vec<bool>,
    unread: Vec<bool>,
    /// Which results of each block stay.
    kept: HashMap<Label, Vec<bool>>,
}

impl Sweep {
    fn is_live(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    fn body(&mut self, body: &mut Vec<Statement>) {
        body.retain_mut(|statement| {
            match statement {
                Statement::Let(value) => return self.is_live(*value),
                Statement::Store(at, _, _) => return !self.unread[at.memory.index()],
                Statement::If(_, body) | Statement::Routine(_, body) => self.body(body),
                Statement::Block { label, results, body } => {
                    self.kept.insert(*label, results.iter().map(|&r| self.is_live(r)).collect());
                    results.retain(|&result| self.is_live(result));
                    self.body(body);
                }
                Statement::Loop { carried, body } => {
                    carried.retain(|carried| self.is_live(carried.value));
                    self.body(body);
                }
                Statement::Jump(label, arguments) => {
                    let mut kept = self.kept[label].iter();
                    arguments.retain(|_| kept.next() == Some(&true));
                }
                _ => {}
            }
            true
        });
    }
}
