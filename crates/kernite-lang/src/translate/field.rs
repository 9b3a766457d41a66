//! What a body sees as the fields of its kernel.

use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::args::FieldType;
use crate::syntax::Mutability;
use crate::types::{Form, Type};
use kernite_ir::{Input, Memory, Space};

/// By-value arrays with more scalars than this are read from memory, not passed as inputs.
const MAX_INPUT_SCALARS: usize = 16;

impl Translator {
    /// What the body sees as a field of this type; `next` counts the kernel's flattened fields.
    pub fn field(&mut self, declared: &FieldType, next: &mut usize) -> Flow<Value> {
        let ty = match declared {
            FieldType::Value(ty)
            | FieldType::Borrowed(ty)
            | FieldType::Optional(ty)
            | FieldType::Place(ty)
            | FieldType::Slice(ty, _) => ty,
            FieldType::Local(_) => {
                return self.fail(
                    "a `LocalMemory` is only for OpenCL C; a #[kernel] has `item.local_slice(len)`",
                );
            }
            FieldType::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.field(part, next));
                return Ok(Value::tuple(parts.collect::<Flow<Vec<_>>>()?));
            }
            FieldType::View(elements, axes) => {
                let elements = self.field(elements, next)?;
                return match self.field(&FieldType::shape(*axes), next)? {
                    Value::Record(_, shape) if *axes != 1 => {
                        Ok(Value::record(Form::View, [elements].into_iter().chain(shape.to_vec())))
                    }
                    _ => self.view_from(elements),
                };
            }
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
            FieldType::Value(_) => self.by_value(field, &place),
            FieldType::Optional(_) => {
                let len = self.builder().input(Input::Len(field));
                let is_some = self.code.term(len).ne(0).value;
                Ok(Value::option(is_some, self.by_value(field, &place)?))
            }
            FieldType::Borrowed(_) => {
                let value = self.by_value(field, &place)?;
                self.borrow(Subject::Value(value), Mutability::Shared)
            }
            FieldType::Slice(..) => Ok(Value::Reference(Place {
                len: Some(self.builder().input(Input::Len(field))),
                ..place
            })),
            _ => Ok(Value::Reference(place)),
        }
    }

    /// The part of a by-value field that lies at `place`.
    fn by_value(&mut self, field: usize, place: &Place) -> Flow<Value> {
        match &place.ty {
            &Type::Scalar(ty) => Ok(Value::Scalar(self.builder().input(Input::Field {
                field,
                offset: place.offset,
                ty,
            }))),
            Type::Array(element, len) if (1..=MAX_INPUT_SCALARS).contains(&place.ty.scalars()) => {
                let parts = (0..*len)
                    .map(|at| self.by_value(field, &place.part(at * element.size(), element)));
                parts.collect::<Flow<_>>().and_then(|elements| self.array(elements))
            }
            Type::Record(record) if !record.is_union || record.members.len() == 1 => {
                let parts = record
                    .members
                    .iter()
                    .map(|it| self.by_value(field, &place.part(it.offset, &it.ty)));
                Ok(Value::Record(record.form.clone(), parts.collect::<Flow<_>>()?))
            }
            _ => self.load(place),
        }
    }
}
