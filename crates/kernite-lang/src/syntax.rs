//! The syntax of a function, as static data that `#[kernel]` writes.
//!
//! Names are resolved: a variable is a [`Slot`] of the function's frame, and a `break` names the
//! [`Level`] that it leaves. Whatever depends on a type is a [`FactId`].
#![expect(missing_docs, reason = "the variants are those of Rust's own grammar")]

/// A variable, numbered within its function.
pub type Slot = usize;
/// A position in the function's facts.
pub type FactId = usize;
/// A loop or a labelled block, by the number of those around it.
pub type Level = usize;
/// A line of the function's file.
pub type Line = u32;

/// A [`Slot`], as the value of a name that rustc resolves; no constant of the user's has this type.
#[derive(Clone, Copy, Debug)]
pub struct Variable(pub Slot);

type Sub = &'static Expr;

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub module: &'static str,
    pub file: &'static str,
    pub line: Line,
    pub slots: usize,
    /// Whether it is kernite's own, so that its lines and names mean nothing to the user.
    pub is_library: bool,
    pub parameters: &'static [Pattern],
    pub body: Expr,
}

#[derive(Debug)]
pub struct Closure {
    pub is_move: bool,
    /// The slots from this one on are its own; it captures those before.
    pub first_slot: Slot,
    pub parameters: &'static [Pattern],
    pub body: Expr,
    pub line: Line,
}

/// How a path names a struct or a variant.
#[derive(Clone, Copy, Debug)]
pub enum Name {
    /// After its type, where no import can have renamed it.
    Exact(&'static str),
    /// By the fact of its constructor.
    Constructor(FactId),
    /// By what may be another name than its own, with the fact of its variant if that was asked.
    Imported(&'static str, Option<FactId>),
}

#[derive(Debug)]
pub enum Statement {
    /// A pattern, its value if it has one yet, and its `else`.
    Let(Pattern, Option<Expr>, Option<Expr>),
    Expr(Expr),
}

#[derive(Debug)]
pub enum Expr {
    /// A literal or a path, with the path's name.
    Constant(FactId, &'static str),
    Local(Slot),
    /// `_`, on the left of an assignment.
    Discard,
    Tuple(&'static [Expr]),
    Array(&'static [Expr]),
    /// `[value; N]`, with the fact of `N`.
    Repeat(Sub, FactId),
    /// The fact of its type, its variant, its fields, and its `..base`.
    Struct(FactId, Name, &'static [(&'static str, Expr)], Option<Sub>),
    Range(&'static Range),
    Field(Sub, &'static str),
    /// With the fact of what it stands for, if the index may be an enum.
    Index(Sub, Sub, Option<FactId>, Line),
    Borrow(Sub, Mutability),
    /// With the fact of the operand's depth.
    Deref(Sub, FactId),
    Cast(Sub, FactId),
    Unary(Op, Sub, FactId),
    Binary(Op, Sub, Sub, FactId, Line),
    And(Sub, Sub),
    Or(Sub, Sub),
    Assign(Sub, Sub, Line),
    /// `place op= value`, with the facts of its target and of whether `value` is evaluated first.
    Update(Op, Sub, Sub, [FactId; 2], Line),
    Call(Call),
    /// The first argument is the receiver.
    MethodCall(Call),
    Closure(&'static Closure),
    /// A call of a value.
    Apply(Sub, &'static [Expr], Line),
    /// `value?`, with the fact of what converts its error.
    Try(Sub, FactId, Line),
    Block(&'static [Statement], Option<Sub>),
    Labelled(Sub),
    If(&'static [Condition], Sub, Option<Sub>),
    Match(Sub, &'static [Arm]),
    /// `loop` has no conditions.
    While(&'static [Condition], Sub),
    For(&'static Pattern, Sub, Sub, Option<FactId>, Line),
    Break(Level, Option<Sub>),
    Continue(Level),
    Return(Option<Sub>),
    /// The fact of its format, and the format's arguments.
    Panic(FactId, &'static [Expr], Line),
    Print(FactId, &'static [Expr], Line),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    Shared,
    Mutable,
}

#[derive(Debug)]
pub struct Call {
    pub name: &'static str,
    pub target: FactId,
    pub arguments: &'static [Expr],
    pub line: Line,
}

/// An operator, or the method of another trait of std that a `#[kernel] impl` can supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    AddAssign,
    SubAssign,
    MulAssign,
    DivAssign,
    RemAssign,
    BitAndAssign,
    BitOrAssign,
    BitXorAssign,
    ShlAssign,
    ShrAssign,
    Neg,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Index,
    IndexMut,
    PartialCmp,
    Cmp,
    Clone,
    Default,
    Next,
    NextBack,
    Len,
    IntoIter,
}

/// One of the conditions that `&&` joins in an `if` or a `while`.
#[derive(Debug)]
pub enum Condition {
    Holds(Expr),
    Matches(Pattern, Expr),
}

#[derive(Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: &'static [Condition],
    pub body: Expr,
}

#[derive(Debug)]
pub struct Range {
    pub start: Option<Expr>,
    pub end: Option<Expr>,
    pub inclusive: bool,
}

#[derive(Debug)]
pub enum Pattern {
    Wild,
    /// With what follows its `@`.
    Bind(Slot, &'static str, Binding, &'static Pattern),
    /// `pattern: &T`, where `T` is no reference; rustc may coerce what it is given to that.
    Coerced(&'static Pattern),
    /// A parameter, with the fact of the type that it has or points to, if that is data.
    Declared(FactId, &'static Pattern),
    /// `&pattern`
    Deref(&'static Pattern),
    /// A tuple, a tuple struct or variant, an array or a slice: the parts before a `..`, the pattern
    /// of the `..` if there is one, and the parts after it.
    Parts(&'static [Pattern], Option<&'static Pattern>, &'static [Pattern]),
    Struct(&'static [(&'static str, Pattern)]),
    /// `Parts` or `Struct`, after a path.
    Named(Name, &'static Pattern),
    Equals(Literal),
    /// The bounds, and whether the upper one is included.
    Range(Option<Literal>, Option<Literal>, bool),
    Or(&'static [Pattern]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Value,
    /// `mut name`
    Variable,
    /// `ref name` or `ref mut name`
    Reference(Mutability),
}

/// A constant in a pattern. A literal takes the type of what it is matched against.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(i128),
    /// Rounded once to each type.
    Float(f32, f64),
    Path(FactId),
}
