//! What a launch costs on a GPU beside plain `ocl` calls: alone, in a queue, and among many passes.
#![allow(unsafe_code)]

use crate::measure::{medians, on, wall};
use crate::output::outln;
use crate::plain::Plain;
use anyhow::{Result, ensure};
use kernite::prelude::*;
use ocl::enums::ProfilingInfo::{End, Start};
use ocl::{Event, Queue};
use std::time::Duration;

const ITEMS: usize = 256;
pub const CALLS: u32 = 200;
pub const PASSES: u32 = 10_000;

#[derive(KernelArgs)]
pub struct Count {
    counts: Buffer<u32>,
    pub step: u32,
}

#[kernel]
impl Kernel for Count {
    fn run(&mut self, item: WorkItem) {
        self.counts[item.global_id(0)] += self.step;
    }
}

impl Count {
    pub fn new() -> Self {
        Self { counts: Buffer::zeroed(ITEMS), step: 1 }
    }

    pub fn calls(&mut self, executor: &Executor) -> Result<Duration> {
        wall(|| (0..CALLS).try_for_each(|_| Ok(executor.execute(self, ITEMS).map(drop)?)))
    }

    pub fn chain(&mut self, executor: &Executor) -> Result<Duration> {
        let queue = executor.queue();
        wall(|| {
            (0..CALLS).try_for_each(|_| queue.enqueue(self, ITEMS))?;
            Ok(queue.finish()?)
        })
    }

    pub fn passes(&mut self, executor: &Executor) -> Result<Duration> {
        wall(|| Ok(executor.execute(self, NdRange::new(ITEMS).passes(PASSES as usize))?))
    }
}

const SOURCE: &str = "kernel void count(global uint *counts) { counts[get_global_id(0)] += 1; }";

pub fn run() -> Result<()> {
    let Some((device, plain)) = Plain::gpu()? else { return Ok(()) };
    outln!("{:44}{:>11}{:>11}{:>8}", "us a launch", "plain ocl", "kernite", "cost");
    for counters in [true, false] {
        let executor = on(device.clone()).with_device_counters(counters);
        let mut ours = Count::new();
        let theirs = ByHand::new(&plain, counters)?;
        let with = if counters { "with" } else { "without" };

        let mut by_hand = || wall(|| (0..CALLS).try_for_each(|_| theirs.launch_and_wait(1)));
        let times = medians(51, [&mut by_hand, &mut || ours.calls(&executor)])?;
        print_row(&format!("one call, {with} counters"), times, CALLS);

        let mut by_hand = || wall(|| theirs.launch_and_wait(CALLS));
        let times = medians(51, [&mut by_hand, &mut || ours.chain(&executor)])?;
        print_row(&format!("a queue of {CALLS}, {with} counters"), times, CALLS);

        let mut by_hand = || wall(|| theirs.launch_and_wait(PASSES));
        let times = medians(7, [&mut by_hand, &mut || ours.passes(&executor)])?;
        print_row(&format!("{PASSES} passes, {with} counters"), times, PASSES);

        let mut counts = vec![0; ITEMS];
        theirs.counts.read(&mut counts).enq()?;
        ensure!(ours.counts.read()? == counts, "the sides disagree");
    }
    Ok(())
}

pub fn print_row(name: &str, times: [Duration; 2], launches: u32) {
    let [theirs, ours] = times.map(|time| time.as_secs_f64() * 1e6 / f64::from(launches));
    outln!("{name:44}{theirs:11.2}{ours:11.2}{:8.2}", ours / theirs);
}

struct ByHand {
    queue: Queue,
    counts: ocl::Buffer<u32>,
    kernel: ocl::Kernel,
    counters: bool,
}

impl ByHand {
    fn new(plain: &Plain, counters: bool) -> Result<Self> {
        let queue = match counters {
            true => plain.queue.clone(),
            false => Queue::new(&plain.context, plain.queue.device(), None)?,
        };
        let counts = ocl::Buffer::builder().queue(queue.clone()).len(ITEMS).fill_val(0).build()?;
        let kernel = ocl::Kernel::builder()
            .program(&plain.build(SOURCE, false)?)
            .name("count")
            .queue(queue.clone())
            .global_work_size(ITEMS)
            .arg(&counts)
            .build()?;
        Ok(Self { queue, counts, kernel, counters })
    }

    /// With counters, each launch has an event, whose start and end are read after the wait.
    fn launch_and_wait(&self, launches: u32) -> Result<()> {
        let mut events = Vec::new();
        for _ in 0..launches {
            let command = match self.counters {
                true => self.kernel.cmd().enew(events.push_mut(Event::empty())),
                false => self.kernel.cmd(),
            };
            // SAFETY: the buffer has an element for each item.
            unsafe { command.enq() }?;
        }
        self.queue.finish()?;
        for event in events {
            std::hint::black_box((event.profiling_info(Start)?, event.profiling_info(End)?));
        }
        Ok(())
    }
}
