//! Escape times of the Mandelbrot set: a loop that neighbours leave at different times.

use super::workload::{Body, Peer, Workload};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

#[derive(KernelArgs)]
pub struct Mandelbrot {
    side: usize,
    out: Buffer<u32>,
}

#[kernel]
fn escape_time(px: usize, py: usize, side: usize) -> u32 {
    let cx = -2.0 + 3.0 * px as f32 / side as f32;
    let cy = -1.5 + 3.0 * py as f32 / side as f32;
    let (mut x, mut y, mut n) = (0.0, 0.0, 0);
    while n < 256 && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        n += 1;
    }
    n
}

#[kernel]
impl Body for Mandelbrot {
    fn work(&mut self, item: WorkItem) {
        let (px, py) = (item.global_id(0), item.global_id(1));
        self.out[py * self.side + px] = escape_time(px, py, self.side);
    }
}

impl Workload for Mandelbrot {
    const NAME: &str = "mandelbrot";
    const CPU_SIZES: [usize; 2] = [2048, 512];
    const GPU_SIZE: Option<usize> = Some(8192);
    type Output = u32;

    fn new(side: usize) -> Self {
        Self { side, out: Buffer::zeroed(side * side) }
    }

    fn range(&self) -> NdRange {
        [self.side; 2].into()
    }

    fn output(&self) -> &Buffer<u32> {
        &self.out
    }

    fn by_rayon(&self, out: &mut [u32]) -> Result<()> {
        out.par_chunks_mut(self.side).enumerate().for_each(|(py, row)| {
            row.iter_mut().enumerate().for_each(|(px, n)| *n = escape_time(px, py, self.side));
        });
        Ok(())
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new(Self::NAME, [16, 16], Some(self.side))]
    }
}
