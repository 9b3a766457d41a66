//! The data of a kernel's fields, for the length of one call.
#![allow(unsafe_code)]

use crate::backend::Storage;
use crate::blueprint::Translation;
use crate::{Error, ErrorKind, KernelArgs, NdRange, Result};
use kernite_ir::{Launch, Scalar};
use kernite_lang::args::Argument;
use std::any::Any;

/// One entry for each of the blueprint's fields. The kernel stays mutably borrowed meanwhile.
pub(crate) struct Arguments<'a>(Vec<Argument<'a>>);

/// Where the elements of one field are.
#[derive(Clone, Copy)]
pub(crate) enum Data<'a> {
    /// In the caller's memory, which may be written if the field is exclusive.
    Host { start: *mut u8, len: usize },
    /// In a `Buffer`.
    Resident(&'a Storage),
}

impl Data<'_> {
    /// The number of elements.
    pub fn len(self) -> usize {
        match self {
            Self::Host { len, .. } => len,
            Self::Resident(storage) => storage.len(),
        }
    }
}

impl<'a> Arguments<'a> {
    pub fn of<K: KernelArgs>(kernel: &'a mut K) -> Self {
        Self(kernite_lang::args::arguments(kernel))
    }

    pub fn get(&self, field: usize) -> Data<'_> {
        let resident: &dyn Any = match &self.0[field] {
            &Argument::Host { start, len } => return Data::Host { start, len },
            Argument::Resident(any) => *any,
            Argument::ResidentMut(any) => &**any,
        };
        Data::Resident(resident.downcast_ref().expect("only `Buffer` is resident"))
    }

    pub fn iter(&self) -> impl Iterator<Item = Data<'_>> {
        (0..self.0.len()).map(|field| self.get(field))
    }

    /// The sizes and inputs of this call. `translation` is that of the kernel's own type.
    pub fn launch(&self, translation: &Translation, range: &NdRange) -> Result<Launch> {
        let program = &translation.program;
        if program.uses_groups && range.group.is_none() {
            let cause =
                "it uses groups, so its range needs a group size: `NdRange::new(..).group(..)`";
            return Err(Error::new(ErrorKind::InvalidRange, cause));
        }
        let read = |field: usize, offset: usize, ty: Scalar| {
            let Data::Host { start, len: 1 } = self.get(field) else {
                unreachable!("an input is part of a by-value field");
            };
            assert!(offset + ty.size() <= program.fields[field].element.size());
            // SAFETY: the bytes lie within the field, and are a scalar of its layout, not padding.
            ty.read(unsafe { std::slice::from_raw_parts(start.add(offset), ty.size()) })
        };
        let lens = self.iter().map(Data::len).collect();
        Ok(Launch::new(program, range.size, range.group_size(), range.passes, lens, read))
    }
}
