//! Translates a kernel by running its syntax on symbolic values.
//!
//! Calls are inlined, unless that makes too much code, and records are taken apart. Whatever can
//! change or be borrowed lives in private memory, which [`kernite_ir::optimise`] turns back into
//! values where it can. Every access is checked against the type and length of its place, whatever
//! the twin claims.
//!
//! The translator knows the few memories that each reference may point to, and the variants that
//! each variable has held. A loop that adds to those is translated again.

mod apart;
mod call;
mod capture;
mod closure;
mod code;
mod compare;
mod constant;
mod control;
mod counter;
mod expression;
mod field;
mod iterate;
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
mod settle;
mod state;
mod value;
mod variant;
mod view;
mod wide;

pub(crate) use constant::write as write_constant;
pub use state::TranslateError;

use crate::args::{FieldType, Hold, KernelArgs};
use crate::expansion::{Math, Twin};
use crate::facts::{Function, Target};
use code::Code;
use kernite_ir::{Builder, Location, Program};
use outline::Outlines;
use state::{Stop, Translator};
use std::thread;
use value::Value;

/// The translator recurses as deep as the inlined code nests. Only the pages in use cost anything.
const STACK_BYTES: usize = 64 << 20;

impl<K: KernelArgs> Twin<K> {
    /// Translates and optimises the kernel, which is called `name`.
    pub fn translate(&self, name: &str) -> Result<Program, TranslateError> {
        translate_on_own_stack(name, K::__field_type, self.run, self.math)
    }
}

fn translate_on_own_stack(
    name: &str,
    kernel: fn(Hold) -> FieldType,
    run: fn() -> Function,
    math: Math,
) -> Result<Program, TranslateError> {
    let translate = || translate(name, &kernel(Hold::Owned), run, math);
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
    math: Math,
) -> Result<Program, TranslateError> {
    let mut fields = Vec::new();
    kernel.flatten("", &mut fields);
    let mut outlines = Outlines::default();
    loop {
        let run = run();
        let start = Location { file: run.syntax.file, line: 1 };
        let code = Code::new(Builder::new(name, fields.clone()), start);
        let mut translator = Translator::new(code, outlines);
        let outcome = translator.field(kernel, &mut 0).and_then(|kernel| {
            translator.call(Target::Function(run), "run", vec![kernel, Value::Item])
        });
        match outcome {
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Restart) => outlines = translator.outlines.for_next_attempt(),
            Ok(_) | Err(Stop::Diverged) => {
                return Ok(kernite_ir::optimise(&Program {
                    fast_math: math == Math::Fast,
                    relaxed_math: math == Math::Relaxed,
                    uses_groups: translator.uses_groups,
                    uses_warps: translator.uses_subgroups,
                    ..translator.code.finish()
                }));
            }
        }
    }
}
