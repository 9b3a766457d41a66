//! Plans a call of a kernel's own OpenCL C.

use super::entry_point::EntryPoint;
use super::grid;
use super::plan::{Parameter, Plan, Role};
use crate::Result;
use crate::arguments::Arguments;
use crate::blueprint::Blueprint;
use crate::dispatch::Dispatch;
use crate::drivers::{Grid, Interface};
use crate::gpu::device::Gpu;
use crate::opencl_source::Handwritten;
use crate::recorder::Recorder;
use kernite_ir::{Field, FieldKind, Offsets};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Build = (Arc<EntryPoint>, Arc<Interface>);

/// The last source that one kernel type gave on one device; it may give another on each call.
#[derive(Default)]
pub(super) struct Cache {
    last: Mutex<Option<(Handwritten, Build)>>,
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
    ) -> Result<Build> {
        let (waiting, builds) = (recorder.now(), self.builds.load(Relaxed));
        let mut last = self.last.lock();
        if self.builds.load(Relaxed) != builds {
            recorder.compiled_since(waiting);
        }
        if let Some((_, build)) = last.as_ref().filter(|(known, _)| *known == source) {
            return Ok(build.clone());
        }
        // Opening the device is not compiling.
        gpu.open()?;
        let outcome: Result<_> = recorder.compiling(|| {
            let (module, interface) = gpu.driver.compile_opencl(&source, &blueprint.fields)?;
            gpu.properties.fit_local_memory(interface.local_bytes)?;
            Ok((Arc::new(EntryPoint::new(module, source.entry.into())?), Arc::new(interface)))
        });
        self.builds.fetch_add(1, Relaxed);
        Ok(last.insert((source, outcome?)).1.clone())
    }

    pub fn plan(
        &self,
        gpu: &Gpu,
        arguments: &Arguments<'_>,
        source: Handwritten,
        Dispatch { range, recorder, .. }: &mut Dispatch<'_>,
    ) -> Result<Plan> {
        let fields = &arguments.blueprint().fields;
        let (entry_point, interface) = self.get(gpu, arguments.blueprint(), source, recorder)?;
        let grid = grid::exact(range, gpu.properties, entry_point.max_items(gpu, range))?;
        // Not every driver checks this before it launches.
        let given = (0..fields.len()).map(|field| arguments.local_bytes(field) as u64);
        gpu.properties.fit_local_memory(given.fold(interface.local_bytes, u64::saturating_add))?;
        let each = |(index, field): (usize, &Field)| match field.kind {
            FieldKind::Local => (Parameter::Local(arguments.local_bytes(index)), None),
            _ if !interface.takes_memory[index] => (Parameter::Value(index), None),
            kind => {
                let role = Role { needs_contents: true, written: kind == FieldKind::Exclusive };
                (Parameter::Field(index), Some(role))
            }
        };
        let (parameters, roles) = fields.iter().enumerate().map(each).unzip();
        Ok(Plan {
            entry_point,
            grid: Grid { origin: range.origin, ..grid },
            parts: 1,
            parameters,
            roles,
            variant: None,
            offsets: Offsets::None,
            trial: None,
        })
    }
}
