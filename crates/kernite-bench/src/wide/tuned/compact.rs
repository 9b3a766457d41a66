//! Keeps the values above a threshold, in order: groups count, one group scans, and groups place.

use crate::wide::prelude::*;

const GROUP: usize = 256;

#[derive(KernelArgs)]
pub struct Compact {
    threshold: f32,
    values: Buffer<f32>,
    /// How many values each group keeps, and then where its first one goes.
    starts: Buffer<u32>,
    kept: Buffer<f32>,
}

#[derive(KernelArgs)]
struct Count<'a> {
    threshold: f32,
    values: &'a Buffer<f32>,
    counts: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Count<'_> {
    fn run(&mut self, item: WorkItem) {
        let count = item.group_sum((self.values[item.global_id(0)] > self.threshold) as u32);
        if item.local_id(0) == 0 {
            self.counts[item.group_id(0)] = count;
        }
    }
}

#[derive(KernelArgs)]
struct Scan<'a> {
    counts: &'a mut Buffer<u32>,
}

#[kernel]
impl Kernel for Scan<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut total = 0;
        for first in (0..self.counts.len()).step_by(GROUP) {
            let i = first + item.local_id(0);
            let count = if i < self.counts.len() { self.counts[i] } else { 0 };
            let before = item.group_prefix_sum(count);
            if i < self.counts.len() {
                self.counts[i] = total + before;
            }
            total += item.group_sum(count);
        }
    }
}

#[kernel]
impl Kernel for Compact {
    fn run(&mut self, item: WorkItem) {
        let value = self.values[item.global_id(0)];
        let keep = value > self.threshold;
        let before = item.group_prefix_sum(keep as u32);
        if keep {
            self.kept[(self.starts[item.group_id(0)] + before) as usize] = value;
        }
    }
}

impl Program for Compact {
    type Output = f32;

    fn new(size: Size) -> Self {
        let groups = size.count(10, 8000, 100_000);
        let (values, kept) = (floats(1, groups * GROUP), Buffer::zeroed(groups * GROUP));
        Self { threshold: 0.7, values, starts: Buffer::zeroed(groups), kept }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.kept
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        let range = NdRange::new(self.values.len()).group(GROUP);
        let (threshold, values, counts) = (self.threshold, &self.values, &mut self.starts);
        launcher.launch(&mut Count { threshold, values, counts }, range)?;
        launcher.launch(&mut Scan { counts }, NdRange::new(GROUP).group(GROUP))?;
        launcher.launch(self, range)
    }

    fn by_rayon(&self, kept: &mut [f32]) {
        let (chunks, threshold) = (self.values[..].par_chunks(1 << 14), self.threshold);
        let keep = |value: &&f32| **value > threshold;
        let counts: Vec<_> =
            chunks.clone().map(|chunk| chunk.iter().filter(keep).count()).collect();
        let mut rest = kept;
        let parts =
            Vec::from_iter(counts.iter().map(|&count| rest.split_off_mut(..count).unwrap()));
        parts.into_par_iter().zip(chunks).for_each(|(part, chunk)| {
            part.iter_mut().zip(chunk.iter().filter(keep)).for_each(|(kept, value)| *kept = *value);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { threshold, values, starts, kept } = self;
        peer.launch("count", [values.len()], [GROUP], &[starts, values, threshold])?;
        peer.launch("scan", [GROUP], [GROUP], &[starts, &starts.len()])?;
        peer.launch("place", [values.len()], [GROUP], &[kept, values, starts, threshold])
    }
}
