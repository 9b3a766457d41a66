//! Runs a kernel's translation on the host.
#![allow(unsafe_code)]

use super::passes::run_passes;
use crate::any_kernel::AnyKernel;
use crate::arguments::{Arguments, Data, DataMut};
use crate::blueprint::{Blueprint, Translation};
use crate::dispatch::Dispatch;
use crate::process::fork::Generation;
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, Limits, Result, explanation};
use kernite_cpu::{Engine, Kernel, LimitError, Plan};
use kernite_ir::Usage;
use kernite_ir::explain::Description;
use kernite_profile::recording::{Analyst, Diagnosis, Subject};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, OnceLock};
use std::thread;

pub(crate) const LIMITS: Limits = Limits {
    max_group_size: kernite_cpu::MAX_GROUP_SIZE,
    local_memory: kernite_cpu::MAX_GROUP_MEMORY,
    max_allocation: isize::MAX as usize,
    f64: true,
    atomics_64: true,
};

/// The items that keep one thread's vectors busy.
const LANES: usize = 16;

/// One kernel type's code for each engine.
pub(crate) struct Builds {
    blueprint: &'static Blueprint,
    engines: [OnceLock<Kernel>; 3],
}

impl Builds {
    pub fn new(blueprint: &'static Blueprint) -> Self {
        Self { blueprint, engines: Default::default() }
    }

    pub fn compile(&self, engine: Engine, recorder: &mut Recorder) -> Result<()> {
        let code = self.get(engine, self.blueprint.translation(recorder)?, recorder);
        recorder.compiling(|| code.prepare()).map(drop).map_err(unsupported)
    }

    pub fn describe(
        &self,
        engine: Engine,
        kernel: &mut dyn AnyKernel,
        Dispatch { range, recorder, .. }: &mut Dispatch<'_>,
    ) -> Result<Description> {
        let translation = self.blueprint.translation(recorder)?;
        let launch = kernel.arguments(self.blueprint).launch(range, recorder)?;
        self.get(engine, translation, recorder).describe(&launch).map_err(unsupported)
    }

    pub fn run(
        &'static self,
        engine: Engine,
        kernel: &mut dyn AnyKernel,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<()> {
        let recorder = &mut dispatch.recorder;
        let translation = self.blueprint.translation(recorder)?;
        let mut arguments = kernel.arguments(self.blueprint);
        let launch = arguments.launch(&dispatch.range, recorder)?;
        let code = self.get(engine, translation, recorder);
        let planning = recorder.now();
        let plan = code.plan(&launch).map_err(unsupported)?;
        if plan.compiled() {
            recorder.compiled_since(planning);
        }
        note_slow_path(engine, &plan, recorder);
        recorder.subject = plan.shared_launch().map(|launch| Subject { analyst: self, launch });

        dispatch.begin_execution();
        let fields = addresses(&mut arguments, &translation.usage, &mut dispatch.recorder)?;
        // SAFETY: the program, the launch and `fields` are all of one blueprint. The arguments keep
        // the kernel mutably borrowed, and a translation writes only to exclusive fields.
        let run = |pass| crate::output::printing(|to| unsafe { plan.run(pass, &fields, to) });
        let range = dispatch.range;
        run_passes(self.blueprint.name, dispatch, |pass| {
            // Printing panics if standard output is closed.
            let outcome = catch_unwind(AssertUnwindSafe(|| run(pass)));
            outcome.map_err(Error::panicked)?.map_err(|fault| range.fault(fault))
        })
    }

    fn get(&self, engine: Engine, translation: &Translation, recorder: &mut Recorder) -> &Kernel {
        let (cell, program) = match engine {
            Engine::Lanes => (&self.engines[0], &translation.program),
            Engine::OneThread => (&self.engines[1], &translation.sequential),
            Engine::RaceChecker => (&self.engines[2], &translation.program),
        };
        let new = || Kernel::new(program.clone(), engine);
        cell.get().unwrap_or_else(|| recorder.compiling(|| cell.get_or_init(new)))
    }
}

impl Analyst for Builds {
    fn diagnose(&self, launch: &dyn Any) -> Option<Diagnosis> {
        let (code, launch) = (self.engines[0].get()?, launch.downcast_ref()?);
        let (bytes, remarks) = (code.traffic(launch), code.describe(launch).ok()?.remarks);
        // Asking rayon could start its pool, and this may run as the process exits.
        let threads = thread::available_parallelism().map_or(1, usize::from);
        Some(explanation::diagnosis(launch, threads * LANES, bytes, remarks))
    }
}

/// Notes the worst of what keeps `plan` from its full speed.
fn note_slow_path(engine: Engine, plan: &Plan<'_>, recorder: &mut Recorder) {
    /// Of the process that started rayon's global pool, at the latest.
    static POOL: LazyLock<Generation> = LazyLock::new(Generation::current);

    if let Some(refusal) = plan.refusal() {
        let reason = "it has no executable memory for machine code, so it interprets";
        recorder.slow_path = Some(format!("{reason}: {refusal}"));
    } else if engine == Engine::Lanes && POOL.is_past() && rayon::current_thread_index().is_none() {
        let reason = "rayon's global pool lost its threads in a `fork`, so it has only one";
        recorder.slow_path = Some(reason.into());
    } else {
        recorder.note_setback(plan.setback());
    }
}

/// Where each field lies on the host. A `Buffer` that the kernel uses is fetched, and one that it
/// writes to then has no other copy.
fn addresses(
    arguments: &mut Arguments<'_>,
    usage: &Usage,
    recorder: &mut Recorder,
) -> Result<Vec<*mut u8>> {
    let fields = &arguments.blueprint().fields;
    let mut addresses = Vec::with_capacity(fields.len());
    for ((field, access), data) in fields.iter().zip(&usage.fields).zip(arguments.iter()) {
        addresses.push(match data {
            Data::Host(elements) => elements.address(),
            Data::Resident(storage, part) => {
                if access.is_used() {
                    storage.fetch_to_host(recorder, &field.name, part.clone())?;
                }
                storage.address(part.start)
            }
        });
    }
    for field in (0..fields.len()).filter(|&field| usage.fields[field].written) {
        if let DataMut::Resident(storage, part) = arguments.get_mut(field) {
            storage.written_on_host(&part);
        }
    }
    Ok(addresses)
}

fn unsupported(error: LimitError) -> Error {
    Error::new(ErrorKind::Unsupported, error)
}
