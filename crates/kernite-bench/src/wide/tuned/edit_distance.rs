//! The edit distances of pairs of reads. A group sweeps a wavefront through the tile of one pair.

use crate::wide::prelude::*;

const LEN: usize = 32;

#[kernel]
#[inline]
fn cheapest(diagonal: u32, above: u32, left: u32, a: u8, b: u8) -> u32 {
    let substitute = if a == b { diagonal } else { diagonal + 1 };
    substitute.min(above + 1).min(left + 1)
}

#[derive(KernelArgs)]
pub struct EditDistance {
    first: Buffer<u8>,
    second: Buffer<u8>,
    distances: Buffer<u32>,
}

#[kernel]
impl Kernel for EditDistance {
    fn run(&mut self, item: WorkItem) {
        let mut table = item.local::<[u32; LEN + 1], { LEN + 1 }>();
        let (pair, row) = (item.group_id(0), item.local_id(0));
        table[0][row + 1] = row as u32 + 1;
        table[row + 1][0] = row as u32 + 1;
        item.barrier();
        let a = self.first[pair * LEN + row];
        for wave in 0..2 * LEN - 1 {
            if wave >= row && wave - row < LEN {
                let column = wave - row;
                let b = self.second[pair * LEN + column];
                table[row + 1][column + 1] = cheapest(
                    table[row][column],
                    table[row][column + 1],
                    table[row + 1][column],
                    a,
                    b,
                );
            }
            item.barrier();
        }
        if row == 0 {
            self.distances[pair] = table[LEN][LEN];
        }
    }
}

impl Program for EditDistance {
    type Output = u32;

    fn new(size: Size) -> Self {
        let pairs = size.count(20, 8000, 200_000);
        let [first, second] =
            [1, 2].map(|seed| generate(seed, pairs * LEN, |_, random| b"ACGT"[random.usize(..4)]));
        Self { first, second, distances: Buffer::zeroed(pairs) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.distances
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, NdRange::new(self.first.len()).group(LEN))
    }

    fn by_rayon(&self, distances: &mut [u32]) {
        let pairs = self.first[..].par_chunks_exact(LEN).zip(self.second[..].par_chunks_exact(LEN));
        distances.par_iter_mut().zip(pairs).for_each(|(distance, (first, second))| {
            let mut row: [u32; LEN] = std::array::from_fn(|column| column as u32 + 1);
            for (i, &a) in (0..).zip(first) {
                let (mut diagonal, mut left) = (i, i + 1);
                for (cell, &b) in row.iter_mut().zip(second) {
                    left = cheapest(diagonal, *cell, left, a, b);
                    diagonal = std::mem::replace(cell, left);
                }
            }
            *distance = row[LEN - 1];
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { first, second, distances } = self;
        peer.launch("edit_distance", [first.len()], [LEN], &[distances, first, second])
    }
}
