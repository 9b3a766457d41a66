//! Translates a kernel by running its syntax on symbolic values.
//!
//! Calls are inlined, and tuples and structs taken apart. Whatever can change or be borrowed lives
//! in private memory, which [`kernite_ir::optimise`] turns back into values where it can. Every
//! access is checked against the type and length of its place, whatever the twin claims.
//!
//! A reference knows, during translation, the few memories that it may point to. If a variable
//! turns out to point to more than was assumed when it was read, the translation starts again.

mod call;
mod code;
mod control;
mod expression;
mod memory;
mod methods;
mod operator;
mod pattern;
mod place;
mod reference;
mod sequence;
mod value;

use crate::args::{Hold, KernelArgs, Shape};
use crate::expansion::syntax::Mutability;
use crate::expansion::{Function, Target, Twin};
use call::Frame;
use code::Code;
use control::Exit;
use kernite_ir::{Builder, Input, Layout, Location, Memory, MemoryId, Program, Scalar, Space};
use reference::References;
use std::collections::HashMap;
use value::{Place, Subject, Value};

/// By-value arrays with more scalars than this are read from memory, not passed as inputs.
const MAX_INPUT_SCALARS: usize = 16;
/// Each further attempt knows more of what references point to; real code needs two or three.
const MAX_ATTEMPTS: usize = 16;

/// Why a kernel that rustc accepted cannot be translated.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{problem}, at {location}")]
pub struct TranslateError {
    problem: String,
    location: Location,
}

/// Why evaluation does not go on.
enum Stop {
    /// No item gets past this point.
    Diverged,
    Error(TranslateError),
}

type Flow<T> = Result<T, Stop>;

struct Translator {
    code: Code,
    frames: Vec<Frame>,
    exits: Vec<Exit>,
    references: References,
    /// The values of [`crate::ty::Type::Fixed`].
    fixed: Vec<Value>,
    /// The memory of each distinct constant table.
    tables: HashMap<Vec<u8>, Vec<MemoryId>>,
    /// The number of branches and loops around the current point.
    nesting: usize,
    uses_groups: bool,
}

impl<K: KernelArgs> Twin<K> {
    /// Translates and optimises the kernel, which is called `name`.
    pub fn translate(&self, name: &str) -> Result<Program, TranslateError> {
        translate(name, &K::__shape(Hold::Owned), self.run, self.fast_math)
    }
}

fn translate(
    name: &str,
    shape: &Shape,
    run: fn() -> Function,
    fast_math: bool,
) -> Result<Program, TranslateError> {
    let mut fields = Vec::new();
    shape.flatten("", &mut fields);
    let mut references = References::default();
    for attempt in 1.. {
        let run = run();
        let mut translator = Translator {
            code: Code::new(
                Builder::new(name, fields.clone()),
                Location { file: run.syntax.file, line: 1 },
            ),
            frames: Vec::new(),
            exits: Vec::new(),
            references,
            fixed: Vec::new(),
            tables: HashMap::new(),
            nesting: 0,
            uses_groups: false,
        };
        let outcome = translator.field(shape, &mut 0).and_then(|kernel| {
            translator.call(Target::Function(run), "run", vec![kernel, Value::Item])?;
            match attempt == MAX_ATTEMPTS && translator.references.are_stale() {
                true => translator.fail("a reference points to too many different things"),
                false => Ok(()),
            }
        });
        if let Err(Stop::Error(error)) = outcome {
            return Err(error);
        }
        if !translator.references.are_stale() {
            let program = Program {
                fast_math,
                uses_groups: translator.uses_groups,
                ..translator.code.finish()
            };
            return Ok(kernite_ir::optimise(&program));
        }
        references = translator.references.for_next_attempt();
    }
    unreachable!("the last attempt succeeds or fails")
}

impl Translator {
    fn builder(&mut self) -> &mut Builder {
        self.code.builder()
    }

    fn fail<T>(&self, problem: impl Into<String>) -> Flow<T> {
        Err(Stop::Error(TranslateError {
            problem: problem.into(),
            location: self.code.location.get(),
        }))
    }

    /// Runs `inner`, and gives nothing if no item gets to its end.
    fn attempt<T>(&mut self, inner: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        match inner(self) {
            Ok(value) => Ok(self.builder().is_reachable().then_some(value)),
            Err(Stop::Diverged) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// What the body sees as a field of this shape; `next` counts the kernel's flattened fields.
    fn field(&mut self, shape: &Shape, next: &mut usize) -> Flow<Value> {
        let ty = match shape {
            Shape::Value(ty) | Shape::Borrowed(ty) | Shape::Place(ty) | Shape::Slice(ty, _) => ty,
            Shape::Nested(fields) => {
                let field = |(name, shape): &(_, Shape)| Ok((*name, self.field(shape, next)?));
                return Ok(Value::Arguments(fields.iter().map(field).collect::<Flow<_>>()?));
            }
        };
        let field = std::mem::replace(next, *next + 1);
        let name = self.builder().program().fields[field].name.as_str().into();
        let memory = self.builder().memory(Memory {
            name,
            element: ty.layout(),
            space: Space::Field(field),
        });
        let place = Place::whole(memory, ty.clone());
        match shape {
            Shape::Value(_) => self.by_value(field, place),
            Shape::Borrowed(_) => {
                let value = self.by_value(field, place)?;
                self.borrow(Subject::Value(value), Mutability::Shared)
            }
            Shape::Slice(..) => Ok(Value::Reference(Place {
                len: Some(self.builder().input(Input::Len(field))),
                ..place
            })),
            _ => Ok(Value::Reference(place)),
        }
    }

    fn by_value(&mut self, field: usize, place: Place) -> Flow<Value> {
        let input = |this: &mut Self, offset, ty: Scalar| {
            this.builder().input(Input::Field { field, offset, ty })
        };
        self.assemble(&place.ty.clone(), place.offset, &mut |this, ty, offset| match ty.layout() {
            Layout::Scalar(scalar) => Some(Value::Scalar(input(this, offset, scalar))),
            Layout::Array(..) if ty.scalars() > MAX_INPUT_SCALARS => {
                Some(Value::Array(Place { ty: ty.clone(), offset, ..place.clone() }))
            }
            _ => None,
        })
    }
}
