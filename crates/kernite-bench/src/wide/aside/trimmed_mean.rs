//! The mean of each sensor's readings without the extremes, by a selection sort in a private array.

use crate::wide::prelude::*;

const READINGS: usize = 12;

#[kernel]
#[inline]
fn trimmed_mean(mut values: [f32; READINGS], trim: usize) -> f32 {
    for i in 0..READINGS - 1 {
        let mut least = i;
        for j in i + 1..READINGS {
            if values[j] < values[least] {
                least = j;
            }
        }
        values.swap(i, least);
    }
    let mut sum = 0.0;
    for &value in &values[trim..READINGS - trim] {
        sum += value;
    }
    sum / (READINGS - 2 * trim) as f32
}

#[derive(KernelArgs)]
pub struct TrimmedMean {
    trim: usize,
    readings: Buffer<[f32; READINGS]>,
    means: Buffer<f32>,
}

#[kernel]
impl Kernel for TrimmedMean {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.means[i] = trimmed_mean(self.readings[i], self.trim);
    }
}

impl Program for TrimmedMean {
    type Output = f32;

    fn new(size: Size) -> Self {
        let len = size.count(500, 40_000, 6 << 20);
        let readings = generate(1, len, |_, random| [(); READINGS].map(|()| random.f32()));
        Self { trim: 2, readings, means: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.means
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.means.len())
    }

    fn by_rayon(&self, means: &mut [f32]) {
        means.par_iter_mut().zip(&self.readings[..]).for_each(|(mean, &values)| {
            *mean = trimmed_mean(values, self.trim);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { trim, readings, means } = self;
        peer.launch("trimmed_mean", [means.len()], [256], &[means, readings, &means.len(), trim])
    }
}
