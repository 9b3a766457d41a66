//! Runs a kernel on the first device that can, and records the run.

mod pending;
mod workers;

pub use pending::{Pending, Status};

use crate::blueprint::Blueprint;
use crate::call::{Call, Progress};
use crate::kernel::Instance;
use crate::{Device, Error, ErrorKind, Fallback, Kernel, NdRange, Result};
use crate::{ProfileRegistry, ProfileReport};
use kernite_profile::recording::{self, Run};
use std::sync::Arc;

/// Runs kernels on a list of devices, and profiles every run.
///
/// It is cheap to make and to clone: compiled kernels belong to the process.
#[derive(Clone, Debug)]
pub struct Executor {
    devices: Arc<[Device]>,
    registry: ProfileRegistry,
}

impl Executor {
    /// An executor for exactly the device that `KERNITE_DEVICE` names, as in [`Device::find`]. If
    /// that is unset or empty, for [`Device::all`] down to [`Device::cpu`], in order.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownDevice`] if the variable names no device.
    pub fn new() -> Result<Executor> {
        const VARIABLE: &str = "KERNITE_DEVICE";
        let spec = std::env::var_os(VARIABLE).unwrap_or_default();
        let spec = spec.to_string_lossy();
        if !spec.trim().is_empty() {
            return Device::find(&spec).map(Self::on).map_err(|error| error.context(VARIABLE));
        }
        let better = Device::all().into_iter().take_while(|device| *device != Device::cpu());
        Ok(Self::with_devices(better.chain([Device::cpu()])))
    }

    /// An executor whose calls run on `device` or fail.
    pub fn on(device: Device) -> Executor {
        Self::with_devices([device])
    }

    /// An executor that tries `devices` in order. Each report names those that were passed over.
    pub fn with_devices(devices: impl IntoIterator<Item = Device>) -> Executor {
        Self { devices: devices.into_iter().collect(), registry: ProfileRegistry::global() }
    }

    /// Records runs in `registry` instead of [`ProfileRegistry::global`].
    #[must_use]
    pub fn with_registry(self, registry: ProfileRegistry) -> Executor {
        Self { registry, ..self }
    }

    /// Where runs are recorded.
    pub fn registry(&self) -> &ProfileRegistry {
        &self.registry
    }

    /// Runs `kernel` once for each work-item of `range`, and waits for it.
    ///
    /// # Errors
    /// The kernel is applied exactly once or the call fails. The next device gets its turn only
    /// while the data is untouched, and never after a fault; if none is left, the error is that of
    /// the last. After a fault, or a driver's failure during a download, what the kernel writes to
    /// holds valid but unspecified values.
    pub fn execute<K: Kernel>(
        &self,
        kernel: &mut K,
        range: impl Into<NdRange>,
    ) -> Result<ProfileReport> {
        self.execute_watched(kernel, range.into(), &Progress::default())
    }

    /// As [`Self::execute`], on a background thread. The kernel comes back with the result.
    pub fn submit<K: Kernel + Send + 'static>(
        &self,
        kernel: K,
        range: impl Into<NdRange>,
    ) -> Pending<K> {
        Pending::start(self.clone(), kernel, range.into())
    }

    /// Translates and compiles `K` for the first device that can run it, so that the first call
    /// need not. This is not counted as a run.
    ///
    /// # Errors
    /// If no device can run the kernel.
    pub fn compile<K: Kernel>(&self) -> Result<()> {
        let (blueprint, progress) = (Blueprint::of::<K>(), Progress::default());
        let mut call = Call::begin(NdRange::new(1), &progress);
        self.first_able(blueprint, |device| device.backend.compile(blueprint, &mut call))?;
        Ok(())
    }

    fn execute_watched<K: Kernel>(
        &self,
        kernel: &mut K,
        range: NdRange,
        progress: &Progress,
    ) -> Result<ProfileReport> {
        let call = Call::begin(range, progress);
        match self.run(Blueprint::of::<K>(), kernel, call) {
            Ok(run) => Ok(recording::success::<K>(&self.registry, run)),
            Err(error) => {
                recording::failure::<K>(&self.registry);
                Err(error)
            }
        }
    }

    /// All of a call that is the same for every kernel type, and so is compiled once.
    fn run(
        &self,
        blueprint: &'static Blueprint,
        kernel: &mut dyn Instance,
        call: Call<'_>,
    ) -> Result<Run> {
        let _span =
            tracing::info_span!(target: "kernite", "execute", kernel = blueprint.name).entered();
        // Declared after the span, so that a stage's span inside it ends first.
        let mut call = call;
        call.range.check().map_err(|error| error.context(&blueprint.short_name))?;
        let (device, fallbacks) = self.first_able(blueprint, |device| {
            call.begin_attempt();
            call.reach(0)?;
            if call.range.is_empty() {
                call.begin_execution();
                return call.reach(call.range.passes);
            }
            device.backend.run(blueprint, kernel, &mut call)
        })?;
        Ok(call.end(device.as_ref().clone(), fallbacks))
    }

    /// Tries each device until one succeeds, or fails in a way that rules out the rest.
    fn first_able(
        &self,
        blueprint: &Blueprint,
        mut attempt: impl FnMut(&Device) -> Result<()>,
    ) -> Result<(&Device, Vec<Fallback>)> {
        let kernel = &blueprint.short_name;
        let mut fallbacks = Vec::new();
        for (index, device) in self.devices.iter().enumerate() {
            match attempt(device) {
                Ok(()) => return Ok((device, fallbacks)),
                Err(reason) if reason.allows_retry() && index + 1 < self.devices.len() => {
                    tracing::warn!(target: "kernite", %kernel, %device, %reason, "falling back");
                    fallbacks
                        .push(recording::fallback(device.as_ref().clone(), reason.to_string()));
                }
                Err(error) => {
                    let error = error.context(format_args!("{kernel} on {device}"));
                    let note = |error: Error, earlier| error.note(format!("passed over {earlier}"));
                    return Err(fallbacks.iter().fold(error, note));
                }
            }
        }
        Err(Error::new(ErrorKind::UnknownDevice, "the executor has no devices").context(kernel))
    }
}
