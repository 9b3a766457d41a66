//! PTX that has been assembled for one card, its kernels, and their launches.

use super::api::{Api, Handle, KernelNode, call};
use super::context::Context;
use super::memory::Memory;
use crate::drivers::{Argument, Function, Grid, GroupLimits, Module};
use crate::{Error, ErrorKind, Result};
use kernite_ir::{Offsets, ptx};
use std::any::Any;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, without_provenance, without_provenance_mut};
use std::sync::Arc;

/// The most groups of one launch, in each dimension.
const MAX_GROUPS: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

pub(super) struct Assembly(Arc<Loaded>);

struct Loaded {
    context: Arc<Context>,
    handle: Handle,
}

pub(super) struct Kernel {
    module: Arc<Loaded>,
    handle: Handle,
    arguments: Vec<Slot>,
}

#[derive(Clone, Copy)]
enum Slot {
    Word(u64),
    /// This many bytes of group memory. The kernel gets their offset.
    Local(usize),
}

/// A launch with its own copy of the arguments.
#[derive(Clone, Default)]
pub(super) struct Launch {
    /// Keeps the function's handle from being used for another.
    function: Option<(Arc<Loaded>, Handle)>,
    groups: [u32; 3],
    threads: [u32; 3],
    shared_bytes: u32,
    words: Vec<u64>,
}

impl Assembly {
    pub fn new(context: &Arc<Context>, text: &str) -> Result<Self> {
        const ERROR_LOG_AND_ITS_SIZE: [u32; 2] = [5, 6];
        let (text, mut handle, mut log) = (c_string(text)?, Handle::NULL, [0_u8; 4096]);
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(log.len() - 1)];
        // SAFETY: each option has a value, and the log keeps its last zero.
        let loaded = context.enter(|api| unsafe {
            let (options, values) = (ERROR_LOG_AND_ITS_SIZE.as_ptr(), values.as_mut_ptr());
            call!(api, cuModuleLoadDataEx(&mut handle, text.as_ptr(), 2, options, values))
        });
        match (
            loaded,
            CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().trim(),
        ) {
            (Ok(()), _) => Ok(Self(Arc::new(Loaded { context: context.clone(), handle }))),
            (Err(error), "") => Err(error),
            (Err(error), log) => Err(error.note(log)),
        }
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error))
}

impl Module for Assembly {
    fn function(&self, name: &str) -> Result<Box<dyn Function>> {
        let (module, name, mut handle) = (self.0.clone(), c_string(name)?, Handle::NULL);
        // SAFETY: the module is live.
        module.context.enter(|api| unsafe {
            call!(api, cuModuleGetFunction(&mut handle, module.handle, name.as_ptr()))
        })?;
        Ok(Box::new(Kernel { module, handle, arguments: Vec::new() }))
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: no kernel of it is left.
        self.context.release(|api| unsafe { call!(api, cuModuleUnload(self.handle)) });
    }
}

impl Function for Kernel {
    fn group_limits(&self) -> Result<GroupLimits> {
        const MAX_THREADS: u32 = 0;
        let mut threads = 0;
        // SAFETY: the function is live.
        self.module.context.enter(|api| unsafe {
            call!(api, cuFuncGetAttribute(&mut threads, MAX_THREADS, self.handle))
        })?;
        Ok(GroupLimits { certain: threads as usize, possible: threads as usize })
    }

    unsafe fn set(&mut self, index: usize, argument: Argument<'_>) -> Result<()> {
        let slot = match argument {
            Argument::Value(bytes) => {
                let mut word = [0; size_of::<u64>()];
                let low = &mut word[..bytes.len()];
                // SAFETY: only hand-written OpenCL C takes a value that may have padding.
                unsafe { low.as_mut_ptr().copy_from(bytes.as_ptr().cast(), low.len()) };
                Slot::Word(u64::from_le_bytes(word))
            }
            Argument::Memory(memory) => Slot::Word(Memory::address((memory, 0), 0)?),
            Argument::Local(bytes) => Slot::Local(bytes),
        };
        self.arguments.resize(self.arguments.len().max(index + 1), Slot::Word(0));
        self.arguments[index] = slot;
        Ok(())
    }
}

impl Launch {
    /// Becomes each of the launches that cover `grid` in turn, and is given to `start`.
    pub fn each(
        &mut self,
        function: &dyn Function,
        grid: &Grid,
        mut start: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let kernel: &Kernel =
            (function as &dyn Any).downcast_ref().expect("the function is CUDA's");
        let group = grid.group.expect("only hand-written OpenCL C leaves its group to the driver");
        self.bind(kernel, group);
        let all = [0, 1, 2].map(|dim| grid.size[dim] / group[dim]);
        let starts = |dim: usize| (0..all[dim]).step_by(MAX_GROUPS[dim]);
        for z in starts(2) {
            for y in starts(1) {
                for first in starts(0).map(|x| [x, y, z]) {
                    let origin = [0, 1, 2].map(|dim| grid.origin[dim] + first[dim] * group[dim]);
                    self.words[..ptx::PRELUDE.len()].copy_from_slice(&ptx::prelude(origin, group));
                    self.groups =
                        [0, 1, 2].map(|dim| (all[dim] - first[dim]).min(MAX_GROUPS[dim]) as u32);
                    start(self)?;
                }
            }
        }
        Ok(())
    }

    fn bind(&mut self, kernel: &Kernel, group: [usize; 3]) {
        if self.handle() != kernel.handle {
            self.function = Some((kernel.module.clone(), kernel.handle));
        }
        let mut shared_bytes = 0_usize;
        self.words.resize(ptx::PRELUDE.len(), 0);
        self.words.extend(kernel.arguments.iter().map(|slot| match *slot {
            Slot::Word(word) => word,
            Slot::Local(bytes) => {
                let offset = shared_bytes.next_multiple_of(Offsets::ALIGNMENT);
                shared_bytes = offset + bytes;
                offset as u64
            }
        }));
        (self.threads, self.shared_bytes) = (group.map(|side| side as u32), shared_bytes as u32);
    }

    fn handle(&self) -> Handle {
        self.function.as_ref().map_or(Handle::NULL, |(_, handle)| *handle)
    }

    /// Lends it in the driver's form.
    pub fn as_node<T>(&self, borrow: impl FnOnce(&KernelNode) -> T) -> T {
        let bytes = size_of_val(&self.words[..]);
        let [words_follow, size_follows] = [1, 2].map(without_provenance::<c_void>);
        let extra = [
            words_follow,
            self.words.as_ptr().cast(),
            size_follows,
            (&raw const bytes).cast(),
            null(),
        ];
        let Self { groups, threads, shared_bytes, .. } = *self;
        let (function, parameters, extra) = (self.handle(), null(), extra.as_ptr());
        borrow(&KernelNode { function, groups, threads, shared_bytes, parameters, extra })
    }

    /// # Safety
    /// As [`crate::drivers::Stream::launch`]. The stream is live, and its context current.
    pub unsafe fn start(&self, api: &Api, stream: Handle) -> Result<()> {
        self.as_node(|&KernelNode { function, shared_bytes, parameters, extra, .. }| {
            let ([x, y, z], [i, j, k]) = (self.groups, self.threads);
            // SAFETY: as the caller promises, and the driver copies the arguments.
            unsafe {
                call!(
                    api,
                    cuLaunchKernel(
                        function,
                        x,
                        y,
                        z,
                        i,
                        j,
                        k,
                        shared_bytes,
                        stream,
                        parameters,
                        extra
                    )
                )
            }
        })
    }
}

impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        let shape = |it: &Self| (it.handle(), it.groups, it.threads, it.shared_bytes);
        shape(self) == shape(other) && self.words == other.words
    }
}
