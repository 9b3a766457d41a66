//! Breadth-first search of a random graph from node 0, one level a launch.

use crate::wide::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const LEVELS: usize = 12;
const UNSEEN: u32 = 0;

#[derive(KernelArgs)]
pub struct BreadthFirst {
    starts: Buffer<u32>,
    targets: Buffer<u32>,
    /// Counted from 1.
    levels: Buffer<u32>,
}

#[kernel]
impl Kernel for BreadthFirst {
    fn run(&mut self, item: WorkItem) {
        let (node, level) = (item.global_id(0), item.pass() as u32 + 1);
        if node == 0 && level == 1 {
            atomic::store(&mut self.levels[0], 1);
        }
        if atomic::load(&self.levels[node]) != level {
            return;
        }
        for edge in self.starts[node]..self.starts[node + 1] {
            let target = self.targets[edge as usize] as usize;
            if atomic::load(&self.levels[target]) == UNSEEN {
                atomic::store(&mut self.levels[target], level + 1);
            }
        }
    }
}

impl Program for BreadthFirst {
    type Output = u32;

    fn new(size: Size) -> Self {
        let nodes = size.count(500, 150_000, 4 << 20);
        let starts = offsets(1, nodes, 2..=10);
        let targets = generate(2, starts[nodes] as usize, |_, random| random.u32(..nodes as u32));
        Self { starts, targets, levels: Buffer::zeroed(nodes) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.levels
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        self.levels.fill(UNSEEN)?;
        launcher.launch(self, NdRange::new(self.levels.len()).passes(LEVELS))
    }

    fn by_rayon(&self, levels: &mut [u32]) {
        let (starts, targets) = (&self.starts[..], &self.targets[..]);
        let shared = Vec::from_iter(levels.iter().map(|_| AtomicU32::new(UNSEEN)));
        shared[0].store(1, Relaxed);
        for level in 1..=LEVELS as u32 {
            let frontier =
                shared.par_iter().enumerate().filter(|(_, at)| at.load(Relaxed) == level);
            frontier.for_each(|(node, _)| {
                for &target in &targets[starts[node] as usize..starts[node + 1] as usize] {
                    if shared[target as usize].load(Relaxed) == UNSEEN {
                        shared[target as usize].store(level + 1, Relaxed);
                    }
                }
            });
        }
        levels.iter_mut().zip(shared).for_each(|(level, found)| *level = found.into_inner());
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { starts, targets, levels }, nodes) = (self, self.levels.len());
        peer.clear(levels)?;
        (1..=LEVELS).try_for_each(|level| {
            peer.launch("expand", [nodes], [256], &[levels, starts, targets, &nodes, &level])
        })
    }
}
