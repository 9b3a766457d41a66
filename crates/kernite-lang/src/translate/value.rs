//! Symbolic values, and the places that hold them.

use super::code::{Site, Term};
use crate::syntax::{Expr, Pattern};
use crate::types::{Form, Type};
use kernite_ir::{self as ir, MemoryId};
use std::rc::Rc;

/// What an expression gives.
///
/// A shared reference to a reference is usually just the inner one, and rustc's coercions leave no
/// trace; so whatever consumes a value looks through references.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Scalar(ir::Value),
    /// The fields of an enum's other variants mean nothing.
    Record(Form, Rc<[Value]>),
    /// An array, in memory that nothing writes to while the value is in use.
    Array(Place),
    Reference(Place),
    /// A field of a variant that its enum cannot be.
    Absent,
    Item,
    /// A `KernelArgs` struct, or a reference to one.
    Arguments(Rc<[(&'static str, Value)]>),
    /// What an adapter calls with each of its items.
    Sink(Rc<Sink>),
}

/// The body of a `for`.
#[derive(Debug)]
pub(super) struct Sink {
    pub pattern: &'static Pattern,
    pub body: &'static Expr,
    /// The position of the frame that it is written in.
    pub frame: usize,
    pub site: Site,
    /// The exit that ends the loop.
    pub exit: usize,
}

impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Self {
        Self::record(Form::Tuple, parts)
    }

    pub fn record(form: Form, parts: impl IntoIterator<Item = Value>) -> Self {
        Self::Record(form, parts.into_iter().collect())
    }

    pub fn option(is_some: ir::Value, value: Value) -> Self {
        Self::record(Form::of::<Option<()>>(), [Self::Scalar(is_some), value])
    }

    pub fn result(is_err: ir::Value, value: Value, error: Value) -> Self {
        Self::record(Form::of::<Result<(), ()>>(), [Self::Scalar(is_err), value, error])
    }

    pub fn holds_references(&self) -> bool {
        match self {
            Self::Record(_, parts) => parts.iter().any(Self::holds_references),
            Self::Array(place) => !place.ty.is_plain(),
            _ => matches!(self, Self::Reference(_) | Self::Arguments(_)),
        }
    }

    /// Where an array lies, or what a reference points to.
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Array(place) | Self::Reference(place) => Some(place),
            _ => None,
        }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Record(Form::Tuple, parts) if parts.is_empty())
    }
}

/// Memory that holds a value of a known type, or a slice of them. It is in bounds.
#[derive(Clone, Debug)]
pub(super) struct Place {
    /// The memories that it may lie in.
    pub memories: Vec<MemoryId>,
    /// The index of the one that it does lie in, if there are several.
    pub selector: Option<ir::Value>,
    /// The constant part of its offset, in bytes.
    pub offset: usize,
    /// The rest of its offset: `U64`s, each with the bytes that it counts in.
    pub steps: Vec<(ir::Value, usize)>,
    /// Its type, or that of each element of a slice.
    pub ty: Type,
    /// The length of a slice.
    pub len: Option<ir::Value>,
}

impl Place {
    pub fn whole(memory: MemoryId, ty: Type) -> Self {
        Self { memories: vec![memory], selector: None, offset: 0, steps: Vec::new(), ty, len: None }
    }

    /// The part of type `ty` that lies `offset` bytes in.
    pub fn part(&self, offset: usize, ty: &Type) -> Self {
        Self { offset: self.offset + offset, ty: ty.clone(), len: None, ..self.clone() }
    }

    /// The element of a slice at `index`, which the caller has checked.
    pub fn element(&self, index: ir::Value) -> Self {
        let mut element = self.part(0, &self.ty);
        element.steps.push((index, self.ty.size()));
        element
    }

    /// The type of the one value that it holds, unless it is a slice.
    pub fn sized(&self) -> Option<&Type> {
        self.len.is_none().then_some(&self.ty)
    }
}

/// What a place expression stands for: a value that is not in memory, or a place.
#[derive(Clone, Debug)]
pub(super) enum Subject {
    Value(Value),
    Place(Place),
}

impl Subject {
    /// What kind of record it is, if it is one.
    pub fn form(&self) -> Option<&Form> {
        match self {
            Self::Value(Value::Record(form, _)) => Some(form),
            Self::Value(Value::Arguments(_)) => Some(&Form::Tuple),
            Self::Place(Place { ty: Type::Record(record), len: None, .. }) => Some(&record.form),
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        match self {
            Self::Value(value) => matches!(value, Value::Scalar(_)),
            Self::Place(place) => matches!(place.sized(), Some(Type::Scalar(_))),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Value(Value::Absent))
    }
}

impl From<Term<'_>> for Value {
    fn from(term: Term<'_>) -> Self {
        Self::Scalar(term.value)
    }
}
