//! Assigns points to the nearest centre, as k-means does. A group stages the centres.

use crate::wide::prelude::*;

const GROUP: usize = 128;

#[kernel]
#[inline]
fn closest(centres: &[f32], count: usize, point: &[f32]) -> u32 {
    let (mut best, mut least) = (0, f32::INFINITY);
    for centre in 0..count {
        let mut distance = 0.0;
        for (axis, &x) in point.iter().enumerate() {
            let apart = x - centres[centre * point.len() + axis];
            distance += apart * apart;
        }
        if distance < least {
            (best, least) = (centre as u32, distance);
        }
    }
    best
}

#[derive(KernelArgs)]
pub struct Clusters {
    count: usize,
    axes: usize,
    centres: Buffer<f32>,
    points: Buffer<f32>,
    labels: Buffer<u32>,
}

#[kernel]
impl Kernel for Clusters {
    fn run(&mut self, item: WorkItem) {
        let mut staged = item.local_slice::<f32>(self.count * self.axes);
        for k in (item.local_id(0)..self.count * self.axes).step_by(GROUP) {
            staged[k] = self.centres[k];
        }
        item.barrier();
        let i = item.global_id(0);
        let point = &self.points[i * self.axes..(i + 1) * self.axes];
        self.labels[i] = closest(&staged[..], self.count, point);
    }
}

impl Program for Clusters {
    type Output = u32;

    fn new(size: Size) -> Self {
        let (len, count, axes) = (GROUP * size.count(3, 400, 24_000), 40, 6);
        let (centres, points) = (floats(1, count * axes), floats(2, len * axes));
        Self { count, axes, centres, points, labels: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.labels
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, NdRange::new(self.labels.len()).group(GROUP))
    }

    fn by_rayon(&self, labels: &mut [u32]) {
        let (centres, points) = (&self.centres[..], self.points[..].par_chunks(self.axes));
        labels
            .par_iter_mut()
            .zip(points)
            .for_each(|(label, point)| *label = closest(centres, self.count, point));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { count, axes, centres, points, labels } = self;
        peer.launch("clusters", [labels.len()], [GROUP], &[labels, points, centres, count, axes])
    }
}
