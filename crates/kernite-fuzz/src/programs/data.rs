//! Random ranges and data for a program.

use super::generator::{SHARE, SHARED_COUNTERS, Slot, Style};
use crate::case::Call;
use crate::number;
use fastrand::Rng;
use kernite_ir::{Field, Program, Scalar, evaluate};

/// Sizes and groups for each rank: short rows and long ones, with and without a factor of four.
const RANGES: [&[([usize; 3], [usize; 3])]; 3] = [
    &[
        ([256, 1, 1], [128, 1, 1]),
        ([64, 1, 1], [16, 1, 1]),
        ([35, 1, 1], [5, 1, 1]),
        ([144, 1, 1], [48, 1, 1]),
        ([6, 1, 1], [1, 1, 1]),
    ],
    &[
        ([64, 4, 1], [16, 4, 1]),
        ([10, 6, 1], [5, 3, 1]),
        ([2, 32, 1], [1, 16, 1]),
        ([7, 8, 1], [7, 4, 1]),
        ([75, 2, 1], [25, 2, 1]),
    ],
    &[
        ([42, 2, 2], [21, 2, 2]),
        ([8, 4, 3], [4, 4, 1]),
        ([3, 8, 4], [1, 4, 2]),
        ([50, 1, 2], [2, 1, 2]),
    ],
];

/// The same in groups of whole warps, whose rows are as long as one, shorter or neither.
const RANGES_OF_WARPS: [&[([usize; 3], [usize; 3])]; 3] = [
    &[([256, 1, 1], [128, 1, 1]), ([64, 1, 1], [32, 1, 1]), ([96, 1, 1], [96, 1, 1])],
    &[([64, 4, 1], [32, 2, 1]), ([32, 4, 1], [16, 4, 1]), ([12, 8, 1], [12, 8, 1])],
    &[([8, 4, 4], [4, 4, 4]), ([48, 2, 2], [48, 1, 2])],
];

pub fn calls(program: &Program, style: &Style, seed: u64) -> Vec<Call> {
    let ranges = if style.warps { RANGES_OF_WARPS } else { RANGES };
    let (mut random, ranges) = (Rng::with_seed(!seed), ranges[usize::from(style.rank) - 1]);
    let count = if random.u8(..4) == 0 { 2 } else { 1 };
    let call = |_| {
        let (size, group) = ranges[random.usize(..ranges.len())];
        let field =
            |(position, field)| contents(&mut random, position, field, size.iter().product());
        let fields = program.fields.iter().enumerate().map(field).collect();
        Call {
            size,
            group: if style.groups { group } else { [1; 3] },
            passes: random.usize(1..3),
            fields,
        }
    };
    (0..count).map(call).collect()
}

fn contents(random: &mut Rng, position: usize, field: &Field, items: usize) -> Vec<u8> {
    let is = |slot: Slot| slot as usize == position;
    let len = match () {
        () if is(Slot::Numbers) || is(Slot::Total) => 1,
        () if is(Slot::Table) || is(Slot::Records) => 2 * items + random.usize(..6),
        () if is(Slot::Own) => SHARE * items,
        () if is(Slot::Counters) => SHARED_COUNTERS + items,
        () => items,
    };
    let mut bytes = vec![0; len * field.element.size()];
    for (index, element) in bytes.chunks_mut(field.element.size()).enumerate() {
        field.element.each_scalar(0, &mut |offset, ty| {
            let bits = match () {
                () if is(Slot::Places) => index as u64,
                () if is(Slot::Counters) || is(Slot::Numbers) && offset == 0 => {
                    evaluate::cast(Scalar::U64, ty, random.u64(1..8))
                }
                () => number::random(random, ty),
            };
            element[offset..][..ty.size()].copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
        });
    }
    bytes
}
