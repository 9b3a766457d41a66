//! Plans a call of a `#[kernel]`: picks its variant, and fills in that one's parameters.

use super::plan::{Parameter, Plan, Role};
use super::tuning::Way;
use super::variant::{Form, Variant, effort};
use super::{grid, support};
use crate::arguments::Arguments;
use crate::blueprint::{Blueprint, Translation};
use crate::dispatch::Dispatch;
use crate::gpu::device::{Allocation, Gpu};
use crate::recorder::{Recorder, stage};
use crate::{Error, ErrorKind, Result};
use kernite_ir::interface::{self, Parameter as Declared};
use kernite_ir::{
    Access, Choice, Coarsening, Effort, Goal, Launch, Offsets, Options, Program, Variants,
};
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

/// The variants of one kernel type on one device, for each [`Shape`] of call. They are never freed.
#[derive(Default)]
pub(super) struct Cache {
    /// For each of the [`Offsets`].
    usual: [Slot; 3],
    folded: Mutex<Vec<(Shape, &'static Slot)>>,
}

type Slot = OnceLock<Variants<Variant>>;

/// What calls must have in common to share code, besides what is proved of them.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Shape {
    offsets: Offsets,
    fold: Option<Coarsening>,
}

/// A call as its program sees it.
pub(super) struct Call {
    pub translation: &'static Translation,
    pub launch: Launch,
    pub shape: Shape,
}

impl Shape {
    pub fn options(self, gpu: &Gpu, effort: Effort) -> Options {
        Options { effort, offsets: self.offsets, fold: self.fold, ..gpu.properties.lowering }
    }
}

impl Cache {
    /// Builds ahead of the first call.
    pub fn prepare(
        &'static self,
        gpu: &Gpu,
        blueprint: &Blueprint,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let shape = Shape::default();
        let variants = self.variants(gpu, blueprint.translation(recorder)?, shape, recorder)?;
        let options = shape.options(gpu, Effort::Likeliest);
        recorder.compiling(|| variants.prepare(|program| Variant::build(gpu, program, options)))
    }

    pub fn plan(
        &'static self,
        gpu: &Gpu,
        arguments: &Arguments<'_>,
        dispatch: &mut Dispatch<'_>,
    ) -> Result<Plan> {
        let Call { translation, launch, shape } = Call::admit(gpu, arguments, dispatch)?;
        let Dispatch { range, recorder, .. } = dispatch;
        let variants = self.variants(gpu, translation, shape, recorder)?;
        let choice = choose(variants, &launch, recorder, |program, is_tailored| {
            let effort = effort(gpu, &translation.usage, &launch, is_tailored);
            Variant::build(gpu, program, shape.options(gpu, effort))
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
            parts: variant
                .pace
                .as_ref()
                .map_or(1, |pace| pace.parts(gpu.properties, &choice.launch, &grid)),
            parameters: parameters(gpu, &variant.program, form, way, &launch, is_padded)?,
            roles: variant.usage.fields.iter().zip(&choice.overwritten).map(role).collect(),
            variant: Some((variants, choice)),
            offsets: shape.offsets,
            trial: is_timed.then_some(way),
        })
    }

    fn variants(
        &'static self,
        gpu: &Gpu,
        translation: &Translation,
        shape: Shape,
        recorder: &mut Recorder,
    ) -> Result<&'static Variants<Variant>> {
        let cell = if shape.fold.is_none() {
            &self.usual[shape.offsets as usize]
        } else {
            let mut folded = self.folded.lock();
            let known = folded.iter().find(|(known, _)| *known == shape).map(|(_, cell)| *cell);
            known.unwrap_or_else(|| folded.push_mut((shape, Box::leak(Box::default()))).1)
        };
        if let Some(variants) = cell.get() {
            return Ok(variants);
        }
        support::check(gpu.properties, translation)?;
        // Opening the device is not compiling.
        gpu.open()?;
        let new = || Variants::new(translation.program.clone(), Goal::Threads);
        Ok(recorder.compiling(|| cell.get_or_init(new)))
    }
}

impl Call {
    /// Refuses what is bound to fail, which should not first wait for a build.
    pub fn admit(
        gpu: &Gpu,
        arguments: &Arguments<'_>,
        Dispatch { range, recorder, .. }: &mut Dispatch<'_>,
    ) -> Result<Self> {
        let (translation, device) = (arguments.blueprint().translation(recorder)?, gpu.properties);
        let (launch, mut fold) = (arguments.launch(range, recorder)?, None);
        let items = launch.group.into_iter().fold(1, usize::saturating_mul);
        if !(device.max_threads + 1..=device.limits.max_group_size).contains(&items) {
            grid::exact(range, device, device.limits.max_group_size)?;
        } else if translation.program.uses_groups {
            let how = Coarsening::folding(launch.group, device.max_threads);
            fold = Some(how.filter(|how| how.fits(&launch)).ok_or_else(|| unfoldable(gpu))?);
        }
        let local = interface::total_local_bytes(&translation.program, &translation.usage, &launch);
        device.fit_local_memory(local)?;
        let used = arguments.iter().zip(&translation.usage.fields).filter(|it| it.1.is_used());
        let offsets = used.map(|(data, _)| Offsets::allowing(data.offset())).max();
        Ok(Self {
            translation,
            launch,
            shape: Shape { offsets: offsets.unwrap_or_default(), fold },
        })
    }
}

fn unfoldable(gpu: &Gpu) -> Error {
    let threads = gpu.properties.max_threads;
    let cause = format!("its group cannot be dealt evenly to the device's {threads} threads");
    Error::new(ErrorKind::Unsupported, cause)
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
    gpu: &Gpu,
    program: &Program,
    form: &Form,
    way: Way,
    launch: &Launch,
    padded: bool,
) -> Result<Vec<Parameter>> {
    let items: usize = launch.group.iter().product();
    let parameter = |(declared, table): &(Declared, Option<Arc<Allocation>>)| {
        Ok(match *declared {
            Declared::Input(input, ty) => Parameter::Scalar(launch.inputs[input], ty.size()),
            Declared::Inputs(ref inputs) => {
                let words = inputs.iter().flat_map(|&input| launch.inputs[input].to_le_bytes());
                Parameter::Table(gpu.allocate_with(&Vec::from_iter(words))?.into())
            }
            Declared::Padded => Parameter::Scalar(padded.into(), size_of::<u32>()),
            Declared::Factor => Parameter::Scalar(way.factor as u64, size_of::<u32>()),
            Declared::Launch => Parameter::Launch,
            Declared::Offset(field) => Parameter::Offset(field),
            Declared::Pass => Parameter::Pass,
            Declared::Field(field) => Parameter::Field(field),
            Declared::Table(_) => Parameter::Table(table.clone().expect("a table has its memory")),
            Declared::GroupMemory(memory) => {
                Parameter::Local(interface::local_bytes(program, memory, launch) as usize)
            }
            Declared::GroupLen(memory) => {
                Parameter::Scalar(program.group_memory_len(memory, launch), size_of::<u32>())
            }
            Declared::Scratch => Parameter::Local(items * interface::SCRATCH_BYTES),
            Declared::Fault => Parameter::Fault,
            Declared::Prints => Parameter::Prints,
        })
    };
    form.parameters.iter().map(parameter).collect()
}
