//! What a profile knows about a device.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicU64;

/// Names and identifies a device. Two cards of one model are not equal.
#[derive(Clone)]
pub struct DeviceInfo(pub(crate) &'static Description);

/// Lives as long as the process, so that its address is an identity and reports count no references.
pub(crate) struct Description {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor: String,
    pub driver: String,
    /// In bytes a second, and zero until it has been measured.
    pub bandwidth: AtomicU64,
}

/// The sort of hardware behind a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// An OpenCL device that is neither a GPU nor a CPU.
    Accelerator,
    /// The host's processor, used directly or through OpenCL.
    Cpu,
}

impl DeviceInfo {
    /// The name that the driver gives, or that of one of kernite's own devices.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The sort of hardware.
    pub fn kind(&self) -> DeviceKind {
        self.0.kind
    }

    /// Who made it.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// The version of its driver; for the `cpu` device, the instruction set that it uses.
    pub fn driver(&self) -> &str {
        &self.0.driver
    }
}

impl PartialEq for DeviceInfo {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for DeviceInfo {}

impl Hash for DeviceInfo {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl AsRef<DeviceInfo> for DeviceInfo {
    fn as_ref(&self) -> &DeviceInfo {
        self
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceInfo")
            .field("name", &self.name())
            .field("kind", &self.kind())
            .field("vendor", &self.vendor())
            .field("driver", &self.driver())
            .finish()
    }
}
