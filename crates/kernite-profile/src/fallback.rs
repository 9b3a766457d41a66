//! Why a call did not get the device, or the code, that it should have.

use crate::DeviceInfo;
use crate::text::printable;
use std::fmt;

/// A device that was preferred but did not run the call, or the one that ran it with slower code
/// than it should have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fallback {
    pub(crate) device: DeviceInfo,
    pub(crate) reason: String,
}

impl Fallback {
    /// The device that was passed over, or whose faster code was.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }
}

/// The device and the reason.
impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", printable(self.device.name()), self.reason)
    }
}
