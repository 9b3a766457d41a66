//! Panics and prints. The device hands over scalars, and the host formats them.

use super::state::{Flow, Stop, Translator};
use super::value::Value;
use crate::facts::Fact;
use crate::syntax::{Expr, FactId, Line};
use kernite_ir::{self as ir, MessageId, Statement};
use std::sync::Arc;

/// The most scalars that a fault shows. Each takes code, though a fault nearly never happens.
const MAX_FAULT_SCALARS: usize = 1024;

impl Translator {
    pub fn panic(&mut self, format: FactId, arguments: &[Expr], line: Line) -> Flow<Value> {
        let arguments = Value::tuple(self.evaluate_all(arguments)?);
        self.code.at(line);
        let (message, scalars) = if count_scalars(&arguments) <= MAX_FAULT_SCALARS {
            self.message(format, arguments)?
        } else {
            let text =
                |_: &[u64]| "a panic or a failed assertion, with values too large to show".into();
            (self.code.message(0, Arc::new(text)), Vec::new())
        };
        self.builder().fault(message, scalars);
        Err(Stop::Diverged)
    }

    pub fn print(&mut self, format: FactId, arguments: &[Expr], line: Line) -> Flow<Value> {
        let arguments = Value::tuple(self.evaluate_all(arguments)?);
        self.code.at(line);
        let (message, scalars) = self.message(format, arguments)?;
        self.builder().effect(Statement::Print(message, scalars));
        Ok(Value::unit())
    }

    fn message(&mut self, format: FactId, arguments: Value) -> Flow<(MessageId, Vec<ir::Value>)> {
        let mut scalars = Vec::new();
        self.flatten(arguments, &mut scalars)?;
        let message = self.with_fact(format, |this, fact| match fact {
            Fact::Format(format) => Some(Ok(this.code.message(scalars.len(), format.clone()))),
            _ => None,
        })?;
        Ok((message, scalars))
    }
}

fn count_scalars(value: &Value) -> usize {
    match value {
        Value::Record(_, parts) => parts.iter().map(count_scalars).fold(0, usize::saturating_add),
        _ => value.place().map_or(1, |place| place.ty.scalars()),
    }
}
