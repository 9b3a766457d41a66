//! What the interpreter and generated code both stand on: memory, threads and loops over lanes.

mod gate;
pub(crate) mod lanes;
mod memory;
mod output;
pub(crate) mod partial;
mod schedule;

pub(crate) use memory::{Arena, Pass, Region};
pub use output::Print;
pub(crate) use schedule::{Pace, Pieces, Work};

/// The position of the `index`th of the points in a box of this size, dimension 0 fastest.
pub(crate) fn position(index: usize, size: [usize; 3]) -> [usize; 3] {
    if index < size[0] {
        return [index, 0, 0];
    }
    let row = index / size[0];
    [index % size[0], row % size[1], row / size[1]]
}

/// Moves `point` to the next position in a box of this size.
#[inline]
pub(crate) fn advance(point: &mut [usize; 3], size: [usize; 3]) {
    for dim in 0..3 {
        point[dim] += 1;
        if point[dim] < size[dim] {
            return;
        }
        point[dim] = 0;
    }
}
