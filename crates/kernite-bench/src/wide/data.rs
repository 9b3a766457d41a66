//! The sizes of programs, and their random data.

use fastrand::Rng;
use kernite::{Buffer, Element};
use rayon::prelude::*;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub enum Size {
    /// Enough to check a result.
    Tiny,
    /// About 10 ms of the rayon loop, on any number of threads.
    Cpu,
    /// About 1 ms of the hand-written kernels on a large GPU, and under 1 GB.
    Gpu,
}

impl Size {
    pub fn count(self, tiny: usize, each_thread: usize, gpu: usize) -> usize {
        match self {
            Self::Tiny => tiny,
            Self::Cpu => each_thread * rayon::current_num_threads(),
            Self::Gpu => gpu,
        }
    }

    /// The width and height of a picture of about that many cells, at 4 to 3.
    pub fn rectangle(self, tiny: usize, each_thread: usize, gpu: usize) -> [usize; 2] {
        let unit = (self.count(tiny, each_thread, gpu) / 12).isqrt();
        [4 * unit, 3 * unit]
    }

    /// The side of a cube of about that many cells.
    pub fn cube(self, tiny: usize, each_thread: usize, gpu: usize) -> usize {
        (self.count(tiny, each_thread, gpu) as f64).cbrt().round() as usize
    }
}

/// Makes each element from its index and random numbers; `seed` tells one input from another.
pub fn generate<T: Element>(
    seed: u64,
    len: usize,
    element: impl Fn(usize, &mut Rng) -> T + Sync,
) -> Buffer<T> {
    // Spread out, because neighbouring seeds give related numbers.
    let random =
        |i: usize| Rng::with_seed((seed << 40 | i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let elements: Vec<T> = (0..len).into_par_iter().map(|i| element(i, &mut random(i))).collect();
    elements.into()
}

/// Random floats from 0 to 1.
pub fn floats(seed: u64, len: usize) -> Buffer<f32> {
    generate(seed, len, |_, random| random.f32())
}

/// Where each of `count` runs of random lengths starts, and then where the last one ends.
pub fn offsets(seed: u64, count: usize, lengths: RangeInclusive<u32>) -> Buffer<u32> {
    let (mut random, mut end) = (Rng::with_seed(seed), 0);
    let ends = (0..count).map(|_| {
        end += random.u32(lengths.clone());
        end
    });
    [0].into_iter().chain(ends).collect()
}
