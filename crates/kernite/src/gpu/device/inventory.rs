//! The devices that the drivers offer. They are asked once, and by one thread.

use super::gpu::Gpu;
use crate::Error;
use crate::drivers::opencl;
use std::sync::LazyLock;

#[derive(Default)]
struct Inventory {
    gpus: Vec<Gpu>,
    omissions: Vec<Error>,
}

static INVENTORY: LazyLock<Inventory> = LazyLock::new(|| {
    let mut inventory = Inventory::default();
    for found in opencl::discover() {
        match found {
            Ok(driver) => inventory.gpus.push(Gpu::new(inventory.gpus.len(), Box::leak(driver))),
            Err(reason) => {
                tracing::warn!(target: "kernite", %reason, "leaving out part of OpenCL");
                inventory.omissions.push(reason);
            }
        }
    }
    inventory
});

/// Every usable device, in the drivers' order.
pub(crate) fn gpus() -> &'static [Gpu] {
    &INVENTORY.gpus
}

/// Why each driver or device that is not among [`gpus`] was left out.
pub(crate) fn omissions() -> &'static [Error] {
    &INVENTORY.omissions
}
