//! `devices`: what this machine offers, and what `Executor::new` makes of it.

use crate::output::print;
use anyhow::Result;
use kernite::{Device, DeviceKind, Limits};
use kernite_profile::Bytes;
use std::process::ExitCode;

const VARIABLE: &str = "KERNITE_DEVICE";

const INSTALL: &str = "\
To use a GPU, install an OpenCL loader and the maker's driver. On Debian and Ubuntu:
  the loader  ocl-icd-libopencl1
  NVIDIA      the proprietary driver, whose CUDA serves even without OpenCL
  AMD         ROCm's OpenCL runtime, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi
  Intel       intel-opencl-icd
  no GPU      pocl-opencl-icd runs OpenCL on the CPU
On Windows, OpenCL comes with the graphics driver.";

pub fn list() -> Result<ExitCode> {
    let all = Device::__with_doubles();
    let (mut of_opencl, mut of_cuda) = (0.., 0..);
    for device in all.iter().chain([&Device::race_checker()]) {
        let spec = match device {
            _ if device.is_opencl() => of_opencl.next().map(|index| format!("opencl:{index}")),
            _ if device.is_cuda() => of_cuda.next().map(|index| format!("cuda:{index}")),
            _ => None,
        };
        print(describe(device, spec.as_deref().unwrap_or(device.name())))?;
    }
    for reason in Device::__omissions() {
        print(format_args!("\nLeft out: {reason}"))?;
    }
    if !all.iter().any(|device| device.is_opencl() || device.is_cuda()) {
        let reason = kernite_loader::failure().unwrap_or("no driver offers a device");
        print(format_args!("\nThere is no OpenCL: {reason}\n{INSTALL}"))?;
    }
    print(format_args!("\n{}", default(&all[0])?))?;
    Ok(ExitCode::SUCCESS)
}

/// `spec` is what selects the device.
fn describe(device: &Device, spec: &str) -> String {
    let info = device.as_ref();
    let what = match device {
        _ if device.is_opencl() || device.is_cuda() => {
            format!("{device} ({}, {}, driver {})", kind(device), info.vendor(), info.driver())
        }
        _ if *device == Device::cpu() => format!("all cores, in SIMD lanes ({})", info.driver()),
        _ if *device == Device::sequential() => "one thread, for a debugger".to_owned(),
        _ => "slow, and reports races between work-items".to_owned(),
    };
    let Limits { max_group_size, local_memory, max_allocation, f64, atomics_64, .. } =
        device.limits();
    let field = match max_allocation < isize::MAX as usize {
        true => Bytes(max_allocation as u64).to_string(),
        false => "any size".to_owned(),
    };
    let [f64, atomics] = [f64, atomics_64].map(|has| if has { "" } else { "no " });
    format!(
        "{spec:14}{what}\n{:14}groups of {max_group_size} items with {}, fields of {field}, \
         {f64}f64, {atomics}64-bit atomics",
        "",
        Bytes(local_memory as u64),
    )
}

fn kind(device: &Device) -> &'static str {
    match device.as_ref().kind() {
        DeviceKind::Gpu => "GPU",
        DeviceKind::Cpu => "CPU",
        _ => "accelerator",
    }
}

fn default(best: &Device) -> Result<String> {
    if let Some(device) = Device::__requested()? {
        return Ok(format!("The default is {device}, because {VARIABLE} names it."));
    }
    let reason = match *best != Device::cpu() {
        true => format!("it is the first {}; calls that it cannot run fall back", kind(best)),
        false => "there is no GPU or accelerator".to_owned(),
    };
    Ok(format!(
        "The default is {best}, because {reason}.\n\
         Set {VARIABLE} to a name in the first column to use that device alone."
    ))
}
