//! Plans a call of the OpenCL C that kernite writes for a `#[kernel]`.

use super::discovery::Properties;
use super::entry::Entry;
use super::plan::{Parameter, Plan, Role};
use super::shape::Shape;
use super::{Allocation, Device};
use crate::arguments::Arguments;
use crate::blueprint::{Blueprint, Translation};
use crate::call::{Call, stage};
use crate::{DeviceKind, Error, ErrorKind, NdRange, Result};
use kernite_ir::opencl::{self as writer, Parameter as Written};
use kernite_ir::{Choice, Coarsening, Goal, Launch, Program, Usage, Variants};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// The most bytes of private arrays in one work-item.
const MAX_PRIVATE_BYTES: usize = 256 << 10;
/// A CPU's driver keeps the private arrays of a whole group on one thread's stack, and does not
/// check that they fit.
const CPU_STACK_BYTES: usize = 1 << 20;

/// The variants of one kernel type on one device.
#[derive(Default)]
pub(super) struct Cache(OnceLock<Variants<Build>>);

/// The variant that one call runs.
pub(super) struct Variant(Arc<Choice<Build>>);

struct Build {
    /// Specialised; it has the texts of the messages.
    program: Program,
    usage: Usage,
    /// The kernel with a thread for each work-item, and then perhaps a coarse one.
    forms: Vec<Form>,
}

struct Form {
    entry: Arc<Entry>,
    coarsening: Option<Coarsening>,
    /// Each with its memory, if it is a table.
    parameters: Vec<(Written, Option<Arc<Allocation>>)>,
}

impl Variant {
    pub fn program(&self) -> &Program {
        &self.0.build.program
    }
}

impl Cache {
    /// Builds ahead of the first call.
    pub fn prepare(
        &self,
        device: &Device,
        blueprint: &Blueprint,
        call: &mut Call<'_>,
    ) -> Result<()> {
        let variants = self.variants(device, blueprint.translation(call)?, call)?;
        call.compiling(|| variants.prepare(|program| Build::new(device, program)))
    }

    pub fn plan(
        &self,
        device: &Device,
        blueprint: &Blueprint,
        arguments: &Arguments<'_>,
        call: &mut Call<'_>,
    ) -> Result<Plan> {
        let (translation, range) = (blueprint.translation(call)?, call.range);
        let launch = arguments.launch(translation, &range)?;
        // What is bound to fail should not first wait for a build.
        Shape::exact(&range, &device.properties, device.properties.limits.max_group_size)?;
        let local = writer::total_local_bytes(&translation.program, &translation.usage, &launch);
        device.properties.fit_local_memory(local)?;

        let variants = self.variants(device, translation, call)?;
        let choice = choose(variants, device, &launch, call)?;

        let build = &choice.build;
        let roles =
            build.usage.fields.iter().zip(&choice.overwritten).map(|(access, overwritten)| {
                access
                    .is_used()
                    .then_some(Role { needs_contents: !overwritten, written: access.written })
            });
        let (form, threads) = build.form(&launch, range);
        let shape =
            Shape::padded(&threads, &device.properties, build.max_items(form, device, &range))?;
        Ok(Plan {
            entry: form.entry.clone(),
            parameters: build.parameters(form, &launch, shape.global != threads.size),
            shape,
            roles: roles.collect(),
            variant: Some(Variant(choice)),
        })
    }

    /// Counts the time for which a plan ran towards building a better variant.
    pub fn charge(&self, plan: &Plan, time: Duration) {
        if let (Some(variants), Some(Variant(choice))) = (self.0.get(), &plan.variant) {
            variants.charge(choice, time);
        }
    }

    fn variants(
        &self,
        device: &Device,
        translation: &Translation,
        call: &mut Call<'_>,
    ) -> Result<&Variants<Build>> {
        if let Some(variants) = self.0.get() {
            return Ok(variants);
        }
        check_support(&device.properties, translation)?;
        // Opening the device is not compiling.
        device.context()?;
        let new = || Variants::new(translation.program.clone(), Goal::Checks);
        Ok(call.compiling(|| self.0.get_or_init(new)))
    }
}

fn choose(
    variants: &Variants<Build>,
    device: &Device,
    launch: &Launch,
    call: &mut Call<'_>,
) -> Result<Arc<Choice<Build>>> {
    let columns = 0..launch.size[0];
    // Spares most calls a reading of the clock.
    if let Some(choice) = variants.remembered(launch, &columns) {
        return Ok(choice);
    }
    let (choosing, builds) = (call.now(), variants.builds());
    let choice = variants.choose(launch, columns, |program| {
        let _span = stage!("compile");
        Build::new(device, program)
    });
    if variants.builds() != builds {
        call.compiled_since(choosing);
    }
    choice
}

impl Build {
    fn new(device: &Device, program: &Program) -> Result<Self> {
        let options = writer::Options { coarse: true, feign_divergence: device.properties.is_pocl };
        let source = writer::write(program, options);
        let with_table = |parameter| match &parameter {
            Written::Table(bytes) => {
                let table = Arc::new(device.allocate_with(bytes)?);
                Ok((parameter, Some(table)))
            }
            _ => Ok((parameter, None)),
        };
        let mut forms = Vec::<Form>::new();
        for writer::Kernel { entry, parameters, coarsening } in source.kernels {
            let entry = match forms.first() {
                Some(first) => first.entry.sibling(device, &entry)?,
                None => Entry::build(device, &source.text, &entry, source.options)?,
            };
            let parameters = parameters.into_iter().map(with_table).collect::<Result<_>>()?;
            forms.push(Form { entry: Arc::new(entry), coarsening, parameters });
        }
        Ok(Self { program: program.clone(), usage: Usage::of(program), forms })
    }

    /// The form that suits `launch`, and the range of its threads.
    fn form(&self, launch: &Launch, mut range: NdRange) -> (&Form, NdRange) {
        let suits = |how: Coarsening| how.fits(launch) && how.pays(launch);
        let form = self
            .forms
            .iter()
            .find(|form| form.coarsening.is_some_and(suits))
            .unwrap_or(&self.forms[0]);
        if let Some(Coarsening { dim, factor, .. }) = form.coarsening {
            range.size[dim] /= factor;
            range.group = range.group.filter(|_| self.program.uses_groups);
            range.group.iter_mut().for_each(|group| group[dim] /= factor);
        }
        (form, range)
    }

    fn max_items(&self, form: &Form, device: &Device, range: &NdRange) -> usize {
        let items = match range.group {
            Some(_) => form.entry.max_chosen_items(device),
            None => form.entry.max_items,
        };
        match device.properties.info.kind() {
            DeviceKind::Cpu => items.min(CPU_STACK_BYTES / self.usage.private_bytes.max(1)).max(1),
            _ => items,
        }
    }

    fn parameters(&self, form: &Form, launch: &Launch, padded: bool) -> Vec<Parameter> {
        let items: usize = launch.group.iter().product();
        let parameter = |(written, table): &(Written, Option<Arc<Allocation>>)| match *written {
            Written::Input(input, ty) => Parameter::Scalar(launch.inputs[input], ty.size()),
            Written::Padded => Parameter::Scalar(padded.into(), size_of::<u32>()),
            Written::Pass => Parameter::Pass,
            Written::Field(field) => Parameter::Field(field),
            Written::Table(_) => Parameter::Table(table.clone().expect("`new` made its memory")),
            Written::GroupMemory(memory) => {
                Parameter::Local(writer::local_bytes(&self.program, memory, launch) as usize)
            }
            Written::GroupLen(memory) => {
                Parameter::Scalar(self.program.group_memory_len(memory, launch), size_of::<u32>())
            }
            Written::Scratch => Parameter::Local(items * writer::SCRATCH_BYTES),
            Written::Fault => Parameter::Fault,
            Written::Prints => Parameter::Prints,
        };
        form.parameters.iter().map(parameter).collect()
    }
}

/// Refuses a kernel whose results on this device would not be Rust's.
fn check_support(device: &Properties, Translation { program, usage }: &Translation) -> Result<()> {
    let cause = if usage.f64 && !device.limits.f64 {
        "it computes with f64, which the device lacks".into()
    } else if usage.atomics_64 && !device.limits.atomics_64 {
        "it uses 64-bit atomics, which the device lacks".into()
    } else if usage.f32_division && !program.fast_math && !device.exact_division {
        "it uses f32 division or square roots, which the device does not round correctly; \
         #[kernel(fast_math)] accepts that"
            .into()
    } else if usage.f32 && !program.fast_math && !device.ieee_f32 {
        "it computes with f32, for which the device lacks denormals, infinities or rounding to the \
         nearest; #[kernel(fast_math)] accepts that"
            .into()
    } else if usage.private_bytes > MAX_PRIVATE_BYTES {
        let bytes = usage.private_bytes;
        format!("{bytes} bytes of private arrays are more than the limit of {MAX_PRIVATE_BYTES}")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, cause))
}
