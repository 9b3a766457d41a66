//! The state of a translation. The other modules each add the rules of one part of the language.

use super::closure::Loan;
use super::code::Code;
use super::outline::Outlines;
use super::pointee::{Apart, Loop, References};
use super::value::{Place, Subject, Value};
use crate::facts::{Function, Overload};
use crate::syntax::Expr;
use kernite_ir::{Builder, Label, Location, MemoryId};
use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// Why a kernel that rustc accepted cannot be translated.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}, at {location}")]
pub struct TranslateError {
    problem: String,
    location: Location,
}

/// Why evaluation does not go on.
pub(super) enum Stop {
    /// No item gets past this point.
    Diverged,
    /// Other calls should have been inlined, so the translation starts again.
    Restart,
    Error(TranslateError),
}

pub(super) type Flow<T> = Result<T, Stop>;

pub(super) struct Translator {
    pub code: Code,
    pub frames: Vec<Frame>,
    /// The position of the frame whose code is running: the last, but in the body of a `for`.
    pub active: usize,
    pub exits: Vec<Exit>,
    pub references: References,
    pub aparts: Vec<Apart>,
    pub loans: Vec<Loan>,
    /// The open loops, outermost first.
    pub loops: Vec<Loop>,
    /// The operators of generic types that some function's bounds have proved.
    pub overloads: HashMap<TypeId, Vec<Overload>>,
    pub outlines: Outlines,
    /// The values of [`crate::types::Type::Fixed`].
    pub fixed: Vec<Value>,
    /// The memory of each distinct constant table.
    pub tables: HashMap<Vec<u8>, Vec<MemoryId>>,
    /// The number of branches and loops around the current point.
    pub nesting: usize,
    pub uses_groups: bool,
    pub uses_subgroups: bool,
    /// The copies of fields that are views, made so that they can be borrowed.
    pub borrowed_views: HashSet<MemoryId>,
}

/// A function or a closure that is being translated.
#[derive(Clone)]
pub(super) struct Frame {
    pub function: Rc<Function>,
    pub is_closure: bool,
    pub variables: Vec<Variable>,
    /// What each path that a closure captures stands for.
    pub captures: Vec<(&'static Expr, Subject)>,
    /// The open loops and labelled blocks, outermost first.
    pub levels: Vec<Level>,
    /// The exit that `return` takes.
    pub exit: usize,
}

#[derive(Clone)]
pub(super) enum Variable {
    /// Declared with this name, and not yet set.
    Deferred(&'static str),
    /// A value that never changes, or the place of one that may.
    Bound(Subject),
}

/// The end of an expression that can be left in several ways.
#[derive(Clone)]
pub(super) struct Exit {
    pub label: Label,
    pub taken: bool,
    /// The variable through which its value passes.
    pub result: Option<Place>,
}

/// A loop or a labelled block.
#[derive(Clone)]
pub(super) struct Level {
    /// The exit that `break` takes.
    pub exit: usize,
    /// The block that `continue` leaves.
    pub round: Option<Label>,
}

impl Translator {
    pub fn new(code: Code, outlines: Outlines) -> Self {
        Self {
            code,
            frames: Vec::new(),
            active: 0,
            exits: Vec::new(),
            references: References::default(),
            aparts: Vec::new(),
            loans: Vec::new(),
            loops: Vec::new(),
            overloads: HashMap::new(),
            outlines,
            fixed: Vec::new(),
            tables: HashMap::new(),
            nesting: 0,
            uses_groups: false,
            uses_subgroups: false,
            borrowed_views: HashSet::new(),
        }
    }

    pub fn builder(&mut self) -> &mut Builder {
        self.code.builder()
    }

    pub fn error(&self, problem: impl Into<String>) -> TranslateError {
        TranslateError { problem: problem.into(), location: self.code.site.get().location }
    }

    pub fn fail<T>(&self, problem: impl Into<String>) -> Flow<T> {
        Err(Stop::Error(self.error(problem)))
    }

    /// Runs `inner`, and gives nothing if no item gets to its end.
    pub fn attempt<T>(&mut self, inner: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        match inner(self) {
            Ok(value) => Ok(self.builder().is_reachable().then_some(value)),
            Err(Stop::Diverged) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn is_in_library(&self) -> bool {
        self.code.site.get().is_in_library
    }

    pub fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.active]
    }
}
