//! `Policy::Fastest` on calls of mixed sizes, beside each device alone and the best for each call.
//!
//! Every side makes the same calls, on slices. The kernel is compiled beforehand, but the policy
//! starts with an empty registry, so its trials count. "Best" is hindsight: for each size, the time
//! of whichever device alone was quicker on the calls of that size.

use crate::measure::{ms, on, wall};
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

fn items(size: usize) -> usize {
    10_f64.powf(2.0 + size as f64 / 2.0).round() as usize
}

/// One side: the time that it spent on each size, and the data that it left.
fn side(executor: &Executor, calls: &[usize], sizes: usize) -> Result<(Vec<Duration>, Vec<u8>)> {
    let (mut times, mut data) = (vec![Duration::ZERO; sizes], vec![1; items(sizes - 1)]);
    for &size in calls {
        let data = &mut data[..items(size)];
        times[size] += wall(|| Ok(executor.execute(&mut Stir(data), items(size))?))?;
    }
    Ok((times, data))
}

pub fn run() -> Result<()> {
    let (other, sizes) = match Device::find("gpu") {
        Ok(gpu) => (gpu, SIZES),
        Err(_) => (Device::find("opencl").unwrap_or(Device::sequential()), SIZES_WITHOUT_GPU),
    };
    let devices = [other, Device::cpu()];
    let mut random = fastrand::Rng::with_seed(1);
    let calls: Vec<_> = (0..CALLS).map(|_| random.usize(..sizes)).collect();

    let mut alone = Vec::new();
    for device in &devices {
        let (executor, each_size) = (on(device.clone()), Vec::from_iter(0..sizes));
        side(&executor, &each_size, sizes)?;
        alone.push(side(&executor, &calls, sizes)?);
    }
    let executor = Executor::with_devices(devices.clone())
        .with_registry(ProfileRegistry::new())
        .with_policy(Policy::Fastest);
    executor.compile::<Stir>()?;
    let (fastest, result) = side(&executor, &calls, sizes)?;
    ensure!(alone.iter().all(|(_, data)| *data == result), "the sides disagree");

    println!("{CALLS} calls; first is {}, second is {}", devices[0], devices[1]);
    println!("{:>10}{:>11}{:>11}{:>11}{:>11}", "items, ms", "first", "second", "best", "Fastest");
    let row = |size: usize| {
        let [first, second] = [0, 1].map(|device| alone[device].0[size]);
        [first, second, first.min(second), fastest[size]].map(ms)
    };
    let print = |name: &str, [first, second, best, ours]: [f64; 4]| {
        println!("{name:>10}{first:11.2}{second:11.2}{best:11.2}{ours:11.2}");
    };
    (0..sizes).for_each(|size| print(&items(size).to_string(), row(size)));
    let all = [0, 1, 2, 3].map(|column| (0..sizes).map(|size| row(size)[column]).sum::<f64>());
    print("all", all);
    let [first, second, best] = [0, 1, 2].map(|column| all[3] / all[column]);
    println!(
        "Fastest takes {best:.3} of best's time, {first:.3} of first's, {second:.3} of second's"
    );
    Ok(())
}
