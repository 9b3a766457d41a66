//! Jacobi sweeps for the pressure of a fluid round obstacles, one small launch each.

use crate::wide::prelude::*;
use std::mem;

/// Even, so that the result ends where it began.
const SWEEPS: usize = 100;

/// For a cell that is not on the rim.
#[kernel]
#[inline]
fn relax(grid: &[f32], solid: &[u8], divergence: &[f32], width: usize, i: usize) -> f32 {
    let mut sum = 0.0;
    for neighbour in [i - 1, i + 1, i - width, i + width] {
        sum += if solid[neighbour] != 0 { grid[i] } else { grid[neighbour] };
    }
    (sum - divergence[i]) * 0.25
}

#[derive(KernelArgs)]
pub struct Pressure {
    width: usize,
    height: usize,
    solid: Buffer<u8>,
    divergence: Buffer<f32>,
    grid: Buffer<f32>,
    next: Buffer<f32>,
}

#[kernel]
impl Kernel for Pressure {
    fn run(&mut self, item: WorkItem) {
        let i = (item.global_id(1) + 1) * self.width + item.global_id(0) + 1;
        self.next[i] = relax(&self.grid[..], &self.solid[..], &self.divergence[..], self.width, i);
    }
}

impl Program for Pressure {
    type Output = f32;

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(300, 18_000, 400_000);
        let len = width * height;
        let solid = generate(1, len, |i, _| u8::from(i % width % 16 < 4 && i / width % 16 < 4));
        let [grid, next] = [len; 2].map(Buffer::zeroed);
        Self { width, height, solid, divergence: floats(2, len), grid, next }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.grid
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        self.grid.fill(0.0)?;
        for _ in 0..SWEEPS {
            launcher.launch(self, [self.width - 2, self.height - 2])?;
            mem::swap(&mut self.grid, &mut self.next);
        }
        Ok(())
    }

    fn by_rayon(&self, grid: &mut [f32]) {
        let (width, solid, divergence) = (self.width, &self.solid[..], &self.divergence[..]);
        grid.fill(0.0);
        let mut spare = grid.to_vec();
        let (mut grid, mut next) = (grid, &mut spare[..]);
        for _ in 0..SWEEPS {
            let rows = next.par_chunks_mut(width).enumerate().skip(1).take(self.height - 2);
            rows.for_each(|(y, row)| {
                for (x, cell) in (1..).zip(&mut row[1..width - 1]) {
                    *cell = relax(grid, solid, divergence, width, y * width + x);
                }
            });
            mem::swap(&mut grid, &mut next);
        }
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, solid, divergence, grid, next } = self;
        peer.clear(grid)?;
        for (from, to) in [(grid, next), (next, grid)].repeat(SWEEPS / 2) {
            let inside = [width - 2, height - 2];
            peer.launch("relax", inside, [32, 8], &[to, from, solid, divergence, width, height])?;
        }
        Ok(())
    }
}
