//! Panics and prints. The device hands over scalars, and the host formats them.

use super::state::{Flow, Stop, Translator};
use super::value::Value;
use crate::facts::Fact;
use crate::syntax::{Expr, FactId, Line};
use crate::types::Type;
use kernite_ir::{self as ir, Formatter, Statement};
use std::sync::Arc;

/// The most scalars that a fault shows. Each takes code, though a fault nearly never happens.
const MAX_FAULT_SCALARS: usize = 1024;

impl Translator {
    pub fn panic(&mut self, format: FactId, arguments: &[Expr], line: Line) -> Flow<Value> {
        let arguments = self.nested(arguments)?;
        self.code.at(line);
        let (message, scalars) = if count_scalars(&arguments) <= MAX_FAULT_SCALARS {
            self.message(format, arguments)
                .map(|(text, scalars)| (self.code.cause(scalars.len(), text), scalars))?
        } else {
            let text =
                |_: &[u64]| "a panic or a failed assertion, with values too large to show".into();
            (self.code.cause(0, Arc::new(text)), Vec::new())
        };
        self.builder().fault(message, scalars);
        Err(Stop::Diverged)
    }

    pub fn print(&mut self, format: FactId, arguments: &[Expr], line: Line) -> Flow<Value> {
        let arguments = self.nested(arguments)?;
        self.code.at(line);
        let (text, scalars) = self.message(format, arguments)?;
        let message = self.code.message(scalars.len(), text);
        self.builder().effect(Statement::Print(message, scalars));
        Ok(Value::unit())
    }

    /// The values as nested pairs, which is how a format takes them.
    fn nested(&mut self, arguments: &[Expr]) -> Flow<Value> {
        let values = self.evaluate_all(arguments)?.into_iter();
        Ok(values.rfold(Value::unit(), |rest, value| Value::tuple([value, rest])))
    }

    fn message(&mut self, format: FactId, arguments: Value) -> Flow<(Formatter, Vec<ir::Value>)> {
        let (ty, format) = self.with_fact(format, |_, fact| match fact {
            Fact::Format(ty, format) => Some(Ok((ty.clone(), format.clone()))),
            _ => None,
        })?;
        let mut scalars = Vec::new();
        self.flatten(&ty, arguments, &mut scalars)?;
        Ok((format, scalars))
    }

    /// Appends the scalars of `value`, in the order of its type.
    fn flatten(&mut self, ty: &Type, value: Value, scalars: &mut Vec<ir::Value>) -> Flow<()> {
        match (ty, self.pointee(value)?) {
            (_, Value::Absent) => scalars.extend(vec![self.code.size(0).value; ty.scalars()]),
            (_, Value::Scalar(scalar)) => scalars.push(scalar),
            (Type::Record(record), Value::Record(_, parts)) => {
                for (member, part) in record.members.iter().zip(parts.iter()) {
                    self.flatten(&member.ty, part.clone(), scalars)?;
                }
            }
            (Type::Array(element, _), array @ Value::Array(_)) => {
                for value in self.elements(array)? {
                    self.flatten(element, value, scalars)?;
                }
            }
            _ => return self.fail("this is not data of a fixed size"),
        }
        Ok(())
    }
}

fn count_scalars(value: &Value) -> usize {
    match value {
        Value::Record(_, parts) => parts.iter().map(count_scalars).fold(0, usize::saturating_add),
        _ => value.place().map_or(1, |place| place.ty.scalars()),
    }
}
