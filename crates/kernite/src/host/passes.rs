//! Runs passes on the calling thread, and times them by its clock.

use crate::dispatch::Dispatch;
use crate::recorder::stage;
use crate::{CommandKind, Result};

/// Runs each pass of the kernel `name`, until one faults or the call is cancelled.
pub(super) fn run_passes(
    name: &'static str,
    dispatch: &mut Dispatch<'_>,
    mut run: impl FnMut(usize) -> Result<()>,
) -> Result<()> {
    let _span = stage!("kernel");
    dispatch.recorder.timeline.device_counters = false;
    let mut started = dispatch.recorder.now();
    for pass in 0..dispatch.range.passes {
        run(pass)?;
        let ended = dispatch.recorder.now();
        let at = [started, started, started, ended];
        dispatch.recorder.timeline.push(CommandKind::NdRangeKernel, name, 0, at);
        dispatch.reach(pass + 1)?;
        started = ended;
    }
    Ok(())
}
