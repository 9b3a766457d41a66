//! The meaning of the methods and functions that the language itself has.
//!
//! Each has a stub in [`crate::expansion`], which gives its type, and an arm in one of these
//! modules, which builds it from the operations of the IR.

mod atomic;
mod float;
mod integer;
mod item;
mod slice;

use super::compare::By;
use super::state::{Flow, Translator};
use super::value::{Form, Range, Subject, Value};
use crate::facts::Type;
use crate::syntax::{Mutability, Op};
use kernite_ir::{self as ir, Scalar};

/// How the built-in method `name` takes its receiver.
pub(super) fn receiver(name: &str) -> Receiver {
    match name {
        "len" | "is_empty" | "get" | "first" | "last" | "split_at" | "iter" => {
            Receiver::Borrowed(Mutability::Shared)
        }
        "get_mut" | "split_at_mut" | "swap" | "fill" | "copy_from_slice" | "iter_mut" => {
            Receiver::Borrowed(Mutability::Mutable)
        }
        "into_iter" => Receiver::AsItIs,
        _ => Receiver::Copied,
    }
}

/// How a method takes its receiver.
#[derive(Clone, Copy)]
pub(super) enum Receiver {
    /// By a reference to what is behind any references.
    Borrowed(Mutability),
    /// By a copy of that.
    Copied,
    /// By a copy of the receiver itself, even if it is a reference.
    AsItIs,
}

impl Translator {
    /// The method or associated function `name`; `produces` is the type that its stub supplied.
    pub(super) fn method(
        &mut self,
        name: &str,
        produces: Option<Type>,
        arguments: Vec<Value>,
    ) -> Flow<Value> {
        let result = match (arguments.first(), produces) {
            (Some(Value::Item), produces) => self.item_method(name, produces, &arguments[1..])?,
            (_, Some(Type::Scalar(ty))) => self.conversion(name, ty, arguments)?,
            (Some(array), Some(Type::Array(..))) => {
                let array = self.pointee(array.clone())?;
                self.adapter(name, array, &[])?
            }
            (Some(Value::Range(range)), _) if name == "contains" && arguments.len() == 2 => {
                Some(self.contains(range, &arguments[1])?)
            }
            (Some(source), _)
                if name == "into_iter"
                    || matches!(source, Value::Range(_) | Value::Iterator(_)) =>
            {
                self.adapter(name, source.clone(), &arguments[1..])?
            }
            (Some(_), _) if matches!(receiver(name), Receiver::Borrowed(_)) => {
                self.slice_method(name, &arguments)?
            }
            (Some(first), _)
                if matches!(first, Value::Record(Form::Option, _))
                    || matches!(name, "is_some" | "is_none") =>
            {
                self.option_method(name, &arguments)?
            }
            (Some(condition), _) if name == "then_some" && arguments.len() == 2 => {
                Some(Value::option(self.scalar(condition.clone())?, arguments[1].clone()))
            }
            _ => self.number_method(name, arguments)?,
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
            ("atomic", "load", [value]) => Ok(value.clone()),
            ("std", "Some", [value]) => {
                Ok(Value::option(self.code.truth(true).value, value.clone()))
            }
            ("std", "swap", [Value::Reference(a), Value::Reference(b)]) => self.swap(a, b),
            ("std", "replace", [Value::Reference(place), new]) => {
                let old = self.load(place)?;
                self.store(place, new.clone()).map(|()| old)
            }
            _ => self.method(name, None, arguments.to_vec()),
        }
    }

    fn scalars(&mut self, values: &[Value]) -> Flow<Vec<ir::Value>> {
        values.iter().map(|value| self.scalar(value.clone())).collect()
    }

    fn contains(&mut self, range: &Range, value: &Value) -> Flow<Value> {
        let below = if range.inclusive { Op::Le } else { Op::Lt };
        let mut holds = self.code.truth(true).value;
        for (op, bound) in [(Op::Ge, &range.start), (below, &range.end)] {
            let Some(bound) = bound else { continue };
            let operands = [value, bound].map(|operand| Subject::Value(operand.clone()));
            let within = self.compare(op, operands, By::Operator)?;
            holds = (self.code.term(holds) & self.code.term(within)).value;
        }
        Ok(Value::Scalar(holds))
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

    /// The functions that make a number of type `ty`.
    fn conversion(&mut self, name: &str, ty: Scalar, arguments: Vec<Value>) -> Flow<Option<Value>> {
        let mut operands = Vec::new();
        self.flatten(Value::tuple(arguments), &mut operands)?;
        let mut operands: Vec<_> =
            operands.into_iter().map(|operand| self.code.term(operand)).collect();
        if name == "from_be_bytes" {
            operands.reverse();
        }
        let number = match (name, &operands[..]) {
            ("default", []) => self.code.constant(ty, 0),
            ("cast" | "from" | "into", [x]) => x.cast(ty),
            ("from_bits", [x]) => x.reinterpret(ty),
            ("from_le_bytes" | "from_ne_bytes" | "from_be_bytes", bytes) => {
                let placed = (0..)
                    .zip(bytes)
                    .map(|(i, byte): (i128, _)| byte.cast(ty.unsigned()) << (8 * i));
                placed
                    .fold(self.code.constant(ty.unsigned(), 0), |all, byte| all | byte)
                    .reinterpret(ty)
            }
            _ => return Ok(None),
        };
        Ok(Some(number.into()))
    }

    fn option_method(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let (is_some, value) = self.option(arguments[0].clone())?;
        let is_none = !self.code.term(is_some);
        Ok(Some(match (name, &arguments[1..]) {
            ("is_some", []) => Value::Scalar(is_some),
            ("is_none", []) => is_none.into(),
            ("unwrap", []) => {
                self.code.forbid(is_none, "called `Option::unwrap()` on a `None` value");
                value
            }
            ("expect", &[Value::Text(cause)]) => {
                self.code.forbid(is_none, cause);
                value
            }
            ("unwrap_or", [default]) => self.choose(is_some, |_| Ok(value), default.clone())?,
            ("or", [other]) => self.choose(is_some, |_| Ok(arguments[0].clone()), other.clone())?,
            ("copied", []) => {
                let Value::Reference(place) = &value else { return Ok(Some(arguments[0].clone())) };
                let zero = self.constant(&place.ty, &[], "")?;
                Value::option(is_some, self.choose(is_some, |this| this.load(place), zero)?)
            }
            _ => return Ok(None),
        }))
    }
}
