//! What one call would ask of each device: the bytes to move, and whether it can keep it busy.

use super::forecast::{Candidate, Class};
use crate::arguments::{Arguments, Data};
use crate::device::Backend;
use crate::dispatch::Dispatch;
use crate::{Device, DeviceKind};

/// A narrower range leaves most of a GPU idle.
const WIDE: usize = 2048;

/// A candidate for each device that may take the kernel, but the race checker, which is never the
/// fastest.
pub(in crate::executor) fn candidates<'a>(
    devices: impl Iterator<Item = &'a Device>,
    arguments: &Arguments<'_>,
    dispatch: &mut Dispatch<'_>,
) -> Vec<Candidate<'a>> {
    let blueprint = arguments.blueprint();
    // A device that needs the translation gives the reason for its lack, if the call goes there.
    let translation = blueprint.is_marked().then(|| blueprint.translation(&mut dispatch.recorder));
    let usage = translation.and_then(Result::ok).map(|translation| &translation.usage.fields);
    let needs_opencl = blueprint.needs_opencl();
    let is_wide = dispatch.range.size.iter().product::<usize>() >= WIDE;

    let candidate = |device: &'a Device| {
        let (info, gpu) = (device.as_ref(), device.gpu());
        let class = match device.backend {
            Backend::RaceChecker => return None,
            _ if needs_opencl && !device.is_opencl() => return None,
            Backend::Sequential => Class::OneThread,
            Backend::Gpu(_) if is_wide && info.kind() != DeviceKind::Cpu => Class::Gpu,
            Backend::Gpu(_) | Backend::Cpu => Class::Threads,
        };
        let (mut slice_bytes, mut missing_bytes) = (0.0, 0.0);
        for (index, (field, data)) in blueprint.fields.iter().zip(arguments.iter()).enumerate() {
            let bytes = (data.clone().len() * field.element.size()) as f64;
            let access = usage.map(|usage| usage[index]);
            match data {
                _ if access.is_some_and(|access| !access.is_used()) => {}
                Data::Resident(storage, part) => {
                    missing_bytes += storage.bytes(storage.missing_on(gpu, &part)) as f64;
                }
                Data::Host(_) if gpu.is_some() => {
                    let returns = access.is_some_and(|access| access.read && access.written);
                    slice_bytes += if returns { 2.0 * bytes } else { bytes };
                }
                Data::Host(_) => {}
            }
        }
        let has_driver = gpu.is_some();
        Some(Candidate { device: info, class, has_driver, slice_bytes, missing_bytes })
    };
    devices.filter_map(candidate).collect()
}
