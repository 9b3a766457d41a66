//! The steps that a device took during one run.

use std::borrow::Cow;
use std::time::Duration;

/// One transfer or launch. Its times count from the start of the call, on the host's clock.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// What the device did.
    pub kind: CommandKind,
    /// The name of the field or the kernel.
    pub label: Cow<'static, str>,
    /// How much data it moved or filled; zero for a launch.
    pub bytes: u64,
    /// When the host put it in the device's queue.
    pub queued: Duration,
    /// When the driver handed it to the device.
    pub submitted: Duration,
    /// When the device began it.
    pub started: Duration,
    /// When the device finished it.
    pub ended: Duration,
}

/// What a [`Command`] does, by the name of OpenCL's command type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// Runs one pass of a kernel.
    NdRangeKernel,
    /// Copies from the host to the device.
    WriteBuffer,
    /// Copies from the device to the host.
    ReadBuffer,
    /// Sets device memory to a repeated value, which is all that travels.
    FillBuffer,
}
