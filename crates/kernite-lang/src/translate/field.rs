//! What a body sees as the fields of its kernel.

use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::args::FieldType;
use crate::syntax::Mutability;
use kernite_ir::{Input, Layout, Memory, Scalar, Space};

/// By-value arrays with more scalars than this are read from memory, not passed as inputs.
const MAX_INPUT_SCALARS: usize = 16;

impl Translator {
    /// What the body sees as a field of this type; `next` counts the kernel's flattened fields.
    pub fn field(&mut self, declared: &FieldType, next: &mut usize) -> Flow<Value> {
        let ty = match declared {
            FieldType::Value(ty)
            | FieldType::Borrowed(ty)
            | FieldType::Place(ty)
            | FieldType::Slice(ty, _) => ty,
            FieldType::Nested(fields) => {
                let field =
                    |(name, declared): &(_, FieldType)| Ok((*name, self.field(declared, next)?));
                return Ok(Value::Arguments(fields.iter().map(field).collect::<Flow<_>>()?));
            }
        };
        let field = std::mem::replace(next, *next + 1);
        let name = self.builder().program().fields[field].name.as_str().into();
        let memory = self.builder().memory(Memory {
            name,
            element: ty.layout(),
            space: Space::Field(field),
        });
        let place = Place::whole(memory, ty.clone());
        match declared {
            FieldType::Value(_) => self.by_value(field, place),
            FieldType::Borrowed(_) => {
                let value = self.by_value(field, place)?;
                self.borrow(Subject::Value(value), Mutability::Shared)
            }
            FieldType::Slice(..) => Ok(Value::Reference(Place {
                len: Some(self.builder().input(Input::Len(field))),
                ..place
            })),
            _ => Ok(Value::Reference(place)),
        }
    }

    fn by_value(&mut self, field: usize, place: Place) -> Flow<Value> {
        let input = |this: &mut Self, offset, ty: Scalar| {
            this.builder().input(Input::Field { field, offset, ty })
        };
        self.assemble(&place.ty.clone(), place.offset, &mut |this, ty, offset| match ty.layout() {
            Layout::Scalar(scalar) => Some(Value::Scalar(input(this, offset, scalar))),
            Layout::Array(..) if ty.scalars() > MAX_INPUT_SCALARS => {
                Some(Value::Array(Place { ty: ty.clone(), offset, ..place.clone() }))
            }
            _ => None,
        })
    }
}
