//! Measures how fast a device's memory is.

use super::Executor;
use crate::catalog::KernelType;
use crate::dispatch::{Dispatch, Progress};
use crate::recorder::Recorder;
use crate::{Buffer, Device, ProfileRegistry, Result, WorkItem, kernel};
use kernite_profile::recording::{self, Account};
use std::time::Duration;

/// Two fields of this size are far beyond any cache.
const FIELD_BYTES: usize = 256 << 20;
/// Enough for the kernel's forms to have had their trials.
const RUNS: usize = 24;

#[kernel(struct Bandwidth)]
fn bandwidth(item: WorkItem, from: &Buffer<u32>, to: &mut Buffer<u32>) {
    let i = item.global_id(0);
    to[i] = to[i].wrapping_add(from[i] ^ 1);
}

impl Device {
    /// Measures the bytes a second that a kernel can move to and from this device's memory. From
    /// then on, profiles show each kernel's rate beside it.
    ///
    /// It takes up to a second and 512 MiB, and is in no profile itself. The host's devices share
    /// one memory, which all cores measure.
    ///
    /// # Errors
    /// If the device cannot run a plain kernel on that much data.
    pub fn measure_bandwidth(&self) -> Result<f64> {
        let executor = Executor::on(self.gpu().map_or_else(Device::cpu, |_| self.clone()));
        let room = self.gpu().map_or(usize::MAX, |gpu| gpu.properties.global_memory / 8);
        let len = FIELD_BYTES.min(self.limits().max_allocation).min(room) / size_of::<u32>();
        let (mut from, mut to) = (Buffer::zeroed(len), Buffer::zeroed(len));
        let (registry, progress) = (ProfileRegistry::new(), Progress::default());
        let (account, mut best) = (|| Account::of::<Bandwidth>(&registry), Duration::MAX);
        for run in 0..RUNS {
            let dispatch = Dispatch::new(len.into(), Recorder::start(true), &progress);
            let kernel = &mut Bandwidth { from: &from, to: &mut to };
            let ran = executor.run(KernelType::of::<Bandwidth>(), kernel, dispatch, &account);
            let time = ran.map_err(|failure| failure.error)?.run.timeline.kernel;
            // Until both fields have been written, the system may stand one page in for all.
            best = if run < 2 { best } else { best.min(time) };
            std::mem::swap(&mut from, &mut to);
        }
        let rate = (3 * len * size_of::<u32>()) as f64 / best.as_secs_f64();
        recording::bandwidth(self.as_ref(), rate as u64);
        Ok(rate)
    }
}
