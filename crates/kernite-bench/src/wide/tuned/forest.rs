//! The scores of samples by a forest of decision trees, whose leaves lie at different depths.

use crate::wide::prelude::*;

/// A leaf has 0 for its children, and its score for a threshold.
#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Node {
    feature: u32,
    threshold: f32,
    left: u32,
    right: u32,
}

#[kernel]
#[inline]
fn score(nodes: &[Node], roots: &[u32], sample: &[f32]) -> f32 {
    let mut total = 0.0;
    for &root in roots {
        let mut node = nodes[root as usize];
        while node.left != 0 {
            let next =
                if sample[node.feature as usize] < node.threshold { node.left } else { node.right };
            node = nodes[next as usize];
        }
        total += node.threshold;
    }
    total
}

#[derive(KernelArgs)]
pub struct Forest {
    features: usize,
    nodes: Buffer<Node>,
    roots: Buffer<u32>,
    samples: Buffer<f32>,
    scores: Buffer<f32>,
}

#[kernel]
impl Kernel for Forest {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let sample = &self.samples[i * self.features..(i + 1) * self.features];
        self.scores[i] = score(&self.nodes[..], &self.roots[..], sample);
    }
}

impl Program for Forest {
    type Output = f32;

    fn new(size: Size) -> Self {
        let (len, features, trees, tree_len) = (size.count(300, 20_000, 2 << 20), 12, 16, 1023);
        let nodes = generate(1, trees * tree_len, |i, random| {
            let place = i % tree_len;
            let is_leaf = place >= tree_len / 2 || (place > 6 && random.f32() < 0.15);
            let [left, right] =
                [1, 2].map(|child| if is_leaf { 0 } else { (i + place + child) as u32 });
            Node { feature: random.u32(..features as u32), threshold: random.f32(), left, right }
        });
        let roots = (0..trees).map(|tree| (tree * tree_len) as u32).collect();
        Self {
            features,
            nodes,
            roots,
            samples: floats(2, len * features),
            scores: Buffer::zeroed(len),
        }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.scores
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.scores.len())
    }

    fn by_rayon(&self, scores: &mut [f32]) {
        let (nodes, roots) = (&self.nodes[..], &self.roots[..]);
        let samples = self.samples[..].par_chunks(self.features);
        scores
            .par_iter_mut()
            .zip(samples)
            .for_each(|(total, sample)| *total = score(nodes, roots, sample));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { features, nodes, roots, samples, scores }, len) = (self, self.scores.len());
        peer.launch(
            "forest",
            [len],
            [256],
            &[scores, samples, nodes, roots, &len, features, &roots.len()],
        )
    }
}
