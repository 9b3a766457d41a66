//! Monte Carlo walks of photons in a slab, with a count of where they are absorbed.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn uniform(state: &mut u64) -> f32 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 40) as f32 / 16_777_216.0
}

/// The layer that absorbs the photon, unless it leaves the slab.
#[kernel]
#[inline]
fn walk(photon: usize, layers: usize, absorption: f32) -> Option<usize> {
    let mut state = (photon as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (mut depth, mut heading) = (0.0, 1.0);
    loop {
        depth += heading * 0.2 * uniform(&mut state);
        if !(0.0..1.0).contains(&depth) {
            return None;
        }
        if uniform(&mut state) < absorption {
            return Some((depth * layers as f32) as usize);
        }
        heading = 0.6 * heading + 0.8 * (uniform(&mut state) - 0.5);
    }
}

#[derive(KernelArgs)]
pub struct Photons {
    photons: usize,
    absorption: f32,
    absorbed: Buffer<u32>,
}

#[kernel]
impl Kernel for Photons {
    fn run(&mut self, item: WorkItem) {
        if let Some(layer) = walk(item.global_id(0), self.absorbed.len(), self.absorption) {
            atomic::add(&mut self.absorbed[layer], 1);
        }
    }
}

impl Program for Photons {
    type Output = u32;

    fn new(size: Size) -> Self {
        Self {
            photons: size.count(500, 100_000, 6 << 20),
            absorption: 0.04,
            absorbed: Buffer::zeroed(1024),
        }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.absorbed
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        self.absorbed.fill(0)?;
        launcher.launch(self, self.photons)
    }

    fn by_rayon(&self, absorbed: &mut [u32]) {
        let layers = absorbed.len();
        let count = |mut part: Vec<u32>, layer: usize| {
            part[layer] += 1;
            part
        };
        let merge = |mut a: Vec<u32>, b: Vec<u32>| {
            a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
            a
        };
        let ends = (0..self.photons)
            .into_par_iter()
            .filter_map(|photon| walk(photon, layers, self.absorption));
        absorbed.copy_from_slice(
            &ends.fold(|| vec![0; layers], count).reduce(|| vec![0; layers], merge),
        );
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { photons, absorption, absorbed } = self;
        peer.clear(absorbed)?;
        peer.launch("walk", [*photons], [256], &[absorbed, photons, &absorbed.len(), absorption])
    }
}
