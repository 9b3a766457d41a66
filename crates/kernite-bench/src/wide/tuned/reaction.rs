//! A step of Gray-Scott reaction and diffusion on a torus, over a flat range.

use crate::wide::prelude::*;

const FEED: f32 = 0.037;
const KILL: f32 = 0.06;

#[kernel]
#[inline]
fn react(cells: &[[f32; 2]], width: usize, height: usize, x: usize, y: usize) -> [f32; 2] {
    let west = cells[y * width + (x + width - 1) % width];
    let east = cells[y * width + (x + 1) % width];
    let north = cells[(y + height - 1) % height * width + x];
    let south = cells[(y + 1) % height * width + x];
    let [u, v] = cells[y * width + x];
    let spread_u = west[0] + east[0] + north[0] + south[0] - 4.0 * u;
    let spread_v = west[1] + east[1] + north[1] + south[1] - 4.0 * v;
    let rate = u * v * v;
    [u + 0.2 * spread_u - rate + FEED * (1.0 - u), v + 0.1 * spread_v + rate - (FEED + KILL) * v]
}

#[derive(KernelArgs)]
pub struct Reaction {
    width: usize,
    height: usize,
    cells: Buffer<[f32; 2]>,
    next: Buffer<[f32; 2]>,
}

#[kernel]
impl Kernel for Reaction {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.next[i] =
            react(&self.cells[..], self.width, self.height, i % self.width, i / self.width);
    }
}

impl Program for Reaction {
    type Output = [f32; 2];

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(1500, 1_400_000, 40 << 20);
        let cells = generate(1, width * height, |_, random| [random.f32(), random.f32()]);
        Self { width, height, cells, next: Buffer::zeroed(width * height) }
    }

    fn output(&mut self) -> &mut Buffer<[f32; 2]> {
        &mut self.next
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.cells.len())
    }

    fn by_rayon(&self, next: &mut [[f32; 2]]) {
        let cells = &self.cells[..];
        next.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, cell) in row.iter_mut().enumerate() {
                *cell = react(cells, self.width, self.height, x, y);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, cells, next } = self;
        peer.launch("reaction", [cells.len()], [256], &[next, cells, width, height])
    }
}
