//! Builds and launches the OpenCL C of any variant, which an executor would only come to in time.
#![allow(unsafe_code)]

use super::lowered::{Grid, collect, supply};
use crate::case::{Call, Outcome};
use kernite_ir::opencl::{self, Parameter, Source};
use kernite_ir::{Effort, Extra, FieldKind, Offsets, Options, Program};
use ocl::core::{self, ArgVal};
use ocl::{Buffer, Context, Platform, Queue};
use std::sync::Mutex;

pub struct Driver {
    pub name: String,
    pub options: Options,
    queue: Queue,
    /// Some drivers abort if launches of different sizes overlap.
    turn: Mutex<()>,
}

/// One variant's kernels.
pub struct Build {
    pub source: Source,
    program: ocl::Program,
    offsets: Offsets,
}

impl Driver {
    /// The driver of an OpenCL `device`.
    pub fn open(device: &kernite::Device) -> ocl::Result<Self> {
        for platform in Platform::list() {
            for found in ocl::Device::list_all(platform)? {
                if found.name()?.trim() == device.name() {
                    let context = Context::builder().platform(platform).devices(found).build()?;
                    let is_pocl = platform.name()?.contains("Portable Computing Language");
                    let has_ptx = platform.name()?.contains("NVIDIA");
                    let options = Options {
                        effort: Effort::Thorough,
                        for_pocl: is_pocl,
                        has_ptx,
                        ..Options::default()
                    };
                    let (name, queue) = (device.name().into(), Queue::new(&context, found, None)?);
                    return Ok(Self { name, options, queue, turn: Mutex::default() });
                }
            }
        }
        Err(format!("{device} is no OpenCL device").into())
    }

    pub fn build(&self, variant: &Program) -> ocl::Result<Build> {
        // Variants take turns.
        let offsets = [Offsets::None, Offsets::Aligned, Offsets::Any][variant.values.len() % 3];
        let source = opencl::write(variant, Options { offsets, ..self.options });
        let mut builder = ocl::Program::builder();
        builder
            .src(&source.text)
            .cmplr_opt(&source.options)
            .cmplr_opt("-w")
            .devices(self.queue.device());
        Ok(Build { program: builder.build(&self.queue.context())?, source, offsets })
    }

    /// What comes of `call` on a kernel of `build`, which has the threads of `grid`.
    pub fn run(
        &self,
        variant: &Program,
        build: &Build,
        kernel: &opencl::Kernel,
        call: &Call,
        grid: &Grid,
    ) -> ocl::Result<Outcome> {
        let (handle, mut buffers) =
            (core::create_kernel(&build.program, &kernel.entry)?, Vec::new());
        let set = |index: usize, value: ArgVal| core::set_kernel_arg(&handle, index as u32, value);
        let launch = &call.launch(variant);
        let extra = |extra| supply(extra, variant, launch, grid);
        let offset = |field: usize| match (build.offsets, variant.fields[field].kind) {
            (Offsets::None, _) | (_, FieldKind::Value) => 0,
            (Offsets::Aligned, _) => Offsets::ALIGNMENT,
            (Offsets::Any, _) => variant.fields[field].element.size(),
        };
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            let items: usize = launch.group.iter().product();
            let contents = match *parameter {
                Parameter::Field(field) => {
                    [&vec![0; offset(field)], &call.fields[field][..]].concat()
                }
                Parameter::Offset(field) => (offset(field) as u64).to_le_bytes().into(),
                Parameter::Launch => extra(Extra::Launch),
                Parameter::Table(ref bytes) => bytes.to_vec(),
                Parameter::Fault => extra(Extra::Fault),
                Parameter::Prints => extra(Extra::Prints),
                Parameter::Input(input, ty) => {
                    launch.inputs[input].to_le_bytes()[..ty.size()].into()
                }
                Parameter::Padded => extra(Extra::Padded),
                Parameter::Factor => extra(Extra::Factor),
                Parameter::GroupLen(memory) => extra(Extra::GroupLen(memory)),
                Parameter::GroupMemory(memory) => {
                    vec![0; opencl::local_bytes(variant, memory, launch) as usize]
                }
                Parameter::Scratch => vec![0; items * opencl::SCRATCH_BYTES],
                Parameter::Pass => continue,
            };
            match parameter {
                Parameter::Field(_)
                | Parameter::Table(_)
                | Parameter::Fault
                | Parameter::Prints => {
                    let buffer = Buffer::builder().queue(self.queue.clone()).len(contents.len());
                    let buffer = buffer.copy_host_slice(&contents).build()?;
                    set(index, ArgVal::mem(buffer.as_core()))?;
                    buffers.push((parameter, buffer, contents));
                }
                Parameter::GroupMemory(_) | Parameter::Scratch => {
                    set(index, ArgVal::local::<u8>(&contents.len()))?
                }
                // SAFETY: the bytes outlive the call that copies them, and are no memory object.
                _ => set(index, unsafe {
                    ArgVal::from_raw(contents.len(), contents.as_ptr().cast(), false)
                })?,
            }
        }

        let turn = self.turn.lock();
        for pass in 0..call.passes as u64 {
            if let Some(index) =
                kernel.parameters.iter().position(|it| matches!(it, Parameter::Pass))
            {
                set(index, ArgVal::scalar(&pass))?;
            }
            let (wait, event) = (None::<core::Event>, None::<&mut core::Event>);
            // SAFETY: the variant is proved of this launch, and its buffers are alive until the end.
            unsafe {
                core::enqueue_kernel(
                    &self.queue,
                    &handle,
                    3,
                    None,
                    &grid.size,
                    Some(grid.group),
                    wait,
                    event,
                )
            }?;
        }
        self.queue.finish()?;
        drop(turn);

        let mut outcome = Outcome { fields: call.fields.clone(), printed: Vec::new(), fault: None };
        for (parameter, buffer, mut contents) in buffers {
            buffer.read(&mut contents).enq()?;
            match *parameter {
                Parameter::Field(field) => {
                    outcome.fields[field] = contents.split_off(offset(field))
                }
                Parameter::Fault => collect(Extra::Fault, variant, &contents, &mut outcome),
                Parameter::Prints => collect(Extra::Prints, variant, &contents, &mut outcome),
                _ => {}
            }
        }
        Ok(outcome)
    }
}
