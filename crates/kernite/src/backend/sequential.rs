//! Runs the user's own Rust on the calling thread. A panic becomes a fault.

use super::cpu::{LIMITS, run_passes};
use crate::arguments::Data;
use crate::blueprint::Blueprint;
use crate::call::{Call, stage};
use crate::kernel::Instance;
use crate::{CommandKind, Error, ErrorKind, Result};
use kernite_cpu::LimitError;
use kernite_ir::Fault;
use kernite_profile::recording::panic_message;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Calls `run` for each item in turn.
pub(super) fn run_as_written(
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    let range = call.range;
    let items = range.group_size().iter().product();
    if items > LIMITS.max_group_size {
        return Err(Error::new(ErrorKind::Unsupported, LimitError::GroupSize(items)));
    }
    call.begin_execution();
    fetch_buffers(blueprint, kernel, call)?;
    run_passes(blueprint, call, |pass| {
        let mut item = [0; 3];
        let outcome =
            catch_unwind(AssertUnwindSafe(|| kernel.run_as_written(&range, pass, &mut item)));
        outcome.map_err(|panic| {
            Error::fault(Fault { item, cause: panic_message(&*panic).into(), location: None })
        })
    })
}

/// Calls the kernel's host algorithm, which counts as one launch.
pub(super) fn run_algorithm(
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    call.begin_execution();
    fetch_buffers(blueprint, kernel, call)?;
    let algorithm = kernel.host_algorithm().ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, "`host_algorithm` gave a function, and then none")
    })?;
    let (_span, range, started) = (stage!("kernel"), call.range, call.now());
    catch_unwind(AssertUnwindSafe(|| algorithm(&range)))
        .map_err(|panic| Error::panicked(panic).context("its host algorithm panicked"))?;
    let at = [started, started, started, call.now()];
    call.timeline.push(CommandKind::NdRangeKernel, blueprint.name, 0, at);
    call.timeline.device_counters = false;
    call.reach(range.passes)
}

/// Indexing a `Buffer` would fetch it too, but unreported, and as part of the kernel's time.
fn fetch_buffers(
    blueprint: &'static Blueprint,
    kernel: &mut dyn Instance,
    call: &mut Call<'_>,
) -> Result<()> {
    for (field, data) in blueprint.fields.iter().zip(kernel.arguments().iter()) {
        if let Data::Resident(storage) = data {
            storage.on_host(call, &field.name)?;
        }
    }
    Ok(())
}
