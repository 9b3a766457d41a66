//! Counts floats in equal bins, with one atomic addition for each.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn bin_of(value: f32, low: f32, high: f32, bins: usize) -> usize {
    (((value - low) / (high - low) * bins as f32) as usize).min(bins - 1)
}

#[derive(KernelArgs)]
pub struct Histogram {
    low: f32,
    high: f32,
    values: Buffer<f32>,
    counts: Buffer<u32>,
}

#[kernel]
impl Kernel for Histogram {
    fn run(&mut self, item: WorkItem) {
        let bin = bin_of(self.values[item.global_id(0)], self.low, self.high, self.counts.len());
        atomic::add(&mut self.counts[bin], 1);
    }
}

impl Program for Histogram {
    type Output = u32;

    fn new(size: Size) -> Self {
        let len = size.count(3000, 4 << 20, 12 << 20);
        let values = generate(1, len, |_, random| 3.0 * (random.f32() - random.f32()));
        Self { low: -3.0, high: 3.0, values, counts: Buffer::zeroed(2000) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.counts
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        self.counts.fill(0)?;
        launcher.launch(self, self.values.len())
    }

    fn by_rayon(&self, counts: &mut [u32]) {
        let bins = counts.len();
        let count = |mut part: Vec<u32>, values: &[f32]| {
            values.iter().for_each(|&value| part[bin_of(value, self.low, self.high, bins)] += 1);
            part
        };
        let merge = |mut a: Vec<u32>, b: Vec<u32>| {
            a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
            a
        };
        let parts = self.values[..].par_chunks(1 << 16).fold(|| vec![0; bins], count);
        counts.copy_from_slice(&parts.reduce(|| vec![0; bins], merge));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { low, high, values, counts }, len) = (self, self.values.len());
        peer.clear(counts)?;
        peer.launch("histogram", [len], [256], &[counts, values, &len, &counts.len(), low, high])
    }
}
