//! Plans a call of a `#[kernel]`: picks its variant, and fills in that one's parameters.

use super::plan::{Parameter, Plan, Role};
use super::tuning::Way;
use super::variant::{Form, Variant, effort};
use super::{grid, support};
use crate::arguments::Arguments;
use crate::blueprint::{Blueprint, Translation};
use crate::dispatch::Dispatch;
use crate::drivers::abi::{self, Parameter as Declared};
use crate::gpu::device::{Allocation, Gpu};
use crate::recorder::{Recorder, stage};
use crate::{NdRange, Result};
use kernite_ir::{Access, Choice, Effort, Goal, Launch, Offsets, Program, Variants};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// What a pass takes however fast its kernel is, and so no better variant can save.
const LAUNCH_TIME: Duration = Duration::from_micros(10);

/// The variants of one kernel type on one device, for each of the [`Offsets`].
#[derive(Default)]
pub(super) struct Cache([OnceLock<Variants<Variant>>; 3]);

impl Cache {
    /// Builds ahead of the first call.
    pub fn prepare(&self, gpu: &Gpu, blueprint: &Blueprint, recorder: &mut Recorder) -> Result<()> {
        let variants =
            self.variants(gpu, blueprint.translation(recorder)?, Offsets::None, recorder)?;
        recorder.compiling(|| {
            variants
                .prepare(|program| Variant::build(gpu, program, Effort::Likeliest, Offsets::None))
        })
    }

    pub fn plan(
        &self,
        gpu: &Gpu,
        arguments: &Arguments<'_>,
        Dispatch { range, recorder, .. }: &mut Dispatch<'_>,
    ) -> Result<Plan> {
        let (translation, device) = (arguments.blueprint().translation(recorder)?, gpu.properties);
        let launch = arguments.launch(range, recorder)?;
        // What is bound to fail should not first wait for a build.
        grid::exact(range, device, device.limits.max_group_size)?;
        let local = abi::total_local_bytes(&translation.program, &translation.usage, &launch);
        device.fit_local_memory(local)?;

        let used = arguments.iter().zip(&translation.usage.fields).filter(|it| it.1.is_used());
        let offsets = used.map(|(data, _)| Offsets::allowing(data.offset())).max();
        let offsets = offsets.unwrap_or_default();
        let variants = self.variants(gpu, translation, offsets, recorder)?;
        let choice = choose(variants, &launch, recorder, |program, is_tailored| {
            let effort = effort(gpu, &translation.usage, &launch, is_tailored);
            Variant::build(gpu, program, effort, offsets)
        })?;
        recorder.note_setback(choice.setback.as_deref());
        let variant = &choice.build;
        let (way, is_timed) = variant.way(gpu, &launch, range);
        let (form, (grid, is_padded)) = (&variant.forms[way.form], variant.grid(way, gpu, range)?);
        let role = |(access, overwritten): (&Access, &bool)| {
            let role = Role { needs_contents: !overwritten, written: access.written };
            access.is_used().then_some(role)
        };
        Ok(Plan {
            entry_point: form.entry_point.clone(),
            grid,
            parameters: parameters(&variant.program, form, way, &launch, is_padded),
            roles: variant.usage.fields.iter().zip(&choice.overwritten).map(role).collect(),
            variant: Some(choice),
            offsets,
            trial: is_timed.then_some(way),
        })
    }

    /// Learns from a call whose passes have all run. `is_own` tells that `kernel` is their own
    /// time, and no share of several calls'.
    pub fn learn(&self, plan: &Plan, range: &NdRange, kernel: Duration, is_own: bool) {
        let variants = self.0[plan.offsets as usize].get();
        let (Some(variants), Some(choice)) = (variants, &plan.variant) else { return };
        let (passes, variant) = (range.passes as f64, &choice.build);
        let pass = kernel.div_f64(passes);
        if plan.trial.is_some() || variant.usage.loops {
            variants.charge(choice, pass.saturating_sub(LAUNCH_TIME).mul_f64(passes));
        }
        if let Some(way) = plan.trial.filter(|_| is_own) {
            variant.tuning.report([range.size, range.group_size()], way, pass);
        }
    }

    fn variants(
        &self,
        gpu: &Gpu,
        translation: &Translation,
        offsets: Offsets,
        recorder: &mut Recorder,
    ) -> Result<&Variants<Variant>> {
        let cell = &self.0[offsets as usize];
        if let Some(variants) = cell.get() {
            return Ok(variants);
        }
        support::check(gpu.properties, translation)?;
        // Opening the device is not compiling.
        gpu.driver.open()?;
        let new = || Variants::new(translation.program.clone(), Goal::Threads);
        Ok(recorder.compiling(|| cell.get_or_init(new)))
    }
}

fn choose(
    variants: &Variants<Variant>,
    launch: &Launch,
    recorder: &mut Recorder,
    build: impl Fn(&Program, bool) -> Result<Variant>,
) -> Result<Arc<Choice<Variant>>> {
    let columns = 0..launch.size[0];
    // Spares most calls a reading of the clock.
    if let Some(choice) = variants.remembered(launch, &columns) {
        return Ok(choice);
    }
    let (choosing, builds) = (recorder.now(), variants.builds());
    let choice = variants.choose(launch, columns, |program, is_tailored| {
        let _span = stage!("compile");
        build(program, is_tailored)
    });
    if variants.builds() != builds {
        recorder.compiled_since(choosing);
    }
    choice
}

fn parameters(
    program: &Program,
    form: &Form,
    way: Way,
    launch: &Launch,
    padded: bool,
) -> Vec<Parameter> {
    let items: usize = launch.group.iter().product();
    let parameter = |(declared, table): &(Declared, Option<Arc<Allocation>>)| match *declared {
        Declared::Input(input, ty) => Parameter::Scalar(launch.inputs[input], ty.size()),
        Declared::Padded => Parameter::Scalar(padded.into(), size_of::<u32>()),
        Declared::Factor => Parameter::Scalar(way.factor as u64, size_of::<u32>()),
        Declared::Launch => Parameter::Launch,
        Declared::Offset(field) => Parameter::Offset(field),
        Declared::Pass => Parameter::Pass,
        Declared::Field(field) => Parameter::Field(field),
        Declared::Table(_) => Parameter::Table(table.clone().expect("a table has its memory")),
        Declared::GroupMemory(memory) => {
            Parameter::Local(abi::local_bytes(program, memory, launch) as usize)
        }
        Declared::GroupLen(memory) => {
            Parameter::Scalar(program.group_memory_len(memory, launch), size_of::<u32>())
        }
        Declared::Scratch => Parameter::Local(items * abi::SCRATCH_BYTES),
        Declared::Fault => Parameter::Fault,
        Declared::Prints => Parameter::Prints,
    };
    form.parameters.iter().map(parameter).collect()
}
