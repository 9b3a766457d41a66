//! A step of PageRank, in which each page pulls from those that link to it.

use crate::wide::prelude::*;

const DAMPING: f32 = 0.85;

#[kernel]
#[inline]
fn pull(sources: &[u32], ranks: &[f32], degrees: &[u32]) -> f32 {
    let mut sum = 0.0;
    for &source in sources {
        sum += ranks[source as usize] / degrees[source as usize] as f32;
    }
    (1.0 - DAMPING) / ranks.len() as f32 + DAMPING * sum
}

#[derive(KernelArgs)]
pub struct PageRank {
    starts: Buffer<u32>,
    sources: Buffer<u32>,
    degrees: Buffer<u32>,
    ranks: Buffer<f32>,
    next: Buffer<f32>,
}

#[kernel]
impl Kernel for PageRank {
    fn run(&mut self, item: WorkItem) {
        let page = item.global_id(0);
        let sources = &self.sources[self.starts[page] as usize..self.starts[page + 1] as usize];
        self.next[page] = pull(sources, &self.ranks[..], &self.degrees[..]);
    }
}

impl Program for PageRank {
    type Output = f32;

    fn new(size: Size) -> Self {
        let pages = size.count(500, 200_000, 3 << 20);
        let starts = offsets(1, pages, 0..=24);
        // A few pages have most of the links.
        let sources = generate(2, starts[pages] as usize, |_, random| {
            (random.f64().powi(4) * pages as f64) as u32
        });
        let degrees = generate(3, pages, |_, random| random.u32(1..=24));
        Self { starts, sources, degrees, ranks: floats(4, pages), next: Buffer::zeroed(pages) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.next
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.ranks.len())
    }

    fn by_rayon(&self, next: &mut [f32]) {
        let (sources, ranks, degrees) = (&self.sources[..], &self.ranks[..], &self.degrees[..]);
        next.par_iter_mut().zip(self.starts[..].par_windows(2)).for_each(|(rank, ends)| {
            *rank = pull(&sources[ends[0] as usize..ends[1] as usize], ranks, degrees);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { starts, sources, degrees, ranks, next }, pages) = (self, self.ranks.len());
        peer.launch("page_rank", [pages], [256], &[next, ranks, degrees, starts, sources, &pages])
    }
}
