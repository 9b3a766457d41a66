//! Says what a device would make of a call, without building or running it.

use super::translated::{Call, Shape};
use super::variant::effort;
use super::{OnDevice, bindings};
use crate::arguments::Arguments;
use crate::blueprint::Translation;
use crate::dispatch::Dispatch;
use crate::gpu::device::Gpu;
use crate::recorder::Recorder;
use crate::{DeviceKind, Result, explanation};
use kernite_ir::explain::{self, Backend, Description, Remark};
use kernite_ir::{Coarsening, Goal, Launch, Options, Pipeline, Program, Variants};
use kernite_profile::recording::{Analyst, Diagnosis};
use std::any::Any;

/// The threads that keep one compute unit busy, on a GPU and on a CPU.
const AMPLE_THREADS: [usize; 2] = [256, 8];

impl OnDevice {
    pub(super) fn describe(
        &self,
        arguments: &Arguments<'_>,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<Description> {
        let Self { gpu, blueprint, .. } = *self;
        if let Some(source) = super::own_source(gpu, blueprint)? {
            let code = source.text.to_string();
            let plan = self.handwritten.plan(gpu, arguments, source, dispatch)?;
            bindings::fit(gpu, arguments, |field| plan.roles[field].is_some())?;
            return Ok(Description { code, ..Description::bare("its own OpenCL C") });
        }
        let Call { translation, launch, shape } = Call::admit(gpu, arguments, dispatch)?;
        super::support::check(gpu.properties, translation)?;
        bindings::fit(gpu, arguments, |field| translation.usage.fields[field].is_used())?;
        let (variant, options) = tailor(gpu, translation, &launch, shape);
        let source = gpu.driver.write(&variant, options);
        let form = form(source.kernels.iter().map(|kernel| kernel.coarsening));
        Ok(Description { form, code: source.text, remarks: remarks(&variant, options, &launch) })
    }
}

impl Analyst for OnDevice {
    fn diagnose(&self, launch: &dyn Any) -> Option<Diagnosis> {
        let translation = self.blueprint.translation(&mut Recorder::start(false)).ok()?;
        let (launch, device) = (launch.downcast_ref()?, self.gpu.properties);
        let (variant, options) = tailor(self.gpu, translation, launch, Shape::default());
        let threads = AMPLE_THREADS[usize::from(device.info.kind() == DeviceKind::Cpu)];
        Some(explanation::diagnosis(
            launch,
            device.compute_units.saturating_mul(threads),
            explain::traffic(&variant, launch),
            remarks(&variant, options, launch),
        ))
    }
}

/// The variant that `launch` gets in the end, and how the device has it lowered.
fn tailor(
    gpu: &Gpu,
    translation: &Translation,
    launch: &Launch,
    shape: Shape,
) -> (Program, Options) {
    let variants = Variants::<()>::new(translation.program.clone(), Goal::Threads);
    let effort = effort(gpu, &translation.usage, launch, true);
    (variants.tailored(launch, 0..launch.size[0]), shape.options(gpu, effort))
}

fn remarks(variant: &Program, options: Options, launch: &Launch) -> Vec<Remark> {
    let flaws = options.flaws.affecting(variant);
    let combined = Pipeline::combined_on_gpu(variant, options);
    explain::remarks(variant, launch, &Backend { combined, per_lane: Vec::new(), flaws })
}

fn form(forms: impl Iterator<Item = Option<Coarsening>>) -> String {
    let words = |how: Option<Coarsening>| match how {
        None => "a thread for each item".to_owned(),
        Some(how) if how.is_serial => {
            format!("up to {} in turn, with atomics combined", how.factor)
        }
        Some(how) => format!("{} side by side along dimension {}", how.factor, how.dim),
    };
    let mut forms = Vec::from_iter(forms.map(words));
    forms.dedup();
    let trials = if forms.len() > 1 { ", whichever its calls show to be fastest" } else { "" };
    forms.join(", or ") + trials
}
