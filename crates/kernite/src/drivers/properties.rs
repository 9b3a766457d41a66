//! What a driver says about a device.

use crate::{DeviceInfo, Error, ErrorKind, Limits, Result};
use kernite_ir::Options;

/// The interface through which a driver is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Api {
    OpenCl,
    Cuda,
}

/// What a driver says of its counters.
#[derive(Clone, Copy)]
pub(crate) enum Timer {
    None,
    /// That they count nanoseconds, which is not true of all.
    Claimed,
    /// They are made from times that the API gives in known units.
    Derived,
}

/// What tells one card from another, whichever driver offers it.
#[derive(Clone, Default)]
pub(crate) struct Card {
    pub uuid: Option<[u8; 16]>,
    /// Its domain, bus and device on PCI.
    pub slot: Option<[u32; 3]>,
    pub driver: String,
    /// Whether that is not its maker's.
    pub is_by_others: bool,
}

impl Card {
    /// One driver may offer parts of a card as devices, which share its slot.
    pub fn is_same(&self, other: &Self) -> bool {
        let shares_slot = self.slot.is_some() && self.slot == other.slot;
        self.driver != other.driver
            && (shares_slot || self.uuid.is_some() && self.uuid == other.uuid)
    }
}

#[derive(Clone)]
pub(crate) struct Properties {
    pub api: Api,
    pub card: Card,
    pub info: DeviceInfo,
    pub limits: Limits,
    /// The most threads in a group. A translation can give each several items, up to `limits`.
    pub max_threads: usize,
    /// The most along each dimension.
    pub max_group: [usize; 3],
    /// The deepest nest of branches that its compiler survives.
    pub max_nesting: usize,
    /// What it wants of a program, but for the effort and the offsets.
    pub lowering: Options,
    /// The cores or multiprocessors that each run groups of their own.
    pub compute_units: usize,
    /// In bytes.
    pub global_memory: usize,
    /// The most bytes in the pattern of a fill; a power of two.
    pub max_pattern: usize,
    /// Whether `f32` has infinities and NaNs, and rounds to the nearest. The rest can be mended.
    pub ieee_f32: bool,
    /// Whether it adds to a float atomically in one step, rather than by trying until it succeeds.
    pub sums_floats: bool,
    pub timer: Timer,
    /// Whether its memory is the host's, so that there is no link to stage or pin for.
    pub shares_host_memory: bool,
    /// Whether launches of different grids may be under way at once.
    pub mixes_grids: bool,
}

impl Properties {
    /// Refuses more memory than can be had in one piece.
    pub fn fit_allocation(&self, bytes: usize) -> Result<()> {
        let limit = self.limits.max_allocation;
        if bytes > limit {
            let cause =
                format!("{bytes} bytes are more than the largest allocation, {limit} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, cause));
        }
        Ok(())
    }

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
