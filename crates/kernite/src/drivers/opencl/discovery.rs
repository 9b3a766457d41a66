//! Asks the drivers which devices there are and what they can do.

use super::device::{Device, Quirks};
use super::{environment, status};
use crate::drivers::{Api, Driver, Properties};
use crate::{DeviceKind, Error, ErrorKind, Limits, Result};
use kernite_profile::recording;
use ocl::core::{self, DeviceFpConfig as Floats, DeviceId, PlatformId};
use ocl::ffi;
use std::ptr::null_mut;

const COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;

/// Each device in the drivers' order, or why it or its whole driver is left out: one that is broken
/// must not hide the others. Concurrent first calls make PoCL lose devices.
pub(crate) fn discover() -> Vec<Result<Box<dyn Driver>>> {
    let load = || status::call("clGetPlatformIDs", core::get_platform_ids);
    let of_platform = |platform| match device_ids(platform) {
        Ok(ids) => ids.into_iter().map(|id| describe(platform, id)).collect(),
        Err(reason) => vec![Err(reason)],
    };
    match environment::preserving_lists(load) {
        Ok(platforms) => platforms.into_iter().flat_map(of_platform).collect(),
        Err(reason) => vec![Err(reason)],
    }
}

/// Not `core::get_device_ids`, which fails if `OCL_DEFAULT_DEVICE_TYPE` holds junk.
fn device_ids(platform: PlatformId) -> Result<Vec<DeviceId>> {
    const MOST: u32 = 256;
    let (mut ids, mut count) = ([null_mut(); MOST as usize], 0);
    // SAFETY: the driver gave this platform, and `ids` has room for `MOST`.
    let status = unsafe {
        let all = ffi::CL_DEVICE_TYPE_ALL;
        ffi::clGetDeviceIDs(platform.as_ptr(), all, MOST, ids.as_mut_ptr(), &mut count)
    };
    if status == ffi::CL_DEVICE_NOT_FOUND {
        return Ok(Vec::new());
    }
    status::check("clGetDeviceIDs", status)?;
    let found = ids.into_iter().take(count as usize).filter(|id| !id.is_null());
    // SAFETY: each is a root device, which lives as long as its driver.
    Ok(found.map(|id| unsafe { DeviceId::from_raw(id) }).collect())
}

/// Reads raw answers, because `ocl`'s parsers refuse some that real drivers give.
fn describe(platform: PlatformId, id: DeviceId) -> Result<Box<dyn Driver>> {
    let bytes = |query| status::call("clGetDeviceInfo", || core::get_device_info_raw(id, query));
    let number = |query| bytes(query).map(|bytes| little_endian(&bytes));
    let size = |query| number(query).map(|n| usize::try_from(n).unwrap_or(usize::MAX));
    let text = |query| {
        let blank = |c: char| c == '\0' || c.is_whitespace();
        bytes(query).map(|bytes| String::from_utf8_lossy(&bytes).trim_matches(blank).to_owned())
    };

    let name = text(ffi::CL_DEVICE_NAME)?;
    for (query, lack) in [
        (ffi::CL_DEVICE_AVAILABLE, "is not available"),
        (ffi::CL_DEVICE_COMPILER_AVAILABLE, "has no compiler"),
        (ffi::CL_DEVICE_ENDIAN_LITTLE, "is big-endian"),
    ] {
        if number(query)? == 0 {
            return Err(Error::new(ErrorKind::Unsupported, format!("{name} {lack}")));
        }
    }
    // An older driver lacks functions that we call, and the ICD loader would jump to null.
    let opencl = text(ffi::CL_DEVICE_VERSION)?;
    if matches!(opencl.split_whitespace().nth(1), Some("1.0" | "1.1")) {
        return Err(Error::new(ErrorKind::Unsupported, format!("{name} is only {opencl}")));
    }
    // A simulator that claims every type is a CPU.
    let kind = match number(ffi::CL_DEVICE_TYPE)? {
        bits if bits & ffi::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        bits if bits & ffi::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Accelerator,
    };
    let extensions = text(ffi::CL_DEVICE_EXTENSIONS)?;
    let has = |extension| extensions.split_whitespace().any(|offered| offered == extension);
    let sides = bytes(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
    let mut sides = sides.chunks(size_of::<usize>()).map(|n| little_endian(n) as usize);
    let (vendor, version) = (text(ffi::CL_DEVICE_VENDOR)?, text(ffi::CL_DRIVER_VERSION)?);
    let floats = Floats::from_bits_truncate(number(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?);
    let quirks = Quirks {
        is_pocl: opencl.to_lowercase().contains("pocl"),
        is_nvidia: vendor.contains("NVIDIA"),
        // Volta brought the shuffles that name their threads.
        has_ptx: has("cl_nv_device_attribute_query")
            && !opencl.to_lowercase().contains("pocl")
            && number(COMPUTE_CAPABILITY_MAJOR_NV).is_ok_and(|major| major >= 7),
    };

    let properties = Properties {
        api: Api::OpenCl,
        limits: Limits {
            max_group_size: size(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.max(1),
            local_memory: size(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_allocation: size(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            f64: has("cl_khr_fp64"),
            atomics_64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        },
        max_group: std::array::from_fn(|_| sides.next().unwrap_or(1).max(1)),
        global_memory: size(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?,
        max_pattern: 128,
        exact_division: floats.contains(Floats::CORRECTLY_ROUNDED_DIVIDE_SQRT),
        ieee_f32: floats.contains(Floats::DENORM | Floats::INF_NAN | Floats::ROUND_TO_NEAREST),
        // Deprecated, so a driver may refuse the query.
        shares_host_memory: number(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY)
            .map_or(kind == DeviceKind::Cpu, |unified| unified != 0),
        // PoCL 5 aborts if a running kernel gets a wider range than ever before.
        mixes_grids: !quirks.is_pocl,
        sums_floats: quirks.has_ptx,
        has_timer: number(ffi::CL_DEVICE_PROFILING_TIMER_RESOLUTION).is_ok_and(|ns| ns > 0),
        info: recording::device(&name, kind, &vendor, &version),
    };
    Ok(Box::new(Device::new(platform, id, properties, quirks)))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
