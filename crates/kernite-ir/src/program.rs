//! A translated kernel: what one work-item does.
//!
//! Calls are inlined and aggregates taken apart, so every value is one [`Scalar`]. Each value is
//! defined once and is visible to the statements after its definition, nested ones included.
//! Control flow is structured: a jump leaves an enclosing block and gives it its results.

use crate::{Atomic, Binary, Collective, Compare, Field, Input, Memory, Message, Scalar, Unary};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The position in its table. Handles are dense, so side tables can be vectors.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// An entry of [`Program::values`].
    Value,
    /// An entry of [`Program::memories`].
    MemoryId,
    /// An entry of [`Program::messages`].
    MessageId,
    /// Names a [`Statement::Block`]; below [`Program::labels`].
    Label,
}

/// A kernel's body and the tables that it refers to. Passes keep the positions in `fields`,
/// `inputs`, `memories` and `messages`, so one [`crate::Launch`] serves every variant.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The kernel's name.
    pub name: String,
    /// Whether floats may trade Rust's arithmetic for speed.
    pub fast_math: bool,
    /// Whether the body as written asks about its group, so that the range must give one.
    pub uses_groups: bool,
    /// The kernel's fields in order, those of nested arguments in their place.
    pub fields: Vec<Field>,
    /// The numbers that the host supplies to a launch.
    pub inputs: Vec<Input>,
    /// Everything that can be addressed; [`crate::Usage`] tells which entries are in use.
    pub memories: Vec<Memory>,
    /// The texts of faults and of `println!`.
    pub messages: Vec<Message>,
    /// The definition of each value. Some may no longer occur in `body`.
    pub values: Vec<Definition>,
    /// The number of labels.
    pub labels: usize,
    /// The statements. An item that reaches their end is done.
    pub body: Vec<Statement>,
}

impl std::ops::Index<Value> for Program {
    type Output = Definition;

    fn index(&self, value: Value) -> &Definition {
        &self.values[value.index()]
    }
}

impl std::ops::Index<MemoryId> for Program {
    type Output = Memory;

    fn index(&self, memory: MemoryId) -> &Memory {
        &self.memories[memory.index()]
    }
}

impl Program {
    /// The canonical bits of `value`, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].expr {
            Expr::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether `statement` waits for the group.
    pub fn is_barrier(&self, statement: &Statement) -> bool {
        match *statement {
            Statement::Let(value) => matches!(self[value].expr, Expr::Collective(..)),
            _ => matches!(statement, Statement::Barrier(_)),
        }
    }

    /// The results of each block, by its label's index.
    pub fn block_results(&self) -> Vec<&[Value]> {
        let mut all = vec![&[][..]; self.labels];
        Statement::walk(&self.body, &mut |statement| {
            if let Statement::Block { label, results, .. } = statement {
                all[label.index()] = results;
            }
        });
        all
    }

    /// Every entry of `memories`, with its handle.
    pub fn each_memory(&self) -> impl Iterator<Item = (MemoryId, &Memory)> {
        (0..).map(MemoryId).zip(&self.memories)
    }
}

/// What a value is.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Its type.
    pub ty: Scalar,
    /// How it comes about.
    pub expr: Expr,
    /// The user's name for it.
    pub name: Option<std::sync::Arc<str>>,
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
    /// An entry of [`Program::inputs`]. Inputs have no `Let` and are visible everywhere.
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
    /// A barrier, at the place that the message names, which also combines the group's values.
    Collective(Collective, Value, MessageId),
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
            Self::Collective(op, a, place) => Self::Collective(op, f(a), place),
        }
    }

    /// Calls `f` with each operand.
    pub fn operands(self, mut f: impl FnMut(Value)) {
        self.map(|operand| {
            f(operand);
            operand
        });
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

/// One step of a work-item.
///
/// The bodies of `If` and `Block` never run off their end: they finish with a `Jump`, a `Fault`, a
/// `Loop`, or a `Block` that no jump leaves. So `if c { a } else { b }` is
/// `Block(l) { If(c) { a; Jump(l) }; b; Jump(l) }`, and a bounds check is `If(outside) { Fault }`.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Evaluates the value's expression.
    Let(Value),
    /// Writes a value to memory.
    Store(Address, Value),
    /// Runs the body if the condition holds; the statements after it run if it does not.
    If(Value, Vec<Statement>),
    /// Runs the body; a jump to the label continues after the block.
    Block {
        /// What jumps call it.
        label: Label,
        /// Defined by the jump's arguments; visible after the block.
        results: Vec<Value>,
        /// The statements.
        body: Vec<Statement>,
    },
    /// Repeats the body until a jump or a fault leaves it.
    Loop {
        /// The values that are carried from one round to the next; visible in the body.
        carried: Vec<Carried>,
        /// The statements. Their end is reachable.
        body: Vec<Statement>,
    },
    /// Leaves the enclosing block of this label, with its results.
    Jump(Label, Vec<Value>),
    /// Fails the launch, with the message's arguments.
    Fault(MessageId, Vec<Value>),
    /// Prints a message, with its arguments.
    Print(MessageId, Vec<Value>),
    /// Waits for the group and orders its accesses. If the group's items do not all arrive at this
    /// same statement, the launch fails with the message.
    Barrier(MessageId),
    /// Tells a reader that the named function starts here.
    Note(&'static str),
}

/// A parameter of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Carried {
    /// The parameter.
    pub value: Value,
    /// What it is in the first round.
    pub first: Value,
    /// What it is in the next round; all parameters change at once, at the end of the body.
    pub next: Value,
}

impl Statement {
    /// The statements nested directly in this one.
    pub fn body(&self) -> &[Statement] {
        match self {
            Self::If(_, body) | Self::Block { body, .. } | Self::Loop { body, .. } => body,
            _ => &[],
        }
    }

    /// Calls `f` with each value that this statement uses, apart from those in its body.
    pub fn operands(&self, program: &Program, mut f: impl FnMut(Value)) {
        match self {
            Self::Let(value) => program[*value].expr.operands(f),
            Self::Store(at, value) => [at.index, *value].into_iter().for_each(f),
            Self::If(test, _) => f(*test),
            Self::Loop { carried, .. } => {
                carried.iter().flat_map(|c| [c.first, c.next]).for_each(f)
            }
            Self::Jump(_, arguments) | Self::Fault(_, arguments) | Self::Print(_, arguments) => {
                arguments.iter().copied().for_each(f);
            }
            Self::Block { .. } | Self::Barrier(_) | Self::Note(_) => {}
        }
    }

    /// Calls `f` with each statement of `body`, at any depth, outer ones first.
    pub fn walk<'a>(body: &'a [Statement], f: &mut impl FnMut(&'a Statement)) {
        for statement in body {
            f(statement);
            Self::walk(statement.body(), f);
        }
    }

    /// Whether `test` holds of a statement of `body`, at any depth.
    pub fn any(body: &[Statement], test: &impl Fn(&Statement) -> bool) -> bool {
        body.iter().any(|s| test(s) || Self::any(s.body(), test))
    }

    /// Whether every item that enters `body`, that of an `If`, faults in it.
    pub fn always_faults(body: &[Statement]) -> bool {
        let plain = |s: &Self| matches!(s, Self::Let(_) | Self::Note(_));
        matches!(body, [rest @ .., Self::Fault(..)] if rest.iter().all(plain))
    }
}
