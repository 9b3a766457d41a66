//! The sum of each run of 256 floats: by a tree in group memory, and by `group_sum`.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

const GROUP: usize = 256;

pub type TreeSum = Sums<false>;
pub type GroupSum = Sums<true>;

#[derive(KernelArgs)]
pub struct Sums<const NATIVE: bool> {
    x: Buffer<f32>,
    sums: Buffer<f32>,
}

#[kernel]
fn tree_sum(item: WorkItem, part: &mut [f32; GROUP], value: f32) -> f32 {
    let lane = item.local_id(0);
    part[lane] = value;
    item.barrier();
    let mut step = GROUP / 2;
    while step > 0 {
        if lane < step {
            part[lane] += part[lane + step];
        }
        item.barrier();
        step /= 2;
    }
    part[0]
}

#[kernel]
impl<const NATIVE: bool> Body for Sums<NATIVE> {
    fn work(&mut self, item: WorkItem) {
        let mut part = item.local::<f32, GROUP>();
        let value = self.x[item.global_id(0)];
        let sum = if NATIVE { item.group_sum(value) } else { tree_sum(item, &mut part, value) };
        if item.local_id(0) == 0 {
            self.sums[item.group_id(0)] = sum;
        }
    }
}

impl<const NATIVE: bool> Workload for Sums<NATIVE> {
    const NAME: &str = if NATIVE { "group_sum" } else { "tree_sum" };
    const CPU_SIZES: [usize; 2] = [1 << 27, 1 << 22];
    const GPU_SIZE: Option<usize> = Some(1 << 28);
    type Output = f32;

    fn new(len: usize) -> Self {
        Self { x: floats(1, len, 0.0, 1.0), sums: Buffer::zeroed(len / GROUP) }
    }

    fn range(&self) -> NdRange {
        NdRange::new(self.x.len()).group(GROUP)
    }

    fn output(&self) -> &Buffer<f32> {
        &self.sums
    }

    fn by_rayon(&self, sums: &mut [f32]) -> Result<()> {
        sums.par_iter_mut()
            .zip(self.x.read()?.par_chunks(GROUP))
            .for_each(|(sum, run)| *sum = run.iter().sum());
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.x.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new("tree_sum", [GROUP, 1], None)]
    }
}
