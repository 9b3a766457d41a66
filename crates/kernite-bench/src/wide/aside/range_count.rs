//! Counts the boxes near each point, by walking a tree of bounding boxes with a stack.

use crate::wide::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

#[kernel]
impl Bounds {
    #[inline]
    fn is_within(&self, radius: f32, point: [f32; 2]) -> bool {
        let dx = (self.low[0] - point[0]).max(point[0] - self.high[0]).max(0.0);
        let dy = (self.low[1] - point[1]).max(point[1] - self.high[1]).max(0.0);
        dx * dx + dy * dy <= radius * radius
    }
}

/// The root is node 1, and the children of node `n` are `2n` and `2n + 1`.
#[kernel]
#[inline]
fn count_near(tree: &[Bounds], radius: f32, point: [f32; 2]) -> u32 {
    let (mut stack, mut depth, mut count) = ([0; 24], 1, 0);
    stack[0] = 1;
    while depth > 0 {
        depth -= 1;
        let node: usize = stack[depth];
        if !tree[node].is_within(radius, point) {
            continue;
        }
        if node >= tree.len() / 2 {
            count += 1;
        } else {
            stack[depth] = 2 * node;
            stack[depth + 1] = 2 * node + 1;
            depth += 2;
        }
    }
    count
}

#[derive(KernelArgs)]
pub struct RangeCount {
    radius: f32,
    tree: Buffer<Bounds>,
    points: Buffer<[f32; 2]>,
    counts: Buffer<u32>,
}

#[kernel]
impl Kernel for RangeCount {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.counts[i] = count_near(&self.tree[..], self.radius, self.points[i]);
    }
}

impl Program for RangeCount {
    type Output = u32;

    fn new(size: Size) -> Self {
        let (len, bits) = (size.count(300, 25_000, 2 << 20), 7);
        let leaves = 1 << (2 * bits);
        // Leaves in Morton order, so that siblings lie close together.
        let mut tree = generate(1, 2 * leaves, |i, random| {
            let along = |axis: usize| {
                (0..bits).map(|bit: usize| (i >> (2 * bit + axis) & 1) << bit).sum::<usize>()
            };
            let low = [0, 1].map(|axis| along(axis) as f32 + random.f32());
            Bounds { low, high: low.map(|x| x + 0.3) }
        });
        for node in (1..leaves).rev() {
            let (a, b) = (tree[2 * node], tree[2 * node + 1]);
            let low = [0, 1].map(|axis| a.low[axis].min(b.low[axis]));
            tree[node] = Bounds { low, high: [0, 1].map(|axis| a.high[axis].max(b.high[axis])) };
        }
        let points =
            generate(2, len, |_, random| [(); 2].map(|()| random.f32() * (1 << bits) as f32));
        Self { radius: 1.5, tree, points, counts: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.counts
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.points.len())
    }

    fn by_rayon(&self, counts: &mut [u32]) {
        let tree = &self.tree[..];
        counts.par_iter_mut().zip(&self.points[..]).for_each(|(count, &point)| {
            *count = count_near(tree, self.radius, point);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { radius, tree, points, counts }, len) = (self, self.points.len());
        peer.launch("range_count", [len], [128], &[counts, points, tree, &len, &tree.len(), radius])
    }
}
