//! Runs the user's own Rust on the calling thread. A panic becomes a fault.

use super::passes::run_passes;
use crate::any_kernel::AnyKernel;
use crate::arguments::Data;
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::recorder::{Recorder, stage};
use crate::{CommandKind, Error, ErrorKind, Result};
use kernite_cpu::{LimitError, MAX_GROUP_SIZE};
use kernite_ir::Fault;
use kernite_profile::recording::panic_message;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Calls `run` for each item in turn.
pub(crate) fn run_as_written(
    blueprint: &'static Blueprint,
    kernel: &mut dyn AnyKernel,
    dispatch: &mut Dispatch<'_>,
) -> Result<()> {
    let range = dispatch.range;
    let items = range.group_size().iter().product();
    if items > MAX_GROUP_SIZE {
        return Err(Error::new(ErrorKind::Unsupported, LimitError::GroupSize(items)));
    }
    dispatch.begin_execution();
    fetch_buffers(blueprint, kernel, &mut dispatch.recorder)?;
    run_passes(blueprint.name, dispatch, |pass| {
        let mut item = [0; 3];
        let outcome =
            catch_unwind(AssertUnwindSafe(|| kernel.run_as_written(&range, pass, &mut item)));
        outcome.map_err(|panic| {
            range.fault(Fault { item, cause: panic_message(&*panic).into(), location: None })
        })
    })
}

/// Calls the kernel's host algorithm, which counts as one launch.
pub(crate) fn run_algorithm(
    blueprint: &'static Blueprint,
    kernel: &mut dyn AnyKernel,
    dispatch: &mut Dispatch<'_>,
) -> Result<()> {
    dispatch.begin_execution();
    fetch_buffers(blueprint, kernel, &mut dispatch.recorder)?;
    let algorithm = kernel.host_algorithm().ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, "`host_algorithm` gave a function, and then none")
    })?;
    let (_span, range, started) = (stage!("kernel"), dispatch.range, dispatch.recorder.now());
    catch_unwind(AssertUnwindSafe(|| algorithm(&range)))
        .map_err(|panic| Error::panicked(panic).context("its host algorithm panicked"))?;
    let at = [started, started, started, dispatch.recorder.now()];
    dispatch.recorder.timeline.push(CommandKind::NdRangeKernel, blueprint.name, 0, at);
    dispatch.recorder.timeline.device_counters = false;
    dispatch.reach(range.passes)
}

/// Indexing a `Buffer` would fetch it too, but unreported, and as part of the kernel's time.
fn fetch_buffers(
    blueprint: &'static Blueprint,
    kernel: &mut dyn AnyKernel,
    recorder: &mut Recorder,
) -> Result<()> {
    for (field, data) in blueprint.fields.iter().zip(kernel.arguments(blueprint).iter()) {
        if let Data::Resident(storage, part) = data {
            storage.fetch_to_host(recorder, &field.name, part)?;
        }
    }
    Ok(())
}
