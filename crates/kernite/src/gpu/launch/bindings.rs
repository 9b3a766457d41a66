//! The device memory of a call's fields, and their way there and back.
//!
//! The caller's slices change only in the download, after every pass has succeeded. A `Buffer`
//! changes in place, so a failure spoils its copy on the device; it is intact if it has another.

use super::plan::{Plan, Role};
use crate::arguments::{Arguments, Data, DataMut};
use crate::buffer::Fill;
use crate::gpu::device::{Allocation, Backlog, CommandQueue, Gpu, Ticket, staging};
use crate::memory::Source;
use crate::recorder::{Recorder, stage};
use crate::{Error, ErrorKind, Result};
use kernite_ir::{Field, Offsets};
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
    Temporary(Arc<Allocation>),
    /// A `Buffer`'s own.
    Resident(Arc<Allocation>),
    /// For a kernel that takes no offsets: memory for this call, and the `Buffer` that it copies.
    Excerpt(Allocation, Arc<Allocation>),
}

/// Refuses fields that are too large for the device, of those at the positions that `is_used`.
pub(super) fn fit(
    gpu: &Gpu,
    arguments: &Arguments<'_>,
    is_used: impl Fn(usize) -> bool,
) -> Result<()> {
    let (mut all, limit) = (0_usize, gpu.properties.global_memory);
    let fields = arguments.blueprint().fields.iter().enumerate().filter(|(at, _)| is_used(*at));
    let sizes = fields.map(|(at, field)| (field, arguments.get(at).len() * field.element.size()));
    for (field, bytes) in sizes {
        gpu.properties.fit_allocation(bytes).map_err(|error| of_field(error, field))?;
        all = all.saturating_add(bytes);
    }
    if all > limit {
        let cause = format!("{all} bytes of data are more than the device's {limit} bytes");
        return Err(Error::new(ErrorKind::OutOfMemory, cause));
    }
    Ok(())
}

impl<'a, 'k> Bindings<'a, 'k> {
    pub fn allocate(
        gpu: &'static Gpu,
        arguments: &'a mut Arguments<'k>,
        plan: &'a Plan,
    ) -> Result<Self> {
        fit(gpu, arguments, |field| plan.roles[field].is_some())?;
        let fields = arguments.blueprint().fields.iter().zip(arguments.iter()).zip(&plan.roles);
        let bind = |field: &Field, data: Data<'_>| {
            let memory = match data {
                Data::Host(host) => {
                    gpu.allocate(host.bytes().len()).map(Arc::new).map(Memory::Temporary)
                }
                Data::Resident(storage, ref part) => storage.memory_on(gpu).and_then(|whole| {
                    Ok(match Offsets::allowing(data.offset()) <= plan.offsets {
                        true => Memory::Resident(whole),
                        false => Memory::Excerpt(gpu.allocate(storage.bytes(part.len()))?, whole),
                    })
                }),
            };
            memory.map_err(|error| of_field(error, field))
        };
        let memories =
            fields.map(|((field, data), role)| role.map(|_| bind(field, data)).transpose());
        let memories = memories.collect::<Result<_>>()?;
        Ok(Self { arguments, plan, memories })
    }

    pub fn plan(&self) -> &'a Plan {
        self.plan
    }

    /// The device memory of a field that has a role.
    pub fn memory(&self, field: usize) -> &Allocation {
        match self.memories[field].as_ref().expect("a field that is a parameter has a role") {
            Memory::Temporary(memory) | Memory::Resident(memory) => memory,
            Memory::Excerpt(memory, _) => memory,
        }
    }

    /// The bytes by which a field starts after its memory.
    pub fn offset(&self, field: usize) -> usize {
        self.arguments.get(field).offset()
    }

    /// The bytes of a by-value field.
    pub fn value(&self, field: usize) -> Source<'_> {
        match self.arguments.get(field) {
            Data::Host(value) => value.bytes(),
            Data::Resident(..) => unreachable!("a `Buffer` is no by-value field"),
        }
    }

    /// Waits for queued work that conflicts with the call, unless that is in the backlog `own`.
    pub fn await_others(&self, own: Option<&Arc<Backlog>>) -> Result<()> {
        for (index, _) in self.fields(|_| true) {
            match (self.arguments.get(index), self.plan.roles[index]) {
                (Data::Resident(storage, _), Some(Role { written: true, .. })) => {
                    storage.await_all(own)?;
                }
                (Data::Resident(storage, _), _) => storage.await_writes(own)?,
                (Data::Host(_), _) => {}
            }
        }
        Ok(())
    }

    /// Uploads what the kernel needs.
    pub fn upload(&self, queue: &mut CommandQueue, recorder: &mut Recorder) -> Result<()> {
        let _span = stage!("upload");
        let mut needed = self.fields(|role| role.needs_contents);
        needed.try_for_each(|(index, _)| self.upload_field(index, queue, recorder))
    }

    fn upload_field(
        &self,
        index: usize,
        queue: &mut CommandQueue,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let name = &self.arguments.blueprint().fields[index].name;
        match (self.arguments.get(index), &self.memories[index]) {
            (Data::Host(from), Some(Memory::Temporary(to))) => {
                staging::upload(queue, recorder, name, from.bytes(), to.at(0))
            }
            (Data::Resident(storage, part), Some(Memory::Resident(memory))) => {
                storage.upload(queue, recorder, name, (memory, part))
            }
            (Data::Resident(storage, part), Some(Memory::Excerpt(excerpt, whole))) => {
                let (from, bytes) =
                    (whole.at(storage.bytes(part.start)), storage.bytes(part.len()));
                storage.upload(queue, recorder, name, (whole, part))?;
                queue.copy(recorder, [from, excerpt.at(0)], bytes)
            }
            _ => unreachable!("a field with a role has memory of its own sort"),
        }
    }

    /// Whether the call can end before its launches do.
    pub fn can_stay_behind(&self) -> bool {
        self.memories.iter().zip(&self.plan.roles).all(|(memory, role)| match memory {
            Some(Memory::Temporary(_)) => role.is_some_and(|role| !role.written),
            Some(Memory::Excerpt(..)) => false,
            Some(Memory::Resident(_)) | None => true,
        })
    }

    /// As [`Self::upload`], for launches in a backlog. It gives the fills that are left to that,
    /// since they would have to wait for it.
    pub fn upload_ahead(
        &mut self,
        gpu: &'static Gpu,
        recorder: &mut Recorder,
    ) -> Result<Vec<(usize, Fill)>> {
        let (mut fills, mut queue) = (Vec::new(), None);
        for (index, _) in self.fields(|role| role.needs_contents) {
            if let (Data::Resident(storage, part), Some(Memory::Resident(memory))) =
                (self.arguments.get(index), &self.memories[index])
                && storage.is_in(gpu, memory, &part)
            {
                continue;
            }
            if self.plan.roles[index].is_some_and(|role| role.written)
                && let DataMut::Resident(storage, part) = self.arguments.get_mut(index)
                && let Some(missing) = storage.missing_fillers(gpu, &part)
            {
                fills.extend(missing.into_iter().map(|fill| (index, fill)));
                continue;
            }
            let (_span, open) = (stage!("upload"), || CommandQueue::open(gpu, recorder));
            let own = queue.take().map_or_else(open, Ok)?;
            self.upload_field(index, queue.insert(own), recorder)?;
        }
        queue.map_or(Ok(()), |mut queue| queue.wait(recorder)).map(|()| fills)
    }

    /// A share in each memory, for as long as launches that stay behind use it.
    pub fn shares(&self) -> Vec<Arc<Allocation>> {
        let share = |memory: &Memory| match memory {
            Memory::Temporary(it) | Memory::Resident(it) | Memory::Excerpt(_, it) => it.clone(),
        };
        self.memories.iter().flatten().map(share).collect()
    }

    /// Tells the `Buffer`s that the job of `ticket` will use them.
    pub fn leave_to(self, gpu: &Gpu, ticket: &Ticket) {
        for (index, _) in self.fields(|role| !role.written) {
            if let Data::Resident(storage, _) = self.arguments.get(index) {
                storage.note_reading(ticket.clone());
            }
        }
        for (index, _) in self.fields(|role| role.written) {
            if let DataMut::Resident(storage, part) = self.arguments.get_mut(index) {
                storage.written_on(gpu, &part, Some(ticket.clone()));
            }
        }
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
                return Err(if queue.has_launched() {
                    self.discard(queue.gpu, error)
                } else {
                    error
                });
            }
            whole => whole,
        };
        for (index, _) in self.fields(|role| role.written) {
            let DataMut::Resident(storage, part) = self.arguments.get_mut(index) else { continue };
            if let Some(Memory::Excerpt(excerpt, whole)) = &self.memories[index] {
                let (to, bytes) = (whole.at(storage.bytes(part.start)), storage.bytes(part.len()));
                let copied = queue.copy(recorder, [excerpt.at(0), to], bytes);
                if let Err(error) = copied.and_then(|()| queue.wait(recorder)) {
                    return Err(self.discard(queue.gpu, error).having_touched_data());
                }
            }
            storage.written_on(queue.gpu, &part, None);
        }
        self.download(queue, recorder).map_err(Error::having_touched_data)?;
        for memory in self.memories.into_iter().flatten() {
            match memory {
                Memory::Temporary(memory) => queue.gpu.release(memory),
                Memory::Excerpt(memory, _) => queue.gpu.recycle(memory),
                Memory::Resident(_) => {}
            }
        }
        outcome
    }

    /// Gives up what launches that ended in `error` have written.
    pub fn discard(&mut self, gpu: &Gpu, mut error: Error) -> Error {
        for (index, field) in self.fields(|role| role.written) {
            let DataMut::Resident(storage, part) = self.arguments.get_mut(index) else { continue };
            if error.kind() == ErrorKind::KernelFault {
                storage.faulted_on(gpu, &part);
            } else if storage.abandon(gpu) {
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
