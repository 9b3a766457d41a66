//! Writes statements. A jump becomes nothing, an `else`, a `break`, a `return` or else a `goto`.

use super::types::type_name;
use super::writer::{Ending, Writer};
use crate::write::namer;
use crate::{Binary, Carried, Expr, Extra, Label, Statement, Unary, Value};

/// The blocks that can be left without a `goto`.
#[derive(Clone, Default)]
pub(super) struct Exits {
    /// By running off the end of the statements being written.
    at_end: Vec<Label>,
    /// By `break`.
    by_break: Vec<Label>,
    /// Whether the end of the statements is that of the kernel.
    is_last: bool,
}

impl Exits {
    pub fn of_kernel() -> Self {
        Self { is_last: true, ..Self::default() }
    }

    fn midway(&self) -> Self {
        Self { by_break: self.by_break.clone(), ..Self::default() }
    }
}

impl Writer<'_> {
    pub fn statements(&mut self, body: &[Statement], exits: &Exits) {
        let has_else = |statement: &Statement| {
            matches!((statement, statement.body().last()), (Statement::If(..), Some(Statement::Jump(label, _)))
                if exits.at_end.contains(label) && self.endings[label.index()] != Ending::Return)
        };
        let last_branch = body.iter().rposition(has_else);
        for (position, statement) in body.iter().enumerate() {
            let rest = &body[position + 1..];
            match statement {
                Statement::If(test, then) if Some(position) == last_branch => {
                    return self.if_else(*test, then, rest, exits);
                }
                Statement::Block { .. } if self.is_idle(rest, exits) && !rest.is_empty() => {
                    return self.statement(statement, exits);
                }
                _ if rest.is_empty() => self.statement(statement, exits),
                _ => self.statement(statement, &exits.midway()),
            }
        }
    }

    fn statement(&mut self, statement: &Statement, exits: &Exits) {
        match statement {
            &Statement::Let(value) => self.evaluate(value),
            &Statement::Store(at, value, _) => {
                let line = format!(
                    "{} = {};",
                    self.place(at, self.program[value].ty, ""),
                    self.text(value)
                );
                self.line(&line);
            }
            Statement::If(test, body) => {
                let head = format!("if ({})", self.text(*test));
                self.braced(&head, |this| this.statements(body, &exits.midway()));
            }
            Statement::Block { label, results, body } => {
                for (position, &result) in results.iter().enumerate() {
                    self.declare(result, "", None);
                    self.stand_ins.extend(
                        only_carried(*label, position, body).map(|carried| (carried, result)),
                    );
                }
                if exits.is_last {
                    self.endings[label.index()] = Ending::Return;
                }
                let mut exits = exits.clone();
                exits.at_end.push(*label);
                self.statements(body, &exits);
                if self.endings[label.index()] == Ending::Goto {
                    self.line(&format!("end{}:;", label.index()));
                }
            }
            Statement::Loop { carried, body } => self.repeat(carried, body, exits),
            Statement::Jump(label, arguments) => {
                for (&result, &argument) in self.results[label.index()].iter().zip(arguments) {
                    let (result, argument) = (self.text(result), self.text(argument));
                    if result != argument {
                        self.line(&format!("{result} = {argument};"));
                    }
                }
                self.leave(*label, exits);
            }
            Statement::Barrier(_) => {
                self.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
            }
            Statement::WarpBarrier(_) => self.warp_barrier(),
            Statement::Fault(..)
            | Statement::Print(..)
            | Statement::Routine(..)
            | Statement::Call(_) => {
                unreachable!("{statement:?} has been lowered")
            }
            Statement::Note(function) => self.line(&format!("// {}", namer::stem(function))),
        }
    }

    fn leave(&mut self, label: Label, exits: &Exits) {
        match self.endings[label.index()] {
            _ if exits.at_end.contains(&label) => {}
            _ if exits.by_break.contains(&label) => self.line("break;"),
            Ending::Return => self.line("return;"),
            Ending::Unneeded | Ending::Goto => {
                self.endings[label.index()] = Ending::Goto;
                self.line(&format!("goto end{};", label.index()));
            }
        }
    }

    fn evaluate(&mut self, value: Value) {
        let expr = self.program[value].expr;
        // A load that moved past a check could no longer be in flight during it. Those of
        // neighbouring items are merged well only in their order.
        let stays =
            self.program.extras.contains(&Extra::Fault) || self.program.coarsening.is_some();
        let movable = expr.is_pure()
            || matches!(expr, Expr::Load(at) if !self.usage.access(at.memory).written && !stays);
        let text = self.expression(value);
        self.define(value, text, movable);
    }

    fn if_else(&mut self, test: Value, then: &[Statement], otherwise: &[Statement], exits: &Exits) {
        let (head, body) = match (self.is_idle(then, exits), self.program[test].expr) {
            (true, Expr::Unary(Unary::Not, inner)) => {
                (format!("if ({})", self.text(inner)), otherwise)
            }
            (true, _) => (format!("if (!{})", self.operand(test)), otherwise),
            (false, _) => (format!("if ({})", self.text(test)), then),
        };
        self.braced(&head, |this| this.statements(body, exits));
        if !self.is_idle(then, exits) && !self.is_idle(otherwise, exits) {
            self.body.truncate(self.body.trim_end().len());
            self.body += " else {\n";
            self.indented(|this| this.statements(otherwise, exits));
        }
    }

    fn repeat(&mut self, carried: &[Carried], body: &[Statement], exits: &Exits) {
        for carried in carried {
            let first = self.text(carried.first);
            match self.stand_ins.remove(&carried.value) {
                Some(result) => {
                    let name = self.text(result);
                    self.line(&format!("{name} = {first};"));
                    self.texts[carried.value.index()] = Some(name);
                }
                None => self.declare(carried.value, "", Some(first)),
            }
        }
        if self.options.has_ptx && self.works_on_tile(carried, body) {
            self.line("#pragma unroll");
        }
        self.braced("for (;;)", |this| {
            this.statements(body, &Exits { by_break: exits.at_end.clone(), ..Exits::default() });
            let mut updates: Vec<_> =
                carried.iter().map(|c| (this.text(c.value), this.next(c, carried))).collect();
            // All change at once, so one that reads a variable updated before it is computed first.
            for later in 1..updates.len() {
                if updates[..later].iter().any(|(name, _)| updates[later].1.contains(name)) {
                    let (name, ty) =
                        (this.namer.fresh(""), type_name(this.program[carried[later].value].ty));
                    this.line(&format!("const {ty} {name} = {};", updates[later].1));
                    updates[later].1 = name;
                }
            }
            updates.iter().for_each(|(name, next)| this.line(&format!("{name} = {next};")));
        });
    }

    /// Intel's vectoriser takes a value that lags a round behind a counter for the counter itself.
    fn next(&mut self, own: &Carried, all: &[Carried]) -> String {
        let is_counter = |it: &Carried| match self.program[it.next].expr {
            Expr::Binary(Binary::Add | Binary::Sub, from, _) | Expr::Exact(_, from, _) => {
                from == it.value && self.program[from].ty.is_integer()
            }
            _ => false,
        };
        match all.iter().any(|other| other.value == own.next && is_counter(other)) {
            true => format!("{} | {}", self.operand(own.next), self.opaque_zero()),
            false => self.text(own.next),
        }
    }

    /// Whether `body` only leaves by the way that running off its end does.
    fn is_idle(&self, body: &[Statement], exits: &Exits) -> bool {
        matches!(body, [Statement::Jump(label, arguments)] if arguments.is_empty() && exits.at_end.contains(label))
    }

    fn braced(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(&format!("{head} {{"));
        self.indented(body);
    }

    fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        self.indent += 1;
        body(self);
        self.indent -= 1;
        self.line("}");
    }
}

/// The value of the loop that ends `body`, if every jump gives it as the result at `position`. The
/// two can then be one variable.
fn only_carried(label: Label, position: usize, body: &[Statement]) -> Option<Value> {
    let Some(Statement::Loop { carried, .. }) = body.last() else { return None };
    carried.iter().map(|carried| carried.value).find(|&value| {
        let differs = |s: &Statement| matches!(s, Statement::Jump(to, given) if *to == label && given[position] != value);
        !Statement::any(body, &differs)
    })
}
