//! Builds any variant for a device behind a driver, and launches each of its kernels.
#![allow(unsafe_code)]

use super::lowered::{Grid, collect, supply, with_shortcomings};
use crate::case::{Call, Outcome};
use kernite::__bare::{self as bare, Argument};
use kernite::Device;
use kernite_ir::interface::{self, Kernel, Parameter};
use kernite_ir::{Effort, Extra, FieldKind, Offsets, Options, Program};

/// One variant's kernels.
pub struct Build<'a> {
    pub bare: bare::Build,
    variant: &'a Program,
    offsets: Offsets,
}

impl<'a> Build<'a> {
    pub fn new(device: &Device, variant: &'a Program, call: &Call) -> kernite::Result<Self> {
        // Variants take turns.
        let offsets = [Offsets::None, Offsets::Aligned, Offsets::Any][variant.values.len() % 3];
        let lowering = device.__lowering().expect("it has a driver");
        let mut options = Options { effort: Effort::Thorough, offsets, ..lowering };
        // CUDA's cards have none of those.
        if device.is_opencl() {
            options = with_shortcomings(options, variant, call);
        }
        let bare = bare::Build::new(device, variant, options).expect("it has a driver")?;
        Ok(Self { bare, variant, offsets })
    }

    /// What comes of `call` on one of the kernels, which has the threads of `grid`.
    pub fn run(&self, kernel: &Kernel, call: &Call, grid: &Grid) -> kernite::Result<Outcome> {
        let argument = |parameter| self.argument(parameter, call, grid);
        let mut arguments = Vec::from_iter(kernel.parameters.iter().map(argument));
        // SAFETY: these are its arguments, and the variant is proved of this call.
        unsafe {
            self.bare.run(&kernel.entry, &mut arguments, [grid.size, grid.group], call.passes)
        }?;

        let mut outcome = Outcome { fields: call.fields.clone(), printed: Vec::new(), fault: None };
        for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
            let Argument::Memory(mut bytes) = argument else { continue };
            match *parameter {
                Parameter::Field(field) => {
                    outcome.fields[field] = bytes.split_off(self.offset(field))
                }
                Parameter::Fault => collect(Extra::Fault, self.variant, &bytes, &mut outcome),
                Parameter::Prints => collect(Extra::Prints, self.variant, &bytes, &mut outcome),
                _ => {}
            }
        }
        Ok(outcome)
    }

    fn argument(&self, parameter: &Parameter, call: &Call, grid: &Grid) -> Argument {
        use Argument::{Local, Memory, Value};
        let (variant, launch) = (self.variant, &call.launch(self.variant));
        let extra = |extra| supply(extra, variant, launch, grid);
        let input = |input: usize| launch.inputs[input].to_le_bytes();
        match *parameter {
            Parameter::Field(field) => {
                Memory([&vec![0; self.offset(field)], &call.fields[field][..]].concat())
            }
            Parameter::Table(ref bytes) => Memory(bytes.to_vec()),
            Parameter::Inputs(ref inputs) => {
                Memory(inputs.iter().copied().flat_map(input).collect())
            }
            Parameter::Fault => Memory(extra(Extra::Fault)),
            Parameter::Prints => Memory(extra(Extra::Prints)),
            Parameter::Offset(field) => Value((self.offset(field) as u64).to_le_bytes().into()),
            Parameter::Input(position, ty) => Value(input(position)[..ty.size()].into()),
            Parameter::Launch => Value(extra(Extra::Launch)),
            Parameter::Padded => Value(extra(Extra::Padded)),
            Parameter::Factor => Value(extra(Extra::Factor)),
            Parameter::GroupLen(memory) => Value(extra(Extra::GroupLen(memory))),
            Parameter::GroupMemory(memory) => {
                Local(interface::local_bytes(variant, memory, launch) as usize)
            }
            Parameter::Scratch => {
                Local(launch.group.iter().product::<usize>() * interface::SCRATCH_BYTES)
            }
            Parameter::Pass => Argument::Pass,
        }
    }

    fn offset(&self, field: usize) -> usize {
        let field = &self.variant.fields[field];
        match (self.offsets, field.kind) {
            (Offsets::None, _) | (_, FieldKind::Value) => 0,
            (Offsets::Aligned, _) => Offsets::ALIGNMENT,
            (Offsets::Any, _) => field.element.size(),
        }
    }
}
