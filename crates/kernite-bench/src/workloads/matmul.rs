//! A product of square matrices, by tiles in group memory. Its rayon loop is the naive one.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

const TILE: usize = 16;

#[derive(KernelArgs)]
pub struct Matmul {
    n: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

#[kernel]
impl Body for Matmul {
    fn work(&mut self, item: WorkItem) {
        let mut a = item.local::<[f32; TILE], TILE>();
        let mut b = item.local::<[f32; TILE], TILE>();
        let (column, row, n) = (item.global_id(0), item.global_id(1), self.n);
        let (x, y, mut sum) = (item.local_id(0), item.local_id(1), 0.0);
        for base in (0..n).step_by(TILE) {
            a[y][x] = self.a[row * n + base + x];
            b[y][x] = self.b[(base + y) * n + column];
            item.barrier();
            for k in 0..TILE {
                sum += a[y][k] * b[k][x];
            }
            item.barrier();
        }
        self.c[row * n + column] = sum;
    }
}

impl Workload for Matmul {
    const NAME: &str = "matmul";
    const CPU_SIZES: [usize; 2] = [768, 192];
    const GPU_SIZE: Option<usize> = Some(4096);
    type Output = f32;

    fn new(n: usize) -> Self {
        Self {
            n,
            a: floats(1, n * n, 0.0, 1.0),
            b: floats(2, n * n, 0.0, 1.0),
            c: Buffer::zeroed(n * n),
        }
    }

    fn range(&self) -> NdRange {
        NdRange::new([self.n; 2]).group([TILE; 2])
    }

    fn output(&self) -> &Buffer<f32> {
        &self.c
    }

    fn by_rayon(&self, c: &mut [f32]) -> Result<()> {
        let (a, b, n) = (self.a.read()?, self.b.read()?, self.n);
        c.par_chunks_mut(n).enumerate().for_each(|(row, sums)| {
            for (column, sum) in sums.iter_mut().enumerate() {
                *sum = (0..n).map(|k| a[row * n + k] * b[k * n + column]).sum();
            }
        });
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.a.read()?, self.b.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new(Self::NAME, [TILE; 2], Some(self.n))]
    }
}
