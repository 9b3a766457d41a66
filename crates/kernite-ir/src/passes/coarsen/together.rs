//! Runs the items of a thread together, statement by statement.
//!
//! So their loads are in flight at once, and what they have in common is computed and loaded once.
//! A divergent block is written out for one item after the other.

use super::Item;
use crate::rewrite::Copier;
use crate::{Collective, Expr, Statement, Uniformity, Value};

pub(super) struct Together<'a, 'p> {
    copy: &'a mut Copier<'p>,
    uniformity: Uniformity,
    results: Vec<&'p [Value]>,
    items: Vec<Item>,
}

impl<'a, 'p> Together<'a, 'p> {
    pub fn new(copy: &'a mut Copier<'p>, uniformity: Uniformity, items: Vec<Item>) -> Self {
        Self { results: copy.source.block_results(), copy, uniformity, items }
    }

    pub fn body(&mut self, body: &[Statement]) {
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
                self.items[0].run(self.copy, std::slice::from_ref(statement));
                let shared = self.first(|copy| copy.value(value));
                self.each(|copy| copy.bind(value, shared));
            }
            Statement::If(test, body) if self.uniformity.is_uniform(*test) => {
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
            Statement::Barrier(_) | Statement::Note(_) => {
                self.copy.builder.effect(statement.clone())
            }
            _ => self
                .items
                .iter_mut()
                .for_each(|item| item.run(self.copy, std::slice::from_ref(statement))),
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
        self.copy.with_values(&mut self.items[0].values, act)
    }

    fn each<T>(&mut self, mut act: impl FnMut(&mut Copier) -> T) -> Vec<T> {
        self.items
            .iter_mut()
            .map(|item| self.copy.with_values(&mut item.values, &mut act))
            .collect()
    }
}
