//! Runs kernels on OpenCL devices, through the `ocl` crate.
//!
//! `translated` or `handwritten` makes a [`Plan`] for the call. From there on both are alike:
//! `bindings` moves the fields, and `passes` launches.

mod bindings;
mod commands;
mod copiers;
mod counters;
mod device;
mod discovery;
mod driver;
mod entry;
mod environment;
mod handwritten;
mod health;
mod mailbox;
mod memory;
mod passes;
mod pin;
mod plan;
mod queue;
mod shape;
pub(crate) mod staging;
mod translated;
pub(crate) mod validity;

pub(crate) use device::Device;
pub(crate) use discovery::{devices, omissions};
pub(crate) use memory::Allocation;
pub(crate) use pin::{Owner, Pinner};
pub(crate) use queue::{Label, Queue};

use crate::arguments::{Arguments, Data};
use crate::blueprint::Blueprint;
use crate::call::Call;
use crate::kernel::Instance;
use crate::{ErrorKind, Result};
use bindings::Bindings;
use device::Clock;
use health::{Demand, Health};
use passes::Launcher;
use std::sync::OnceLock;

/// What each of [`devices`] has of one kernel type.
#[derive(Default)]
pub(crate) struct Builds(OnceLock<Box<[OnDevice]>>);

#[derive(Default)]
struct OnDevice {
    translated: translated::Cache,
    handwritten: handwritten::Cache,
    health: Health,
}

impl Builds {
    fn on(&self, device: &Device) -> &OnDevice {
        &self.0.get_or_init(|| devices().iter().map(|_| Default::default()).collect())[device.index]
    }
}

pub(super) fn compile(
    device: &'static Device,
    blueprint: &'static Blueprint,
    call: &mut Call<'_>,
) -> Result<()> {
    let OnDevice { translated, handwritten, .. } = blueprint.opencl.on(device);
    with_all_memory(
        device,
        call,
        |_| false,
        |call| {
            match (blueprint.opencl_source)() {
                Some(source) => handwritten.entry(device, blueprint, source, call).map(drop),
                None => translated.prepare(device, blueprint, call),
            }?;
            Queue::open(device, call).map(drop)
        },
    )
}

pub(super) fn run(
    device: &'static Device,
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    let (arguments, health) = (kernel.arguments(), &blueprint.opencl.on(device).health);
    let range = call.range;
    let demand = || Demand {
        group: range.group,
        items: range.size.iter().product(),
        elements: arguments.iter().map(Data::len).fold(0, usize::saturating_add),
    };
    if call.can_fall_back {
        health.check(demand)?;
    }
    let is_buffer = |name: &str| {
        let mut fields = blueprint.fields.iter().zip(arguments.iter());
        fields.any(|(field, data)| field.name == name && matches!(data, Data::Resident(_)))
    };
    with_all_memory(device, call, is_buffer, |call| attempt(device, blueprint, &arguments, call))
        .inspect(|()| health.succeeded())
        .inspect_err(|error| health.failed(error, demand(), call.now()))
}

/// Does `work`, and once more without the pools if memory ran short. Drivers allocate lazily, so
/// any step may be the one that finds it so. A `Buffer` that has arrived does not travel again, so
/// its transfers stay in the report.
fn with_all_memory(
    device: &Device,
    call: &mut Call<'_>,
    is_buffer: impl Fn(&str) -> bool,
    mut work: impl FnMut(&mut Call<'_>) -> Result<()>,
) -> Result<()> {
    match work(call) {
        Err(error)
            if error.kind() == ErrorKind::OutOfMemory
                && error.allows_retry()
                && device.release_pools() =>
        {
            call.begin_attempt_keeping(is_buffer);
            work(call)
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
    let OnDevice { translated, handwritten, .. } = blueprint.opencl.on(device);
    let plan = match (blueprint.opencl_source)() {
        Some(source) => handwritten.plan(device, blueprint, source, arguments, call),
        None => translated.plan(device, blueprint, arguments, call),
    }?;
    let bindings = Bindings::allocate(device, blueprint, arguments, &plan)?;
    let launcher = Launcher::new(device, &plan, &bindings)?;
    let mut queue = Queue::open(device, call)?;

    let began = call.begin_execution();
    bindings.upload(&mut queue, call)?;
    let outcome = launcher.run(&mut queue, call, blueprint.name, began);
    translated.charge(&plan, queue.last_wait.saturating_sub(began));
    bindings.finish(&mut queue, call, outcome)
}
