//! Copies a program through a [`Builder`], which simplifies it, with changes on the way.

use crate::{
    Address, Builder, Carried, Expr, Input, Label, Program, Space, Statement, Value, fold,
};
use std::collections::HashMap;

/// Decides how each statement is copied; [`Copier::statement`] copies one as it is.
pub(crate) trait Pass: Sized {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        copy.statement(self, statement);
    }

    fn body(&mut self, copy: &mut Copier, body: &[Statement]) {
        copy.body(self, body);
    }
}

/// Changes nothing itself.
impl Pass for () {}

/// The state of a copy: what each value and label of the source has become.
pub(crate) struct Copier<'p> {
    pub source: &'p Program,
    pub builder: Builder,
    values: Vec<Option<Value>>,
    labels: Vec<Option<Label>>,
}

impl<'p> Copier<'p> {
    pub fn new(source: &'p Program) -> Self {
        Self::fixing(source, source.fixed.clone())
    }

    /// A copy in which these inputs are constants.
    pub fn fixing(source: &'p Program, fixed: Vec<(Input, u64)>) -> Self {
        let tables = Program {
            fixed,
            name: source.name.clone(),
            fast_math: source.fast_math,
            relaxed_math: source.relaxed_math,
            uses_groups: source.uses_groups,
            uses_warps: source.uses_warps,
            fields: source.fields.clone(),
            extras: source.extras.clone(),
            coarsening: source.coarsening,
            inputs: source.inputs.clone(),
            memories: source.memories.clone(),
            messages: source.messages.clone(),
            ..Program::default()
        };
        let mut copy = Self {
            source,
            builder: Builder::with_tables(tables),
            values: vec![None; source.values.len()],
            labels: vec![None; source.labels],
        };
        for (id, memory) in source.each_memory() {
            if let Space::Group(len) = memory.space {
                copy.builder.program_mut().memories[id.index()].space =
                    Space::Group(copy.detached(len));
            }
        }
        copy
    }

    pub fn run(mut self, pass: &mut impl Pass) -> Program {
        let source = self.source;
        pass.body(&mut self, &source.body);
        self.builder.finish()
    }

    pub fn body(&mut self, pass: &mut impl Pass, body: &[Statement]) {
        for statement in body {
            if !self.builder.is_reachable() {
                break;
            }
            if let Statement::Let(_) | Statement::Store(..) = statement {
                self.builder.locate(self.source.location(statement));
            }
            pass.statement(self, statement);
        }
    }

    pub fn statement(&mut self, pass: &mut impl Pass, statement: &Statement) {
        match statement {
            &Statement::Let(value) => {
                let expr = self.source[value].expr.map(|operand| self.value(operand));
                let new = self.builder.emit(self.source[value].ty, expr);
                self.bind(value, new);
            }
            &Statement::Store(at, value, _) => {
                let (at, value) =
                    (Address { index: self.value(at.index), ..at }, self.value(value));
                self.builder.store(at, value);
            }
            Statement::If(test, body) => {
                let test = self.value(*test);
                self.builder.begin_if(test);
                pass.body(self, body);
                self.builder.end_if();
            }
            Statement::Block { label, results, body } => {
                if let Some(new) = self.block(pass, *label, body) {
                    self.bind_all(results.iter().copied(), &new);
                }
            }
            Statement::Loop { carried, body } => {
                let carried = self.changing(carried);
                let first = self.values(carried.iter().map(|c| c.first));
                self.repeat(pass, &carried, &first, body);
            }
            Statement::Jump(label, arguments) => {
                let arguments = self.values(arguments.iter().copied());
                self.jump(*label, arguments);
            }
            Statement::Fault(message, arguments) => {
                let arguments = self.values(arguments.iter().copied());
                self.builder.fault(*message, arguments);
            }
            Statement::Print(message, arguments) => {
                let arguments = self.values(arguments.iter().copied());
                self.builder.effect(Statement::Print(*message, arguments));
            }
            Statement::Routine(label, body) => {
                self.builder.begin_routine(&[]);
                pass.body(self, body);
                self.labels[label.index()] = Some(self.builder.end_routine(&[]).label());
            }
            &Statement::Call(routine) => self.builder.effect(Statement::Call(self.label(routine))),
            Statement::Barrier(_) | Statement::WarpBarrier(_) | Statement::Note(_) => {
                self.builder.effect(statement.clone())
            }
        }
    }

    /// Copies a loop, which starts with the new values `first`.
    pub fn repeat(
        &mut self,
        pass: &mut impl Pass,
        carried: &[Carried],
        first: &[Value],
        body: &[Statement],
    ) {
        let new = self.builder.begin_loop(first);
        self.bind_all(carried.iter().map(|c| c.value), &new);
        pass.body(self, body);
        let next = self.next(carried);
        self.builder.end_loop(&next);
    }

    /// Copies a block and gives its new results, if a jump leaves it.
    pub fn block(
        &mut self,
        pass: &mut impl Pass,
        label: Label,
        body: &[Statement],
    ) -> Option<Vec<Value>> {
        self.open(label);
        pass.body(self, body);
        self.builder.end_block()
    }

    /// Opens the copy of the source's block `label`.
    pub fn open(&mut self, label: Label) {
        self.labels[label.index()] = Some(self.builder.begin_block());
    }

    /// The record of what each value has become.
    pub fn bindings(&self) -> Vec<Option<Value>> {
        self.values.clone()
    }

    /// Runs `act` with another record of what each value has become.
    pub fn with_values<T>(
        &mut self,
        values: &mut Vec<Option<Value>>,
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        std::mem::swap(&mut self.values, values);
        let result = act(self);
        std::mem::swap(&mut self.values, values);
        result
    }

    /// Leaves the copy of the source's block `label`.
    pub fn jump(&mut self, label: Label, arguments: Vec<Value>) {
        self.builder.jump(self.label(label), arguments);
    }

    fn label(&self, label: Label) -> Label {
        self.labels[label.index()].expect("a label is defined before its use")
    }

    /// The carried values that change. The others are bound to what they always are.
    pub fn changing(&mut self, carried: &[Carried]) -> Vec<Carried> {
        let (fixed, changing): (Vec<_>, _) =
            carried.iter().partition(|c| c.next == c.value || c.next == c.first);
        for Carried { value, first, .. } in fixed {
            let first = self.value(first);
            self.bind(value, first);
        }
        changing
    }

    /// The values for the next round, or none if the end of the loop's body is unreachable.
    pub fn next(&mut self, carried: &[Carried]) -> Vec<Value> {
        let reachable = self.builder.is_reachable();
        self.values(carried.iter().filter(|_| reachable).map(|c| c.next))
    }

    /// What `value` has become.
    pub fn value(&mut self, value: Value) -> Value {
        self.values[value.index()].unwrap_or_else(|| {
            let definition = &self.source[value];
            assert!(definition.expr.is_ambient(), "{value:?} is used before its definition");
            let new = self.builder.emit(definition.ty, definition.expr);
            if let Some(name) = &definition.name {
                self.builder.name(new, name.clone());
            }
            new
        })
    }

    /// The bits of the constant that `value` has last become, if it has.
    pub fn constant(&self, value: Value) -> Option<u64> {
        let copied = || self.builder.program().constant(self.values[value.index()]?);
        self.source.constant(value).or_else(copied)
    }

    pub fn values(&mut self, values: impl Iterator<Item = Value>) -> Vec<Value> {
        values.map(|value| self.value(value)).collect()
    }

    pub fn bind(&mut self, value: Value, new: Value) {
        self.values[value.index()] = Some(new);
        if let Some(name) = &self.source[value].name {
            self.builder.name(new, name.clone());
        }
    }

    pub fn bind_all(&mut self, values: impl Iterator<Item = Value>, new: &[Value]) {
        values.zip(new).for_each(|(value, &new)| self.bind(value, new));
    }

    /// A copy of a value and its operands with no statements, for the host to evaluate.
    fn detached(&mut self, value: Value) -> Value {
        let mut copies = HashMap::new();
        for value in self.source.with_operands(value) {
            let (ty, tables) = (self.source[value].ty, self.builder.program());
            let expr = self.source[value].expr.map(|operand| copies[&operand]);
            let bits = match expr {
                Expr::Input(input) => tables.fixed(tables.inputs[input]),
                _ => fold::constant(tables, ty, expr, |a| tables.constant(a)),
            };
            copies.insert(value, self.builder.define(ty, bits.map_or(expr, Expr::Constant)));
        }
        copies[&value]
    }
}
