//! Asks the drivers which devices there are and what they can do.
#![allow(unsafe_code)]

use super::{Device, driver, environment};
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Limits, Result};
use kernite_profile::recording;
use ocl::core::{self, DeviceFpConfig as Floats, DeviceId, PlatformId};
use ocl::ffi;
use std::ptr::null_mut;
use std::sync::LazyLock;

/// What a driver says about a device.
pub(crate) struct Properties {
    pub info: DeviceInfo,
    pub limits: Limits,
    /// The most items of a group along each dimension.
    pub max_group_shape: [usize; 3],
    /// In bytes.
    pub global_memory: usize,
    /// Whether `f32` division and square roots can be rounded as Rust rounds them.
    pub exact_division: bool,
    /// Whether it claims a clock for its counters.
    pub has_timer: bool,
    /// Whether `f32` has denormals, infinities and NaNs, and rounds to the nearest.
    pub ieee_f32: bool,
    /// Whether its memory is the host's, so that there is no link to stage or pin for.
    pub shares_host_memory: bool,
    /// Whether `clFinish` fails if a launch did, which the specification does not ask of it.
    pub finish_tells_failures: bool,
    /// Whether its driver is PoCL, whose faults kernite steers round.
    pub is_pocl: bool,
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

#[derive(Default)]
struct Survey {
    devices: Vec<Device>,
    omissions: Vec<Error>,
}

/// The drivers are asked once and by one thread, because concurrent first queries make PoCL lose
/// devices.
static SURVEY: LazyLock<Survey> = LazyLock::new(|| {
    let mut survey = Survey::default();
    let platforms =
        environment::preserving_lists(|| driver::call("clGetPlatformIDs", core::get_platform_ids));
    for platform in survey.or_omit(platforms).unwrap_or_default() {
        for id in survey.or_omit(device_ids(platform)).unwrap_or_default() {
            if let Some(properties) = survey.or_omit(properties(id)) {
                survey.devices.push(Device::new(survey.devices.len(), platform, id, properties));
            }
        }
    }
    survey
});

/// Every usable device, in the drivers' order.
pub(crate) fn devices() -> &'static [Device] {
    &SURVEY.devices
}

/// Why each driver or device that is not among [`devices`] was left out.
pub(crate) fn omissions() -> &'static [Error] {
    &SURVEY.omissions
}

impl Survey {
    /// One broken driver or device must not hide the others.
    fn or_omit<T>(&mut self, result: Result<T>) -> Option<T> {
        let omit = |reason: Error| {
            tracing::warn!(target: "kernite", %reason, "leaving out part of OpenCL");
            self.omissions.push(reason);
        };
        result.map_err(omit).ok()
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
    driver::check("clGetDeviceIDs", status)?;
    let found = ids.into_iter().take(count as usize).filter(|id| !id.is_null());
    // SAFETY: each is a root device, which lives as long as its driver.
    Ok(found.map(|id| unsafe { DeviceId::from_raw(id) }).collect())
}

/// Reads raw answers, because `ocl`'s parsers refuse some that real drivers give.
fn properties(id: DeviceId) -> Result<Properties> {
    let bytes = |query| driver::call("clGetDeviceInfo", || core::get_device_info_raw(id, query));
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
    let shape = bytes(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
    let mut shape = shape.chunks(size_of::<usize>()).map(|n| little_endian(n) as usize);
    let (vendor, version) = (text(ffi::CL_DEVICE_VENDOR)?, text(ffi::CL_DRIVER_VERSION)?);
    let floats = Floats::from_bits_truncate(number(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?);

    Ok(Properties {
        limits: Limits {
            max_group_size: size(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.max(1),
            local_memory: size(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_allocation: size(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            f64: has("cl_khr_fp64"),
            atomics_64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        },
        max_group_shape: std::array::from_fn(|_| shape.next().unwrap_or(1).max(1)),
        global_memory: size(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?,
        exact_division: floats.contains(Floats::CORRECTLY_ROUNDED_DIVIDE_SQRT),
        ieee_f32: floats.contains(Floats::DENORM | Floats::INF_NAN | Floats::ROUND_TO_NEAREST),
        // Deprecated, so a driver may refuse the query.
        shares_host_memory: number(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY)
            .map_or(kind == DeviceKind::Cpu, |unified| unified != 0),
        finish_tells_failures: vendor.contains("NVIDIA"),
        is_pocl: opencl.to_lowercase().contains("pocl"),
        has_timer: number(ffi::CL_DEVICE_PROFILING_TIMER_RESOLUTION).is_ok_and(|ns| ns > 0),
        info: recording::device(&name, kind, &vendor, &version),
    })
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
