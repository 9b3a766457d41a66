//! Whole calls on the CPU beside the rayon loop that a Rust user writes by hand.

use crate::measure::{check_agreement, geometric_mean, medians, ms, on, wall};
use crate::output::outln;
use crate::workloads::{self, Strict, Triad, Visitor, Workload};
use anyhow::Result;
use kernite::Device;
use std::time::Duration;

/// The workloads that are bound by arithmetic; the first four use no groups.
const COMPUTE: [&str; 5] = ["mandelbrot", "nbody", "black_scholes", "convolve", "matmul"];

/// The times of the rayon loop and of kernite, on the current pool.
fn compare<W: Workload>(rounds: usize) -> Result<[Duration; 2]> {
    let (executor, mut ours, theirs) =
        (on(Device::cpu()), W::new(W::cpu_size()), W::new(W::cpu_size()));
    let (range, mut expected) = (ours.range(), vec![W::Output::default(); ours.output().len()]);
    let mut by_rayon = || wall(|| theirs.by_rayon(&mut expected));
    let mut by_kernite = || wall(|| Ok(executor.execute(&mut Strict(&mut ours), range)?));
    let times = medians(rounds, [&mut by_rayon, &mut by_kernite])?;
    check_agreement(W::NAME, ours.output().read()?, &expected, 1e-5)?;
    Ok(times)
}

pub fn against_rayon() -> Result<()> {
    struct Ratios(Vec<f64>);
    impl Visitor for Ratios {
        fn visit<W: Workload>(&mut self) -> Result<()> {
            let [theirs, ours] = compare::<W>(9)?;
            let ratio = theirs.div_duration_f64(ours);
            outln!("{:16}{:11.2}{:11.2}{ratio:8.2}", W::NAME, ms(theirs), ms(ours));
            self.0.extend(COMPUTE.contains(&W::NAME).then_some(ratio));
            Ok(())
        }
    }
    outln!("{}, {} threads", Device::cpu(), rayon::current_num_threads());
    outln!("{:16}{:>11}{:>11}{:>8}", "call ms", "rayon", "kernite", "ratio");
    let mut ratios = Ratios(Vec::new());
    workloads::visit(&mut ratios)?;
    if ratios.0.len() == COMPUTE.len() {
        for count in [4, 5] {
            outln!(
                "geometric mean of {}: {:.2}",
                COMPUTE[..count].join(", "),
                geometric_mean(&ratios.0[..count])
            );
        }
    }
    Ok(())
}

/// How much faster each side is on all threads than on one.
pub fn over_cores() -> Result<()> {
    struct Gains(rayon::ThreadPool);
    impl Visitor for Gains {
        fn visit<W: Workload>(&mut self) -> Result<()> {
            if COMPUTE.contains(&W::NAME) {
                let (one, all) = (self.0.install(|| compare::<W>(3))?, compare::<W>(9)?);
                let [theirs, ours] = [0, 1].map(|side| one[side].div_duration_f64(all[side]));
                outln!("{:16}{theirs:11.2}{ours:11.2}", W::NAME);
            }
            Ok(())
        }
    }
    outln!(
        "{:16}{:>11}{:>11}",
        format!("{} threads over 1", rayon::current_num_threads()),
        "rayon",
        "kernite"
    );
    workloads::visit(&mut Gains(rayon::ThreadPoolBuilder::new().num_threads(1).build()?))
}

/// A call of 64 items, with its profiling.
pub fn tiny_call() -> Result<()> {
    const CALLS: u32 = 10_000;
    let (executor, mut triad) = (on(Device::cpu()), Triad::new(64));
    let mut calls = || {
        wall(|| {
            (0..CALLS)
                .try_for_each(|_| Ok(executor.execute(&mut Strict(&mut triad), 64).map(drop)?))
        })
    };
    let [time] = medians(9, [&mut calls])?;
    outln!("a triad of 64 items on {}: {:.2?} a call", Device::cpu(), time / CALLS);
    Ok(())
}
