//! Lets a block give the element at an index that it gives, if every way out has loaded that anyway.
//! A search then need not load what it has found again.

use crate::rewrite::{Copier, Pass};
use crate::{Address, Expr, Label, MemoryId, Program, Scalar, Statement, Usage, Value};
use std::collections::HashMap;

/// The position of a block's result, and what is loaded with that as the index.
type Element = (usize, MemoryId, Scalar);

/// Repeats those loads at the jumps, where [`super::reuse_loads`] then finds them.
pub(crate) fn forward_loads(program: &Program) -> Program {
    let mut survey =
        Survey { program, usage: Usage::of(program), loaded: Vec::new(), given: HashMap::new() };
    survey.body(&program.body);
    Copier::new(program).run(&mut Forward { given: survey.given, known: HashMap::new() })
}

struct Survey<'p> {
    program: &'p Program,
    usage: Usage,
    /// The loads of constant memory on the way here.
    loaded: Vec<(Address, Scalar)>,
    given: HashMap<Label, Vec<Element>>,
}

impl Survey<'_> {
    /// A search loads shortly before it ends, and this bounds the time that a long body takes.
    const REACH: usize = 16;

    fn body(&mut self, body: &[Statement]) {
        let outer = self.loaded.len();
        for statement in body {
            match *statement {
                Statement::Let(value) if let Expr::Load(at) = self.program[value].expr => {
                    let is_constant = !self.usage.access(at.memory).written;
                    self.loaded.extend(is_constant.then_some((at, self.program[value].ty)));
                }
                Statement::Jump(label, ref arguments) => {
                    let element = |&(at, ty): &(Address, Scalar)| {
                        Some((arguments.iter().position(|&it| it == at.index)?, at.memory, ty))
                    };
                    let own = Vec::from_iter(
                        self.loaded.iter().rev().take(Self::REACH).filter_map(element),
                    );
                    self.given
                        .entry(label)
                        .or_insert_with(|| own.clone())
                        .retain(|it| own.contains(it));
                }
                _ => self.body(statement.body()),
            }
        }
        self.loaded.truncate(outer);
    }
}

struct Forward {
    given: HashMap<Label, Vec<Element>>,
    /// The new result that stands for each load.
    known: HashMap<(Address, Scalar), Value>,
}

impl Pass for Forward {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        match *statement {
            Statement::Block { label, ref results, ref body } => {
                let Some(new) = copy.block(self, label, body) else { return };
                copy.bind_all(results.iter().copied(), &new);
                for (&(position, memory, ty), &element) in
                    self.given[&label].iter().zip(&new[results.len()..])
                {
                    self.known.insert((Address { memory, index: results[position] }, ty), element);
                }
            }
            Statement::Jump(label, ref arguments) => {
                let mut arguments = copy.values(arguments.iter().copied());
                for &(position, memory, ty) in &self.given[&label] {
                    let at = Address { memory, index: arguments[position] };
                    arguments.push(copy.builder.emit(ty, Expr::Load(at)));
                }
                copy.jump(label, arguments);
            }
            Statement::Let(value)
                if let Expr::Load(at) = program[value].expr
                    && let Some(&element) = self.known.get(&(at, program[value].ty)) =>
            {
                copy.bind(value, element);
            }
            _ => copy.statement(self, statement),
        }
    }
}
