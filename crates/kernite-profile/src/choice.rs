//! Why a policy sent a call where it did.

use crate::DeviceInfo;
use crate::text::{Time, printable};
use std::fmt;
use std::time::Duration;

/// The reason for which `Policy::Fastest` tried a device first. `Display` gives it in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) device: DeviceInfo,
    pub(crate) reason: Reason,
}

/// The grounds of a [`Choice`]. Each time is an estimate for the call in hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No device has run the kernel yet.
    Untimed,
    /// It should take this long, and the best other device that has run the kernel that long.
    Soonest(Duration, Option<(DeviceInfo, Duration)>),
    /// It may beat this device, which should take this long.
    Trial(DeviceInfo, Duration),
    /// It beats this device once the `Buffer`s have moved, and leaving them has cost as much.
    Move(DeviceInfo),
}

impl Choice {
    /// The device that was chosen. If that failed, the report's fallbacks say why.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |device: &DeviceInfo| printable(device.name());
        write!(f, "{}: ", name(&self.device))?;
        match &self.reason {
            Reason::Untimed => f.write_str("the kernel has no timings yet"),
            Reason::Soonest(time, None) => {
                write!(f, "expected {}, and no other device has timings", Time(*time))
            }
            Reason::Soonest(time, Some((rival, theirs))) => {
                write!(f, "expected {}, against {} on {}", Time(*time), Time(*theirs), name(rival))
            }
            Reason::Trial(rival, time) => {
                write!(f, "a trial, as it may beat the {} expected on {}", Time(*time), name(rival))
            }
            Reason::Move(rival) => {
                write!(f, "faster than {} by enough to repay moving the Buffers", name(rival))
            }
        }
    }
}
