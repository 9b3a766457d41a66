//! A fourth-order step of a wave in a cube with clamped edges, over a flat range.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn curvature(field: &[f32], side: usize, x: usize, y: usize, z: usize) -> f32 {
    let last = side - 1;
    let mut sum = -7.5 * field[(z * side + y) * side + x];
    for (reach, weight) in [(1, 4.0 / 3.0), (2, -1.0 / 12.0)] {
        let along_x = field[(z * side + y) * side + x.saturating_sub(reach)]
            + field[(z * side + y) * side + (x + reach).min(last)];
        let along_y = field[(z * side + y.saturating_sub(reach)) * side + x]
            + field[(z * side + (y + reach).min(last)) * side + x];
        let along_z = field[(z.saturating_sub(reach) * side + y) * side + x]
            + field[((z + reach).min(last) * side + y) * side + x];
        sum += weight * (along_x + along_y + along_z);
    }
    sum
}

#[derive(KernelArgs)]
pub struct Wave {
    side: usize,
    speed: f32,
    before: Buffer<f32>,
    now: Buffer<f32>,
    next: Buffer<f32>,
}

#[kernel]
impl Kernel for Wave {
    fn run(&mut self, item: WorkItem) {
        let (i, side) = (item.global_id(0), self.side);
        let bend = curvature(&self.now[..], side, i % side, i / side % side, i / (side * side));
        self.next[i] = 2.0 * self.now[i] - self.before[i] + self.speed * bend;
    }
}

impl Program for Wave {
    type Output = f32;

    fn new(size: Size) -> Self {
        let side = size.cube(2000, 1 << 20, 48 << 20);
        let len = side.pow(3);
        Self {
            side,
            speed: 0.2,
            before: floats(1, len),
            now: floats(2, len),
            next: Buffer::zeroed(len),
        }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.next
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.now.len())
    }

    fn by_rayon(&self, next: &mut [f32]) {
        let (side, before, now) = (self.side, &self.before[..], &self.now[..]);
        next.par_chunks_mut(side).enumerate().for_each(|(line, row)| {
            let (y, z) = (line % side, line / side);
            for (x, cell) in row.iter_mut().enumerate() {
                let i = line * side + x;
                *cell = 2.0 * now[i] - before[i] + self.speed * curvature(now, side, x, y, z);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { side, speed, before, now, next } = self;
        peer.launch("wave", [now.len()], [256], &[next, now, before, side, speed])
    }
}
