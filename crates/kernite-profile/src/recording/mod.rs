//! How an executor fills a registry. `kernite` does not export this module, so users cannot forge
//! a figure.

mod account;

use crate::device::Description;
use crate::{
    Choice, DeviceInfo, DeviceKind, Fallback, ProfileRegistry, ProfileReport, environment,
};
use std::sync::atomic::Ordering::Relaxed;

pub use crate::choice::{Doubt, Reason};
pub use crate::diagnosis::{Analyst, Diagnosis, Finding, Subject};
pub use crate::experience::{Experience, Sample};
pub use crate::run::{Run, Timeline};
pub use crate::text::{panic_message, printable, short_name};
pub use account::Account;

/// Describes a device that differs from every other. The description is never freed.
pub fn device(name: &str, kind: DeviceKind, vendor: &str, driver: &str) -> DeviceInfo {
    let [name, vendor, driver] = [name, vendor, driver].map(str::to_owned);
    DeviceInfo(Box::leak(Box::new(Description { name, kind, vendor, driver, bandwidth: 0.into() })))
}

/// Notes the bytes a second of the memory of `device`, for every later snapshot.
pub fn bandwidth(device: &DeviceInfo, bytes_per_second: u64) {
    device.0.bandwidth.store(bytes_per_second, Relaxed);
}

/// Says why `device` did not run a call.
pub fn fallback(device: DeviceInfo, reason: String) -> Fallback {
    Fallback { device, reason }
}

/// Says why a policy tries `device` first, and why not each of those that `reason` does not name.
pub fn choice(device: DeviceInfo, reason: Reason, others: Box<[(DeviceInfo, Doubt)]>) -> Choice {
    Choice { device, reason, others }
}

/// Acts on `KERNITE_PROFILE` and `KERNITE_TRACE`, so that a bad path is reported before any work.
pub fn read_environment() {
    environment::registry();
}

/// Counts a run of `K` on this thread, then tells the observers.
pub fn success<K: ?Sized>(registry: &ProfileRegistry, run: Run) -> ProfileReport {
    let (kernel, name) = (typeid::of::<K>(), std::any::type_name::<K>());
    if let Some(process) = environment::registry() {
        process.record(kernel, &ProfileReport::new(name, run.clone()));
    }
    let report = ProfileReport::new(name, run);
    registry.record(kernel, &report);
    report
}
