//! Asks the drivers which devices there are and what they can do.

use super::device::{Device, Quirks};
use super::{environment, status};
use crate::drivers::{Api, Card, Driver, Properties, Timer};
use crate::{DeviceKind, Error, ErrorKind, Limits, Result};
use kernite_ir::{Flaws, Options};
use kernite_profile::recording;
use ocl::core::{self, DeviceFpConfig as Floats, DeviceId, PlatformId};
use ocl::ffi;
use std::ptr::null_mut;

// The queries of extensions.
const UUID: u32 = 0x106A;
const COMPUTE_CAPABILITY_MAJOR_NV: u32 = 0x4000;
const KERNEL_EXEC_TIMEOUT_NV: u32 = 0x4005;
/// The domain, the bus, and the device and function in one number.
const PCI_NV: [u32; 3] = [0x400A, 0x4008, 0x4009];
const TOPOLOGY_AMD: u32 = 0x4037;
const PCI_BUS_INFO: u32 = 0x410F;

/// The least that the groups of a GPU hold, whose larger ones are then run by fewer threads.
const GPU_THREADS: usize = 128;

const RUSTICL_IS_OFF: &str = "Mesa's rusticl offers a GPU only if RUSTICL_ENABLE names its driver, \
                              such as iris, radeonsi, nouveau, asahi or panfrost";

/// Each device in the drivers' order, or why it or its whole driver is left out: one that is broken
/// must not hide the others. Concurrent first calls make PoCL lose devices.
pub(crate) fn discover() -> Vec<Result<Box<dyn Driver>>> {
    let load = || status::call("clGetPlatformIDs", core::get_platform_ids);
    let of_platform = |platform| -> Result<Vec<_>> {
        let (name, ids) = (platform_name(platform)?, device_ids(platform)?);
        if ids.is_empty() && name == "rusticl" {
            return Err(Error::new(ErrorKind::Unsupported, RUSTICL_IS_OFF));
        }
        Ok(ids.into_iter().map(|id| describe((platform, &name), id)).collect())
    };
    let of_platform = |platform| of_platform(platform).unwrap_or_else(|reason| vec![Err(reason)]);
    match environment::preserving_lists(load) {
        Ok(platforms) => platforms.into_iter().flat_map(of_platform).collect(),
        Err(reason) => vec![Err(reason)],
    }
}

fn platform_name(platform: PlatformId) -> Result<String> {
    let ask = || core::get_platform_info(platform, core::PlatformInfo::Name);
    status::call("clGetPlatformInfo", ask).map(|name| name.to_string())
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
fn describe((platform, driver): (PlatformId, &str), id: DeviceId) -> Result<Box<dyn Driver>> {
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
    };
    let is_by_nvidia = has("cl_nv_device_attribute_query") && !quirks.is_pocl;
    let lowering = Options {
        for_pocl: quirks.is_pocl,
        for_mesa: driver == "rusticl",
        // Volta brought the shuffles that name their threads.
        has_ptx: is_by_nvidia && number(COMPUTE_CAPABILITY_MAJOR_NV).is_ok_and(|major| major >= 7),
        flaws: Flaws {
            flushes: !floats.contains(Floats::DENORM),
            is_loose: !floats.contains(Floats::CORRECTLY_ROUNDED_DIVIDE_SQRT),
        },
        // Only NVIDIA's driver tells whether there is a watchdog.
        is_split: kind == DeviceKind::Gpu
            && (!is_by_nvidia || number(KERNEL_EXEC_TIMEOUT_NV).is_ok_and(|has_one| has_one != 0)),
        spare_parameter_bytes: size(ffi::CL_DEVICE_MAX_PARAMETER_SIZE)?.saturating_sub(1024),
        ..Options::default()
    };
    let offered = |extension, query| {
        (has(extension) && kind != DeviceKind::Cpu).then(|| bytes(query).ok()).flatten()
    };
    let by_khronos = offered("cl_khr_pci_bus_info", PCI_BUS_INFO)
        .and_then(|info| Some(info.as_chunks().0.first_chunk()?.map(u32::from_ne_bytes)));
    // Its last three bytes are the bus, the device and the function.
    let by_amd = || match offered("cl_amd_device_attribute_query", TOPOLOGY_AMD)?[..] {
        [.., bus, device, _] => Some([0, bus.into(), device.into()]),
        _ => None,
    };
    let by_nvidia = || {
        let [domain, bus, slot] = PCI_NV.map(|query| number(query).ok().map(|it| it as u32));
        Some([domain.unwrap_or(0), bus?, slot? >> 3])
    };
    let card = Card {
        uuid: offered("cl_khr_device_uuid", UUID).and_then(|uuid| uuid.try_into().ok()),
        slot: by_khronos.or_else(by_amd).or_else(|| is_by_nvidia.then(by_nvidia)?),
        driver: driver.into(),
        is_by_others: quirks.is_pocl || matches!(driver, "rusticl" | "Clover"),
    };
    let max_threads = size(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.max(1);

    let properties = Properties {
        api: Api::OpenCl,
        card,
        max_threads,
        // Its compiler crashes somewhere between 72 and 100.
        max_nesting: if name.starts_with("llvmpipe") { 72 } else { usize::MAX },
        limits: Limits {
            max_group_size: match max_threads {
                GPU_THREADS.. => max_threads.max(kernite_cpu::MAX_GROUP_SIZE),
                _ => max_threads,
            },
            local_memory: size(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_allocation: size(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            f64: has("cl_khr_fp64"),
            atomics_64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        },
        max_group: std::array::from_fn(|_| sides.next().unwrap_or(1).max(1)),
        lowering,
        compute_units: size(ffi::CL_DEVICE_MAX_COMPUTE_UNITS)?.max(1),
        global_memory: size(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?,
        max_pattern: 128,
        ieee_f32: floats.contains(Floats::INF_NAN | Floats::ROUND_TO_NEAREST),
        // Deprecated, so a driver may refuse the query.
        shares_host_memory: number(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY)
            .map_or(kind == DeviceKind::Cpu, |unified| unified != 0),
        // PoCL 5 aborts if a running kernel gets a wider range than ever before.
        mixes_grids: !quirks.is_pocl,
        sums_floats: lowering.has_ptx,
        timer: match number(ffi::CL_DEVICE_PROFILING_TIMER_RESOLUTION) {
            Ok(1..) => Timer::Claimed,
            _ => Timer::None,
        },
        info: recording::device(&name, kind, &vendor, &version),
    };
    Ok(Box::new(Device::new(platform, id, properties, quirks)))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
