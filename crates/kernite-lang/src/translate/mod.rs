//! Translates a kernel by running its syntax on symbolic values.
//!
//! Calls are inlined, unless that makes too much code, and tuples and structs are taken apart.
//! Whatever can change or be borrowed lives
//! in private memory, which [`kernite_ir::optimise`] turns back into values where it can. Every
//! access is checked against the type and length of its place, whatever the twin claims.
//!
//! A reference knows, during translation, the few memories that it may point to. If a variable
//! turns out to point to more than was assumed when it was read, the translation starts again.

mod call;
mod code;
mod compare;
mod control;
mod counter;
mod expression;
mod field;
mod memory;
mod message;
mod methods;
mod operator;
mod outline;
mod pattern;
mod place;
mod pointee;
mod reference;
mod routine;
mod sequence;
mod state;
mod value;

pub use state::TranslateError;

use crate::args::{FieldType, Hold, KernelArgs};
use crate::expansion::Twin;
use crate::facts::{Function, Target};
use code::Code;
use kernite_ir::{Builder, Location, Program};
use outline::Outlines;
use pointee::References;
use state::{Stop, Translator};
use std::thread;
use value::Value;

/// The translator recurses as deep as the inlined code nests. Only the pages in use cost anything.
const STACK_BYTES: usize = 64 << 20;
/// Each further attempt knows more of what references point to; real code needs two or three.
const MAX_ATTEMPTS: usize = 16;

impl<K: KernelArgs> Twin<K> {
    /// Translates and optimises the kernel, which is called `name`.
    pub fn translate(&self, name: &str) -> Result<Program, TranslateError> {
        translate_on_own_stack(name, K::__field_type, self.run, self.fast_math)
    }
}

fn translate_on_own_stack(
    name: &str,
    kernel: fn(Hold) -> FieldType,
    run: fn() -> Function,
    fast_math: bool,
) -> Result<Program, TranslateError> {
    let translate = || translate(name, &kernel(Hold::Owned), run, fast_math);
    let thread = thread::Builder::new().name("kernite-translate".into()).stack_size(STACK_BYTES);
    thread::scope(|scope| match thread.spawn_scoped(scope, translate) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        // The result is the same, and the caller's stack is enough for all but the deepest code.
        Err(_) => translate(),
    })
}

fn translate(
    name: &str,
    kernel: &FieldType,
    run: fn() -> Function,
    fast_math: bool,
) -> Result<Program, TranslateError> {
    let mut fields = Vec::new();
    kernel.flatten("", &mut fields);
    let (mut references, mut outlines, mut attempts) =
        (References::default(), Outlines::default(), 1);
    loop {
        let run = run();
        let start = Location { file: run.syntax.file, line: 1 };
        let code = Code::new(Builder::new(name, fields.clone()), start);
        let mut translator = Translator::new(code, references, outlines);
        let outcome = translator.field(kernel, &mut 0).and_then(|kernel| {
            translator.call(Target::Function(run), "run", vec![kernel, Value::Item])
        });
        (references, attempts) = match outcome {
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Restart) => (References::default(), 1),
            _ if !translator.references.are_stale() => {
                let uses_groups = translator.uses_groups;
                let program = Program { fast_math, uses_groups, ..translator.code.finish() };
                return Ok(kernite_ir::optimise(&program));
            }
            _ if attempts == MAX_ATTEMPTS => {
                return Err(translator.error("a reference points to too many different things"));
            }
            _ => (translator.references.for_next_attempt(), attempts + 1),
        };
        outlines = translator.outlines.for_next_attempt();
    }
}
