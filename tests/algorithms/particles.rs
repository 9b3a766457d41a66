//! Counts each particle's neighbours through a cell list that is rebuilt on one Queue at each step.

use crate::support::devices;
use kernite::prelude::*;
use kernite::{Primitives, Result, View, ViewMut};

/// Cells along each side of the unit cube. Neighbours are closer than one cell's side.
const SIDE: usize = 8;
const STEPS: usize = 3;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Particle {
    at: [f32; 3],
    speed: [f32; 3],
    id: u32,
}

#[kernel]
impl Particle {
    fn drift(&mut self) {
        for axis in 0..3 {
            self.at[axis] = (self.at[axis] + self.speed[axis]).fract();
        }
    }

    fn cell(&self, axis: usize) -> usize {
        (self.at[axis] * SIDE as f32) as usize
    }

    fn is_near(&self, other: &Particle) -> bool {
        let mut square = 0.0;
        for (a, b) in self.at.iter().zip(other.at.iter()) {
            square += (*a - *b) * (*a - *b);
        }
        self.id != other.id && square < 1.0 / (SIDE * SIDE) as f32
    }
}

#[derive(KernelArgs)]
struct Bin<'a> {
    particles: &'a mut Buffer<Particle>,
    cells: &'a mut Buffer<u16>,
    sizes: ViewMut<'a, u32, 3>,
}

#[kernel]
impl Kernel for Bin<'_> {
    fn run(&mut self, item: WorkItem) {
        let particle = &mut self.particles[item.global_id(0)];
        particle.drift();
        let (x, y, z) = (particle.cell(0), particle.cell(1), particle.cell(2));
        self.cells[item.global_id(0)] = ((z * SIDE + y) * SIDE + x) as u16;
        atomic::add(&mut self.sizes[[z, y, x]], 1);
    }
}

#[derive(KernelArgs)]
struct Count<'a> {
    particles: &'a Buffer<Particle>,
    starts: View<'a, u32>,
    neighbours: ViewMut<'a, u32>,
}

#[kernel]
impl Kernel for Count<'_> {
    fn run(&mut self, item: WorkItem) {
        let (me, mut count) = (self.particles[item.global_id(0)], 0);
        let (left, right) = (me.cell(0).saturating_sub(1), SIDE.min(me.cell(0) + 2));
        for z in me.cell(2).saturating_sub(1)..SIDE.min(me.cell(2) + 2) {
            for y in me.cell(1).saturating_sub(1)..SIDE.min(me.cell(1) + 2) {
                let row = (z * SIDE + y) * SIDE;
                for k in self.starts[row + left]..self.starts[row + right] {
                    count += me.is_near(&self.particles[k as usize]) as u32;
                }
            }
        }
        self.neighbours[me.id as usize] = count;
    }
}

/// Every number is a multiple of 1/1024, so the arithmetic is exact. Half start in one corner.
fn cloud(len: usize) -> Vec<Particle> {
    let mut state = 1u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 40) % limit) as f32 / 1024.0
    };
    let particle = |id: u32| {
        let at = [(); 3].map(|_| below(if id.is_multiple_of(2) { 1024 } else { 400 }));
        Particle { at, speed: [(); 3].map(|_| below(100)), id }
    };
    (0..len as u32).map(particle).collect()
}

fn by_brute_force(mut all: Vec<Particle>) -> Vec<u32> {
    let mut counts = Vec::new();
    for _ in 0..STEPS {
        all.iter_mut().for_each(Particle::drift);
        counts.extend(all.iter().map(|p| all.iter().filter(|q| p.is_near(q)).count() as u32));
    }
    counts
}

#[test]
fn a_cell_list_finds_what_brute_force_finds() -> Result<()> {
    for len in [0, 1, 1501] {
        let want = by_brute_force(cloud(len));
        assert!(len < 2 || want.iter().sum::<u32>() > 50_000);
        for device in devices() {
            let queue = Executor::on(device.clone()).queue();
            let (mut particles, mut cells) = (Buffer::from(cloud(len)), Buffer::zeroed(len));
            let mut sizes = Buffer::zeroed(SIDE.pow(3));
            let mut starts = Buffer::zeroed(SIDE.pow(3) + 1);
            let mut history = Buffer::zeroed(STEPS * len);
            for step in 0..STEPS {
                sizes.fill(0)?;
                let grid = ViewMut::from(&mut sizes).reshape([SIDE; 3])?;
                let mut bin = Bin { particles: &mut particles, cells: &mut cells, sizes: grid };
                queue.enqueue(&mut bin, len)?;
                queue.sort_by_key(&mut cells, &mut particles)?;
                queue.prefix_sum(&sizes, &mut starts)?;
                let neighbours = ViewMut::from(&mut history).slice(step * len..(step + 1) * len)?;
                let starts = View::from(&starts);
                queue.enqueue(&mut Count { particles: &particles, starts, neighbours }, len)?;
            }
            assert_eq!(queue.max(&history)?, want.iter().copied().max(), "{len} on {device}");
            queue.finish()?;
            assert!(history.read()? == want, "{len} on {device}");
            assert_eq!(starts.get(SIDE.pow(3))?, len as u32, "{device}");
        }
    }
    Ok(())
}
