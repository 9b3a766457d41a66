//! Runs a kernel's translation on the host, in the caller's own memory.
#![allow(unsafe_code)]

use crate::arguments::Data;
use crate::blueprint::{Blueprint, Translation};
use crate::call::{Call, stage};
use crate::kernel::Instance;
use crate::{CommandKind, Error, ErrorKind, Limits, Result};
use kernite_cpu::{Engine, Kernel, LimitError};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

pub(crate) const LIMITS: Limits = Limits {
    max_group_size: kernite_cpu::MAX_GROUP_SIZE,
    local_memory: kernite_cpu::MAX_GROUP_MEMORY,
    max_allocation: isize::MAX as usize,
    f64: true,
    atomics_64: true,
};

/// One kernel type's code for each engine.
#[derive(Default)]
pub(crate) struct Builds([OnceLock<Kernel>; 3]);

impl Builds {
    fn get(&self, engine: Engine, translation: &Translation, call: &mut Call<'_>) -> &Kernel {
        let cell = match engine {
            Engine::Lanes => &self.0[0],
            Engine::OneThread => &self.0[1],
            Engine::RaceChecker => &self.0[2],
        };
        let new = || Kernel::new(translation.program.clone(), engine);
        cell.get().unwrap_or_else(|| call.compiling(|| cell.get_or_init(new)))
    }
}

pub(super) fn compile(engine: Engine, blueprint: &Blueprint, call: &mut Call<'_>) -> Result<()> {
    let code = blueprint.cpu.get(engine, blueprint.translation(call)?, call);
    call.compiling(|| code.prepare()).map(drop).map_err(unsupported)
}

pub(super) fn run(
    engine: Engine,
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    let translation = blueprint.translation(call)?;
    let arguments = kernel.arguments();
    let launch = arguments.launch(translation, &call.range)?;
    let code = blueprint.cpu.get(engine, translation, call);
    let planning = call.now();
    let plan = code.plan(&launch).map_err(unsupported)?;
    if plan.compiled() {
        call.compiled_since(planning);
    }

    call.begin_execution();
    let mut fields = Vec::with_capacity(blueprint.fields.len());
    let accesses = blueprint.fields.iter().zip(&translation.usage.fields);
    for ((field, access), data) in accesses.zip(arguments.iter()) {
        fields.push(match data {
            Data::Host { start, .. } => start,
            Data::Resident(storage) if !access.is_used() => storage.address(),
            Data::Resident(storage) => storage.on_host(call, &field.name)?,
        });
    }
    for (access, data) in translation.usage.fields.iter().zip(arguments.iter()) {
        if let (true, Data::Resident(storage)) = (access.written, data) {
            storage.written_on_host();
        }
    }
    // SAFETY: the program is the translation of this kernel's type, and the launch and `fields`
    // come from its arguments. They keep the kernel mutably borrowed, and a translation writes only
    // to exclusive fields.
    let run = |pass| unsafe { plan.run(pass, &fields) };
    run_passes(blueprint, call, |pass| {
        // Printing panics if standard output is closed.
        catch_unwind(AssertUnwindSafe(|| run(pass))).map_err(Error::panicked)?.map_err(Error::fault)
    })
}

/// Runs and times each pass, until one faults or the call is cancelled.
pub(super) fn run_passes(
    blueprint: &Blueprint,
    call: &mut Call<'_>,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let _span = stage!("kernel");
    call.timeline.device_counters = false;
    let mut started = call.now();
    for pass in 0..call.range.passes {
        run(pass)?;
        let ended = call.now();
        let at = [started, started, started, ended];
        call.timeline.push(CommandKind::NdRangeKernel, blueprint.name, 0, at);
        call.reach(pass + 1)?;
        started = ended;
    }
    Ok(())
}

fn unsupported(error: LimitError) -> Error {
    Error::new(ErrorKind::Unsupported, error)
}
