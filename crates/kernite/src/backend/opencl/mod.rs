//! Runs kernels on OpenCL devices, through the `ocl` crate.
//!
//! `translated` or `handwritten` makes a [`Plan`] for the call. From there on both are alike:
//! `bindings` moves the fields, and `passes` launches.

mod bindings;
mod counters;
mod device;
mod discovery;
mod driver;
mod entry;
mod handwritten;
mod mailbox;
mod passes;
mod plan;
mod queue;
mod shape;
mod translated;
pub(crate) mod validity;

pub(crate) use device::{Allocation, Device};
pub(crate) use discovery::devices;
pub(crate) use queue::{Label, Queue};
pub use translated::opencl_source;

use crate::arguments::Arguments;
use crate::blueprint::Blueprint;
use crate::call::Call;
use crate::kernel::Instance;
use crate::{ErrorKind, Result};
use bindings::Bindings;
use once_cell::sync::OnceCell;
use passes::Launcher;

/// One kernel type's builds for each of [`devices`].
#[derive(Default)]
pub(crate) struct Builds(OnceCell<Box<[(translated::Cache, handwritten::Cache)]>>);

impl Builds {
    fn on(&self, device: &Device) -> &(translated::Cache, handwritten::Cache) {
        &self.0.get_or_init(|| devices().iter().map(|_| Default::default()).collect())[device.index]
    }
}

pub(super) fn compile(
    device: &'static Device,
    blueprint: &'static Blueprint,
    call: &mut Call<'_>,
) -> Result<()> {
    let (translated, handwritten) = blueprint.opencl.on(device);
    match (blueprint.opencl_source)() {
        Some(source) => handwritten.entry(device, blueprint, source, call).map(drop),
        None => translated.prepare(device, blueprint, call),
    }?;
    Queue::open(device).map(drop)
}

pub(super) fn run(
    device: &'static Device,
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    let arguments = kernel.arguments();
    match attempt(device, blueprint, &arguments, call) {
        // Drivers allocate lazily, so any step may be the one that finds memory short.
        Err(error)
            if error.kind() == ErrorKind::OutOfMemory
                && error.allows_retry()
                && device.release_idle_memory() =>
        {
            call.begin_attempt();
            attempt(device, blueprint, &arguments, call)
        }
        result => result,
    }
}

fn attempt(
    device: &'static Device,
    blueprint: &'static Blueprint,
    arguments: &Arguments<'_>,
    call: &mut Call<'_>,
) -> Result<()> {
    let (translated, handwritten) = blueprint.opencl.on(device);
    let plan = match (blueprint.opencl_source)() {
        Some(source) => handwritten.plan(device, blueprint, source, arguments, call),
        None => translated.plan(device, blueprint, arguments, call),
    }?;
    let bindings = Bindings::allocate(device, blueprint, arguments, &plan)?;
    let launcher = Launcher::new(device, &plan, &bindings)?;
    let mut queue = Queue::open(device)?;

    let began = call.begin_execution();
    bindings.upload(&mut queue, call)?;
    let outcome = launcher.run(&mut queue, call, blueprint.name);
    translated.charge(&plan, call.now() - began);
    bindings.finish(&mut queue, call, outcome)
}
