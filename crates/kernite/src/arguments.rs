//! The data of a kernel's fields, for the length of one call.
//!
//! The kernel stays mutably borrowed meanwhile, and each field is lent out as its type allows.
#![allow(unsafe_code)]

use crate::blueprint::Blueprint;
use crate::buffer::Storage;
use crate::memory::{Elements, ElementsMut};
use crate::recorder::Recorder;
use crate::{Error, ErrorKind, KernelArgs, NdRange, Result, Subgroup};
use kernite_ir::{FieldKind, Launch, Scalar};
use kernite_lang::args::Argument;
use std::ops::Range;

/// One argument for each of the blueprint's fields.
pub(crate) struct Arguments<'a> {
    blueprint: &'static Blueprint,
    fields: Vec<Argument<'a>>,
}

/// Where the elements of one field are.
#[derive(Clone)]
pub(crate) enum Data<'a> {
    /// In the caller's memory.
    Host(Elements<'a>),
    /// In this part of a `Buffer`.
    Resident(&'a Storage, Range<usize>),
}

/// The same, of a field that the kernel may write to.
pub(crate) enum DataMut<'a> {
    Host(ElementsMut<'a>),
    Resident(&'a mut Storage, Range<usize>),
}

impl Data<'_> {
    /// The bytes of its `Buffer` that come before it.
    pub fn offset(&self) -> usize {
        match self {
            Self::Host(_) => 0,
            Self::Resident(storage, part) => storage.bytes(part.start),
        }
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        match self {
            Self::Host(elements) => elements.len(),
            Self::Resident(_, part) => part.len(),
        }
    }
}

const ONLY_BUFFERS: &str = "only a `Buffer` is resident";

impl<'a> Arguments<'a> {
    /// # Panics
    /// If `blueprint` is not that of `K`.
    pub fn of<K: KernelArgs>(blueprint: &'static Blueprint, kernel: &'a mut K) -> Self {
        assert!(blueprint.describes::<K>());
        Self { blueprint, fields: kernite_lang::args::arguments(kernel) }
    }

    pub fn blueprint(&self) -> &'static Blueprint {
        self.blueprint
    }

    pub fn get(&self, field: usize) -> Data<'_> {
        match &self.fields[field] {
            &Argument::Host { start, len } => {
                let layout = &self.blueprint.fields[field].element;
                // SAFETY: `KernelArgs` promises that they are the field's, which is borrowed.
                Data::Host(unsafe { Elements::new(start, len, layout, None) })
            }
            Argument::Local(_) => {
                let layout = &self.blueprint.fields[field].element;
                // SAFETY: there are no elements.
                Data::Host(unsafe {
                    Elements::new(std::ptr::dangling_mut::<u64>().cast(), 0, layout, None)
                })
            }
            Argument::Resident(any, part) => {
                Data::Resident(any.downcast_ref().expect(ONLY_BUFFERS), part.clone())
            }
            Argument::ResidentMut(any, part) => {
                Data::Resident(any.downcast_ref().expect(ONLY_BUFFERS), part.clone())
            }
        }
    }

    /// # Panics
    /// If the field is not exclusive.
    pub fn get_mut(&mut self, field: usize) -> DataMut<'_> {
        let described = &self.blueprint.fields[field];
        match (&mut self.fields[field], described.kind) {
            (&mut Argument::Host { start, len }, FieldKind::Exclusive) => {
                let layout = &described.element;
                // SAFETY: as in `get`. An exclusive field is writable, and overlaps no other.
                DataMut::Host(unsafe { ElementsMut::new(Elements::new(start, len, layout, None)) })
            }
            (Argument::ResidentMut(any, part), _) => {
                DataMut::Resident(any.downcast_mut().expect(ONLY_BUFFERS), part.clone())
            }
            _ => panic!("the field `{}` cannot be written to", described.name),
        }
    }

    /// The group memory that a field stands for.
    pub fn local_bytes(&self, field: usize) -> usize {
        let Argument::Local(len) = self.fields[field] else { return 0 };
        len.saturating_mul(self.blueprint.fields[field].element.size())
    }

    pub fn iter(&self) -> impl Iterator<Item = Data<'_>> {
        (0..self.fields.len()).map(|field| self.get(field))
    }

    /// The sizes and inputs of this call, for the blueprint's translation.
    pub fn launch(&self, range: &NdRange, recorder: &mut Recorder) -> Result<Launch> {
        let program = &self.blueprint.translation(recorder)?.program;
        if program.uses_groups && range.group.is_none() {
            let cause =
                "it uses groups, so its range needs a group size: `NdRange::new(..).group(..)`";
            return Err(Error::new(ErrorKind::InvalidRange, cause));
        }
        let items = range.group_size().into_iter().fold(1, usize::saturating_mul);
        if program.uses_warps && !items.is_multiple_of(Subgroup::SIZE) {
            let cause = format!(
                "it uses sub-groups, so its group needs a multiple of {} items, not {items}",
                Subgroup::SIZE
            );
            return Err(Error::new(ErrorKind::InvalidRange, cause));
        }
        let read = |field: usize, offset: usize, ty: Scalar| {
            let Data::Host(value) = self.get(field) else {
                unreachable!("an input is part of a by-value field");
            };
            // An `Option` that is `None`.
            if value.len() == 0 {
                return 0;
            }
            let bytes = value.bytes().slice(offset..offset + ty.size());
            // SAFETY: the bytes lie within the field, and are a scalar of its layout, not padding.
            ty.read(unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) })
        };
        let lens = self.iter().map(Data::len).collect();
        let launch = Launch::new(program, range.size, range.group_size(), range.passes, lens, read);
        Ok(if range.has_offset() { launch.starting_at(program, range.origin) } else { launch })
    }
}
