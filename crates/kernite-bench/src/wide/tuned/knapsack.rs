//! Many 0/1 knapsacks. A group fills the table of one, row by row in group memory.

use crate::wide::prelude::*;

/// The capacities in a row, from 0.
const ROW: usize = 256;

#[derive(KernelArgs)]
pub struct Knapsack {
    goods: usize,
    weights: Buffer<u32>,
    prices: Buffer<u32>,
    best: Buffer<u32>,
}

#[kernel]
impl Kernel for Knapsack {
    fn run(&mut self, item: WorkItem) {
        let mut rows = item.local::<[u32; ROW], 2>();
        let (problem, capacity) = (item.group_id(0), item.local_id(0));
        for good in 0..self.goods {
            let weight = self.weights[problem * self.goods + good] as usize;
            let price = self.prices[problem * self.goods + good];
            let mut best = rows[good % 2][capacity];
            if weight <= capacity {
                best = best.max(rows[good % 2][capacity - weight] + price);
            }
            rows[(good + 1) % 2][capacity] = best;
            item.barrier();
        }
        if capacity == ROW - 1 {
            self.best[problem] = rows[self.goods % 2][capacity];
        }
    }
}

impl Program for Knapsack {
    type Output = u32;

    fn new(size: Size) -> Self {
        let (problems, goods) = (size.count(5, 1500, 48 << 10), 60);
        let weights = generate(1, problems * goods, |_, random| random.u32(1..40));
        let prices = generate(2, problems * goods, |_, random| random.u32(1..1000));
        Self { goods, weights, prices, best: Buffer::zeroed(problems) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.best
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, NdRange::new(self.best.len() * ROW).group(ROW))
    }

    fn by_rayon(&self, best: &mut [u32]) {
        let problems =
            self.weights[..].par_chunks(self.goods).zip(self.prices[..].par_chunks(self.goods));
        best.par_iter_mut().zip(problems).for_each(|(best, (weights, prices))| {
            let mut row = [0; ROW];
            for (&weight, &price) in weights.iter().zip(prices) {
                let last = row;
                for (with, without) in row[weight as usize..].iter_mut().zip(&last) {
                    *with = (without + price).max(*with);
                }
            }
            *best = row[ROW - 1];
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { goods, weights, prices, best } = self;
        peer.launch("knapsack", [best.len() * ROW], [ROW], &[best, weights, prices, goods])
    }
}
