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
mod compare;
mod control;
mod counter;
mod expression;
mod field;
mod memory;
mod methods;
mod operator;
mod pattern;
mod place;
mod pointee;
mod reference;
mod sequence;
mod state;
mod value;

pub use state::TranslateError;

use crate::args::{FieldType, Hold, KernelArgs};
use crate::expansion::Twin;
use crate::facts::{Function, Target};
use code::Code;
use kernite_ir::{Builder, Location, Program};
use pointee::References;
use state::{Stop, Translator};
use value::Value;

/// Each further attempt knows more of what references point to; real code needs two or three.
const MAX_ATTEMPTS: usize = 16;

impl<K: KernelArgs> Twin<K> {
    /// Translates and optimises the kernel, which is called `name`.
    pub fn translate(&self, name: &str) -> Result<Program, TranslateError> {
        translate(name, &K::__field_type(Hold::Owned), self.run, self.fast_math)
    }
}

fn translate(
    name: &str,
    kernel: &FieldType,
    run: fn() -> Function,
    fast_math: bool,
) -> Result<Program, TranslateError> {
    let mut fields = Vec::new();
    kernel.flatten("", &mut fields);
    let mut references = References::default();
    for attempt in 1.. {
        let run = run();
        let start = Location { file: run.syntax.file, line: 1 };
        let code = Code::new(Builder::new(name, fields.clone()), start);
        let mut translator = Translator::new(code, references);
        let outcome = translator.field(kernel, &mut 0).and_then(|kernel| {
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
