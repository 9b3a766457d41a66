//! Many programs as a user first drafts them, beside a rayon loop and hand-written OpenCL C.
//!
//! No program is written to suit kernite. The compiler is tuned on the set `tuned`. The set `aside`
//! shows whether that carries over, so whoever tunes sees neither its programs nor their times.

mod aside;
mod compare;
mod data;
mod peer;
mod program;
mod tuned;

/// What every program uses.
mod prelude {
    pub(super) use super::data::{Size, floats, generate, offsets};
    pub(super) use super::peer::Peer;
    pub(super) use super::program::{Launcher, Program, is_near};
    pub(super) use anyhow::Result;
    pub(super) use kernite::prelude::*;
    pub(super) use rayon::prelude::*;
}

use crate::measure::{geometric_mean, ms, on};
use crate::output::{out, outln};
use crate::plain::Plain;
use crate::selection::{is_chosen, is_named};
use anyhow::{Result, anyhow, ensure};
use compare::{Entry, Method, Rival};
use data::Size;
use kernite::{Device, DeviceKind};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

const SETS: &[(&str, &[Entry])] = &[("tuned", tuned::PROGRAMS), ("aside", aside::PROGRAMS)];
const ROUNDS: usize = 7;
const GPU_WARMING: Duration = Duration::from_millis(400);

/// The names of the sets and of their programs.
pub fn words() -> impl Iterator<Item = &'static str> {
    SETS.iter().flat_map(|(set, entries)| entries.iter().map(|entry| entry.name).chain([*set]))
}

/// Whole calls beside rayon, by the host's clock.
pub fn on_cpu() -> Result<()> {
    outln!("{}, {} threads", Device::cpu(), rayon::current_num_threads());
    let method = Method {
        executor: on(Device::cpu()),
        rival: Rival::Rayon,
        size: if cfg!(debug_assertions) { Size::Tiny } else { Size::Cpu },
        warming: Duration::from_millis(250),
        rounds: ROUNDS,
    };
    report(&method, "call ms", "rayon")
}

/// Kernel times beside hand-written OpenCL C, by the device's counters. An OpenCL device that is no
/// GPU gets tiny sizes, which serve only to check the results.
pub fn on_gpu() -> Result<()> {
    let Some((device, plain)) = Plain::requested()? else { return Ok(()) };
    let is_large = device.as_ref().kind() == DeviceKind::Gpu && !cfg!(debug_assertions);
    let method = Method {
        executor: on(device),
        rival: Rival::ByHand(plain),
        size: if is_large { Size::Gpu } else { Size::Tiny },
        warming: GPU_WARMING,
        rounds: ROUNDS,
    };
    report(&method, "kernel ms", "by hand")
}

/// Kernel times through CUDA beside those through OpenCL, on the first card.
pub fn on_cuda() -> Result<()> {
    let Some([opencl, cuda]) = crate::cuda::card() else { return Ok(()) };
    let (executor, rival) = (on(cuda), Rival::Other(on(opencl)));
    let method = Method { executor, rival, size: Size::Gpu, warming: GPU_WARMING, rounds: ROUNDS };
    report(&method, "kernel ms", "OpenCL")
}

fn report(method: &Method, unit: &str, peer: &str) -> Result<()> {
    let mut failures = 0;
    for (set, entries) in SETS {
        let is_wanted = |entry: &&Entry| is_named(set) || is_chosen(entry.name, words());
        let mut ratios = Vec::new();
        for (line, entry) in entries.iter().filter(is_wanted).enumerate() {
            if line == 0 {
                outln!(
                    "\n{:20}{peer:>11}{:>11}{:>8}",
                    format!("{set}, {unit}"),
                    "kernite",
                    "ratio"
                );
            }
            match report_line(entry, method) {
                Some(ratio) => ratios.push((ratio, entry.name)),
                None => failures += 1,
            }
        }
        if let Some((worst, name)) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean = geometric_mean(&Vec::from_iter(ratios.iter().map(|(ratio, _)| *ratio)));
            let count = ratios.len();
            outln!("{set}: geometric mean of {count}: {mean:.3}; worst: {worst:.3}, {name}");
        }
    }
    ensure!(failures == 0, "{failures} of the programs failed");
    Ok(())
}

/// Gives the ratio, unless the program failed.
fn report_line(entry: &Entry, method: &Method) -> Option<f64> {
    out!("{:20}", entry.name);
    // The name shows which program is slow or stuck; a closed pipe is noticed at the next write.
    _ = io::stdout().flush();
    let times = panic::catch_unwind(AssertUnwindSafe(|| entry.compare(method)));
    let times = times.unwrap_or_else(|_| Err(anyhow!("it panicked")));
    let [theirs, ours] = times.inspect_err(|error| outln!("failed: {error:#}")).ok()?;
    let ratio = theirs.div_duration_f64(ours);
    outln!("{:11.3}{:11.3}{ratio:8.3}", ms(theirs), ms(ours));
    Some(ratio)
}

/// The OpenCL C builds too slowly for a test; `wide-gpu` with `KERNITE_DEVICE=opencl` checks it.
#[test]
fn every_program_agrees_with_rayon() {
    let executor = on(Device::cpu());
    let method = Method {
        executor,
        rival: Rival::Rayon,
        size: Size::Tiny,
        warming: Duration::ZERO,
        rounds: 0,
    };
    for entry in SETS.iter().flat_map(|(_, entries)| *entries) {
        entry.compare(&method).unwrap_or_else(|error| panic!("{}: {error:#}", entry.name));
    }
}
