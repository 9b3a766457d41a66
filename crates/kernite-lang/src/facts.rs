//! What only rustc knows about a function: its types, its constants and what its calls stand for.

use crate::syntax::{self, Mutability, Op};
use crate::types::{Nominal, Type};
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
    /// The methods of std's trait that it implements, if it does.
    pub(crate) provided: Vec<(&'static str, Hidden)>,
}

/// Where a call by the name of a trait's method finds an unmarked inherent method instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hidden {
    /// Nowhere.
    Never,
    /// Only some instances of the type have that method, so generic code may not see it.
    OutsideGenericCode,
    /// Everywhere.
    Always,
}

/// What rustc knows about one place in a function.
pub enum Fact {
    /// A type.
    Type(Type),
    /// Nothing that the translator could use.
    Opaque,
    /// How many references a type has around it.
    Depth(usize),
    /// The position of the variant that a pattern names.
    Variant(usize),
    /// A constant.
    Constant(Type, Constant),
    /// What a call, or a path to a function, stands for.
    Link(Link),
    /// What an operator stands for; made on demand, since functions may recur.
    Target(fn() -> Target),
    /// Operators of the generic type with this identity, which the bounds here prove.
    Overloads(TypeId, Vec<Overload>),
    /// The text of a `println!` or a `panic!`, and the type of the tuple that it shows.
    Format(Type, kernite_ir::Formatter),
}

impl std::fmt::Debug for Fact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Fact")
    }
}

/// A value of the host's.
#[derive(Debug)]
pub enum Constant {
    /// Canonical bits.
    Scalar(u64),
    /// The position of its variant, and the parts that belong to that.
    Record(usize, Vec<Constant>),
    /// Its elements.
    Array(Vec<Constant>),
    /// A reference to a value of this type.
    Reference(Box<(Type, Constant)>),
}

/// The way from a call to its target.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// That of a [`Callee`](crate::expansion::Callee).
    pub(crate) target: fn(Option<TypeId>) -> Target,
    /// The function that rustc finds, if the call is by a path.
    pub(crate) named: Option<TypeId>,
    /// The most that a function can be hidden, and still be what the call means.
    pub(crate) tolerates: Hidden,
    /// How a method borrows its receiver, if it does.
    pub(crate) receiver: Option<Mutability>,
}

impl Link {
    pub(crate) fn follow(self) -> Target {
        match (self.target)(self.named) {
            Target::Function(function) if function.hidden > self.tolerates => Target::Unmarked,
            target => target,
        }
    }
}

/// What a call or an operator stands for.
#[derive(Debug)]
pub enum Target {
    /// A `#[kernel]` function.
    Function(Function),
    /// A compound assignment that stores what this function makes of its operands.
    Assigned(Function),
    /// What the language itself gives that name or sign, with the type that it produces if the
    /// arguments do not tell.
    Builtin(Option<Type>),
    /// A function of the language, by its module and its name.
    Intrinsic(&'static str, &'static str),
    /// An operator of generic code, which the types of its operands supply.
    Deferred,
    /// The function that makes the variant at this position.
    Constructor(Rc<Nominal>, usize),
    /// `Default::default`, with what it gives on the host.
    Default(Type, fn() -> Constant),
    /// A function without `#[kernel]`, which rustc prefers to a marked one of its name.
    Unmarked,
    /// What a kernel cannot call, for this reason.
    Refused(&'static str),
}

impl Target {
    /// The compound assignment of this binary operator.
    #[must_use]
    pub fn assigned(self) -> Self {
        if let Self::Function(function) = self { Self::Assigned(function) } else { self }
    }
}

/// A `#[kernel]` implementation of one of std's traits.
#[derive(Clone, Copy, Debug)]
pub struct Overload {
    pub(crate) op: Op,
    /// The type of its second operand, if that is a number and not the first one's type.
    pub(crate) factor: Option<Scalar>,
    pub(crate) target: fn() -> Target,
}
