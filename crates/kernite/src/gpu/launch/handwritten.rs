//! Plans a call of a kernel's own OpenCL C.

use super::entry_point::EntryPoint;
use super::grid;
use super::plan::{Parameter, Plan, Role};
use crate::Result;
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::gpu::device::Gpu;
use crate::kernel::Handwritten;
use crate::recorder::Recorder;
use kernite_ir::{Field, FieldKind, Offsets};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The last source that one kernel type gave on one device; it may give another on each call.
#[derive(Default)]
pub(super) struct Cache {
    last: Mutex<Option<(Handwritten, Arc<EntryPoint>)>>,
    /// How many builds have ended, which tells a call that it waited for one.
    builds: AtomicU64,
}

impl Cache {
    /// The build of `source`.
    pub fn get(
        &self,
        gpu: &Gpu,
        blueprint: &Blueprint,
        source: Handwritten,
        recorder: &mut Recorder,
    ) -> Result<Arc<EntryPoint>> {
        let (waiting, builds) = (recorder.now(), self.builds.load(Relaxed));
        let mut last = self.last.lock();
        if self.builds.load(Relaxed) != builds {
            recorder.compiled_since(waiting);
        }
        if let Some((_, entry_point)) = last.as_ref().filter(|(known, _)| *known == source) {
            return Ok(entry_point.clone());
        }
        // Opening the device is not compiling.
        gpu.driver.open()?;
        let outcome = recorder.compiling(|| {
            let module = gpu.driver.compile_opencl(&source, &blueprint.fields)?;
            EntryPoint::new(module, source.entry.into())
        });
        self.builds.fetch_add(1, Relaxed);
        Ok(last.insert((source, Arc::new(outcome?))).1.clone())
    }

    pub fn plan(
        &self,
        gpu: &Gpu,
        blueprint: &Blueprint,
        source: Handwritten,
        Dispatch { range, recorder, .. }: &mut Dispatch<'_>,
    ) -> Result<Plan> {
        let entry_point = self.get(gpu, blueprint, source, recorder)?;
        let grid = grid::exact(range, gpu.properties, entry_point.max_items(gpu, range))?;
        let each = |(index, field): (usize, &Field)| match field.kind {
            FieldKind::Value => (Parameter::Value(index), None),
            kind => {
                let role = Role { needs_contents: true, written: kind == FieldKind::Exclusive };
                (Parameter::Field(index), Some(role))
            }
        };
        let (parameters, roles) = blueprint.fields.iter().enumerate().map(each).unzip();
        Ok(Plan {
            entry_point,
            grid,
            parameters,
            roles,
            variant: None,
            offsets: Offsets::None,
            trial: None,
        })
    }
}
