//! The device memory of a call's fields, and their way there and back.
//!
//! The caller's slices change only in the download, after every pass has succeeded. A `Buffer`
//! changes in place, so a failure spoils its copy on the device; it is intact if it has another.

use super::plan::{Plan, Role};
use crate::arguments::{Arguments, Data, DataMut};
use crate::gpu::device::{Allocation, CommandQueue, Gpu, staging};
use crate::memory::Source;
use crate::recorder::{Recorder, stage};
use crate::{Error, ErrorKind, Result};
use kernite_ir::Field;
use std::sync::Arc;

/// The arguments of a call, each with the device memory that its plan needs for it.
pub(super) struct Bindings<'a, 'k> {
    arguments: &'a mut Arguments<'k>,
    plan: &'a Plan,
    /// One for each field; `None` if it has no role.
    memories: Vec<Option<Memory>>,
}

enum Memory {
    /// Of a field in the caller's memory, for this call only.
    Temporary(Allocation),
    /// A `Buffer`'s own.
    Resident(Arc<Allocation>),
}

impl<'a, 'k> Bindings<'a, 'k> {
    pub fn allocate(
        gpu: &'static Gpu,
        arguments: &'a mut Arguments<'k>,
        plan: &'a Plan,
    ) -> Result<Self> {
        let fields = || arguments.blueprint().fields.iter().zip(arguments.iter()).zip(&plan.roles);
        let used = fields().filter(|(_, role)| role.is_some());
        let sizes = used.map(|((field, data), _)| data.len() * field.element.size());
        let (bytes, limit) = (sizes.fold(0, usize::saturating_add), gpu.properties.global_memory);
        if bytes > limit {
            let cause = format!("{bytes} bytes of data are more than the device's {limit} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        let bind = |field: &Field, data| {
            let memory = match data {
                Data::Host(elements) => gpu.allocate(elements.bytes().len()).map(Memory::Temporary),
                Data::Resident(storage) => storage.memory_on(gpu).map(Memory::Resident),
            };
            memory.map_err(|error| of_field(error, field))
        };
        let memories =
            fields().map(|((field, data), role)| role.map(|_| bind(field, data)).transpose());
        let memories = memories.collect::<Result<_>>()?;
        Ok(Self { arguments, plan, memories })
    }

    pub fn plan(&self) -> &'a Plan {
        self.plan
    }

    /// The device memory of a field that has a role.
    pub fn memory(&self, field: usize) -> &Allocation {
        match self.memories[field].as_ref().expect("a field that is a parameter has a role") {
            Memory::Temporary(memory) => memory,
            Memory::Resident(memory) => memory,
        }
    }

    /// The bytes of a by-value field.
    pub fn value(&self, field: usize) -> Source<'_> {
        match self.arguments.get(field) {
            Data::Host(value) => value.bytes(),
            Data::Resident(_) => unreachable!("a `Buffer` is no by-value field"),
        }
    }

    /// Uploads what the kernel needs.
    pub fn upload(&self, queue: &mut CommandQueue, recorder: &mut Recorder) -> Result<()> {
        let _span = stage!("upload");
        for (index, field) in self.fields(|role| role.needs_contents) {
            match (self.arguments.get(index), &self.memories[index]) {
                (Data::Host(from), Some(Memory::Temporary(to))) => {
                    staging::upload(queue, recorder, &field.name, from.bytes(), to.at(0))?;
                }
                (Data::Resident(storage), Some(Memory::Resident(memory))) => {
                    storage.upload(queue, recorder, &field.name, memory)?;
                }
                _ => unreachable!("a field with a role has memory of its own sort"),
            }
        }
        Ok(())
    }

    /// Hands the kernel's writes to the caller if the passes' `outcome` left them whole, and else
    /// discards them.
    pub fn finish(
        mut self,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
        outcome: Result<()>,
    ) -> Result<()> {
        let outcome = match outcome {
            Err(error) if error.kind() != ErrorKind::Cancelled => {
                return Err(self.discard(queue, error));
            }
            whole => whole,
        };
        for (index, _) in self.fields(|role| role.written) {
            if let DataMut::Resident(storage) = self.arguments.get_mut(index) {
                storage.written_on(queue.gpu);
            }
        }
        self.download(queue, recorder).map_err(Error::having_touched_data)?;
        for memory in self.memories.into_iter().flatten() {
            if let Memory::Temporary(memory) = memory {
                queue.gpu.recycle(memory);
            }
        }
        outcome
    }

    fn discard(&mut self, queue: &CommandQueue, mut error: Error) -> Error {
        for (index, field) in self.fields(|role| role.written).filter(|_| queue.has_launched()) {
            let DataMut::Resident(storage) = self.arguments.get_mut(index) else { continue };
            if error.kind() == ErrorKind::KernelFault {
                storage.faulted_on(queue.gpu);
                continue;
            }
            storage.abandon(queue.gpu);
            if storage.is_lost() {
                let note = format!("the contents of `{}` are lost", field.name);
                error = error.note(note).having_touched_data();
            }
        }
        error
    }

    fn download(&mut self, queue: &mut CommandQueue, recorder: &mut Recorder) -> Result<()> {
        let (_span, mut fault) = (stage!("download"), None);
        let started = self.fields(|role| role.written).try_for_each(|(index, field)| {
            if let (DataMut::Host(to), Some(Memory::Temporary(from))) =
                (self.arguments.get_mut(index), &self.memories[index])
                && let Some(invalid) = to.overwrite(|to| {
                    staging::download(queue, recorder, &field.name, from.at(0), to)
                })?
            {
                fault.get_or_insert_with(|| of_field(invalid.into(), field));
            }
            Ok(())
        });
        started.and_then(|()| queue.wait(recorder)).map_err(|error| self.broke_off(error))?;
        fault.map_or(Ok(()), Err)
    }

    fn broke_off(&self, error: Error) -> Error {
        let is_slice = |&(index, _): &_| matches!(self.arguments.get(index), Data::Host(_));
        let slices = self.fields(|role| role.written).filter(is_slice);
        let names: Vec<_> = slices.map(|(_, field)| &*field.name).collect();
        error.context(format_args!("the download of `{}` broke off", names.join("`, `")))
    }

    /// The fields whose role is `wanted`, with their positions.
    fn fields(
        &self,
        wanted: fn(Role) -> bool,
    ) -> impl Iterator<Item = (usize, &'static Field)> + use<'a> {
        let (fields, roles) = (&self.arguments.blueprint().fields, &self.plan.roles);
        fields.iter().enumerate().filter(move |&(index, _)| roles[index].is_some_and(wanted))
    }
}

fn of_field(error: Error, field: &Field) -> Error {
    error.context(format_args!("the field `{}`", field.name))
}
