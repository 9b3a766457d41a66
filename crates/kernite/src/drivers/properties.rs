//! What a driver says about a device.

use crate::{DeviceInfo, Error, ErrorKind, Limits, Result};

/// The interface through which a driver is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    OpenCl,
}

pub(crate) struct Properties {
    pub api: Api,
    pub info: DeviceInfo,
    pub limits: Limits,
    /// The most items of a group along each dimension.
    pub max_group: [usize; 3],
    /// In bytes.
    pub global_memory: usize,
    /// The most bytes in the pattern of a fill; a power of two.
    pub max_pattern: usize,
    /// Whether `f32` division and square roots can be rounded as Rust rounds them.
    pub exact_division: bool,
    /// Whether `f32` has denormals, infinities and NaNs, and rounds to the nearest.
    pub ieee_f32: bool,
    /// Whether it adds to a float atomically in one step, rather than by trying until it succeeds.
    pub sums_floats: bool,
    /// Whether it claims a clock for its counters.
    pub has_timer: bool,
    /// Whether its memory is the host's, so that there is no link to stage or pin for.
    pub shares_host_memory: bool,
    /// Whether launches of different grids may be under way at once.
    pub mixes_grids: bool,
}

impl Properties {
    /// Refuses a kernel that needs more group memory than there is.
    pub fn fit_local_memory(&self, bytes: u64) -> Result<()> {
        let limit = self.limits.local_memory;
        if bytes > limit as u64 {
            let cause = format!("{bytes} bytes of group memory are more than the limit of {limit}");
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        Ok(())
    }
}
