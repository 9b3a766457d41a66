//! Runs a program on plain bytes, in each way that this crate can, for tests to compare.
//!
//! The interpreter checks every access, and panics at one that is out of bounds. Machine code does
//! not: give it only a program that is valid and checks its indices. Stray writes near a field are
//! caught, and are a panic too.
#![allow(unsafe_code)]

use crate::interpret::{self, Slots};
use crate::native::{self, Native, TARGETS};
use crate::runtime::{Pace, Pass, Print};
use crate::{Engine, limits};
use kernite_ir::{Fault, Launch, Program};
use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

/// The words before and after each field, which must keep their value.
const GUARD_WORDS: usize = 64;
const UNTOUCHED: u64 = 0xa5a5_a5a5_a5a5_a5a5;

/// What all passes of a launch have left, up to the first fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The bytes of each field.
    pub fields: Vec<Vec<u8>>,
    /// The text of each print.
    pub printed: Vec<String>,
    /// What stopped the launch.
    pub fault: Option<Fault>,
}

/// Interprets `program` exactly as it is, on this thread. `fields` are the bytes of each field.
///
/// # Panics
/// If the fields have other sizes than `launch` says, or it is past a limit.
pub fn interpret(program: &Program, launch: &Launch, fields: &[Vec<u8>]) -> Outcome {
    interpret_on(Engine::OneThread, program, launch, fields)
}

/// As [`interpret()`], and two items that race are a fault.
pub fn check_races(program: &Program, launch: &Launch, fields: &[Vec<u8>]) -> Outcome {
    interpret_on(Engine::RaceChecker, program, launch, fields)
}

/// Every form of machine code that could run `launch` on this processor: each variant, for whole
/// rows and with their interior apart, in each instruction set and width of gang that fits.
///
/// `program` is as [`Kernel::new`](crate::Kernel::new) takes it. Rows of 64 items reach every
/// width, and so do groups that are a multiple of that.
pub fn forms<'a>(program: &'a Arc<Program>, launch: &'a Launch) -> Vec<Form<'a>> {
    let Some(widest) = TARGETS.first() else { return Vec::new() };
    let native = Native::new(program, widest, Slots::new(program).grouped);
    native::forms(&native, launch).into_iter().map(|code| Form { program, launch, code }).collect()
}

/// One of [`forms`]. It displays as its name, such as `proved, AVX2, 32 lanes`.
pub struct Form<'a> {
    program: &'a Program,
    launch: &'a Launch,
    code: native::Form,
}

impl Form<'_> {
    /// Compiles it, and runs it on the current rayon pool.
    ///
    /// # Panics
    /// As [`interpret()`], or if the system gives no executable memory.
    pub fn run(&self, fields: &[Vec<u8>]) -> Outcome {
        let strips = self.code.compile().expect("the system gives executable memory");
        let pace = Pace::default();
        run(self.program, self.launch, fields, |pass, print| {
            strips.run(pass, &pace, print).map(drop)
        })
    }
}

impl fmt::Display for Form<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code.fmt(f)
    }
}

impl fmt::Debug for Form<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Form({self})")
    }
}

fn interpret_on(engine: Engine, program: &Program, launch: &Launch, fields: &[Vec<u8>]) -> Outcome {
    let (slots, pace) = (Slots::new(program), Pace::default());
    run(program, launch, fields, |pass, print| interpret::run(pass, &slots, engine, &pace, print))
}

fn run(
    program: &Program,
    launch: &Launch,
    fields: &[Vec<u8>],
    run_pass: impl Fn(&Pass, Option<Print>) -> Result<(), Fault>,
) -> Outcome {
    let sizes = program.fields.iter().zip(&launch.lens).map(|(f, len)| f.element.size() * len);
    assert!(sizes.eq(fields.iter().map(Vec::len)), "the fields do not fit the launch");
    let usage = kernite_ir::Usage::of(program);
    limits::check(program, &usage, launch).expect("the launch is within the limits");

    let mut memories: Vec<_> = fields.iter().map(|bytes| Guarded::new(bytes)).collect();
    let addresses: Vec<_> = memories.iter_mut().map(Guarded::as_mut_ptr).collect();
    let printed = RefCell::new(Vec::new());
    let print: Print = &|text| printed.borrow_mut().push(text);
    let outcome = (0..launch.passes).try_for_each(|number| {
        // SAFETY: Each field is aligned memory of its own, of the size that the launch gives. For
        // machine code, the module's caller keeps the rules of the IR.
        let pass = unsafe { Pass::new(program, launch, number, &addresses) };
        run_pass(&pass, usage.prints.then_some(print))
    });
    let fields = memories.into_iter().map(Guarded::into_bytes).collect();
    Outcome { fields, printed: printed.take(), fault: outcome.err() }
}

/// The bytes of a field, aligned for any scalar, between two guards.
struct Guarded {
    words: Vec<u64>,
    len: usize,
}

impl Guarded {
    fn new(bytes: &[u8]) -> Self {
        let word = |chunk: &[u8]| {
            let mut word = UNTOUCHED.to_ne_bytes();
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        };
        let guard = || [UNTOUCHED; GUARD_WORDS].into_iter();
        let words = guard().chain(bytes.chunks(8).map(word)).chain(guard()).collect();
        Self { words, len: bytes.len() }
    }

    fn as_mut_ptr(&mut self) -> *mut u8 {
        self.words.as_mut_ptr().wrapping_add(GUARD_WORDS).cast()
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut all: Vec<_> = self.words.into_iter().flat_map(u64::to_ne_bytes).collect();
        let field = all.drain(8 * GUARD_WORDS..8 * GUARD_WORDS + self.len).collect();
        assert!(all.iter().all(|&byte| byte == UNTOUCHED as u8), "a write strayed from its field");
        field
    }
}
