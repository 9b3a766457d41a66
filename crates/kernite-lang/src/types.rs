//! The types of values, as far as the translator needs them.
//!
//! A record's type is its [`Form`] and the types of its parts. The translator reads those off the
//! parts themselves, so generic code, closures and `impl Trait` need no description from rustc.

use crate::facts::{Function, Hidden, Link, Overload};
use crate::syntax::{self, Op};
use kernite_ir::Scalar;
use std::any::TypeId;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// The type of a value, with its layout in memory.
#[derive(Clone, Debug)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// `[T; N]`
    Array(Rc<Type>, usize),
    /// Anything with a fixed number of parts.
    Record(Rc<Record>),
    /// A reference held in a variable: three `u64`s, for the memory, the offset and the length.
    Reference(PointeeId),
    /// A member of a variable that has memory of its own, made when it is first written.
    Apart(ApartId),
    /// A work-item or a struct of arguments held in a variable, which takes no memory.
    Fixed(FixedId),
    /// One that only a value can tell.
    Open,
}

/// Where the translator keeps what a reference may point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointeeId(pub(crate) usize);

/// Where the translator keeps the memory of a [`Type::Apart`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ApartId(pub(crate) usize);

/// Where the translator keeps the one value of a [`Type::Fixed`].
#[derive(Clone, Copy, Debug)]
pub struct FixedId(pub(crate) usize);

/// A type with members.
#[derive(Debug)]
pub struct Record {
    pub(crate) form: Form,
    pub(crate) size: usize,
    pub(crate) members: Vec<Member>,
    /// Whether it is an enum as the host lays it out, with one variant's fields over another's.
    pub(crate) is_union: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    /// In bytes.
    pub offset: usize,
    pub ty: Type,
}

/// What the parts of a record mean.
#[derive(Clone, Debug)]
pub(crate) enum Form {
    Tuple,
    /// A struct's fields; or an enum's discriminant, and then the fields of all its variants.
    Nominal(Rc<Nominal>),
    /// What it captures.
    Closure(Rc<Closure>),
    /// A function with this name, which has no parts.
    Function(Link, &'static str),
    /// Its number.
    Char,
    /// The high and the low word of a 128-bit integer. The high one has its sign.
    Wide,
    /// A reference to its elements, and the length of each axis.
    View,
    /// The item's position in its group.
    Subgroup,
    /// A start, an end, a step and whether it is used up; `()` for each that it lacks.
    Range {
        is_inclusive: bool,
        is_reversed: bool,
    },
    /// An iterator: a range, and a closure without effects that makes an item of each count.
    Counted,
    /// An iterator: its state, a closure that gives its items, and one that gives their number.
    Adapter,
    /// An iterator, and whether to take its items from the back.
    Directed,
}

/// A struct or an enum.
#[derive(Debug)]
pub struct Nominal {
    /// Its name.
    pub name: &'static str,
    /// Its identity. All instances of an enum of std have one, since the library disguises them.
    pub id: TypeId,
    /// The type of an enum's discriminant.
    pub tag: Option<Scalar>,
    /// A struct has one.
    pub variants: Vec<Variant>,
    /// How the host lays it out, if it is an element.
    pub placement: Option<Placement>,
    /// Whether an operator works on it part by part, as a derived one does.
    pub derives: fn(Op) -> bool,
    /// The methods of the traits that it derives.
    pub provided: fn() -> Vec<(&'static str, Hidden)>,
    /// The `#[kernel]` operators that its own bounds prove.
    pub overloads: &'static [Option<Overload>],
}

/// One way to make a [`Nominal`].
#[derive(Debug)]
pub struct Variant {
    /// Its name.
    pub name: &'static str,
    /// 0 in a struct.
    pub discriminant: i128,
    /// The names of its fields.
    pub fields: &'static [&'static str],
    /// The type of the function that makes it, if its fields are in parentheses.
    pub constructor: Option<TypeId>,
}

/// Where the parts of an element lie.
#[derive(Debug)]
pub struct Placement {
    /// In bytes.
    pub size: usize,
    /// That of each part.
    pub offsets: Vec<usize>,
}

/// A closure, without the values that it captures.
#[derive(Debug)]
pub(crate) struct Closure {
    pub syntax: &'static syntax::Closure,
    /// The function that it is written in.
    pub function: Rc<Function>,
    /// The variable, or the field of one, that each part stands for.
    pub captures: Vec<(&'static syntax::Expr, Capture)>,
    /// Whether a variable that it may have moved in has had a new value since.
    pub is_stale: Cell<bool>,
    /// Whether a call of it is being translated.
    pub is_running: Cell<bool>,
}

/// How a closure holds something from around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Capture {
    /// By a reference.
    Place,
    /// By a copy that never changes.
    Value,
    /// By a copy that the closure may change.
    Variable,
}

impl Form {
    pub fn nominal(&self) -> Option<&Rc<Nominal>> {
        if let Self::Nominal(nominal) = self { Some(nominal) } else { None }
    }

    /// Its description, if it is an enum.
    pub fn enumeration(&self) -> Option<&Rc<Nominal>> {
        self.nominal().filter(|nominal| nominal.tag.is_some())
    }

    /// The position of the field `name`.
    pub fn position(&self, name: &str) -> Option<usize> {
        match self {
            Self::Nominal(nominal) if nominal.tag.is_none() => nominal.position(0, name),
            Self::Range { .. } => ["start", "end"].iter().position(|&field| field == name),
            Self::Tuple => name.parse().ok(),
            _ => None,
        }
    }

    /// Whether one variable can hold records of both forms.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nominal(a), Self::Nominal(b)) => a.id == b.id,
            (Self::Closure(a), Self::Closure(b)) => {
                let modes =
                    |closure: &Closure| Vec::from_iter(closure.captures.iter().map(|it| it.1));
                std::ptr::eq(a.syntax, b.syntax)
                    && a.function.id == b.function.id
                    && modes(a) == modes(b)
            }
            (Self::Function(a, _), Self::Function(b, _)) => a.named == b.named,
            (
                Self::Range { is_inclusive: a, is_reversed: c },
                Self::Range { is_inclusive: b, is_reversed: d },
            ) => a == b && c == d,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Nominal {
    /// The type that holds these discriminants best, where the host's layout does not matter.
    pub fn tag_for(discriminants: &[i128]) -> Scalar {
        let holds =
            |ty: &Scalar| discriminants.iter().all(|it| (ty.range().0..=ty.range().1).contains(it));
        [Scalar::Bool, Scalar::I32, Scalar::I64].into_iter().find(holds).unwrap_or(Scalar::U64)
    }

    /// The positions of the fields of a variant among the record's parts.
    pub(crate) fn parts(&self, variant: usize) -> Range<usize> {
        let earlier: usize = self.variants[..variant].iter().map(|it| it.fields.len()).sum();
        let start = usize::from(self.tag.is_some()) + earlier;
        start..start + self.variants[variant].fields.len()
    }

    /// The position of a variant's field `name`.
    pub(crate) fn position(&self, variant: usize, name: &str) -> Option<usize> {
        let own = self.variants[variant].fields.iter().position(|&field| field == name)?;
        Some(self.parts(variant).start + own)
    }

    /// The variants that have fields.
    pub(crate) fn with_fields(&self) -> impl Iterator<Item = usize> {
        (0..self.variants.len()).filter(|&variant| !self.variants[variant].fields.is_empty())
    }

    /// The variant that the function of this type makes.
    pub(crate) fn made_by(&self, constructor: TypeId) -> Option<usize> {
        self.variants.iter().position(|variant| variant.constructor == Some(constructor))
    }
}
