//! Why a policy sent a call where it did.

use crate::DeviceInfo;
use crate::text::{Count, Time, printable};
use std::fmt;
use std::time::Duration;

/// The reason for which `Policy::Fastest` tried a device first, and passed over each other.
/// `Display` gives it in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) device: DeviceInfo,
    pub(crate) reason: Reason,
    pub(crate) others: Box<[(DeviceInfo, Doubt)]>,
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

/// Why a device was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Its runs of like sizes say that it would take this long.
    Slower(Duration),
    /// It has no such runs, but would take at least this long.
    Hopeless(Duration),
    /// It works on less at once than the favourite, and might take this long.
    Risky(Duration),
    /// It may be faster, and has earned its turn after about this many more such calls.
    Waiting(u64),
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
        }?;
        self.others
            .iter()
            .try_for_each(|(other, doubt)| write!(f, "; not {}: {doubt}", name(other)))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slower(time) => write!(f, "expected {}", Time(time)),
            Self::Hopeless(time) => write!(f, "it would take {} or more", Time(time)),
            Self::Risky(time) => write!(f, "a trial might take {}", Time(time)),
            Self::Waiting(calls) => {
                write!(f, "it may be faster, and gets a turn within {} such calls", Count(calls))
            }
        }
    }
}
