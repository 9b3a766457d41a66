//! Runs one call on a device.
//!
//! `translated` or `handwritten` makes a `Plan` for the call. From there on both are alike:
//! `bindings` moves the fields, and `passes` launches. A queue's calls may be `deferred`.

mod bindings;
mod deferred;
mod describe;
mod entry_point;
mod grid;
mod handwritten;
mod health;
mod messages;
mod parts;
mod passes;
mod plan;
mod support;
mod translated;
mod tuning;
mod variant;

use super::device::{CommandQueue, Gpu};
use crate::any_kernel::AnyKernel;
use crate::arguments::{Arguments, Data};
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::drivers::Api;
use crate::opencl_source::Handwritten;
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, Result};
use bindings::Bindings;
use deferred::Launches;
use health::{Health, Workload};
use kernite_ir::explain::Description;
use kernite_profile::recording::Subject;
use passes::Launcher;
use std::sync::{Arc, OnceLock};

pub(super) use support::check_text;

/// What each device has of one kernel type.
pub(crate) struct Builds {
    blueprint: &'static Blueprint,
    first: OnceLock<Box<OnDevice>>,
}

struct OnDevice {
    gpu: &'static Gpu,
    blueprint: &'static Blueprint,
    translated: translated::Cache,
    handwritten: handwritten::Cache,
    health: Health,
    /// That of the next device to have been asked for.
    next: OnceLock<Box<Self>>,
}

impl Builds {
    pub fn new(blueprint: &'static Blueprint) -> Self {
        Self { blueprint, first: OnceLock::new() }
    }

    /// Builds ahead of the first call.
    pub fn compile(&'static self, gpu: &'static Gpu, recorder: &mut Recorder) -> Result<()> {
        gpu.check_process()?;
        let (blueprint, OnDevice { translated, handwritten, .. }) = (self.blueprint, self.on(gpu));
        let mut attempt = || {
            match own_source(gpu, blueprint)? {
                Some(source) => handwritten.get(gpu, blueprint, source, recorder).map(drop),
                None => translated.prepare(gpu, blueprint, recorder),
            }?;
            CommandQueue::open(gpu, recorder).map(drop)
        };
        attempt().or_else(|error| make_room(gpu, error).and_then(|()| attempt()))
    }

    pub fn describe(
        &self,
        gpu: &'static Gpu,
        kernel: &mut dyn AnyKernel,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<Description> {
        gpu.check_process()?;
        let (arguments, own) = (kernel.arguments(self.blueprint), self.on(gpu));
        if dispatch.can_fall_back {
            own.health.check(|| Workload::of(&arguments, &dispatch.range))?;
        }
        own.describe(&arguments, dispatch)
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
        let workload = |arguments: &Arguments<'_>| Workload::of(arguments, &range);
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
        let analyst @ OnDevice { translated, handwritten, .. } = self.on(gpu);
        let plan = match own_source(gpu, self.blueprint)? {
            Some(source) => handwritten.plan(gpu, arguments, source, dispatch),
            None => translated.plan(gpu, arguments, dispatch),
        }?;
        let (plan, range) = (Arc::new(plan), dispatch.range);
        let launch = plan.variant.as_ref().map(|(_, choice)| choice.launch.clone());
        dispatch.recorder.subject = launch.map(|launch| Subject { analyst, launch });
        let bindings = Bindings::allocate(gpu, arguments, &plan)?;
        if let Some(backlog) = dispatch.backlog {
            let (blueprint, plan, primitive) =
                (self.blueprint, plan.clone(), dispatch.primitive.clone());
            let launches = Launches { gpu, blueprint, primitive, plan, range };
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
            plan.learn(&range, dispatch.recorder.timeline.kernel, true);
        }
        bindings.finish(&mut queue, &mut dispatch.recorder, outcome)
    }

    fn on(&self, gpu: &'static Gpu) -> &OnDevice {
        let new = || {
            let (translated, handwritten, health, next) = Default::default();
            Box::new(OnDevice {
                gpu,
                blueprint: self.blueprint,
                translated,
                handwritten,
                health,
                next,
            })
        };
        let mut device = self.first.get_or_init(new);
        while device.gpu != gpu {
            device = device.next.get_or_init(new);
        }
        device
    }
}

/// The OpenCL C that `gpu` is to run in place of a translation.
fn own_source(gpu: &Gpu, blueprint: &Blueprint) -> Result<Option<Handwritten>> {
    match (gpu.properties.api, (blueprint.opencl_source)()) {
        (Api::OpenCl, source) => Ok(source),
        (Api::Cuda, Some(source)) if source.is_only => Err(Error::needs_opencl()),
        (Api::Cuda, _) => Ok(None),
    }
}

/// Notes a failure. It gives up the pools if that may mend `error`, and else gives the error back.
/// Drivers allocate lazily, so any step may be the one that finds memory short.
fn make_room(gpu: &Gpu, error: Error) -> Result<()> {
    // A lost context can show itself as any of these.
    if matches!(error.kind(), ErrorKind::Driver | ErrorKind::OutOfMemory) && !error.is_of_source() {
        gpu.suspect();
    }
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
