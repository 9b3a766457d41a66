//! Views: slices with a shape.

use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::syntax::Mutability;
use crate::types::Form;
use kernite_ir as ir;
use std::sync::Arc;

/// A view, taken apart. The product of its shape is the length of its elements.
pub(super) struct View {
    pub elements: Place,
    shape: Vec<ir::Value>,
}

impl Translator {
    pub fn view(&mut self, view: Subject) -> Flow<View> {
        let Value::Record(Form::View, parts) = self.read(view)? else {
            return self.fail("a view is needed here");
        };
        let elements = self.slice_of(Subject::Value(parts[0].clone()), Mutability::Shared)?;
        Ok(View { shape: self.scalars(&parts[1..])?, elements })
    }

    /// `View::from(source)`, of another view or of anything that has elements.
    pub fn view_from(&mut self, source: Value) -> Flow<Value> {
        let source = self.look_through(Subject::Value(source))?;
        if let Some(Form::View) = source.form() {
            return self.read(source);
        }
        let elements = self.slice_of(source, Mutability::Shared)?;
        let len = Value::Scalar(self.len(&elements));
        Ok(Value::record(Form::View, [Value::Reference(elements), len]))
    }

    /// `view[index]`
    pub fn element_of_view(&mut self, view: &View, index: Value) -> Flow<Place> {
        let index = self.index_of_view(view, index)?;
        // A check for each axis, since one can often be proved or moved out of a loop.
        for (&at, &len) in index.iter().zip(&view.shape) {
            let cause = self.code.cause(2 * index.len(), Arc::new(out_of_bounds));
            let outside = self.code.term(at).ge(self.code.term(len)).value;
            let builder = self.builder();
            builder.begin_if(outside);
            builder.fault(cause, [&view.shape[..], &index].concat());
            builder.end_if();
        }
        Ok(self.unchecked_element(view, &index))
    }

    pub(super) fn view_method(
        &mut self,
        name: &str,
        receiver: Subject,
        rest: &[Value],
    ) -> Flow<Option<Value>> {
        let view = self.view(receiver.clone())?;
        let elements = Value::Reference(view.elements.clone());
        Ok(Some(match (name, rest, &view.shape[..]) {
            ("view", [], _) => self.read(receiver)?,
            ("as_slice" | "as_mut_slice", [], _) => elements,
            ("len" | "is_empty" | "iter", [], _) => return self.slice_method(name, &[elements]),
            ("shape", [], shape) => {
                self.array(shape.iter().copied().map(Value::Scalar).collect())?
            }
            ("get" | "get_mut", [index], shape) => {
                let (index, code) = (self.index_of_view(&view, index.clone())?, &self.code);
                let inside =
                    index.iter().zip(shape).map(|(&at, &len)| code.term(at).lt(code.term(len)));
                let is_some = inside.fold(code.truth(true), |all, axis| all & axis).value;
                Value::option(is_some, Value::Reference(self.unchecked_element(&view, &index)))
            }
            ("row" | "row_mut", [y], &[rows, len]) => {
                let y = self.scalar(y.clone())?;
                self.check_index(y, rows);
                let start = self.code.term(y) * self.code.term(len);
                Value::Reference(Place { len: Some(len), ..view.elements.element(start.value) })
            }
            _ => return Ok(None),
        }))
    }

    fn index_of_view(&mut self, view: &View, index: Value) -> Flow<Vec<ir::Value>> {
        let index = self.elements(index).and_then(|index| self.scalars(&index))?;
        match index.len() == view.shape.len() {
            true => Ok(index),
            false => self.fail("this index has another number of axes"),
        }
    }

    fn unchecked_element(&self, view: &View, index: &[ir::Value]) -> Place {
        let (code, axes) = (&self.code, index.iter().zip(&view.shape));
        let position =
            axes.fold(code.size(0), |before, (&at, &len)| before * code.term(len) + code.term(at));
        view.elements.element(position.value)
    }
}

fn out_of_bounds(numbers: &[u64]) -> String {
    let (shape, index) = numbers.split_at(numbers.len() / 2);
    format!("index out of bounds: the shape is {shape:?} but the index is {index:?}")
}
