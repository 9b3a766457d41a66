//! What the process keeps for each kernel type in use.

use crate::blueprint::Blueprint;
use crate::{Kernel, NdRange, gpu, host};
use dashmap::DashMap;
use std::any::TypeId;
use std::sync::{LazyLock, OnceLock};

/// A kernel type's blueprint, and what each device has built of it.
pub(crate) struct KernelType {
    pub blueprint: &'static Blueprint,
    pub host: host::Builds,
    pub gpu: gpu::launch::Builds,
    shifted: OnceLock<&'static Self>,
}

impl KernelType {
    pub fn of<K: Kernel>() -> &'static Self {
        Self::find(typeid::of::<K>(), Blueprint::new::<K>)
    }

    /// What runs `range`. An offset takes code of its own, so that other calls pay nothing for it.
    pub fn for_range(&'static self, range: &NdRange) -> &'static Self {
        match range.has_offset() {
            true => self
                .shifted
                .get_or_init(|| Box::leak(Box::new(Self::new(self.blueprint.shifted())))),
            false => self,
        }
    }

    fn find(kernel: TypeId, describe: fn() -> Blueprint) -> &'static Self {
        static ALL: LazyLock<DashMap<TypeId, &'static KernelType>> = LazyLock::new(DashMap::new);
        if let Some(known) = ALL.get(&kernel) {
            return *known;
        }
        // Made before the map is locked, because it runs the user's implementations.
        let blueprint = describe();
        *ALL.entry(kernel).or_insert_with(|| Box::leak(Box::new(Self::new(blueprint))))
    }

    fn new(blueprint: Blueprint) -> Self {
        let blueprint = &*Box::leak(Box::new(blueprint));
        let (host, gpu) = (host::Builds::new(blueprint), gpu::launch::Builds::new(blueprint));
        Self { blueprint, host, gpu, shifted: OnceLock::new() }
    }
}
