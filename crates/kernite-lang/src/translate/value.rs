//! Symbolic values, and the places that hold them.

use super::code::Term;
use super::counter::Counter;
use crate::facts::{Kind, Record, Type};
use kernite_ir::{self as ir, MemoryId};
use std::rc::Rc;

/// What an expression gives.
///
/// A reference to a reference is usually just the inner one, and rustc's coercions leave no trace;
/// so whatever consumes a value looks through references, and `*` of something that is no reference
/// changes nothing.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Scalar(ir::Value),
    Record(Form, Rc<[Value]>),
    /// An array, in memory that nothing writes to while the value is in use.
    Array(Place),
    Reference(Place),
    Item,
    /// A `KernelArgs` struct, or a reference to one.
    Arguments(Rc<[(&'static str, Value)]>),
    Text(&'static str),
    Range(Rc<Range>),
    Iterator(Rc<Sequence>),
}

/// `start..end`, or one of its kin.
#[derive(Debug)]
pub(super) struct Range {
    pub start: Option<Value>,
    pub end: Option<Value>,
    pub inclusive: bool,
}

/// What an iterator gives: a counter, and a rule that makes an element of each count.
#[derive(Clone, Debug)]
pub(super) struct Sequence {
    pub counter: Counter,
    pub rule: Rule,
}

#[derive(Clone, Debug)]
pub(super) enum Rule {
    /// The count itself.
    Count,
    /// A reference to that element of a slice.
    Element(Place),
    /// What the inner rule points to.
    Copied(Box<Rule>),
    /// The element at that position of another sequence.
    Position(Box<Sequence>),
    Pair(Box<[Rule; 2]>),
}

/// What kind of record a value is.
#[derive(Clone, Debug)]
pub(super) enum Form {
    Tuple,
    /// Whether there is a value, then a value that means nothing if there is none.
    Option,
    /// A struct, or an enum with its discriminant as the only part.
    Nominal(Rc<Record>),
}

impl Form {
    pub fn of(record: &Rc<Record>) -> Self {
        match record.kind {
            Kind::Tuple => Self::Tuple,
            Kind::Option => Self::Option,
            Kind::Struct(_) | Kind::Enum(..) => Self::Nominal(record.clone()),
        }
    }

    pub fn is_enum(&self) -> bool {
        matches!(self, Self::Nominal(record) if matches!(record.kind, Kind::Enum(..)))
    }

    /// The position of the field `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        match self {
            Self::Nominal(record) => record.members.iter().position(|member| member.name == name),
            Self::Tuple | Self::Option => name.parse().ok(),
        }
    }
}

impl Value {
    pub fn unit() -> Self {
        Self::tuple([])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Value>) -> Self {
        Self::Record(Form::Tuple, parts.into_iter().collect())
    }

    pub fn option(is_some: ir::Value, value: Value) -> Self {
        Self::Record(Form::Option, Rc::new([Self::Scalar(is_some), value]))
    }

    pub fn holds_references(&self) -> bool {
        match self {
            Self::Record(_, parts) => parts.iter().any(Self::holds_references),
            Self::Array(place) => place.ty.holds_references(),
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

impl From<Term<'_>> for Value {
    fn from(term: Term<'_>) -> Self {
        Self::Scalar(term.value)
    }
}
