//! What only rustc knows about a function: its types, its constants and what its calls stand for.
//!
//! A type leads to the functions of its operators, and a function to the types in it.

use crate::syntax::{self, Op};
use kernite_ir::Scalar;
use std::any::TypeId;
use std::rc::Rc;

/// A function as the translator needs it.
#[derive(Debug)]
pub struct Function {
    /// The type of the function as written, which differs for each choice of its generics.
    pub(crate) id: TypeId,
    pub(crate) syntax: &'static syntax::Function,
    pub(crate) facts: Vec<Fact>,
    pub(crate) hidden: Hidden,
}

/// Where a call by the name of a trait's method finds an unmarked inherent method instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hidden {
    Never,
    /// Only some instances of the type have that method, so generic code may not see it.
    OutsideGenericCode,
    Always,
}

/// What rustc knows about one place in a function.
pub enum Fact {
    /// A type.
    Type(Type),
    /// A type that is not known to be data.
    Opaque,
    /// A constant, as the canonical bits of its scalars.
    Constant(Type, Vec<u64>),
    /// A reference to a constant array.
    Borrowed(Type, Vec<u64>),
    /// What a call or an operator stands for; made on demand, since functions may recur.
    Target(fn() -> Target),
    /// The text of a `println!` or a `panic!`.
    Format(kernite_ir::Formatter),
}

impl std::fmt::Debug for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Fact")
    }
}

/// What a call or an operator stands for.
#[derive(Debug)]
pub enum Target {
    /// A `#[kernel]` function.
    Function(Function),
    /// What the language itself gives that name or sign, with the type that it produces if the
    /// arguments do not tell.
    Builtin(Option<Type>),
    /// A function of the language, by its module and its name.
    Intrinsic(&'static str, &'static str),
    /// An operator of generic code, which the types of its operands supply.
    Deferred,
    /// The function that makes this tuple struct.
    Constructor(Type),
    /// A function without `#[kernel]`, which rustc prefers to a marked one of its name.
    Unmarked,
}

/// The type of a value, with its layout in memory.
#[derive(Clone, Debug)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// `[T; N]`
    Array(Rc<Type>, usize),
    /// A tuple, an `Option`, a struct or an enum.
    Record(Rc<Record>),
    /// A reference held in a variable: three `u64`s, for the memory, the offset and the length.
    Reference(PointeeId),
    /// A work-item or a struct of arguments held in a variable, which takes no memory.
    Fixed(FixedId),
}

/// Where the translator keeps what a reference may point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointeeId(pub(crate) usize);

/// Where the translator keeps the one value of a [`Type::Fixed`].
#[derive(Clone, Copy, Debug)]
pub struct FixedId(pub(crate) usize);

/// A type with members.
#[derive(Debug)]
pub struct Record {
    pub(crate) kind: Kind,
    pub(crate) size: usize,
    pub(crate) members: Vec<Member>,
}

/// A part of a record.
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty in a tuple, an `Option` and an enum.
    pub name: &'static str,
    /// In bytes.
    pub offset: usize,
    /// Its type.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Tuple,
    /// Whether there is a value, then the value.
    Option,
    Struct(Nominal),
    /// One `u32`, with its valid values.
    Enum(Nominal, &'static [u32], Comparison),
}

/// A type of the user's.
#[derive(Clone, Copy, Debug)]
pub struct Nominal {
    /// Its name.
    pub name: &'static str,
    /// Its identity.
    pub id: TypeId,
    /// The type of the function that makes it, if it is a tuple struct.
    pub constructor: Option<TypeId>,
    /// Its `#[kernel]` operators on two values of the type, for generic code and for indexing.
    pub operator: fn(Op) -> Option<Target>,
}

/// The host's `==` or `<` on the variants at two positions, if the enum has that operator.
pub type Comparison = fn(Op, usize, usize) -> Option<bool>;

impl Kind {
    pub fn nominal(self) -> Option<Nominal> {
        match self {
            Self::Struct(nominal) | Self::Enum(nominal, ..) => Some(nominal),
            Self::Tuple | Self::Option => None,
        }
    }
}
