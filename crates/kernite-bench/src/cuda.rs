//! One card through CUDA, beside the same card through OpenCL.

use crate::latency::{CALLS, Count, PASSES, print_row};
use crate::measure::{kernel_time, medians, ms, on};
use crate::output::outln;
use crate::workloads::{self, Fast, Strict, Visitor, Workload};
use anyhow::{Result, ensure};
use kernite::prelude::*;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Its OpenCL and its CUDA device, or nothing once it has said that there is no such card.
pub fn card() -> Option<[Device; 2]> {
    let card = Device::find("gpu").ok().filter(Device::is_opencl).zip(Device::find("cuda").ok());
    match &card {
        Some((opencl, _)) => outln!("{opencl}"),
        None => outln!("skipped: no card has both OpenCL and CUDA"),
    }
    card.map(Into::into)
}

/// The kernel times that `peers/time_cuda.py` gives for hand-written CUDA.
pub fn workloads() -> Result<()> {
    struct Times(Executor);
    impl Visitor for Times {
        fn visit<W: Workload>(&mut self) -> Result<()> {
            let Some(mut workload) = W::GPU_SIZE.map(W::new) else { return Ok(()) };
            let range = workload.range();
            let strict = ms(kernel_time(&self.0, &mut Strict(&mut workload), range)?);
            let fast = ms(kernel_time(&self.0, &mut Fast(&mut workload), range)?);
            outln!("{:16}{strict:11.3}{fast:11.3}", W::NAME);
            Ok(())
        }
    }
    let Some([_, cuda]) = card() else { return Ok(()) };
    outln!("{:16}{:>11}{:>11}", "kernel ms", "strict", "fast");
    workloads::visit(&mut Times(on(cuda)))
}

pub fn latency() -> Result<()> {
    type Work = fn(&mut Count, &Executor) -> Result<Duration>;
    let Some(devices) = card() else { return Ok(()) };
    let unlike: Work = |count, executor| {
        count.step += 1;
        count.chain(executor)
    };
    let rows: [(&str, Work, u32); 4] = [
        ("one call", Count::calls, CALLS),
        ("a new chain", unlike, CALLS),
        ("a repeated chain", Count::chain, CALLS),
        ("passes", Count::passes, PASSES),
    ];
    outln!("{:44}{:>11}{:>11}{:>8}", "us a launch", "OpenCL", "CUDA", "cost");
    for (counters, with) in [(true, "with"), (false, "without")] {
        for (name, work, launches) in rows {
            let [mut opencl, mut cuda] = devices.clone().map(|device| {
                let (executor, mut count) =
                    (on(device).with_device_counters(counters), Count::new());
                move || work(&mut count, &executor)
            });
            let times = medians(if launches == CALLS { 51 } else { 7 }, [&mut opencl, &mut cuda])?;
            print_row(&format!("{name}, {with} counters"), times, launches);
        }
    }
    Ok(())
}

/// From the start of a process to its first result, with the driver's cache of builds and without.
pub fn startup() -> Result<()> {
    let side = |device: &'static str, is_uncached: bool| {
        move || {
            let (mut command, start) = (Command::new(std::env::current_exe()?), Instant::now());
            command.arg("first-result").env("KERNITE_DEVICE", device).stdout(Stdio::piped());
            let mut child =
                command.envs(is_uncached.then_some(("CUDA_CACHE_DISABLE", "1"))).spawn()?;
            let lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
            let time = lines
                .map_while(Result::ok)
                .find(|line| line.starts_with("saxpy"))
                .map(|_| start.elapsed());
            ensure!(child.wait()?.success(), "there is no result on {device}");
            Ok(time.unwrap_or_default())
        }
    };
    if cfg!(debug_assertions) || Device::find("cuda").is_err() {
        outln!("skipped: it needs a release build and CUDA");
        return Ok(());
    }
    outln!("{:44}{:>11}{:>11}{:>8}", "ms to saxpy's result", "OpenCL", "CUDA", "cost");
    for (name, is_uncached) in [("built before", false), ("with the driver's cache off", true)] {
        let times = medians(3, [&mut side("gpu", is_uncached), &mut side("cuda", is_uncached)])?;
        print_row(name, times, 1000);
    }
    Ok(())
}

/// What [`startup`] times.
pub fn first_result() -> Result<()> {
    #[kernel(struct Saxpy)]
    fn saxpy(item: WorkItem, a: f32, x: &[f32], y: &mut [f32]) {
        y[item.global_id(0)] += a * x[item.global_id(0)];
    }
    let (x, mut y) = (vec![1.0; 1 << 16], vec![2.0; 1 << 16]);
    let report = Executor::new()?.execute(&mut Saxpy { a: 3.0, x: &x, y: &mut y }, x.len())?;
    ensure!(y.iter().all(|&y| y == 5.0), "the result is wrong");
    outln!("{}", format!("saxpy: {report}").replace('\n', "; "));
    Ok(())
}
