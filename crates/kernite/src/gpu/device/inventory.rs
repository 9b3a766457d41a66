//! The devices that the drivers offer. They are asked once, and by one thread.

use super::gpu::Gpu;
use crate::drivers::{Api, Driver, Properties, cuda, opencl};
use crate::{DeviceKind, Error, Result};
use std::sync::LazyLock;

#[derive(Default)]
pub(crate) struct Inventory {
    /// Each device once, a card of its own before one that shares the host's memory.
    pub gpus: Vec<&'static Gpu>,
    /// The cards among those again, under their other drivers.
    pub doubles: Vec<&'static Gpu>,
    /// Why each driver or device that is in neither was left out.
    pub omissions: Vec<Error>,
}

pub(crate) fn inventory() -> &'static Inventory {
    static INVENTORY: LazyLock<Inventory> = LazyLock::new(Inventory::take);
    &INVENTORY
}

/// The devices of CUDA alone, for which no OpenCL driver is loaded.
pub(crate) fn of_cuda() -> &'static [Result<&'static Gpu>] {
    static FOUND: LazyLock<Vec<Result<&Gpu>>> = LazyLock::new(|| adopt(cuda::discover()));
    &FOUND
}

fn adopt(found: Vec<Result<Box<dyn Driver>>>) -> Vec<Result<&'static Gpu>> {
    let warn =
        |reason: &Error| tracing::warn!(target: "kernite", %reason, "leaving out part of a driver");
    found.into_iter().map(|driver| driver.inspect_err(warn).map(Gpu::new)).collect()
}

impl Inventory {
    fn take() -> Self {
        let mut inventory = Self::default();
        for found in adopt(opencl::discover()).iter().chain(of_cuda()) {
            match found {
                Ok(gpu) => inventory.add(gpu),
                Err(reason) => inventory.omissions.push(reason.clone()),
            }
        }
        inventory.gpus.sort_by_key(|gpu| is_integrated(gpu.properties));
        inventory
    }

    fn add(&mut self, mut new: &'static Gpu) {
        let is_same = |known: &&mut &Gpu| known.properties.card.is_same(&new.properties.card);
        let Some(known) = self.gpus.iter_mut().find(is_same) else { return self.gpus.push(new) };
        let rank = |it: &Properties| (it.api != Api::OpenCl, it.card.is_by_others);
        if rank(new.properties) < rank(known.properties) {
            std::mem::swap(known, &mut new);
        }
        self.doubles.push(new);
    }
}

fn is_integrated(device: &Properties) -> bool {
    device.shares_host_memory && device.info.kind() != DeviceKind::Cpu
}
