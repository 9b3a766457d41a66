//! One specialised program, as a device has built it.

use super::entry_point::EntryPoint;
use crate::drivers::abi::{Parameter, Signature};
use crate::gpu::device::{Allocation, Gpu};
use crate::{DeviceKind, NdRange, Result};
use kernite_ir::{Coarsening, Launch, Program, Usage};
use std::sync::Arc;

/// A CPU's driver keeps the private arrays of a whole group on one thread's stack, and does not
/// check that they fit.
const CPU_STACK_BYTES: usize = 1 << 20;

pub(super) struct Variant {
    /// It has the texts of the messages.
    pub program: Program,
    pub usage: Usage,
    /// The kernel with a thread for each work-item, and then perhaps a coarse one.
    forms: Vec<Form>,
}

pub(super) struct Form {
    pub entry_point: Arc<EntryPoint>,
    /// Each with its memory, if it is a table.
    pub parameters: Vec<(Parameter, Option<Arc<Allocation>>)>,
    coarsening: Option<Coarsening>,
}

impl Variant {
    pub fn build(gpu: &Gpu, program: &Program) -> Result<Self> {
        let (module, signatures) = gpu.driver.compile(program)?;
        let with_table = |parameter| match &parameter {
            Parameter::Table(bytes) => {
                let table = Arc::new(gpu.allocate_with(bytes)?);
                Ok((parameter, Some(table)))
            }
            _ => Ok((parameter, None)),
        };
        let form = |Signature { entry, parameters, coarsening }| {
            let entry_point = Arc::new(EntryPoint::new(module.clone(), entry)?);
            let parameters = parameters.into_iter().map(with_table).collect::<Result<_>>()?;
            Ok(Form { entry_point, parameters, coarsening })
        };
        let forms = signatures.into_iter().map(form).collect::<Result<_>>()?;
        Ok(Self { program: program.clone(), usage: Usage::of(program), forms })
    }

    /// The form that suits `launch`, and the range of its threads.
    pub fn form(&self, launch: &Launch, mut range: NdRange) -> (&Form, NdRange) {
        let suits = |how: Coarsening| how.fits(launch) && how.pays(launch);
        let coarse = self.forms.iter().find(|form| form.coarsening.is_some_and(suits));
        let form = coarse.unwrap_or(&self.forms[0]);
        if let Some(Coarsening { dim, factor, .. }) = form.coarsening {
            range.size[dim] /= factor;
            range.group = range.group.filter(|_| self.program.uses_groups);
            range.group.iter_mut().for_each(|group| group[dim] /= factor);
        }
        (form, range)
    }

    /// The most threads in a group of `form`, for the user's `range`.
    pub fn max_items(&self, form: &Form, gpu: &Gpu, range: &NdRange) -> usize {
        let items = form.entry_point.max_items(gpu, range);
        match gpu.properties.info.kind() {
            DeviceKind::Cpu => items.min(CPU_STACK_BYTES / self.usage.private_bytes.max(1)).max(1),
            _ => items,
        }
    }
}
