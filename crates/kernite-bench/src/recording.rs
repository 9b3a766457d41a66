//! What the registry takes to record one run, on one thread and on all at once.

use crate::measure::{medians, wall};
use anyhow::{Result, ensure};
use kernite::{CommandKind, Device, ProfileRegistry};
use kernite_profile::recording::{self, Run, Timeline};
use std::hint::black_box;
use std::sync::Barrier;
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

/// The mean time of one record, while `threads` threads record the same kernel.
fn cost(threads: usize, kinds: &[(CommandKind, &'static str)]) -> Result<Duration> {
    let (registry, start) = (ProfileRegistry::new(), Barrier::new(threads));
    let work = || {
        start.wait();
        wall(|| {
            record(&registry, kinds);
            Ok(())
        })
    };
    let total = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let times =
            workers.into_iter().map(|worker| worker.join().expect("recording never panics"));
        times.sum::<Result<Duration>>()
    })?;
    let runs = RUNS * threads as u32;
    ensure!(registry.profile::<Recorded>().count() == u64::from(runs), "runs were lost");
    Ok(total / runs)
}

pub fn run() -> Result<()> {
    use CommandKind::{NdRangeKernel, ReadBuffer, WriteBuffer};
    let launch = (NdRangeKernel, "Recorded");
    let with_transfers = [(WriteBuffer, "x"), (WriteBuffer, "y"), launch, (ReadBuffer, "y")];
    let threads = thread::available_parallelism()?.get();
    println!(
        "{:24}{:>11}{:>11}{:>8}",
        "ns a run",
        "1 thread",
        format!("{threads} threads"),
        "ratio"
    );
    for (name, kinds) in [("a launch", &[launch][..]), ("and three transfers", &with_transfers)] {
        let [one, all] = medians(7, [&mut || cost(1, kinds), &mut || cost(threads, kinds)])?;
        let ratio = all.div_duration_f64(one);
        println!("{name:24}{:11}{:11}{ratio:8.2}", one.as_nanos(), all.as_nanos());
    }
    Ok(())
}
