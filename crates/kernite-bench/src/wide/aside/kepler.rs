//! The places of bodies on their orbits, by Newton's method on Kepler's equation in `f64`.

use crate::wide::prelude::*;
use std::f64::consts::{PI, TAU};

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Orbit {
    axis: f64,
    eccentricity: f64,
    mean_anomaly: f64,
}

#[kernel]
impl Orbit {
    #[inline]
    fn place(&self) -> [f64; 2] {
        let e = self.eccentricity;
        let mut anomaly = if e < 0.8 { self.mean_anomaly } else { PI };
        for _ in 0..30 {
            let (sin, cos) = anomaly.sin_cos();
            let change = (anomaly - e * sin - self.mean_anomaly) / (1.0 - e * cos);
            anomaly -= change;
            if change.abs() < 1e-12 {
                break;
            }
        }
        [self.axis * (anomaly.cos() - e), self.axis * (1.0 - e * e).sqrt() * anomaly.sin()]
    }
}

#[derive(KernelArgs)]
pub struct Kepler {
    orbits: Buffer<Orbit>,
    places: Buffer<[f64; 2]>,
}

#[kernel]
impl Kernel for Kepler {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.places[i] = self.orbits[i].place();
    }
}

impl Program for Kepler {
    type Output = [f64; 2];

    fn new(size: Size) -> Self {
        let len = size.count(500, 60_000, 12 << 20);
        let orbits = generate(1, len, |_, random| Orbit {
            axis: 1.0 + 30.0 * random.f64(),
            eccentricity: 0.95 * random.f64(),
            mean_anomaly: TAU * random.f64(),
        });
        Self { orbits, places: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<[f64; 2]> {
        &mut self.places
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.orbits.len())
    }

    fn by_rayon(&self, places: &mut [[f64; 2]]) {
        places
            .par_iter_mut()
            .zip(&self.orbits[..])
            .for_each(|(place, orbit)| *place = orbit.place());
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let len = self.orbits.len();
        peer.launch("kepler", [len], [256], &[&self.places, &self.orbits, &len])
    }

    fn agree(ours: [f64; 2], theirs: [f64; 2]) -> bool {
        is_near(ours[0], theirs[0], 1e-9) && is_near(ours[1], theirs[1], 1e-9)
    }
}
