//! How values come about.

use crate::{
    Atomic, Binary, Collective, Compare, InWarp, Location, MemoryId, MessageId, Scalar, Unary,
    Value,
};

/// What a value is.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its type.
    pub ty: Scalar,
    /// How it comes about.
    pub expr: Expr,
    /// The user's name for it.
    pub name: Option<std::sync::Arc<str>>,
    /// Where the user wrote it.
    pub location: Option<Location>,
}

/// A work-item's position. All are `U64`; the `u8` is a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// In the range.
    Global(u8),
    /// In its group.
    Local(u8),
    /// Of its group.
    Group(u8),
    /// The number of passes before this one.
    Pass,
}

impl Id {
    /// Whether it differs between the items of one pass.
    pub fn is_of_item(self) -> bool {
        self != Self::Pass
    }
}

/// A scalar in memory. Earlier statements keep every item that gets here in bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The memory.
    pub memory: MemoryId,
    /// The distance from its start, in units of the accessed scalar: a `U64`, or an `I32` in the
    /// [`NARROW`] range.
    pub index: Value,
}

/// The greatest magnitude of a *narrow* integer. It stops short of `i32::MAX` so that a backend may
/// add a lane's offset, of less than 2^16, without overflow.
pub const NARROW: i128 = (1 << 31) - (1 << 16) - 1;

/// How a value comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// Canonical bits. Constants have no `Let` and are visible everywhere.
    Constant(u64),
    /// An entry of [`crate::Program::inputs`]. Inputs have no `Let` and are visible everywhere.
    Input(usize),
    /// A position. Ids have no `Let` and are visible everywhere.
    Id(Id),
    /// A result of a block or a parameter of a loop, which that statement defines.
    Merge,
    /// `op a`
    Unary(Unary, Value),
    /// `a op b`
    Binary(Binary, Value, Value),
    /// An `Add`, `Sub` or `Mul` of `I32`s that does not overflow in any item that uses the result.
    Exact(Binary, Value, Value),
    /// `a op b`, a `Bool`.
    Compare(Compare, Value, Value),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Value, Value, Value),
    /// An operation on `F32`s that the device is not trusted with, and does on their bits.
    Soft(Soft),
    /// The second value if the first holds, else the third.
    Select(Value, Value, Value),
    /// Rust's `as`, from any type to a number.
    Cast(Value),
    /// A `Cast` to a 64-bit integer of an `I32` that is [`NARROW`] in any item that uses the result.
    Widen(Value),
    /// The same bits as a number of the same size; one of the two types is a float.
    Bitcast(Value),
    /// Reads memory, once.
    Load(Address),
    /// An atomic access to a field or to group memory, with its operand.
    Atomic(Atomic, Address, Value),
    /// A barrier, at the place that the message names, which also combines its items' values.
    Collective(Collective, Value, MessageId),
}

/// The operations that round exactly, each as in the [`Expr`] of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Soft {
    /// `Add`, `Sub`, `Mul`, `Div` or `Rem`.
    Binary(Binary, Value, Value),
    /// `a * b + c`
    MulAdd(Value, Value, Value),
    /// The square root.
    Sqrt(Value),
}

impl Soft {
    /// The one that gives what `expr` does, if there is one.
    pub fn of(expr: Expr) -> Option<Self> {
        use Binary::{Add, Div, Mul, Rem, Sub};
        match expr {
            Expr::Binary(op @ (Add | Sub | Mul | Div | Rem), a, b) => Some(Self::Binary(op, a, b)),
            Expr::MulAdd(a, b, c) => Some(Self::MulAdd(a, b, c)),
            Expr::Unary(Unary::Sqrt, a) => Some(Self::Sqrt(a)),
            _ => None,
        }
    }

    /// The expression that it stands for.
    pub fn plain(self) -> Expr {
        match self {
            Self::Binary(op, a, b) => Expr::Binary(op, a, b),
            Self::MulAdd(a, b, c) => Expr::MulAdd(a, b, c),
            Self::Sqrt(a) => Expr::Unary(Unary::Sqrt, a),
        }
    }
}

impl Expr {
    /// This expression with each operand replaced.
    pub fn map(self, mut f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Id(_) | Self::Merge => self,
            Self::Unary(op, a) => Self::Unary(op, f(a)),
            Self::Binary(op, a, b) => Self::Binary(op, f(a), f(b)),
            Self::Exact(op, a, b) => Self::Exact(op, f(a), f(b)),
            Self::Compare(op, a, b) => Self::Compare(op, f(a), f(b)),
            Self::MulAdd(a, b, c) => Self::MulAdd(f(a), f(b), f(c)),
            Self::Soft(Soft::Binary(op, a, b)) => Self::Soft(Soft::Binary(op, f(a), f(b))),
            Self::Soft(Soft::MulAdd(a, b, c)) => Self::Soft(Soft::MulAdd(f(a), f(b), f(c))),
            Self::Soft(Soft::Sqrt(a)) => Self::Soft(Soft::Sqrt(f(a))),
            Self::Select(a, b, c) => Self::Select(f(a), f(b), f(c)),
            Self::Cast(a) => Self::Cast(f(a)),
            Self::Widen(a) => Self::Widen(f(a)),
            Self::Bitcast(a) => Self::Bitcast(f(a)),
            Self::Load(at) => Self::Load(Address { index: f(at.index), ..at }),
            Self::Atomic(op, at, a) => {
                let op = match op {
                    Atomic::CompareExchange(current) => Atomic::CompareExchange(f(current)),
                    other => other,
                };
                Self::Atomic(op, Address { index: f(at.index), ..at }, f(a))
            }
            Self::Collective(Collective::Warp(InWarp::Shuffle(lane)), a, place) => {
                Self::Collective(Collective::Warp(InWarp::Shuffle(f(lane))), f(a), place)
            }
            Self::Collective(op, a, place) => Self::Collective(op, f(a), place),
        }
    }

    /// The same without the promise that it does not overflow, for where that might not hold.
    pub fn wrapping(self) -> Self {
        match self {
            Self::Exact(op, a, b) => Self::Binary(op, a, b),
            Self::Widen(a) => Self::Cast(a),
            _ => self,
        }
    }

    /// Calls `f` with each operand.
    pub fn operands(self, mut f: impl FnMut(Value)) {
        self.map(|operand| {
            f(operand);
            operand
        });
    }

    /// The place that it reads.
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Load(at) | Self::Atomic(_, at, _) => Some(at),
            _ => None,
        }
    }

    /// Whether the value is visible everywhere, with no statement that defines it.
    pub fn is_ambient(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Input(_) | Self::Id(_))
    }

    /// Whether the value depends on its operands alone.
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Merge | Self::Load(_)) && !self.has_effect()
    }

    /// Whether it must be evaluated even if its value is not used.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Atomic(..) | Self::Collective(..))
    }
}
