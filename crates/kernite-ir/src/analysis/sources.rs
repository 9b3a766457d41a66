//! Where each value comes from.

use crate::{Expr, Program, Statement, Value};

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

    /// Marks `values` and all that they come from, by way of expressions that `follow` accepts.
    pub fn closure(&self, mut values: Vec<Value>, follow: impl Fn(Expr) -> bool) -> Vec<bool> {
        let mut marked = vec![false; self.merged.len()];
        while let Some(value) = values.pop() {
            let expr = self.program[value].expr;
            if !std::mem::replace(&mut marked[value.index()], true) && follow(expr) {
                expr.operands(|operand| values.push(operand));
                values.extend(&self.merged[value.index()]);
            }
        }
        marked
    }

    /// Marks the values that some index or branch depends on. Proofs rest on branches too, so
    /// these are what keeps accesses in bounds.
    pub fn steering(&self) -> Vec<bool> {
        let mut values = self.indices();
        Statement::walk(&self.program.body, &mut |statement| {
            if let Statement::If(test, _) = statement {
                values.push(*test);
            }
        });
        self.closure(values, |_| true)
    }

    /// The index of every access.
    pub fn indices(&self) -> Vec<Value> {
        let mut indices = Vec::new();
        Statement::walk(&self.program.body, &mut |statement| match *statement {
            Statement::Store(at, _) => indices.push(at.index),
            Statement::Let(value) => {
                if let Expr::Load(at) | Expr::Atomic(_, at, _) = self.program[value].expr {
                    indices.push(at.index);
                }
            }
            _ => {}
        });
        indices
    }
}
