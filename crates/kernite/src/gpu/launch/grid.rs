//! Lays a range out as the threads of a launch.

use crate::drivers::{Grid, Properties};
use crate::{DeviceKind, Error, ErrorKind, NdRange, Result};

const CPU_GROUP: usize = 64;

/// The shape of a group that kernite picks on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct GroupShape {
    items: usize,
    /// The most along dimension 0, if the range has other dimensions to fill.
    row: usize,
}

impl GroupShape {
    /// Memory-bound kernels are slower with fewer items and with more.
    pub const USUAL: Self = Self { items: 256, row: 32 };
    /// Small groups even out items of unlike lengths, and long rows suit memory.
    pub const OTHERS: [Self; 3] =
        [Self { items: 128, row: 128 }, Self { items: 512, row: 64 }, Self { items: 64, row: 16 }];
}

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
    Ok(Grid { origin: [0; 3], size: range.size, group: range.group })
}

/// As [`exact`] if the range gives a group. If not, the kernel's `own` or one that suits the
/// device, with the range rounded up to it: the kernel must ignore the extra items.
pub(super) fn padded(
    range: &NdRange,
    device: &Properties,
    max_items: usize,
    own: Option<[usize; 3]>,
    shape: GroupShape,
) -> Result<Grid> {
    if range.group.is_some() {
        return exact(range, device, max_items);
    }
    let group = own.unwrap_or_else(|| match device.info.kind() {
        DeviceKind::Cpu => cpu_group(range.size, device.max_group[0].min(max_items)),
        _ => gpu_group(range.size, device.max_group, max_items, shape),
    });
    let size = [0, 1, 2].map(|dim| range.size[dim].next_multiple_of(group[dim]));
    exact(&NdRange::new(size).group(group), device, max_items)
}

/// One of only two shapes, because PoCL compiles the kernel again for each.
fn cpu_group(size: [usize; 3], max_items: usize) -> [usize; 3] {
    let width = CPU_GROUP.min(max_items);
    [if size[0] < width { 1 } else { width }, 1, 1]
}

/// Rows, so that accesses coalesce, stacked as far as the range has rows to stack.
fn gpu_group(
    size: [usize; 3],
    widest: [usize; 3],
    max_items: usize,
    shape: GroupShape,
) -> [usize; 3] {
    let items = 1 << shape.items.min(max_items).ilog2();
    let fit = |dim: usize, room: usize| {
        size[dim].next_power_of_two().min(1 << widest[dim].min(room).ilog2())
    };
    let row = fit(0, shape.row.min(items));
    let y = fit(1, items / row);
    let z = fit(2, items / row / y);
    [fit(0, items / y / z), y, z]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_group_follows_the_shape_of_the_range() {
        let group = |size| gpu_group(size, [1024, 1024, 64], 1024, GroupShape::USUAL);
        assert_eq!(group([1009, 1, 1]), [256, 1, 1]);
        assert_eq!(group([1920, 1080, 1]), [32, 8, 1]);
        assert_eq!(group([5000, 2, 1]), [128, 2, 1]);
        assert_eq!(group([1, 1009, 1]), [1, 256, 1]);
        assert_eq!(group([1, 1, 131]), [1, 1, 64]);
        assert_eq!(gpu_group([100, 100, 100], [1024; 3], 12, GroupShape::USUAL), [8, 1, 1]);
    }
}
