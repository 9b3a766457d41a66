//! The gravity of all pairs of bodies, each of which is x, y, z and a mass.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

#[derive(KernelArgs)]
pub struct Nbody {
    count: usize,
    bodies: Buffer<f32>,
    accelerations: Buffer<f32>,
}

#[kernel]
fn acceleration(body: &[f32], count: usize, i: usize) -> [f32; 3] {
    let (x, y, z) = (body[4 * i], body[4 * i + 1], body[4 * i + 2]);
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for j in 0..count {
        let (dx, dy, dz) = (body[4 * j] - x, body[4 * j + 1] - y, body[4 * j + 2] - z);
        let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
        let pull = body[4 * j + 3] * inverse * inverse * inverse;
        ax += dx * pull;
        ay += dy * pull;
        az += dz * pull;
    }
    [ax, ay, az]
}

#[kernel]
impl Body for Nbody {
    fn work(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let [ax, ay, az] = acceleration(&self.bodies[..], self.count, i);
        self.accelerations[3 * i] = ax;
        self.accelerations[3 * i + 1] = ay;
        self.accelerations[3 * i + 2] = az;
    }
}

impl Workload for Nbody {
    const NAME: &str = "nbody";
    const CPU_SIZES: [usize; 2] = [8192, 2048];
    const GPU_SIZE: Option<usize> = Some(1 << 17);
    type Output = f32;

    fn new(count: usize) -> Self {
        Self {
            count,
            bodies: floats(1, 4 * count, 0.0, 1.0),
            accelerations: Buffer::zeroed(3 * count),
        }
    }

    fn range(&self) -> NdRange {
        self.count.into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.accelerations
    }

    fn by_rayon(&self, accelerations: &mut [f32]) -> Result<()> {
        let bodies = self.bodies.read()?;
        let each = accelerations.par_chunks_mut(3).enumerate();
        each.for_each(|(i, out)| out.copy_from_slice(&acceleration(bodies, self.count, i)));
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.bodies.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new(Self::NAME, [256, 1], Some(self.count))]
    }
}
