//! The density of a fluid at each particle. A group stages the cells round its own, one by one.

use crate::wide::prelude::*;

/// The places for particles in a cell, of which the first are in use.
const SLOTS: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Particle {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[kernel]
#[inline]
fn influence(here: Particle, there: Particle) -> f32 {
    let (dx, dy, dz) = (here.x - there.x, here.y - there.y, here.z - there.z);
    let nearness = (1.0 - (dx * dx + dy * dy + dz * dz)).max(0.0);
    there.mass * nearness * nearness * nearness
}

/// The cell at one of the 27 places round `cell`, unless that is outside the box.
#[kernel]
#[inline]
fn adjacent(side: usize, cell: usize, place: usize) -> Option<usize> {
    let x = (cell % side + place % 3).checked_sub(1)?;
    let y = (cell / side % side + place / 3 % 3).checked_sub(1)?;
    let z = (cell / (side * side) + place / 9).checked_sub(1)?;
    (x < side && y < side && z < side).then_some((z * side + y) * side + x)
}

#[derive(KernelArgs)]
pub struct CellDensity {
    side: usize,
    counts: Buffer<u32>,
    particles: Buffer<Particle>,
    densities: Buffer<f32>,
}

#[kernel]
impl Kernel for CellDensity {
    fn run(&mut self, item: WorkItem) {
        let mut staged = item.local::<Particle, SLOTS>();
        let (cell, slot) = (item.group_id(0), item.local_id(0));
        let here = self.particles[cell * SLOTS + slot];
        let mut density = 0.0;
        for place in 0..27 {
            let Some(other) = adjacent(self.side, cell, place) else { continue };
            let count = self.counts[other] as usize;
            if slot < count {
                staged[slot] = self.particles[other * SLOTS + slot];
            }
            item.barrier();
            for k in 0..count {
                density += influence(here, staged[k]);
            }
            item.barrier();
        }
        if slot < self.counts[cell] as usize {
            self.densities[cell * SLOTS + slot] = density;
        }
    }
}

impl Program for CellDensity {
    type Output = f32;

    fn new(size: Size) -> Self {
        let side = size.cube(27, 500, 40_000);
        let cells = side.pow(3);
        let counts = generate(1, cells, |_, random| random.u32(16..=SLOTS as u32));
        let particles = generate(2, cells * SLOTS, |i, random| {
            let cell = i / SLOTS;
            let corner = [cell % side, cell / side % side, cell / side / side];
            let [x, y, z] = corner.map(|x| x as f32 + random.f32());
            Particle { x, y, z, mass: 1.0 + random.f32() }
        });
        Self { side, counts, particles, densities: Buffer::zeroed(cells * SLOTS) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.densities
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, NdRange::new(self.particles.len()).group(SLOTS))
    }

    fn by_rayon(&self, densities: &mut [f32]) {
        let (counts, particles) = (&self.counts[..], &self.particles[..]);
        let within = |cell: usize| &particles[cell * SLOTS..][..counts[cell] as usize];
        densities.par_chunks_mut(SLOTS).enumerate().for_each(|(cell, densities)| {
            densities.fill(0.0);
            for other in (0..27).filter_map(|place| adjacent(self.side, cell, place)) {
                for (density, &here) in densities.iter_mut().zip(within(cell)) {
                    *density = within(other)
                        .iter()
                        .fold(*density, |sum, &there| sum + influence(here, there));
                }
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { side, counts, particles, densities } = self;
        peer.launch(
            "cell_density",
            [particles.len()],
            [SLOTS],
            &[densities, particles, counts, side],
        )
    }
}
