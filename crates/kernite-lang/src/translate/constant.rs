//! The host's values, as scalars and read-only tables.

use super::state::{Flow, Translator};
use super::value::{Place, Subject, Value};
use crate::facts::Constant;
use crate::syntax::Mutability;
use crate::types::{Record, Type};
use kernite_ir::{Memory, Space};

impl Translator {
    pub fn constant(&mut self, ty: &Type, constant: &Constant, name: &str) -> Flow<Value> {
        match (ty, constant) {
            (&Type::Scalar(ty), &Constant::Scalar(bits)) => Ok(self.code.constant(ty, bits).into()),
            (_, Constant::Reference(target)) => {
                let target = self.constant(&target.0, &target.1, name)?;
                self.borrow(Subject::Value(target), Mutability::Shared)
            }
            (Type::Array(element, _), Constant::Array(elements))
                if !ty.is_plain() && !elements.is_empty() =>
            {
                let elements = elements.iter().map(|it| self.constant(element, it, name));
                elements.collect::<Flow<_>>().and_then(|elements| self.array(elements))
            }
            (Type::Array(..), _) => Ok(self.table(ty, Some(constant), name)),
            (Type::Record(record), Constant::Record(variant, fields)) => {
                let tag = tag(record, *variant);
                let given = parts(record, *variant, tag.as_ref(), fields);
                let parts = record.members.iter().zip(given).map(|(member, part)| match part {
                    Some(part) => self.constant(&member.ty, part, name),
                    None => Ok(self.zero(&member.ty)),
                });
                Ok(Value::Record(record.form.clone(), parts.collect::<Flow<_>>()?))
            }
            _ => self.fail(format!("a kernel cannot hold what is in `{name}`")),
        }
    }

    /// The text that `value` is, if it is a string that every item has.
    pub fn text(&mut self, value: &Value) -> Option<String> {
        let place = value.place()?;
        let (&[memory], [], &Type::Array(_, len)) =
            (&place.memories[..], &place.steps[..], place.sized()?)
        else {
            return None;
        };
        let Space::Constant(bytes) = &self.builder().program()[memory].space else { return None };
        Some(String::from_utf8_lossy(bytes.get(place.offset..)?.get(..len)?).into())
    }

    /// What stands in a field of a variant that a constant is not.
    fn zero(&mut self, ty: &Type) -> Value {
        match ty {
            _ if !ty.is_plain() => Value::Absent,
            &Type::Scalar(ty) => self.code.constant(ty, 0).into(),
            Type::Record(record) => {
                let parts = record.members.iter().map(|member| self.zero(&member.ty));
                Value::record(record.form.clone(), parts)
            }
            _ => self.table(ty, None, ""),
        }
    }

    /// An array with these contents, or with zeroes.
    fn table(&mut self, ty: &Type, contents: Option<&Constant>, name: &str) -> Value {
        let ty = Self::private_type(ty);
        let mut bytes = vec![0; ty.size()];
        contents.inspect(|contents| write(&ty, contents, &mut bytes));
        let (element, known) = (ty.layout(), self.tables.entry(bytes.clone()).or_default());
        let builder = self.code.builder();
        let memory =
            known.iter().copied().find(|&memory| builder.program()[memory].element == element);
        let memory = memory.unwrap_or_else(|| {
            let space = Space::Constant(bytes.into());
            let memory = builder.memory(Memory { name: name.into(), element, space });
            known.push(memory);
            memory
        });
        Value::Array(Place::whole(memory, ty))
    }
}

/// Writes a plain `constant` at the start of `bytes`, and leaves its padding.
pub(crate) fn write(ty: &Type, constant: &Constant, bytes: &mut [u8]) {
    match (ty, constant) {
        (Type::Scalar(ty), Constant::Scalar(bits)) => {
            bytes[..ty.size()].copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
        }
        (Type::Array(element, _), Constant::Array(elements)) => {
            for (index, constant) in elements.iter().enumerate() {
                write(element, constant, &mut bytes[index * element.size()..]);
            }
        }
        (Type::Record(record), Constant::Record(variant, fields)) => {
            let tag = tag(record, *variant);
            let parts = parts(record, *variant, tag.as_ref(), fields);
            for (member, part) in record.members.iter().zip(parts) {
                part.inspect(|part| write(&member.ty, part, &mut bytes[member.offset..]));
            }
        }
        _ => {}
    }
}

fn tag(record: &Record, variant: usize) -> Option<Constant> {
    Some(Constant::Scalar(record.form.enumeration()?.variants[variant].discriminant as u64))
}

/// The constant of each member of `record`, where this variant has one.
fn parts<'c>(
    record: &Record,
    variant: usize,
    tag: Option<&'c Constant>,
    fields: &'c [Constant],
) -> impl Iterator<Item = Option<&'c Constant>> + use<'c> {
    let own = record.form.nominal().map_or(0..record.members.len(), |it| it.parts(variant));
    (0..record.members.len()).map(move |position| match position {
        _ if own.contains(&position) => fields.get(position - own.start),
        0 => tag,
        _ => None,
    })
}
