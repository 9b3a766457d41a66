//! Writes statements, as labels and branches.

use super::code::{define, emit, held};
use super::vectors::{self, Role};
use super::writer::Writer;
use crate::write::namer;
use crate::{Carried, Label, Statement, Value};
use std::collections::BTreeSet;

impl Writer<'_> {
    pub fn statements(&mut self, body: &[Statement]) {
        // With copies behind each of many exits, the assembler has a warp meet at a second place.
        // Results may be given ahead of a branch, since any later jump gives them anew.
        let given = body.iter().filter_map(|statement| match statement.body() {
            [Statement::Jump(_, arguments)] => Some(arguments),
            _ => None,
        });
        let (gives_ahead, outer) = (BTreeSet::from_iter(given).len() > 2, self.anchors.mark());
        for (statement, role) in body.iter().zip(vectors::roles(self, body)) {
            match role {
                Role::Alone => self.statement(statement, gives_ahead),
                Role::Leads(vector) => self.vector(statement, &vector),
                Role::Joins => {}
            }
        }
        self.anchors.forget_since(outer);
    }

    fn statement(&mut self, statement: &Statement, gives_ahead: bool) {
        match statement {
            &Statement::Let(value) => self.registers[value.index()] = Some(self.expression(value)),
            &Statement::Store(at, value, _) => self.store(at, value),
            Statement::If(test, body) => {
                let test = self.operand(*test);
                if let [Statement::Jump(label, arguments)] = &body[..]
                    && (arguments.is_empty() || gives_ahead)
                {
                    self.give(*label, arguments);
                    return emit!(self.code, "@{test} bra end{}", label.index());
                }
                let otherwise = self.code.label("else");
                emit!(self.code, "@!{test} bra {otherwise}");
                self.statements(body);
                self.code.place(&otherwise);
            }
            Statement::Block { label, results, body } => {
                results.iter().for_each(|&result| _ = self.declare(result));
                self.statements(body);
                self.code.place(&format!("end{}", label.index()));
            }
            Statement::Loop { carried, body } => self.repeat(carried, body),
            Statement::Jump(label, arguments) => {
                self.give(*label, arguments);
                emit!(self.code, "bra end{}", label.index());
            }
            Statement::Barrier(_) => emit!(self.code, "bar.sync 0"),
            Statement::WarpBarrier(_) => emit!(self.code, "bar.warp.sync -1"),
            Statement::Fault(..)
            | Statement::Print(..)
            | Statement::Routine(..)
            | Statement::Call(_) => unreachable!("{statement:?} has been lowered"),
            Statement::Note(function) => self.code.comment(&namer::stem(function)),
        }
    }

    /// Sets the results of a block.
    fn give(&mut self, label: Label, arguments: &[Value]) {
        for (&result, &argument) in self.results[label.index()].iter().zip(arguments) {
            let (to, from) = (self.operand(result), self.operand(argument));
            self.code.copy(self.program[result].ty, &to, &from);
        }
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement]) {
        for carried in carried {
            let (first, own) = (self.operand(carried.first), self.declare(carried.value));
            self.code.copy(self.program[carried.value].ty, &own, &first);
        }
        let (outer, start) = (self.anchors.mark(), self.code.label("loop"));
        let cursors = self.start_cursors(carried, body);
        self.code.place(&start);
        self.statements(body);
        // All change at once, and one may be the next value of another.
        let next = Vec::from_iter(carried.iter().map(|carried| {
            let (ty, next) = (self.program[carried.value].ty, self.operand(carried.next));
            define!(self.code, ty, "mov.{} {next}", held(ty))
        }));
        for (carried, next) in carried.iter().zip(next) {
            let own = self.operand(carried.value);
            self.code.copy(self.program[carried.value].ty, &own, &next);
        }
        for (cursor, bytes) in cursors {
            emit!(self.code, "add.s64 {cursor}, {cursor}, {bytes}");
        }
        emit!(self.code, "bra {start}");
        self.anchors.forget_since(outer);
    }
}
