//! A step of heat flow in a cube that is padded with one layer of fixed cells.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn diffuse(cells: &[f32], pitch: usize, rate: f32, i: usize) -> f32 {
    let plane = pitch * pitch;
    let around = cells[i - 1]
        + cells[i + 1]
        + cells[i - pitch]
        + cells[i + pitch]
        + cells[i - plane]
        + cells[i + plane];
    cells[i] + rate * (around - 6.0 * cells[i])
}

#[derive(KernelArgs)]
pub struct Heat {
    /// Without the padding.
    side: usize,
    rate: f32,
    cells: Buffer<f32>,
    next: Buffer<f32>,
}

#[kernel]
impl Kernel for Heat {
    fn run(&mut self, item: WorkItem) {
        let (x, y, z) = (item.global_id(0) + 1, item.global_id(1) + 1, item.global_id(2) + 1);
        let pitch = self.side + 2;
        let i = (z * pitch + y) * pitch + x;
        self.next[i] = diffuse(&self.cells[..], pitch, self.rate, i);
    }
}

impl Program for Heat {
    type Output = f32;

    fn new(size: Size) -> Self {
        let side = size.cube(2000, 3 << 20, 80 << 20);
        let len = (side + 2).pow(3);
        Self { side, rate: 0.1, cells: floats(1, len), next: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.next
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, [self.side; 3])
    }

    fn by_rayon(&self, next: &mut [f32]) {
        let (cells, side, pitch, rate) = (&self.cells[..], self.side, self.side + 2, self.rate);
        next.par_chunks_mut(pitch * pitch).enumerate().skip(1).take(side).for_each(|(z, plane)| {
            for y in 1..side + 1 {
                for x in 1..side + 1 {
                    plane[y * pitch + x] = diffuse(cells, pitch, rate, (z * pitch + y) * pitch + x);
                }
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { side, rate, cells, next } = self;
        peer.launch("heat", [*side; 3], [32, 4, 2], &[next, cells, side, rate])
    }
}
