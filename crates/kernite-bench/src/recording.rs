//! What the registry takes to record one run, on one thread and on all at once.

use crate::measure::medians;
use crate::output::outln;
use anyhow::{Result, ensure};
use kernite::{CommandKind, Device, ProfileRegistry};
use kernite_profile::recording::{self, Run, Timeline};
use std::hint::black_box;
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

const RUNS: u32 = 200_000;

struct Recorded;

/// Records runs as an executor does, with times that vary as real ones do. Building each run's
/// list of commands is part of the cost.
fn record(registry: &ProfileRegistry, kinds: &[(CommandKind, &'static str)]) {
    let (device, ended, mut random) = (Device::cpu(), Instant::now(), fastrand::Rng::new());
    for _ in 0..RUNS {
        let step = Duration::from_nanos(random.u64(1000..4000));
        let (mut timeline, mut now) = (Timeline::default(), step);
        for &(kind, label) in kinds {
            timeline.push(kind, label, 4096, [now, now, now, now + step]);
            now += step;
        }
        let empty = Run::empty(device.as_ref().clone(), ended);
        let run = Run { items: 1024, prepare: step, execution: now, timeline, ..empty };
        black_box(recording::success::<Recorded>(registry, run));
    }
}

/// The mean time of one of the [`RUNS`] steps of `work`, while `threads` threads do it.
fn together(threads: usize, work: impl Fn() + Sync) -> Result<Duration> {
    let start = Barrier::new(threads);
    let timed = || {
        start.wait();
        let began = Instant::now();
        work();
        began.elapsed()
    };
    let total: Duration = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(timed)).collect();
        workers.into_iter().map(|worker| worker.join().expect("recording never panics")).sum()
    });
    Ok(total / (RUNS * threads as u32))
}

fn cost(threads: usize, kinds: &[(CommandKind, &'static str)]) -> Result<Duration> {
    let registry = ProfileRegistry::new();
    let time = together(threads, || record(&registry, kinds));
    let runs = u64::from(RUNS) * threads as u64;
    ensure!(registry.profile::<Recorded>().count() == runs, "runs were lost");
    time
}

/// The least that numbering runs 1, 2, 3... across threads can cost.
fn floor(threads: usize) -> Result<Duration> {
    let counter = AtomicU64::new(0);
    together(threads, || (0..RUNS).for_each(|_| _ = black_box(counter.fetch_add(1, Relaxed))))
}

pub fn run() -> Result<()> {
    use CommandKind::{NdRangeKernel, ReadBuffer, WriteBuffer};
    let launch = (NdRangeKernel, "Recorded");
    let with_transfers = [(WriteBuffer, "x"), (WriteBuffer, "y"), launch, (ReadBuffer, "y")];
    let threads = thread::available_parallelism()?.get();
    outln!("{:24}{:>11}{:>11}{:>8}", "ns a run", "1 thread", format!("{threads} threads"), "ratio");
    let row = |name: &str, cost: &dyn Fn(usize) -> Result<Duration>| {
        let [one, all] = medians(7, [&mut || cost(1), &mut || cost(threads)])?;
        let ratio = all.div_duration_f64(one);
        outln!("{name:24}{:11}{:11}{ratio:8.2}", one.as_nanos(), all.as_nanos());
        Ok(())
    };
    row("a launch", &|threads| cost(threads, &[launch]))?;
    row("and three transfers", &|threads| cost(threads, &with_transfers))?;
    row("a bare shared counter", &floor)
}
