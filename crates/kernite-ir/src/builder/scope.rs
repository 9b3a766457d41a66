//! What a builder remembers of each body that is open.

use crate::{Carried, Expr, Label, MemoryId, Scalar, Statement, Value};
use std::collections::HashMap;

pub(super) type Key = (Scalar, Expr);
/// The value of each expression that has one.
pub(super) type Numbering = HashMap<Key, Value>;

/// A private memory of one scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub memory: MemoryId,
    pub ty: Scalar,
}

/// Which branches without effects become `Select`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Speculation {
    /// None.
    None,
    /// Those that give only `bool`s, as `&&` and `||` do.
    Conditions,
    /// All that are cheap.
    Values,
}

#[derive(Debug)]
pub(super) struct Scope {
    pub kind: Kind,
    pub statements: Vec<Statement>,
    /// What to put back into the numbering when the scope closes.
    pub shadowed: Vec<(Key, Option<Value>)>,
    /// Whether its start is reachable.
    pub entered: bool,
}

#[derive(Debug)]
pub(super) enum Kind {
    Root,
    If(Value),
    /// With the arguments of each jump so far, and the number of values from before the block.
    Block(Label, Vec<Vec<Value>>, usize),
    Loop(Vec<Carried>),
    /// With the numbering of the code around it, and the variables that hold its arguments.
    Routine(Numbering, Vec<Variable>),
}

impl Scope {
    pub fn root() -> Self {
        Self { kind: Kind::Root, statements: Vec::new(), shadowed: Vec::new(), entered: true }
    }
}
