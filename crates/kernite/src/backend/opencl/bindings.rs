//! The device memory of a call's fields, and their way there and back.
//!
//! The caller's slices change only in the download, after every pass has succeeded. A `Buffer`
//! changes in place, so a failure spoils its copy on the device; it is intact if it has another.
#![allow(unsafe_code)]

use super::plan::{Plan, Role};
use super::{Allocation, Device, Queue, staging, validity};
use crate::arguments::{Arguments, Data};
use crate::backend::Storage;
use crate::blueprint::Blueprint;
use crate::call::{Call, stage};
use crate::{Error, ErrorKind, Result};
use kernite_ir::Field;
use std::sync::Arc;

/// One entry for each field; `None` if the kernel does not use it as memory.
pub(super) struct Bindings<'a>(Vec<Option<Binding<'a>>>);

struct Binding<'a> {
    field: &'static Field,
    role: Role,
    place: Place<'a>,
}

enum Place<'a> {
    /// The caller's memory, and device memory on loan for this call.
    Slice(*mut [u8], Allocation),
    Resident(&'a Storage, Arc<Allocation>),
}

impl<'a> Bindings<'a> {
    pub fn allocate(
        device: &'static Device,
        blueprint: &'static Blueprint,
        arguments: &'a Arguments<'_>,
        plan: &Plan,
    ) -> Result<Self> {
        let fields = || blueprint.fields.iter().zip(arguments.iter()).zip(&plan.roles);
        let used = fields().filter(|(_, role)| role.is_some());
        let sizes = used.map(|((field, data), _)| data.len() * field.element.size());
        let (bytes, limit) =
            (sizes.fold(0, usize::saturating_add), device.properties.global_memory);
        if bytes > limit {
            let cause = format!("{bytes} bytes of data are more than the device's {limit} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        let bind = |field: &'static Field, data, role| {
            let place = match data {
                Data::Host { start, len } => {
                    let host =
                        std::ptr::slice_from_raw_parts_mut(start, len * field.element.size());
                    device.allocate(host.len()).map(|memory| Place::Slice(host, memory))
                }
                Data::Resident(storage) => {
                    storage.memory_on(device).map(|memory| Place::Resident(storage, memory))
                }
            };
            let place =
                place.map_err(|error| error.context(format_args!("the field `{}`", field.name)))?;
            Ok(Binding { field, role, place })
        };
        let bindings = fields()
            .map(|((field, data), role)| role.map(|role| bind(field, data, role)).transpose());
        bindings.collect::<Result<_>>().map(Self)
    }

    /// The device memory of a field that has a role.
    pub fn memory(&self, field: usize) -> &Allocation {
        match &self.0[field].as_ref().expect("a field that is a parameter has a role").place {
            Place::Slice(_, memory) => memory,
            Place::Resident(_, memory) => memory,
        }
    }

    /// Uploads what the kernel needs.
    pub fn upload(&self, queue: &mut Queue, call: &mut Call<'_>) -> Result<()> {
        let _span = stage!("upload");
        for Binding { field, place, .. } in self.each(|role| role.needs_contents) {
            match place {
                // SAFETY: the arguments keep the memory borrowed.
                Place::Slice(host, memory) => unsafe {
                    staging::upload(queue, call, &field.name, *host, memory)?;
                },
                Place::Resident(storage, memory) => {
                    storage.upload(queue, call, &field.name, memory)?;
                }
            }
        }
        Ok(())
    }

    /// Hands the kernel's writes to the caller if the passes' `outcome` left them whole, and else
    /// discards them.
    pub fn finish(self, queue: &mut Queue, call: &mut Call<'_>, outcome: Result<()>) -> Result<()> {
        let outcome = match outcome {
            Err(error) if error.kind() != ErrorKind::Cancelled => {
                return Err(self.discard(queue, error));
            }
            whole => whole,
        };
        self.written_buffers().for_each(|(_, storage)| storage.written_on(queue.device));
        self.download(queue, call).map_err(Error::having_touched_data)?;
        for binding in self.0.into_iter().flatten() {
            if let Place::Slice(_, memory) = binding.place {
                queue.device.recycle(memory);
            }
        }
        outcome
    }

    fn discard(&self, queue: &Queue, mut error: Error) -> Error {
        for (name, storage) in self.written_buffers().filter(|_| queue.has_launched) {
            if error.kind() == ErrorKind::KernelFault {
                storage.faulted_on(queue.device);
            } else if !storage.abandon(queue.device) {
                error =
                    error.note(format!("the contents of `{name}` are lost")).having_touched_data();
            }
        }
        error
    }

    fn download(&self, queue: &mut Queue, call: &mut Call<'_>) -> Result<()> {
        let _span = stage!("download");
        let slices = || {
            self.each(|role| role.written).filter_map(|binding| match &binding.place {
                Place::Slice(host, memory) => Some((binding.field, *host, memory)),
                Place::Resident(..) => None,
            })
        };
        let started = slices().try_for_each(|(field, host, memory)| {
            // SAFETY: a written field is exclusive.
            unsafe { staging::download(queue, call, &field.name, memory, host) }
        });
        let mut result = started.and_then(|()| queue.wait(call)).map_err(|error| {
            let names: Vec<_> = slices().map(|(field, ..)| &*field.name).collect();
            error.context(format_args!("the download of `{}` broke off", names.join("`, `")))
        });
        // Even a download that broke off may have left invalid values.
        for (field, host, _) in slices() {
            // SAFETY: the field is exclusive, and no download outlasts its function.
            let restored = unsafe { validity::restore(&field.element, host) };
            result = result
                .and(restored.map_err(|e| e.context(format_args!("the field `{}`", field.name))));
        }
        result
    }

    fn written_buffers(&self) -> impl Iterator<Item = (&str, &Storage)> {
        self.each(|role| role.written).filter_map(|binding| match binding.place {
            Place::Resident(storage, _) => Some((&*binding.field.name, storage)),
            Place::Slice(..) => None,
        })
    }

    fn each(&self, wanted: fn(Role) -> bool) -> impl Iterator<Item = &Binding<'a>> {
        self.0.iter().flatten().filter(move |binding| wanted(binding.role))
    }
}
