//! Lays a range out as the threads of a launch.

use crate::drivers::{Grid, Properties};
use crate::{DeviceKind, Error, ErrorKind, NdRange, Result};

/// The items in a group that kernite picks. Memory-bound kernels on a GPU are slower with fewer
/// and with more.
const GPU_GROUP: usize = 256;
/// The most items along dimension 0 of a group that has other dimensions to fill: one warp.
const GPU_ROW: usize = 32;
const CPU_GROUP: usize = 64;

/// The range exactly as it was given, for a kernel that allows `max_items` in a group.
pub(super) fn exact(range: &NdRange, device: &Properties, max_items: usize) -> Result<Grid> {
    if let Some(group) = range.group {
        let (items, widest) = (group.iter().product::<usize>(), device.max_group);
        if items > max_items || (0..3).any(|dim| group[dim] > widest[dim]) {
            let limit = format!("{max_items} items and {widest:?} for this kernel");
            let cause =
                format!("a group of {group:?}, {items} items, is past the limit of {limit}");
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
    }
    Ok(Grid { size: range.size, group: range.group })
}

/// As [`exact`] if the range gives a group. If not, a group that suits the device, with the range
/// rounded up to it: the kernel must ignore the extra items.
pub(super) fn padded(range: &NdRange, device: &Properties, max_items: usize) -> Result<Grid> {
    if range.group.is_some() {
        return exact(range, device, max_items);
    }
    let group = match device.info.kind() {
        DeviceKind::Cpu => cpu_group(range.size, device.max_group[0].min(max_items)),
        _ => gpu_group(range.size, device.max_group, max_items),
    };
    let size = std::array::from_fn(|dim| range.size[dim].next_multiple_of(group[dim]));
    Ok(Grid { size, group: Some(group) })
}

/// One of only two shapes, because PoCL compiles the kernel again for each.
fn cpu_group(size: [usize; 3], max_items: usize) -> [usize; 3] {
    let width = CPU_GROUP.min(max_items);
    [if size[0] < width { 1 } else { width }, 1, 1]
}

/// Rows of a warp, so that accesses coalesce, stacked as far as the range has rows to stack.
fn gpu_group(size: [usize; 3], widest: [usize; 3], max_items: usize) -> [usize; 3] {
    let items = 1 << GPU_GROUP.min(max_items).ilog2();
    let fit = |dim: usize, room: usize| {
        size[dim].next_power_of_two().min(1 << widest[dim].min(room).ilog2())
    };
    let row = fit(0, GPU_ROW.min(items));
    let y = fit(1, items / row);
    let z = fit(2, items / row / y);
    [fit(0, items / y / z), y, z]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_group_follows_the_shape_of_the_range() {
        let group = |size| gpu_group(size, [1024, 1024, 64], 1024);
        assert_eq!(group([1009, 1, 1]), [256, 1, 1]);
        assert_eq!(group([1920, 1080, 1]), [32, 8, 1]);
        assert_eq!(group([5000, 2, 1]), [128, 2, 1]);
        assert_eq!(group([1, 1009, 1]), [1, 256, 1]);
        assert_eq!(group([1, 1, 131]), [1, 1, 64]);
        assert_eq!(gpu_group([100, 100, 100], [1024; 3], 12), [8, 1, 1]);
    }
}
