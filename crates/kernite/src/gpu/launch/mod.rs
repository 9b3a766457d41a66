//! Runs one call on a device.
//!
//! `translated` or `handwritten` makes a `Plan` for the call. From there on both are alike:
//! `bindings` moves the fields, and `passes` launches. A queue's calls may be `deferred`.

mod bindings;
mod deferred;
mod entry_point;
mod grid;
mod handwritten;
mod health;
mod messages;
mod passes;
mod plan;
mod support;
mod translated;
mod tuning;
mod variant;

use super::device::{CommandQueue, Gpu, gpus};
use crate::any_kernel::AnyKernel;
use crate::arguments::{Arguments, Data};
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, Result};
use bindings::Bindings;
use deferred::Launches;
use health::{Health, Workload};
use passes::Launcher;
use std::sync::{Arc, OnceLock};

/// What each of the [`gpus`] has of one kernel type.
pub(crate) struct Builds {
    blueprint: &'static Blueprint,
    devices: OnceLock<Box<[OnDevice]>>,
}

#[derive(Default)]
struct OnDevice {
    translated: translated::Cache,
    handwritten: handwritten::Cache,
    health: Health,
}

impl Builds {
    pub fn new(blueprint: &'static Blueprint) -> Self {
        Self { blueprint, devices: OnceLock::new() }
    }

    /// Builds ahead of the first call.
    pub fn compile(&self, gpu: &'static Gpu, recorder: &mut Recorder) -> Result<()> {
        gpu.check_process()?;
        let (blueprint, OnDevice { translated, handwritten, .. }) = (self.blueprint, self.on(gpu));
        let mut attempt = || {
            match (blueprint.opencl_source)() {
                Some(source) => handwritten.get(gpu, blueprint, source, recorder).map(drop),
                None => translated.prepare(gpu, blueprint, recorder),
            }?;
            CommandQueue::open(gpu, recorder).map(drop)
        };
        attempt().or_else(|error| make_room(gpu, error).and_then(|()| attempt()))
    }

    pub fn run(
        &'static self,
        gpu: &'static Gpu,
        kernel: &mut dyn AnyKernel,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<()> {
        gpu.check_process()?;
        let (mut arguments, health) = (kernel.arguments(self.blueprint), &self.on(gpu).health);
        let range = dispatch.range;
        let workload = |arguments: &Arguments<'_>| Workload {
            group: range.group,
            items: range.size.iter().product(),
            elements: arguments.iter().map(Data::len).fold(0, usize::saturating_add),
        };
        if dispatch.can_fall_back {
            health.check(|| workload(&arguments))?;
        }
        let outcome = self.attempt(gpu, &mut arguments, dispatch).or_else(|error| {
            make_room(gpu, error)?;
            // A `Buffer` that has arrived does not travel again, so its transfers stay listed.
            dispatch.begin_attempt_keeping(|name| is_buffer(&arguments, name));
            self.attempt(gpu, &mut arguments, dispatch)
        });
        match &outcome {
            Ok(()) => health.succeeded(),
            Err(error) => health.failed(error, workload(&arguments), dispatch.recorder.now()),
        }
        outcome
    }

    fn attempt(
        &'static self,
        gpu: &'static Gpu,
        arguments: &mut Arguments<'_>,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<()> {
        let OnDevice { translated, handwritten, .. } = self.on(gpu);
        let plan = match (self.blueprint.opencl_source)() {
            Some(source) => handwritten.plan(gpu, self.blueprint, source, dispatch),
            None => translated.plan(gpu, arguments, dispatch),
        }?;
        let (plan, range) = (Arc::new(plan), dispatch.range);
        let bindings = Bindings::allocate(gpu, arguments, &plan)?;
        if let Some(backlog) = dispatch.backlog {
            let (blueprint, plan, primitive) =
                (self.blueprint, plan.clone(), dispatch.primitive.clone());
            let launches =
                Launches { gpu, blueprint, primitive, variants: translated, plan, range };
            if launches.can_stay_behind(&bindings) {
                return launches.leave_in(backlog, bindings, dispatch);
            }
        }
        dispatch.await_backlog()?;
        bindings.await_others(None)?;
        let launcher = Launcher::new(gpu, &bindings, None)?;
        let mut queue = CommandQueue::open(gpu, &dispatch.recorder)?;

        let began = dispatch.begin_execution();
        bindings.upload(&mut queue, &mut dispatch.recorder)?;
        let outcome = launcher.run(&mut queue, dispatch, self.blueprint.name, began);
        if outcome.is_ok() {
            translated.learn(&plan, &range, dispatch.recorder.timeline.kernel, true);
        }
        bindings.finish(&mut queue, &mut dispatch.recorder, outcome)
    }

    fn on(&self, gpu: &Gpu) -> &OnDevice {
        let each = || gpus().iter().map(|_| OnDevice::default()).collect();
        &self.devices.get_or_init(each)[gpu.index]
    }
}

/// Gives up the pools if that may mend `error`, and else gives the error back. Drivers allocate
/// lazily, so any step may be the one that finds memory short.
fn make_room(gpu: &Gpu, error: Error) -> Result<()> {
    if error.kind() != ErrorKind::OutOfMemory || !error.allows_retry() || !gpu.release_pools() {
        return Err(error);
    }
    let device = &gpu.properties.info;
    tracing::warn!(target: "kernite", %device, reason = %error, "trying again without the pools");
    Ok(())
}

fn is_buffer(arguments: &Arguments<'_>, name: &str) -> bool {
    let mut fields = arguments.blueprint().fields.iter().zip(arguments.iter());
    fields.any(|(field, data)| field.name == name && matches!(data, Data::Resident(..)))
}
