//! `Policy::Fastest` on mixed calls, beside each device alone and the best for each call.
//!
//! Every side makes the same calls, on slices, of a heavy kernel and of a light one. They are
//! compiled beforehand, but the policy starts with an empty registry, so its trials count. "Best" is
//! hindsight: for each kernel and size, the time of whichever device alone was quicker.

use crate::measure::{ms, on, wall};
use crate::output::outln;
use anyhow::{Result, ensure};
use kernite::prelude::*;
use kernite::{Policy, ProfileRegistry};
use std::time::Duration;

const CALLS: usize = 1000;
/// Sizes step by a half of a power of ten, from 100.
const SIZES: usize = 13;
/// Without a GPU, they stop at 10^6.
const SIZES_WITHOUT_GPU: usize = 9;

/// Enough arithmetic for a GPU to repay the transfers, though only on large calls.
#[derive(KernelArgs)]
struct Stir<'a>(&'a mut [u8]);

#[kernel]
impl Kernel for Stir<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let mut state = u32::from(self.0[i]) + i as u32;
        for _ in 0..64 {
            state = (state ^ (state >> 15)).wrapping_mul(0x2c1b_3c6d);
        }
        self.0[i] = (state >> 24) as u8;
    }
}

/// Too little arithmetic to repay them.
#[derive(KernelArgs)]
struct Scale<'a>(&'a mut [f32]);

#[kernel]
impl Kernel for Scale<'_> {
    fn run(&mut self, item: WorkItem) {
        self.0[item.global_id(0)] *= 1.001;
    }
}

const KERNELS: [&str; 2] = ["heavy", "light"];

/// A position in [`KERNELS`], and a size.
type Case = (usize, usize);

fn items(size: usize) -> usize {
    10_f64.powf(2.0 + size as f64 / 2.0).round() as usize
}

/// What one side spent on each kernel and size, and the data that it left.
struct Side {
    times: [[Duration; SIZES]; 2],
    data: (Vec<u8>, Vec<f32>),
}

fn side(executor: &Executor, calls: &[Case], sizes: usize) -> Result<Side> {
    let (mut bytes, mut floats) = (vec![1; items(sizes - 1)], vec![1.0; items(sizes - 1)]);
    let mut times = [[Duration::ZERO; SIZES]; 2];
    for &(kernel, size) in calls {
        let len = items(size);
        times[kernel][size] += wall(|| match kernel {
            0 => Ok(executor.execute(&mut Stir(&mut bytes[..len]), len)?),
            _ => Ok(executor.execute(&mut Scale(&mut floats[..len]), len)?),
        })?;
    }
    Ok(Side { times, data: (bytes, floats) })
}

pub fn run() -> Result<()> {
    let (other, sizes) = match Device::find("gpu") {
        Ok(gpu) => (gpu, SIZES),
        Err(_) => (Device::find("opencl").unwrap_or(Device::sequential()), SIZES_WITHOUT_GPU),
    };
    let devices = [other, Device::cpu()];
    let kinds =
        Vec::from_iter((0..2).flat_map(|kernel| (0..sizes).map(move |size| (kernel, size))));
    let mut random = fastrand::Rng::with_seed(1);
    let calls: Vec<_> = (0..CALLS).map(|_| kinds[random.usize(..kinds.len())]).collect();

    let mut alone = Vec::new();
    for executor in devices.clone().map(on) {
        side(&executor, &kinds, sizes)?;
        alone.push(side(&executor, &calls, sizes)?);
    }
    let executor = Executor::with_devices(devices.clone())
        .with_registry(ProfileRegistry::new())
        .with_policy(Policy::Fastest);
    executor.compile::<Stir>()?;
    executor.compile::<Scale>()?;
    let fastest = side(&executor, &calls, sizes)?;
    ensure!(alone.iter().all(|side| side.data == fastest.data), "the sides disagree");

    outln!("{CALLS} calls; first is {}, second is {}", devices[0], devices[1]);
    outln!("{:16}{:>11}{:>11}{:>11}{:>11}", "ms", "first", "second", "best", "Fastest");
    let row = |&(kernel, size): &Case| {
        let [first, second, ours] =
            [&alone[0], &alone[1], &fastest].map(|side| side.times[kernel][size]);
        [first, second, first.min(second), ours].map(ms)
    };
    let print = |name: &str, kinds: &[Case]| {
        let sums =
            [0, 1, 2, 3].map(|column| kinds.iter().map(|kind| row(kind)[column]).sum::<f64>());
        let [first, second, best, ours] = sums;
        outln!("{name:16}{first:11.2}{second:11.2}{best:11.2}{ours:11.2}");
        sums
    };
    for (name, kinds) in KERNELS.iter().zip(kinds.chunks(sizes)) {
        kinds.iter().for_each(|&kind| _ = print(&format!("{name} {}", items(kind.1)), &[kind]));
        print(&format!("{name}, all"), kinds);
    }
    let all = print("all", &kinds);
    let [first, second, best] = [0, 1, 2].map(|column| all[3] / all[column]);
    outln!(
        "Fastest takes {best:.3} of best's time, {first:.3} of first's, {second:.3} of second's"
    );
    Ok(())
}
