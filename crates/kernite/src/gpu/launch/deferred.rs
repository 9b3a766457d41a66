//! Leaves the launches of a call in a backlog, instead of waiting for them.

use super::bindings::Bindings;
use super::passes::{Launcher, MAX_BATCH};
use super::plan::{Parameter, Plan};
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::gpu::device::{Backlog, Batch, FAULT_WORDS, Gpu, Job, Label};
use crate::{Error, NdRange, Result};
use kernite_ir::report::{decode_fault, fault_words};
use kernite_profile::recording::Timeline;
use std::sync::Arc;

/// The launches of one call.
pub(super) struct Launches {
    pub gpu: &'static Gpu,
    pub blueprint: &'static Blueprint,
    /// As [`Dispatch::primitive`].
    pub primitive: Option<Arc<str>>,
    pub plan: Arc<Plan>,
    pub range: NdRange,
}

impl Launches {
    /// Whether nothing needs the host while they run. Prints do, and so do many passes, which a
    /// fault should cut short.
    pub fn can_stay_behind(&self, bindings: &Bindings<'_, '_>) -> bool {
        self.range.passes <= MAX_BATCH
            && bindings.can_stay_behind()
            && !self.plan.has(|parameter| matches!(parameter, Parameter::Prints))
            && (!self.may_fault() || fault_words(self.plan.program()) <= FAULT_WORDS)
    }

    pub fn leave_in(
        self,
        backlog: &Arc<Backlog>,
        mut bindings: Bindings<'_, '_>,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<()> {
        let Self { gpu, blueprint, range, .. } = self;
        dispatch.recorder.pausing(|| {
            bindings.await_others(Some(backlog)).and_then(|()| backlog.make_room(gpu))
        })?;
        dispatch.begin_execution();
        let (fills, grid) = (bindings.upload_ahead(gpu, &mut dispatch.recorder)?, self.plan.grid);
        let (counted, mut accepted) = (dispatch.recorder.device_counters, 0);
        let _admission = dispatch.recorder.pausing(|| gpu.admit(grid));
        let enqueue = |Batch { queue, clock, fault }: Batch<'_>| {
            for (field, (bytes, element)) in fills {
                let to = bindings.memory(field).at(bytes.start);
                let label = Label::Named(&blueprint.fields[field].name);
                queue.fill(clock, label, element.bytes(), to, bytes.len())?;
            }
            let outcome;
            (accepted, outcome) = Launcher::new(gpu, &bindings, fault)?.start(
                queue,
                clock,
                blueprint.name,
                range.passes,
            );
            outcome
        };
        match backlog.push((gpu, counted), bindings.shares(), Some(Box::new(self)), enqueue) {
            Ok(ticket) => bindings.leave_to(gpu, &ticket),
            Err(error) if accepted > 0 => return Err(bindings.discard(gpu, error)),
            Err(error) => return Err(error),
        }
        dispatch.is_deferred = true;
        Ok(())
    }
}

impl Job for Launches {
    fn may_fault(&self) -> bool {
        self.plan.has(|parameter| matches!(parameter, Parameter::Fault))
    }

    fn error(&self, cause: Result<&[u64]>) -> Error {
        let fault = |words| decode_fault(self.plan.program(), words).expect("the record holds one");
        let kernel = self.primitive.as_deref().unwrap_or(&self.blueprint.short_name);
        let error = cause.map_or_else(|error| error, |words| self.range.fault(fault(words)));
        error.blame(kernel, &self.gpu.properties.info)
    }

    fn ended(&self, timeline: &Timeline) {
        self.plan.entry_point.note_pass();
        self.plan.learn(&self.range, timeline.kernel, timeline.device_counters);
    }
}
