//! Asks the driver which cards there are and what they can do.

use super::api::{self, Api, call};
use super::device::Device;
use crate::drivers::{self, Card, Driver, Properties, Timer};
use crate::{DeviceKind, Error, ErrorKind, Limits, Result};
use kernite_ir::Options;
use kernite_profile::recording;
use std::ffi::{CStr, c_int};

// The attributes of a device.
const MAX_THREADS: u32 = 1;
const MAX_GROUP: [u32; 3] = [2, 3, 4];
const MAX_SHARED_MEMORY: u32 = 8;
const MULTIPROCESSORS: u32 = 16;
const HAS_WATCHDOG: u32 = 17;
const IS_INTEGRATED: u32 = 18;
/// The domain, the bus and the device.
const PCI: [u32; 3] = [50, 33, 34];
const MAJOR_CAPABILITY: u32 = 75;

/// Why this machine has no CUDA driver, as most have not.
pub(crate) fn absence() -> Option<&'static str> {
    api::library().err()
}

/// Each card in the driver's order, or why it or the whole driver is left out.
pub(crate) fn discover() -> Vec<Result<Box<dyn Driver>>> {
    let Ok(library) = api::library() else { return Vec::new() };
    let of_cuda = |error: Error| error.context("CUDA");
    match Api::load(library).and_then(start) {
        Ok((api, version, count)) => {
            (0..count).map(|ordinal| describe(api, version, ordinal).map_err(of_cuda)).collect()
        }
        Err(reason) => vec![Err(of_cuda(reason))],
    }
}

/// Gives the driver's version and the number of its cards.
fn start(api: &'static Api) -> Result<(&'static Api, c_int, c_int)> {
    let (mut version, mut count) = (0, 0);
    // SAFETY: this needs no start-up, and has a place for its answer.
    unsafe { call!(api, cuDriverGetVersion(&mut version)) }?;
    if version < 10_000 {
        return Err(api::too_old(format_args!("it is {}", release(version))));
    }
    // SAFETY: as above.
    unsafe { call!(api, cuInit(0)).and_then(|()| call!(api, cuDeviceGetCount(&mut count))) }?;
    Ok((api, version, count))
}

fn release(version: c_int) -> String {
    format!("CUDA {}.{}", version / 1000, version % 1000 / 10)
}

fn describe(api: &'static Api, version: c_int, ordinal: c_int) -> Result<Box<dyn Driver>> {
    let (mut id, mut name, mut uuid, mut global_memory) = (0, [0; 256], [0; 16], 0);
    // SAFETY: each answer has a place of its size, and the name keeps its last zero.
    unsafe {
        call!(api, cuDeviceGet(&mut id, ordinal))?;
        call!(api, cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int - 1, id))?;
        call!(api, cuDeviceGetUuid(&mut uuid, id))?;
        call!(api, cuDeviceTotalMem_v2(&mut global_memory, id))?;
    }
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    let number = |attribute| {
        let mut value = 0;
        // SAFETY: as above.
        unsafe { call!(api, cuDeviceGetAttribute(&mut value, attribute, id)) }
            .map(|()| value as usize)
    };
    let three = |[a, b, c]: [u32; 3]| Result::<_>::Ok([number(a)?, number(b)?, number(c)?]);

    let (major, max_threads) = (number(MAJOR_CAPABILITY)?, number(MAX_THREADS)?);
    if major < 5 {
        let cause = format!("{name} has compute capability {major}, and kernels need 5");
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    // Volta brought the shuffles that name their threads.
    let lowering = Options {
        has_ptx: major >= 7,
        is_assembled: true,
        is_split: number(HAS_WATCHDOG)? != 0,
        ..Options::default()
    };
    let slot = Some(three(PCI)?.map(|part| part as u32));
    let properties = Properties {
        api: drivers::Api::Cuda,
        card: Card { uuid: Some(uuid), slot, driver: "CUDA".into(), is_by_others: false },
        // The card may have a row of its own under OpenCL.
        info: recording::device(
            &format!("{name} (CUDA)"),
            DeviceKind::Gpu,
            "NVIDIA Corporation",
            &release(version),
        ),
        limits: Limits {
            max_group_size: max_threads,
            local_memory: number(MAX_SHARED_MEMORY)?,
            max_allocation: global_memory,
            f64: true,
            atomics_64: true,
        },
        max_threads,
        max_group: three(MAX_GROUP)?,
        max_nesting: usize::MAX,
        lowering,
        compute_units: number(MULTIPROCESSORS)?,
        global_memory,
        max_pattern: size_of::<u32>(),
        ieee_f32: true,
        sums_floats: lowering.has_ptx,
        timer: Timer::Derived,
        shares_host_memory: number(IS_INTEGRATED)? != 0,
        mixes_grids: true,
    };
    Ok(Box::new(Device::new(api, id, properties)))
}
