//! A kernel, from its program to a pass that has run.
#![allow(unsafe_code)]

use crate::machine::Target;
use crate::native::{self, Native, Selection};
use crate::runtime::{Pace, Pass, Print};
use crate::{Engine, LimitError, interpret, limits};
use kernite_ir::explain::Description;
use kernite_ir::{Fault, Launch, Program};
use std::io;
use std::sync::Arc;

/// A program and the code that has been made of it.
pub struct Kernel {
    program: Arc<Program>,
    engine: Engine,
    pace: Pace,
    native: Option<Native>,
    slots: interpret::Slots,
}

impl Kernel {
    /// Wraps `program`. Nothing is compiled yet.
    pub fn new(program: Arc<Program>, engine: Engine) -> Self {
        Self::for_target(program, engine, native::target().filter(|_| engine == Engine::Lanes))
    }

    /// With no target, the program is interpreted.
    pub(crate) fn for_target(
        program: Arc<Program>,
        engine: Engine,
        target: Option<&'static Target>,
    ) -> Self {
        let slots = interpret::Slots::new(&program);
        let native = target.map(|target| Native::new(&program, target, slots.grouped));
        Self { program, engine, pace: Pace::default(), native, slots }
    }

    /// The program, for which each [`Launch`] is made.
    #[cfg(test)]
    pub(crate) fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// Compiles the code that the likeliest launch needs, and tells whether there was any to do.
    pub fn prepare(&self) -> Result<bool, LimitError> {
        limits::check_program(&self.slots.usage)?;
        // A launch that still gets no executable memory says so in `Plan::refusal`.
        let prepare = |native: &Native| native.prepare(&Launch::typical(&self.program));
        Ok(matches!(self.native.as_ref().map(prepare), Some(Ok(true))))
    }

    /// Checks `launch` against the limits, and picks or compiles its code.
    pub fn plan<'a>(&'a self, launch: &'a Launch) -> Result<Plan<'a>, LimitError> {
        limits::check(&self.program, &self.slots.usage, launch)?;
        let code = self.native.as_ref().map(|native| native.select(launch));
        Ok(Plan { kernel: self, launch, code })
    }

    /// Checks `launch` against the limits, and describes its best code. Nothing is compiled.
    pub fn describe(&self, launch: &Launch) -> Result<Description, LimitError> {
        limits::check(&self.program, &self.slots.usage, launch)?;
        let native = self.native.as_ref().filter(|_| native::check_executable_memory().is_ok());
        Ok(match native {
            Some(native) => native.describe(launch),
            None => {
                Description { code: self.program.to_string(), ..Description::bare("interpreted") }
            }
        })
    }

    /// The bytes that `launch` has to move, if its machine code is known to.
    pub fn traffic(&self, launch: &Launch) -> Option<u64> {
        self.native.as_ref()?.traffic(launch)
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Kernel({}, {:?})", self.program.name, self.engine)
    }
}

/// A launch that is ready to run.
pub struct Plan<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    /// `None` if there is no instruction set to compile for.
    code: Option<io::Result<Selection<'a>>>,
}

impl std::fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Plan({:?}, {:?})", self.kernel, self.launch)
    }
}

impl Plan<'_> {
    /// Whether this launch had to compile code, or to wait while another did.
    pub fn compiled(&self) -> bool {
        matches!(&self.code, Some(Ok(code)) if code.compiled)
    }

    /// Why the system gave no executable memory, if the launch is interpreted for that reason.
    pub fn refusal(&self) -> Option<&io::Error> {
        self.code.as_ref()?.as_ref().err()
    }

    /// Why a faster variant for this launch could not be built, if one could not.
    pub fn setback(&self) -> Option<&str> {
        self.code.as_ref()?.as_ref().ok()?.setback()
    }

    /// A launch that decides the same as this one, if there is machine code for it.
    pub fn shared_launch(&self) -> Option<Arc<Launch>> {
        self.code.as_ref()?.as_ref().ok()?.launch()
    }

    /// Runs every work-item once, as the pass of this number, which is below `launch.passes`. Only
    /// the calling thread calls `print`.
    ///
    /// # Safety
    /// The program keeps the rules of [`kernite_ir`], and the launch was made for it. `fields[i]`
    /// points to `launch.lens[i]` aligned elements of `program.fields[i]`, by-value fields
    /// included. Until this returns, nothing else writes to those that the program uses, and
    /// nothing else reads those that it writes to.
    pub unsafe fn run(&self, pass: usize, fields: &[*mut u8], print: Print) -> Result<(), Fault> {
        let Kernel { program, engine, pace, slots, .. } = self.kernel;
        // SAFETY: The caller's promise is the one that `Pass::new` asks for.
        let pass = unsafe { Pass::new(program, self.launch, pass, fields) };
        let print = slots.usage.prints.then_some(print);
        match &self.code {
            Some(Ok(code)) => code.run(&pass, pace, print),
            None | Some(Err(_)) => interpret::run(&pass, slots, *engine, pace, print),
        }
    }
}
