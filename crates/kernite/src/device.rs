//! The places where a kernel can run, and how to find them.

use crate::drivers::{Api, cuda};
use crate::gpu::device::{Gpu, inventory, of_cuda};
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Limits, Result, host};
use kernite_profile::recording;
use std::fmt;
use std::sync::LazyLock;

/// A place to run kernels: a device of OpenCL or CUDA, or the host in one of three ways.
#[derive(Clone)]
pub struct Device {
    info: DeviceInfo,
    pub(crate) backend: Backend,
}

/// What runs a device's calls.
#[derive(Clone, Copy)]
pub(crate) enum Backend {
    Gpu(&'static Gpu),
    Cpu,
    Sequential,
    RaceChecker,
}

impl Device {
    /// The devices of this machine, best first: GPUs with memory of their own, other GPUs,
    /// accelerators, [`Self::cpu`], OpenCL CPUs and [`Self::sequential`]. A card that has several
    /// drivers is listed once: under OpenCL if it has that, and then under its maker's. The
    /// drivers are asked once in a process.
    pub fn all() -> Vec<Device> {
        Self::of_drivers(DeviceKind::Gpu)
            .chain(Self::of_drivers(DeviceKind::Accelerator))
            .chain([Self::cpu()])
            .chain(Self::of_drivers(DeviceKind::Cpu))
            .chain([Self::sequential()])
            .collect()
    }

    /// The threads of the current rayon pool, each running work-items in SIMD lanes.
    pub fn cpu() -> Device {
        static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::host("cpu", Backend::Cpu));
        DEVICE.clone()
    }

    /// The calling thread. It runs `run` as written, for a debugger to step through, unless the
    /// kernel uses groups or more than 128 KiB of private arrays.
    pub fn sequential() -> Device {
        static DEVICE: LazyLock<Device> =
            LazyLock::new(|| Device::host("sequential", Backend::Sequential));
        DEVICE.clone()
    }

    /// A slow device on which a race is a [`ErrorKind::KernelFault`] that names the field, the index
    /// and both work-items. It is not among [`Self::all`].
    pub fn race_checker() -> Device {
        static DEVICE: LazyLock<Device> =
            LazyLock::new(|| Device::host("race-checker", Backend::RaceChecker));
        DEVICE.clone()
    }

    /// The device that `KERNITE_DEVICE` names, unless that is unset or blank.
    #[doc(hidden)]
    pub fn __requested() -> Result<Option<Device>> {
        const VARIABLE: &str = "KERNITE_DEVICE";
        let spec = std::env::var_os(VARIABLE).unwrap_or_default();
        let spec = spec.to_string_lossy();
        let found = (!spec.trim().is_empty()).then(|| Self::find(&spec));
        found.transpose().map_err(|error| error.context(VARIABLE))
    }

    fn host(name: &str, backend: Backend) -> Device {
        let driver = match backend {
            Backend::Cpu => kernite_cpu::instruction_set(),
            _ => env!("CARGO_PKG_VERSION"),
        };
        let info = recording::device(name, DeviceKind::Cpu, "kernite", driver);
        Device { info, backend }
    }

    fn of_drivers(kind: DeviceKind) -> impl Iterator<Item = Device> {
        let found = inventory().gpus.iter().filter(move |gpu| gpu.properties.info.kind() == kind);
        found.copied().map(Self::behind)
    }

    fn behind(gpu: &'static Gpu) -> Device {
        Device { info: gpu.properties.info.clone(), backend: Backend::Gpu(gpu) }
    }

    /// [`Self::all`], and then the cards among them under their other drivers.
    #[doc(hidden)]
    pub fn __with_doubles() -> Vec<Device> {
        Self::all()
            .into_iter()
            .chain(inventory().doubles.iter().copied().map(Self::behind))
            .collect()
    }

    /// Why each driver or device that is not among those was left out.
    #[doc(hidden)]
    pub fn __omissions() -> &'static [Error] {
        &inventory().omissions
    }

    /// What its driver wants of a program.
    #[doc(hidden)]
    pub fn __lowering(&self) -> Option<kernite_ir::Options> {
        Some(self.gpu()?.properties.lowering)
    }

    /// An OpenCL device as a new one that is taken to have these flaws, and is told to flush.
    #[doc(hidden)]
    pub fn __with_flaws(&self, flushes: bool, is_loose: bool) -> Option<Device> {
        let gpu = self.gpu().filter(|_| self.is_opencl())?;
        let (mut properties, info) = (gpu.properties.clone(), &self.info);
        let flaws = &mut properties.lowering.flaws;
        (flaws.flushes, flaws.is_loose) = (flaws.flushes | flushes, flaws.is_loose | is_loose);
        properties.info = recording::device(info.name(), info.kind(), info.vendor(), info.driver());
        Some(Self::behind(Gpu::new(gpu.driver.anew(properties))))
    }

    /// The device behind a driver, which works in memory of its own; `None` for the host's.
    pub(crate) fn gpu(&self) -> Option<&'static Gpu> {
        match self.backend {
            Backend::Gpu(gpu) => Some(gpu.current()),
            Backend::Cpu | Backend::Sequential | Backend::RaceChecker => None,
        }
    }

    /// The device that `spec` names, whatever its letter case and surrounding spaces.
    ///
    /// | `spec` | Device |
    /// | --- | --- |
    /// | `cpu`, `sequential`, `race-checker` | that one; no driver is loaded |
    /// | `gpu`, `gpu:N` | the first GPU, or number `N` from 0 |
    /// | `opencl`, `opencl:N` | the same among all OpenCL devices, in the order of [`Self::all`], and then any card again under its other drivers |
    /// | `cuda`, `cuda:N` | the same among NVIDIA's cards, through CUDA; no OpenCL driver is loaded |
    /// | anything else | the best device of that name, or else with that in its name |
    ///
    /// # Errors
    /// [`ErrorKind::UnknownDevice`], which lists the devices that there are.
    pub fn find(spec: &str) -> Result<Device> {
        let wanted = spec.trim().to_lowercase();
        let hosts = [Self::cpu(), Self::sequential(), Self::race_checker()];
        if let Some(host) = hosts.into_iter().find(|host| host.name() == wanted) {
            return Ok(host);
        }
        let (class, index) = wanted.split_once(':').unwrap_or((&wanted, "0"));
        let index = index.trim().parse().unwrap_or(usize::MAX);
        if class == "cuda"
            && let Some(gpu) = of_cuda().iter().flatten().nth(index)
        {
            return Ok(Self::behind(gpu));
        }
        let all = Self::__with_doubles();
        let name = |device: &Device| device.name().to_lowercase();
        let cards = all.len() - inventory().doubles.len();
        let nth = |among: usize, class: fn(&&Device) -> bool| {
            all[..among].iter().filter(class).nth(index)
        };
        let found = match class {
            _ if wanted.is_empty() => None,
            "cuda" => None,
            "gpu" => nth(cards, |device| device.info.kind() == DeviceKind::Gpu),
            "opencl" => nth(all.len(), |device| device.is_opencl()),
            _ => (all.iter().find(|device| name(device) == wanted))
                .or_else(|| all.iter().find(|device| name(device).contains(&wanted))),
        };
        found.cloned().ok_or_else(|| unknown(spec.trim(), &all))
    }

    /// The name that the driver gives, with `(CUDA)` after one of CUDA's; or `cpu`, `sequential` or `race-checker`.
    pub fn name(&self) -> &str {
        self.info.name()
    }

    /// Whether kernels reach it through an OpenCL driver.
    pub fn is_opencl(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.properties.api == Api::OpenCl)
    }

    /// Whether kernels reach it through NVIDIA's CUDA driver.
    pub fn is_cuda(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.properties.api == Api::Cuda)
    }

    /// What it can take.
    pub fn limits(&self) -> Limits {
        self.gpu().map_or(host::LIMITS, |gpu| gpu.properties.limits)
    }
}

fn unknown(spec: &str, all: &[Device]) -> Error {
    let names: Vec<_> = all.iter().map(Device::name).collect();
    let names = names.join(", ");
    let mut message = format!("no device matches {spec:?}; the devices are {names}, race-checker");
    if !all.iter().any(Device::is_opencl) {
        let reason = kernite_loader::failure().unwrap_or("no driver offers a device");
        message += &format!(" (there is no OpenCL: {reason})");
    }
    if spec.to_lowercase().starts_with("cuda")
        && let Some(reason) = cuda::absence()
    {
        message += &format!(" (there is no CUDA: {reason})");
    }
    let note = |error: Error, reason| error.note(format_args!("left out: {reason}"));
    Device::__omissions().iter().fold(Error::new(ErrorKind::UnknownDevice, message), note)
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.info == other.info
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.info.hash(state);
    }
}

impl AsRef<DeviceInfo> for Device {
    fn as_ref(&self) -> &DeviceInfo {
        &self.info
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}
