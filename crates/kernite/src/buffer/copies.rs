//! The copies of a `Buffer` other than the host's.

use crate::gpu::device::{Allocation, Gpu, Pinner};
use crate::memory::Pattern;
use kernite_profile::recording::Account;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Copies {
    /// Every element, if they are known to be alike.
    pub repeated: Option<Pattern>,
    /// Of the host's copy.
    pub pinner: Pinner,
    /// Of the kernel that last wrote on a device. Downloads outside any call are booked to it.
    pub writer: Option<Account>,
    devices: Vec<DeviceCopy>,
}

/// A stale copy keeps its memory for the next upload.
pub(super) struct DeviceCopy {
    pub gpu: &'static Gpu,
    pub memory: Arc<Allocation>,
    pub is_current: bool,
}

impl Copies {
    pub fn on(&mut self, gpu: &Gpu) -> Option<&mut DeviceCopy> {
        self.devices.iter_mut().find(|copy| copy.gpu == gpu)
    }

    pub fn current(&self) -> Option<&DeviceCopy> {
        self.devices.iter().find(|copy| copy.is_current)
    }

    /// Adds a stale copy.
    pub fn add(&mut self, gpu: &'static Gpu, memory: Arc<Allocation>) {
        self.devices.push(DeviceCopy { gpu, memory, is_current: false });
    }

    /// Forgets the copy on `gpu`. Its memory is never used again, because a command that the
    /// driver has lost track of may still write to it.
    pub fn abandon(&mut self, gpu: &Gpu) {
        self.devices.retain(|copy| copy.gpu != gpu);
    }

    /// Leaves only the copy on `gpu` current.
    #[inline]
    pub fn keep_only(&mut self, gpu: Option<&Gpu>) {
        self.repeated = None;
        for copy in &mut self.devices {
            copy.is_current = gpu == Some(copy.gpu);
        }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for DeviceCopy { gpu, memory, .. } in self.devices.drain(..) {
            Arc::into_inner(memory).into_iter().for_each(|memory| gpu.recycle(memory));
        }
    }
}
