//! A 5 by 5 filter over an image whose edges are clamped.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

#[derive(KernelArgs)]
pub struct Convolve {
    side: usize,
    image: Buffer<f32>,
    weights: Buffer<f32>,
    out: Buffer<f32>,
}

#[kernel]
fn filtered(image: &[f32], weights: &[f32], side: usize, x: usize, y: usize) -> f32 {
    let (last, mut sum) = (side as i32 - 1, 0.0);
    for dy in -2..3 {
        for dx in -2..3 {
            let column = (x as i32 + dx).clamp(0, last) as usize;
            let row = (y as i32 + dy).clamp(0, last) as usize;
            sum += image[row * side + column] * weights[((dy + 2) * 5 + dx + 2) as usize];
        }
    }
    sum
}

#[kernel]
impl Body for Convolve {
    fn work(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        self.out[y * self.side + x] = filtered(&self.image[..], &self.weights[..], self.side, x, y);
    }
}

impl Workload for Convolve {
    const NAME: &str = "convolve";
    const CPU_SIZES: [usize; 2] = [2048, 512];
    const GPU_SIZE: Option<usize> = Some(8192);
    type Output = f32;

    fn new(side: usize) -> Self {
        let (image, weights) = (floats(1, side * side, 0.0, 1.0), floats(2, 25, 0.0, 1.0));
        Self { side, image, weights, out: Buffer::zeroed(side * side) }
    }

    fn range(&self) -> NdRange {
        [self.side; 2].into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.out
    }

    fn by_rayon(&self, out: &mut [f32]) -> Result<()> {
        let (image, weights) = (self.image.read()?, self.weights.read()?);
        out.par_chunks_mut(self.side).enumerate().for_each(|(y, row)| {
            row.iter_mut()
                .enumerate()
                .for_each(|(x, sum)| *sum = filtered(image, weights, self.side, x, y));
        });
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.image.read()?, self.weights.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new(Self::NAME, [32, 8], Some(self.side))]
    }
}
