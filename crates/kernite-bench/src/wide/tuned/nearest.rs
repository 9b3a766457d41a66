//! The eight points nearest to each query, kept in order in a private array.

use crate::wide::prelude::*;

const K: usize = 8;

#[kernel]
#[inline]
fn nearest(points: &[[f32; 3]], query: [f32; 3]) -> [u32; K] {
    let (mut distances, mut indices) = ([f32::INFINITY; K], [0; K]);
    for (index, point) in points.iter().enumerate() {
        let (dx, dy, dz) = (point[0] - query[0], point[1] - query[1], point[2] - query[2]);
        let distance = dx * dx + dy * dy + dz * dz;
        if distance < distances[K - 1] {
            let mut place = K - 1;
            while place > 0 && distances[place - 1] > distance {
                distances[place] = distances[place - 1];
                indices[place] = indices[place - 1];
                place -= 1;
            }
            distances[place] = distance;
            indices[place] = index as u32;
        }
    }
    indices
}

#[derive(KernelArgs)]
pub struct Nearest {
    points: Buffer<[f32; 3]>,
    queries: Buffer<[f32; 3]>,
    found: Buffer<[u32; K]>,
}

#[kernel]
impl Kernel for Nearest {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.found[i] = nearest(&self.points[..], self.queries[i]);
    }
}

impl Program for Nearest {
    type Output = [u32; K];

    fn new(size: Size) -> Self {
        let len = size.count(50, 3000, 200_000);
        let cloud = |seed, len| generate(seed, len, |_, random| [(); 3].map(|()| random.f32()));
        Self { points: cloud(1, 2000), queries: cloud(2, len), found: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<[u32; K]> {
        &mut self.found
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.queries.len())
    }

    fn by_rayon(&self, found: &mut [[u32; K]]) {
        let points = &self.points[..];
        found
            .par_iter_mut()
            .zip(&self.queries[..])
            .for_each(|(found, &query)| *found = nearest(points, query));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { points, queries, found }, len) = (self, self.queries.len());
        peer.launch("nearest", [len], [128], &[found, queries, points, &len, &points.len()])
    }
}
