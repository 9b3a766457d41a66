//! The copies of a `Buffer` other than the host's.

use crate::backend::opencl::{Allocation, Device, Owner, Pinner};
use kernite_profile::recording::Account;
use std::sync::Arc;

pub(super) struct Copies {
    /// The bytes of every element, if they are known to be alike. Padding is zeroes.
    pub repeated: Option<Box<[u8]>>,
    /// Of the host's copy.
    pub pinner: Pinner,
    /// Of the kernel that last wrote on a device. Downloads outside any call are booked to it.
    pub writer: Option<Account>,
    devices: Vec<DeviceCopy>,
}

/// A stale copy keeps its memory for the next upload.
pub(super) struct DeviceCopy {
    pub device: &'static Device,
    pub memory: Arc<Allocation>,
    pub is_current: bool,
}

impl Copies {
    /// `owner` keeps the host's copy allocated.
    pub fn new(owner: Owner) -> Self {
        Self { repeated: None, pinner: Pinner::new(owner), writer: None, devices: Vec::new() }
    }

    pub fn on(&mut self, device: &Device) -> Option<&mut DeviceCopy> {
        self.devices.iter_mut().find(|copy| copy.device.index == device.index)
    }

    pub fn current(&self) -> Option<&DeviceCopy> {
        self.devices.iter().find(|copy| copy.is_current)
    }

    /// Adds a stale copy.
    pub fn add(&mut self, device: &'static Device, memory: Arc<Allocation>) {
        self.devices.push(DeviceCopy { device, memory, is_current: false });
    }

    /// Forgets the copy on `device`. Its memory is never used again, because a command that the
    /// driver has lost track of may still write to it.
    pub fn abandon(&mut self, device: &Device) {
        self.devices.retain(|copy| copy.device.index != device.index);
    }

    /// Leaves only the copy on `device` current.
    #[inline]
    pub fn keep_only(&mut self, device: Option<&Device>) {
        self.repeated = None;
        for copy in &mut self.devices {
            copy.is_current = device.is_some_and(|device| device.index == copy.device.index);
        }
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        for DeviceCopy { device, memory, .. } in self.devices.drain(..) {
            Arc::into_inner(memory).into_iter().for_each(|memory| device.recycle(memory));
        }
    }
}
