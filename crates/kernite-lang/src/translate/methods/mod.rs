//! The meaning of the methods and functions that the language itself has.
//!
//! Each has a stub in [`crate::expansion`], which gives its type, and an arm in one of these
//! modules, which builds it from the operations of the IR.

mod atomic;
mod float;
mod integer;
mod item;
mod library;
mod primitive;
mod slice;
mod subgroup;
mod traits;

use super::state::{Flow, Translator};
use super::value::{Subject, Value};
use crate::types::{Form, Type};
use kernite_ir::{self as ir, Scalar};

impl Translator {
    /// The method or associated function `name`; `produces` is the type that its stub supplied.
    pub(super) fn method(
        &mut self,
        name: &str,
        produces: Option<Type>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let first = arguments.first().cloned().unwrap_or(Value::Absent);
        let first = self.look_through(Subject::Value(first))?;
        let result = match (&first, produces) {
            (_, Some(ty)) if !matches!(first, Subject::Value(Value::Item)) => {
                self.conversion(name, &ty, arguments)?
            }
            _ if matches!(first.form(), Some(Form::Subgroup)) && name != "clone" => {
                self.subgroup_method(name, first, &arguments[1..])?
            }
            _ if matches!(first.form(), Some(Form::View)) && name != "clone" => {
                self.view_method(name, first, &arguments[1..])?
            }
            _ if let Some(result) = self.trait_method(name, &first, &arguments)? => Some(result),
            (Subject::Value(Value::Item), produces) => {
                self.item_method(name, produces, &arguments[1..])?
            }
            _ if first.is_scalar() => self.number_method(name, arguments)?,
            _ => match first.form() {
                None => self.slice_method(name, &arguments)?,
                Some(Form::Wide) => self.wide_method(name, &arguments)?,
                Some(_) => self.iterator_method(name, first, &arguments[1..])?,
            },
        };
        result.map_or_else(|| self.fail(format!("a kernel cannot call `{name}` on this")), Ok)
    }

    pub(super) fn intrinsic(
        &mut self,
        module: &str,
        name: &str,
        arguments: &[Value],
    ) -> Flow<Value> {
        match (module, name, arguments) {
            ("atomic", _, [Value::Reference(place), operands @ ..]) => {
                self.atomic(name, place, operands)
            }
            ("atomic", "load", [value]) | ("std", "identity", [value]) => Ok(value.clone()),
            ("view", "from", [source]) => self.view_from(source.clone()),
            ("view", "lend", [field]) => match self.dereference(&Subject::Value(field.clone()))? {
                Some(view) if view.form().is_some() => self.read(view),
                _ => Ok(field.clone()),
            },
            ("primitive", ..) => self.primitive_function(name, arguments),
            ("library", ..) => self.library_function(name, arguments),
            ("std", "drop", _) => Ok(Value::unit()),
            ("std", "swap", [Value::Reference(a), Value::Reference(b)]) => self.swap(a, b),
            ("std", "replace", [Value::Reference(place), new]) => {
                let old = self.load(place)?;
                self.store(place, new.clone()).map(|()| old)
            }
            _ => self.method(name, None, arguments.to_vec()),
        }
    }

    pub(super) fn scalars(&mut self, values: &[Value]) -> Flow<Vec<ir::Value>> {
        values.iter().map(|value| self.scalar(value.clone())).collect()
    }

    fn number_method(&mut self, name: &str, arguments: Vec<Value>) -> Flow<Option<Value>> {
        let operands = self.scalars(&arguments)?;
        let operands: Vec<_> =
            operands.into_iter().map(|operand| self.code.term(operand)).collect();
        Ok(match (name, &operands[..]) {
            ("to_bits", &[x]) => Some(x.unsigned().into()),
            ("to_le_bytes" | "to_ne_bytes" | "to_be_bytes", &[x]) => {
                let byte = |i| (x.unsigned() >> (8 * i as i128)).cast(Scalar::U8).into();
                let mut bytes: Vec<Value> = (0..x.ty().size()).map(byte).collect();
                if name == "to_be_bytes" {
                    bytes.reverse();
                }
                Some(self.array(bytes)?)
            }
            (_, [x, ..]) if x.ty().is_float() => float::method(name, &operands),
            (_, [x, ..]) if x.ty().is_integer() => integer::method(name, &operands),
            _ => None,
        })
    }

    /// The functions that make a value of type `ty` of another.
    fn conversion(&mut self, name: &str, ty: &Type, arguments: Vec<Value>) -> Flow<Option<Value>> {
        let Ok([value]) = <[Value; 1]>::try_from(arguments) else { return Ok(None) };
        Ok(Some(match (name, ty) {
            ("cast" | "from" | "into", _) => self.convert(value, ty)?,
            ("assemble", Type::Record(record)) => {
                let parts = match self.pointee(value)? {
                    Value::Record(_, parts) => parts.to_vec(),
                    array => self.elements(array)?,
                };
                Value::record(record.form.clone(), parts)
            }
            ("try_from" | "try_into", _) => self.convert_exactly(value, ty)?,
            ("from_bits", &Type::Scalar(ty)) => {
                self.scalar(value).map(|bits| self.code.term(bits).reinterpret(ty).into())?
            }
            ("from_le_bytes" | "from_ne_bytes" | "from_be_bytes", &Type::Scalar(ty)) => {
                let mut bytes = self.elements(value).and_then(|bytes| self.scalars(&bytes))?;
                if name == "from_be_bytes" {
                    bytes.reverse();
                }
                let placed = (0..).zip(bytes).map(|(i, byte): (i128, _)| {
                    self.code.term(byte).cast(ty.unsigned()) << (8 * i)
                });
                let zero = self.code.constant(ty.unsigned(), 0);
                placed.fold(zero, |all, byte| all | byte).reinterpret(ty).into()
            }
            _ => return Ok(None),
        }))
    }
}
