//! The cost of warping a pattern onto each window of a signal, with one row of the table kept.

use crate::wide::prelude::*;

const LEN: usize = 24;

#[kernel]
#[inline]
fn warp(pattern: &[f32], window: &[f32]) -> f32 {
    let mut row = [f32::INFINITY; LEN + 1];
    row[0] = 0.0;
    for &sample in window {
        let mut diagonal = row[0];
        row[0] = f32::INFINITY;
        for j in 1..=LEN {
            let cost = (sample - pattern[j - 1]).abs() + diagonal.min(row[j]).min(row[j - 1]);
            diagonal = row[j];
            row[j] = cost;
        }
    }
    row[LEN]
}

#[derive(KernelArgs)]
pub struct TimeWarp {
    window: usize,
    pattern: Buffer<f32>,
    signal: Buffer<f32>,
    costs: Buffer<f32>,
}

#[kernel]
impl Kernel for TimeWarp {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.costs[i] = warp(&self.pattern[..], &self.signal[i..i + self.window]);
    }
}

impl Program for TimeWarp {
    type Output = f32;

    fn new(size: Size) -> Self {
        let (len, window) = (size.count(100, 5000, 4 << 20), 32);
        let (pattern, signal) = (floats(1, LEN), floats(2, len + window - 1));
        Self { window, pattern, signal, costs: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.costs
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.costs.len())
    }

    fn by_rayon(&self, costs: &mut [f32]) {
        let (pattern, windows) = (&self.pattern[..], self.signal[..].par_windows(self.window));
        costs.par_iter_mut().zip(windows).for_each(|(cost, window)| *cost = warp(pattern, window));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { window, pattern, signal, costs } = self;
        peer.launch(
            "time_warp",
            [costs.len()],
            [128],
            &[costs, signal, pattern, &costs.len(), window],
        )
    }
}
