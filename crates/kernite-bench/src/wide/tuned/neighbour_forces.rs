//! Lennard-Jones forces between atoms and those on their neighbour lists.

use crate::wide::prelude::*;

const MAX_NEIGHBOURS: usize = 32;

#[kernel]
#[inline]
fn force(positions: &[[f32; 3]], neighbours: &[u32], atom: usize, cutoff: f32) -> [f32; 3] {
    let here = positions[atom];
    let mut total = [0.0; 3];
    for &neighbour in neighbours {
        let there = positions[neighbour as usize];
        let apart = [here[0] - there[0], here[1] - there[1], here[2] - there[2]];
        let r2 = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        if r2 > 0.0 && r2 < cutoff * cutoff {
            let inverse2 = 1.0 / r2;
            let inverse6 = inverse2 * inverse2 * inverse2;
            let strength = 24.0 * inverse2 * inverse6 * (2.0 * inverse6 - 1.0);
            for axis in 0..3 {
                total[axis] += strength * apart[axis];
            }
        }
    }
    total
}

#[derive(KernelArgs)]
pub struct NeighbourForces {
    cutoff: f32,
    positions: Buffer<[f32; 3]>,
    counts: Buffer<u32>,
    lists: Buffer<u32>,
    forces: Buffer<[f32; 3]>,
}

#[kernel]
impl Kernel for NeighbourForces {
    fn run(&mut self, item: WorkItem) {
        let atom = item.global_id(0);
        let start = atom * MAX_NEIGHBOURS;
        let neighbours = &self.lists[start..start + self.counts[atom] as usize];
        self.forces[atom] = force(&self.positions[..], neighbours, atom, self.cutoff);
    }
}

impl Program for NeighbourForces {
    type Output = [f32; 3];

    fn new(size: Size) -> Self {
        let side = size.cube(500, 100_000, 2 << 20);
        let (atoms, site) = (side.pow(3), |i: usize| [i % side, i / side % side, i / side / side]);
        let positions =
            generate(1, atoms, |i, random| site(i).map(|x| x as f32 + 0.2 * random.f32()));
        let counts = generate(2, atoms, |_, random| random.u32(16..=MAX_NEIGHBOURS as u32));
        let lists = generate(3, atoms * MAX_NEIGHBOURS, |k, random| {
            let [x, y, z] = site(k / MAX_NEIGHBOURS)
                .map(|x| (x + random.usize(..5)).saturating_sub(2).min(side - 1));
            ((z * side + y) * side + x) as u32
        });
        Self { cutoff: 3.0, positions, counts, lists, forces: Buffer::zeroed(atoms) }
    }

    fn output(&mut self) -> &mut Buffer<[f32; 3]> {
        &mut self.forces
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.forces.len())
    }

    fn by_rayon(&self, forces: &mut [[f32; 3]]) {
        let (positions, counts, lists) = (&self.positions[..], &self.counts[..], &self.lists[..]);
        forces.par_iter_mut().enumerate().for_each(|(atom, total)| {
            let neighbours = &lists[atom * MAX_NEIGHBOURS..][..counts[atom] as usize];
            *total = force(positions, neighbours, atom, self.cutoff);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { cutoff, positions, counts, lists, forces }, atoms) = (self, self.forces.len());
        peer.launch("forces", [atoms], [128], &[forces, positions, counts, lists, &atoms, cutoff])
    }
}
