//! Monte Carlo prices of Asian options. Each path adds its payoff into a float atomic.

use crate::wide::prelude::*;
use std::f32::consts::TAU;

const GROUP: usize = 256;

/// A random float above 0 and up to 1.
#[kernel]
#[inline]
fn uniform(state: &mut u32) -> f32 {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    ((*state >> 8) + 1) as f32 / 16_777_216.0
}

#[kernel]
#[inline]
fn payoff(path: usize, steps: usize, strike: f32, volatility: f32) -> f32 {
    let mut state = (path as u32 + 1).wrapping_mul(0x9e37_79b9);
    let dt = 1.0 / steps as f32;
    let (drift, spread) = ((0.03 - 0.5 * volatility * volatility) * dt, volatility * dt.sqrt());
    let (mut price, mut total) = (100.0, 0.0);
    for _ in 0..steps {
        let radius = (-2.0 * uniform(&mut state).ln()).sqrt();
        let normal = radius * (TAU * uniform(&mut state)).cos();
        price *= (drift + spread * normal).exp();
        total += price;
    }
    (total * dt - strike).max(0.0)
}

#[derive(KernelArgs)]
pub struct AsianOptions {
    paths: usize,
    steps: usize,
    volatility: f32,
    strikes: Buffer<f32>,
    sums: Buffer<f32>,
}

#[kernel]
impl Kernel for AsianOptions {
    fn run(&mut self, item: WorkItem) {
        let (path, option) = (item.global_id(0), item.global_id(1));
        let value =
            payoff(option * self.paths + path, self.steps, self.strikes[option], self.volatility);
        atomic::add(&mut self.sums[option], value);
    }
}

impl Program for AsianOptions {
    type Output = f32;

    fn new(size: Size) -> Self {
        let (paths, options) = (size.count(20, 600, 32 << 10), 64);
        let strikes = generate(1, options, |_, random| 80.0 + 30.0 * random.f32());
        Self { paths, steps: 24, volatility: 0.25, strikes, sums: Buffer::zeroed(options) }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.sums
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        self.sums.fill(0.0)?;
        launcher.launch(self, [self.paths, self.strikes.len()])
    }

    fn by_rayon(&self, sums: &mut [f32]) {
        sums.par_iter_mut().zip(&self.strikes[..]).enumerate().for_each(
            |(option, (sum, &strike))| {
                let paths = (option * self.paths..(option + 1) * self.paths).into_par_iter();
                *sum = paths.map(|path| payoff(path, self.steps, strike, self.volatility)).sum();
            },
        );
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { paths, steps, volatility, strikes, sums } = self;
        peer.clear(sums)?;
        peer.launch(
            "asian_options",
            [*paths, sums.len()],
            [GROUP, 1],
            &[sums, strikes, paths, steps, volatility],
        )
    }

    fn agree(ours: f32, theirs: f32) -> bool {
        is_near(ours, theirs, 1e-3)
    }
}
