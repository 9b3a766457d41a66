//! Two layers of a gas slide past each other and roll up: a million particles, by smoothed-particle
//! hydrodynamics. Every step sorts them into a cell list, and all steps go on one queue.
//!
//! `fluid [SIDE]` starts with `SIDE` by `SIDE` particles, a unit apart, and writes `fluid.png`.

use glam::{Vec2, vec2};
use indicatif::ProgressBar;
use kernite::prelude::*;
use kernite::{Primitives, Queue, Reduction, View, ViewMut};
use std::f32::consts::{PI, TAU};

/// How far a particle is felt, and the side of a cell.
const REACH: f32 = 3.0;
/// Speeds are in units of that of sound.
const SHEAR: f32 = 0.3;
const TIME_STEP: f32 = 0.5;
const VISCOSITY: f32 = 0.05;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Particle {
    at: Vec2,
    speed: Vec2,
    dye: f32,
}

/// A square of cells whose opposite edges meet.
#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Grid {
    cells: u32,
}

#[kernel]
impl Grid {
    fn side(self) -> f32 {
        self.cells as f32 * REACH
    }

    fn cell(self, at: Vec2) -> [u32; 2] {
        [at.y, at.x].map(|it| ((it / REACH) as u32).min(self.cells - 1))
    }

    /// The shortest way from one point to another.
    fn way(self, from: Vec2, to: Vec2) -> Vec2 {
        let way = to - from;
        way - (way * (1.0 / self.side()) + 0.5).floor() * self.side()
    }

    /// Visits the particles of the nine cells around a point.
    fn near(self, at: Vec2, starts: View<'_, u32>, mut visit: impl FnMut(usize)) {
        let [y, x] = self.cell(at).map(|it| it + self.cells - 1);
        for row in y..y + 3 {
            for column in x..x + 3 {
                let cell = (row % self.cells * self.cells + column % self.cells) as usize;
                (starts[cell]..starts[cell + 1]).for_each(|other| visit(other as usize));
            }
        }
    }
}

/// Wendland's smoothing function at the end of `way`, and its slope divided by the distance.
#[kernel]
fn smoothing(way: Vec2) -> (f32, f32) {
    const PEAK: f32 = 7.0 / (PI * REACH * REACH);
    let q = way.length() * (1.0 / REACH);
    let rest = (1.0 - q).max(0.0);
    (PEAK * rest.powi(4) * (1.0 + 4.0 * q), -20.0 * PEAK / (REACH * REACH) * rest.powi(3))
}

#[kernel(struct Drift)]
fn drift(
    item: WorkItem,
    grid: Grid,
    particles: &mut Buffer<Particle>,
    cells: &mut Buffer<u32>,
    sizes: &mut Buffer<u32>,
) {
    let particle = &mut particles[item.global_id(0)];
    particle.at = (particle.at + particle.speed * TIME_STEP).map(|it| it.rem_euclid(grid.side()));
    let [y, x] = grid.cell(particle.at);
    cells[item.global_id(0)] = y * grid.cells + x;
    atomic::add(&mut sizes[(y * grid.cells + x) as usize], 1);
}

#[kernel(struct Weigh, relaxed_math)]
fn weigh(
    item: WorkItem,
    grid: Grid,
    particles: View<'_, Particle>,
    starts: View<'_, u32>,
    volumes: &mut Buffer<f32>,
) {
    let (at, mut density) = (particles[item.global_id(0)].at, 0.0);
    grid.near(at, starts, |other| density += smoothing(grid.way(at, particles[other].at)).0);
    volumes[item.global_id(0)] = 1.0 / density;
}

/// The gas keeps its temperature, so its pressure equals its density.
#[kernel(struct Push, relaxed_math)]
fn push(
    item: WorkItem,
    grid: Grid,
    particles: View<'_, Particle>,
    starts: View<'_, u32>,
    volumes: View<'_, f32>,
    pushed: &mut Buffer<Particle>,
) {
    let i = item.global_id(0);
    let (own, mut force) = (particles[i], Vec2::ZERO);
    grid.near(own.at, starts, |j| {
        let way = grid.way(own.at, particles[j].at);
        let approach = (own.speed - particles[j].speed).dot(way).max(0.0);
        let friction = VISCOSITY * REACH * approach / (way.length_squared() + 0.01);
        force += way * (smoothing(way).1 * (volumes[i] + volumes[j] + friction));
    });
    pushed[i] = Particle { speed: own.speed + force * TIME_STEP, ..own };
}

#[kernel(struct Paint)]
fn paint(
    item: WorkItem,
    grid: Grid,
    particles: View<'_, Particle>,
    starts: View<'_, u32>,
    mut pixels: ViewMut<'_, [u8; 3], 2>,
) {
    let [y, x] = item.index();
    let (at, mut dye, mut density) = (vec2(x as f32, y as f32), 0.0, 0.0);
    grid.near(at, starts, |other| {
        let (weight, _) = smoothing(grid.way(at, particles[other].at));
        (dye, density) = (dye + weight * particles[other].dye, density + weight);
    });
    pixels[[y, x]] = [(20.0, 250.0), (50.0, 180.0), (110.0, 60.0)]
        .map(|(clear, dyed)| (clear + (dyed - clear) * dye / density) as u8);
}

#[derive(KernelArgs)]
struct Momentum<'a>(&'a Buffer<Particle>);

#[kernel]
impl Reduction for Momentum<'_> {
    type Value = Vec2;
    const IDENTITY: Vec2 = Vec2::ZERO;

    fn value(&mut self, item: WorkItem) -> Vec2 {
        self.0[item.global_id(0)].speed
    }

    fn combine(left: Vec2, right: Vec2) -> Vec2 {
        left + right
    }
}

/// A dyed band that moves against the rest, with a ripple to start it off.
fn layers(side: usize) -> Buffer<Particle> {
    let particle = |i: usize| {
        let at = vec2((i % side) as f32, (i / side) as f32) + 0.5;
        let place = at / side as f32;
        let inside = (40.0 * (0.25 - (place.y - 0.5).abs())).tanh();
        let ripple = 0.03 * (2.0 * TAU * place.x).sin() * (1.0 - inside * inside);
        Particle { at, speed: vec2(SHEAR * inside, ripple), dye: f32::from(inside > 0.0) }
    };
    (0..side * side).map(particle).collect()
}

/// Lets the gas flow, and leaves it sorted by cell. Gives where each cell's particles start.
fn flow(
    queue: &Queue,
    grid: Grid,
    particles: &mut Buffer<Particle>,
) -> kernite::Result<Buffer<u32>> {
    let (len, area) = (particles.len(), grid.cells.pow(2) as usize);
    let (mut cells, mut volumes, mut pushed) =
        (Buffer::zeroed(len), Buffer::zeroed(len), Buffer::zeroed(len));
    let (mut sizes, mut starts) = (Buffer::zeroed(area), Buffer::zeroed(area + 1));
    let steps = (0.7 * grid.side() / (SHEAR * TIME_STEP)) as usize;
    for _ in ProgressBar::new(steps as u64).wrap_iter(0..steps) {
        sizes.fill(0)?;
        queue.enqueue(&mut Drift { grid, particles, cells: &mut cells, sizes: &mut sizes }, len)?;
        queue.sort_by_key(&mut cells, &mut *particles)?;
        queue.prefix_sum(&sizes, &mut starts)?;
        let (sorted, starts) = (View::from(&*particles), View::from(&starts));
        queue
            .enqueue(&mut Weigh { grid, particles: sorted, starts, volumes: &mut volumes }, len)?;
        let volumes = View::from(&volumes);
        queue.enqueue(
            &mut Push { grid, particles: sorted, starts, volumes, pushed: &mut pushed },
            len,
        )?;
        std::mem::swap(particles, &mut pushed);
    }
    Ok(starts)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let side = std::env::args().nth(1).map_or(Ok(1002), |side| side.parse::<u16>());
    let side = side.ok().filter(|&side| side >= 9).ok_or("usage: fluid [SIDE], from 9 to 65535")?;
    let grid = Grid { cells: u32::from(side) / REACH as u32 };
    let (executor, side) = (Executor::new()?, grid.side() as usize);
    let (queue, mut particles, len) = (executor.queue(), layers(side), side * side);

    let before = queue.reduce(&mut Momentum(&particles), len)?;
    let starts = flow(&queue, grid, &mut particles)?;
    let gained = (queue.reduce(&mut Momentum(&particles), len)? - before).length() / len as f32;
    assert!(gained < 1e-4, "each particle has gained a speed of {gained}");

    let mut picture = image::RgbImage::new(side as u32, side as u32);
    let pixels = ViewMut::from(picture.as_chunks_mut().0).reshape([side, side])?;
    let (particles, starts) = (View::from(&particles), View::from(&starts));
    queue.enqueue(&mut Paint { grid, particles, starts, pixels }, [side, side])?;
    queue.finish()?;
    picture.save("fluid.png")?;
    println!("wrote fluid.png\n\n{}", executor.registry());
    Ok(())
}
