//! Where each value comes from.

use crate::{Expr, Program, Space, Statement, Value};

/// The operands of each value, and the arguments that each merged value is given.
pub(crate) struct Sources<'p> {
    program: &'p Program,
    merged: Vec<Vec<Value>>,
}

impl<'p> Sources<'p> {
    pub fn of(program: &'p Program) -> Self {
        let results = program.block_results();
        let mut merged = vec![Vec::new(); program.values.len()];
        Statement::walk(&program.body, &mut |statement| match statement {
            Statement::Jump(label, arguments) => {
                for (result, &argument) in results[label.index()].iter().zip(arguments) {
                    merged[result.index()].push(argument);
                }
            }
            Statement::Loop { carried, .. } => {
                carried.iter().for_each(|c| merged[c.value.index()] = vec![c.first, c.next]);
            }
            _ => {}
        });
        Self { program, merged }
    }

    /// The operands or the arguments of `value`.
    pub fn direct(&self, value: Value) -> Vec<Value> {
        let mut sources = self.merged[value.index()].clone();
        self.program[value].expr.operands(|operand| sources.push(operand));
        sources
    }

    /// Marks `values` and all that they come from, by way of expressions that `follow` accepts.
    pub fn closure(&self, values: Vec<Value>, follow: impl Fn(Expr) -> bool) -> Vec<bool> {
        self.spread(values, |expr, _| follow(expr))
    }

    /// As [`Self::closure`], and `follow` may name further sources.
    fn spread(
        &self,
        mut values: Vec<Value>,
        mut follow: impl FnMut(Expr, &mut Vec<Value>) -> bool,
    ) -> Vec<bool> {
        let mut marked = vec![false; self.merged.len()];
        while let Some(value) = values.pop() {
            let expr = self.program[value].expr;
            if !std::mem::replace(&mut marked[value.index()], true) && follow(expr, &mut values) {
                expr.operands(|operand| values.push(operand));
                values.extend(&self.merged[value.index()]);
            }
        }
        marked
    }

    /// Marks the values that some index or branch depends on. Proofs rest on branches too, so
    /// these are what keeps accesses in bounds.
    pub fn steering(&self) -> Vec<bool> {
        let (program, mut values) = (self.program, self.indices());
        let mut stored = vec![Vec::new(); program.memories.len()];
        Statement::walk(&program.body, &mut |statement| match *statement {
            Statement::If(test, _) => values.push(test),
            Statement::Store(at, value, _)
                if matches!(program[at.memory].space, Space::Private) =>
            {
                stored[at.memory.index()].push(value);
            }
            _ => {}
        });
        self.spread(values, |expr, values| {
            if let Expr::Load(at) = expr {
                values.append(&mut stored[at.memory.index()]);
            }
            // What an atomic access gives does not depend on its operand.
            !matches!(expr, Expr::Atomic(..))
        })
    }

    /// The index of every access.
    pub fn indices(&self) -> Vec<Value> {
        let mut indices = Vec::new();
        Statement::walk(&self.program.body, &mut |statement| {
            indices.extend(self.program.access(statement).map(|(at, _)| at.index));
        });
        indices
    }
}
