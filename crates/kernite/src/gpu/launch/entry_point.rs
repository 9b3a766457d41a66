//! A kernel that has been built for one device, and the function objects that calls reuse.

use crate::drivers::{Function, GroupLimits, Module};
use crate::gpu::device::{Allocation, Gpu};
use crate::process::exit;
use crate::{NdRange, Result};
use parking_lot::Mutex;
use std::sync::{Arc, Once};

const MAX_IDLE_INSTANCES: usize = 16;

pub(super) struct EntryPoint {
    module: Arc<dyn Module>,
    name: String,
    limits: GroupLimits,
    idle: Mutex<Vec<Instance>>,
    first_pass: Once,
}

/// A function holds its arguments, so each call that is under way has one to itself.
pub(super) struct Instance {
    pub function: Box<dyn Function>,
    /// A fault buffer that is still all zeroes, which saves the next call clearing one.
    pub fault: Option<Allocation>,
    /// What each argument was last set to, if a number can stand for that.
    pub arguments: Vec<Option<u64>>,
}

impl EntryPoint {
    pub fn new(module: Arc<dyn Module>, name: String) -> Result<Self> {
        let first = Instance::new(module.function(&name)?);
        let limits = first.function.group_limits()?;
        Ok(Self { module, name, limits, idle: Mutex::new(vec![first]), first_pass: Once::new() })
    }

    /// The most items in a group for `range`. A group that the user chose is refused only if it is
    /// sure to fail.
    pub fn max_items(&self, gpu: &Gpu, range: &NdRange) -> usize {
        let items = if range.group.is_some() { self.limits.possible } else { self.limits.certain };
        items.min(gpu.properties.max_threads)
    }

    /// Called when a pass is over. A build is not finished before: PoCL compiles at the first launch.
    pub fn note_pass(&self) {
        self.first_pass.call_once(exit::overtake_driver);
    }

    pub fn take_instance(&self) -> Result<Instance> {
        let idle = self.idle.lock().pop();
        idle.map_or_else(|| self.module.function(&self.name).map(Instance::new), Ok)
    }

    pub fn return_instance(&self, instance: Instance) {
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_INSTANCES {
            idle.push(instance);
        }
    }
}

impl Instance {
    fn new(function: Box<dyn Function>) -> Self {
        Self { function, fault: None, arguments: Vec::new() }
    }
}
