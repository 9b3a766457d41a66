//! What one call would ask of each device: the bytes to move, and whether it can keep it busy.

use super::forecast::{Candidate, Class};
use crate::arguments::{Arguments, Data};
use crate::backend::Backend;
use crate::blueprint::Blueprint;
use crate::call::Call;
use crate::{Device, DeviceKind};

/// A narrower range leaves most of a GPU idle.
const WIDE: usize = 2048;

/// A candidate for each device but the race checker, which is never the fastest.
pub(in crate::executor) fn candidates<'a>(
    devices: &'a [Device],
    blueprint: &Blueprint,
    arguments: &Arguments<'_>,
    call: &mut Call<'_>,
) -> Vec<Candidate<'a>> {
    let usage = blueprint.is_marked().then(|| blueprint.translation(call).ok()).flatten();
    let usage = usage.map(|translation| &translation.usage.fields);
    let is_wide = call.range.size.iter().product::<usize>() >= WIDE;

    let candidate = |device: &'a Device| {
        let info = device.as_ref();
        let (class, opencl) = match device.backend {
            Backend::RaceChecker => return None,
            Backend::Sequential => (Class::OneThread, None),
            Backend::Cpu => (Class::Threads, None),
            Backend::OpenCl(opencl) if is_wide && info.kind() != DeviceKind::Cpu => {
                (Class::Gpu, Some(opencl))
            }
            Backend::OpenCl(opencl) => (Class::Threads, Some(opencl)),
        };
        let (mut slice_bytes, mut missing_bytes) = (0.0, 0.0);
        for (index, (field, data)) in blueprint.fields.iter().zip(arguments.iter()).enumerate() {
            let bytes = (data.len() * field.element.size()) as f64;
            let access = usage.map(|usage| usage[index]);
            match data {
                _ if access.is_some_and(|access| !access.is_used()) => {}
                Data::Resident(storage) if storage.must_travel_to(opencl) => missing_bytes += bytes,
                Data::Host { .. } if opencl.is_some() => {
                    let returns = access.is_some_and(|access| access.read && access.written);
                    slice_bytes += if returns { 2.0 * bytes } else { bytes };
                }
                Data::Resident(_) | Data::Host { .. } => {}
            }
        }
        let is_opencl = opencl.is_some();
        Some(Candidate { device: info, class, is_opencl, slice_bytes, missing_bytes })
    };
    devices.iter().filter_map(candidate).collect()
}
