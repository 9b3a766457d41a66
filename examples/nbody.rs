//! Gravity among a few thousand bodies, with a vector type of our own. The data stays on the device.

use kernite::prelude::*;
use std::ops::{Add, Mul};

const BODIES: usize = 2048;
const STEPS: usize = 20;
const DT: f32 = 0.01;
/// Keeps close encounters finite.
const SOFTENING: f32 = 0.01;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Vec3(f32, f32, f32);

#[kernel]
impl Vec3 {
    const ZERO: Self = Self(0.0, 0.0, 0.0);

    fn length_squared(self) -> f32 {
        self.0 * self.0 + self.1 * self.1 + self.2 * self.2
    }
}

#[kernel]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

#[kernel]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Body {
    position: Vec3,
    velocity: Vec3,
}

#[kernel(struct Step)]
fn step(item: WorkItem, now: &Buffer<Body>, next: &mut Buffer<Body>) {
    let Body { position, velocity } = now[item.global_id(0)];
    let pull = |other: &Body| {
        let towards = other.position + position * -1.0;
        let inverse = (towards.length_squared() + SOFTENING).sqrt().recip();
        towards * (DT / BODIES as f32 * inverse.powi(3))
    };
    let velocity = now.iter().map(pull).fold(velocity, Vec3::add);
    next[item.global_id(0)] = Body { position: position + velocity * DT, velocity };
}

fn main() -> kernite::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let at_rest =
        |_| Body { position: Vec3(random.f32(), random.f32(), random.f32()), velocity: Vec3::ZERO };
    let (mut now, mut next) = ((0..BODIES).map(at_rest).collect(), Buffer::zeroed(BODIES));

    let executor = Executor::new()?;
    let queue = executor.queue();
    for _ in 0..STEPS {
        queue.enqueue(&mut Step { now: &now, next: &mut next }, BODIES)?;
        std::mem::swap(&mut now, &mut next);
    }
    queue.finish()?;

    // The cloud has begun to fall inwards, and its momentum is still zero.
    let bodies = now.read()?;
    let momentum = bodies.iter().fold(Vec3::ZERO, |sum, body| sum + body.velocity);
    let energy: f32 = bodies.iter().map(|body| body.velocity.length_squared()).sum();
    assert!(energy > 1.0 && momentum.length_squared() < 1e-6 * energy);
    println!("{}", executor.registry());
    Ok(())
}
