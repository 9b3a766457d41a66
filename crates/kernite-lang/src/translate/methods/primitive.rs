//! The functions of [`crate::expansion::primitive`].

use crate::translate::state::{Flow, Translator};
use crate::translate::value::{Subject, Value};
use kernite_ir::Scalar;

impl Translator {
    pub(super) fn primitive_function(&mut self, name: &str, arguments: &[Value]) -> Flow<Value> {
        if let ("as_item", [id, size, work]) = (name, arguments) {
            let numbers = [self.elements(id.clone())?, self.elements(size.clone())?].concat();
            let memory = self.array(numbers)?.place().map(|place| place.memories[0]);
            self.builder().stand_in_for(memory);
            let result = self.apply(Subject::Value(work.clone()), vec![Value::Item]);
            self.builder().stand_in_for(None);
            return result;
        }
        let operands = self.scalars(arguments)?;
        match (name, &Vec::from_iter(operands.into_iter().map(|it| self.code.term(it)))[..]) {
            ("wrapping_sum", &[a, b]) => Ok((a + b).into()),
            ("bits_of", &[number]) => Ok(number.unsigned().cast(Scalar::U64).into()),
            _ => self.fail(format!("a kernel cannot use `{name}` on this")),
        }
    }
}
