//! `a = b + s * c`: nothing but memory traffic.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

#[derive(KernelArgs)]
pub struct Triad {
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    s: f32,
}

#[kernel]
impl Body for Triad {
    fn work(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.a[i] = self.b[i] + self.s * self.c[i];
    }
}

impl Workload for Triad {
    const NAME: &str = "triad";
    const CPU_SIZES: [usize; 2] = [1 << 26, 1 << 22];
    const GPU_SIZE: Option<usize> = Some(1 << 28);
    type Output = f32;

    fn new(len: usize) -> Self {
        Self {
            a: Buffer::zeroed(len),
            b: floats(1, len, 0.0, 1.0),
            c: floats(2, len, 0.0, 1.0),
            s: 1.5,
        }
    }

    fn range(&self) -> NdRange {
        self.a.len().into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.a
    }

    fn by_rayon(&self, a: &mut [f32]) -> Result<()> {
        let s = self.s;
        (a, self.b.read()?, self.c.read()?).into_par_iter().for_each(|(a, b, c)| *a = b + s * c);
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.b.read()?, self.c.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        let peer =
            |entry, width| Peer { entry, group: [256, 1], width, scalar: Some(self.s.to_bits()) };
        vec![peer("triad", 1), peer("triad4", 4)]
    }
}
