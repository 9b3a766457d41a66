//! The product of two square matrices, through tiles in group memory.

use crate::wide::prelude::*;

const TILE: usize = 16;

#[derive(KernelArgs)]
pub struct TiledProduct {
    n: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

#[kernel]
impl Kernel for TiledProduct {
    fn run(&mut self, item: WorkItem) {
        let mut a_tile = item.local::<[f32; TILE], TILE>();
        let mut b_tile = item.local::<[f32; TILE], TILE>();
        let (column, row) = (item.global_id(0), item.global_id(1));
        let (x, y) = (item.local_id(0), item.local_id(1));
        let mut sum = 0.0;
        for tile in 0..self.n / TILE {
            a_tile[y][x] = self.a[row * self.n + tile * TILE + x];
            b_tile[y][x] = self.b[(tile * TILE + y) * self.n + column];
            item.barrier();
            for k in 0..TILE {
                sum += a_tile[y][k] * b_tile[k][x];
            }
            item.barrier();
        }
        self.c[row * self.n + column] = sum;
    }
}

impl Program for TiledProduct {
    type Output = f32;

    fn new(size: Size) -> Self {
        let n = size.cube(100_000, 80 << 20, 3 << 30).next_multiple_of(TILE);
        Self { n, a: floats(1, n * n), b: floats(2, n * n), c: Buffer::zeroed(n * n) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.c
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, NdRange::new([self.n; 2]).group([TILE; 2]))
    }

    fn by_rayon(&self, c: &mut [f32]) {
        let (n, b) = (self.n, &self.b[..]);
        c.par_chunks_mut(n).zip(self.a[..].par_chunks(n)).for_each(|(c_row, a_row)| {
            c_row.fill(0.0);
            for (a, b_row) in a_row.iter().zip(b.chunks(n)) {
                c_row.iter_mut().zip(b_row).for_each(|(c, b)| *c += a * b);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        peer.launch("tiled_product", [self.n; 2], [TILE; 2], &[&self.c, &self.a, &self.b, &self.n])
    }
}
