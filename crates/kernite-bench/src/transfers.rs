//! A triad from host to host on a GPU beside plain `ocl` transfers, and the host memory it takes.
#![allow(unsafe_code)]

use crate::measure::{check_agreement, medians, ms, on, wall};
use crate::output::outln;
use crate::plain::Plain;
use anyhow::Result;
use kernite::Stage;
use kernite::prelude::*;
use ocl::flags::MemFlags;

const LEN: usize = 1 << 24;
const BYTES: usize = 3 * LEN * size_of::<f32>();
const SCALE: f32 = 1.5;
const ROUNDS: usize = 15;

const SOURCE: &str = "
    kernel void triad(global float *a, global const float *b, global const float *c, float s) {
        int i = get_global_id(0);
        a[i] = b[i] + s * c[i];
    }";

macro_rules! triad {
    ($name:ident, $data:ty) => {
        #[derive(KernelArgs)]
        struct $name<'a> {
            a: &'a mut $data,
            b: &'a $data,
            c: &'a $data,
            s: f32,
        }

        #[kernel]
        impl Kernel for $name<'_> {
            fn run(&mut self, item: WorkItem) {
                let i = item.global_id(0);
                self.a[i] = self.b[i] + self.s * self.c[i];
            }
        }
    };
}

triad!(OnSlices, [f32]);
triad!(OnBuffers, Buffer<f32>);

pub fn run() -> Result<()> {
    let Some((device, plain)) = Plain::gpu()? else { return Ok(()) };
    let executor = on(device);
    peak_memory(&executor)?;
    let by_hand = ByHand::new(&plain)?;
    outln!("{:44}{:>11}{:>11}{:>8}", "triad of 2^24", "plain ocl", "kernite", "ratio");
    from_slices(&executor, &by_hand)?;
    from_buffers(&executor, &by_hand, &plain)
}

fn random(len: usize) -> Vec<f32> {
    std::iter::repeat_with(fastrand::f32).take(len).collect()
}

fn from_slices(executor: &Executor, by_hand: &ByHand) -> Result<()> {
    let [mut theirs, mut ours, b, c] = [LEN; 4].map(random);
    let mut plainly = || wall(|| by_hand.round(&mut theirs, &b, &c));
    let mut triad = OnSlices { a: &mut ours, b: &b, c: &c, s: SCALE };
    let mut by_kernite = || wall(|| Ok(executor.execute(&mut triad, LEN)?));
    let times = medians(ROUNDS, [&mut plainly, &mut by_kernite])?;
    check_agreement("triad", &ours, &theirs, 0.0)?;
    let [theirs, ours] = times.map(ms);
    outln!("{:44}{theirs:11.2}{ours:11.2}{:8.2}", "from slices, ms", theirs / ours);
    Ok(())
}

/// Both sides are timed by the host, from after it has rewritten the inputs until it can read the
/// output, less kernite's kernel. The plain side only moves pinned memory.
fn from_buffers(executor: &Executor, by_hand: &ByHand, plain: &Plain) -> Result<()> {
    let [b_values, c_values] = [LEN; 2].map(random);
    let pinned = ocl::Buffer::<f32>::builder().queue(plain.queue.clone()).len(3 * LEN);
    let pinned = pinned.flags(MemFlags::new().alloc_host_ptr()).build()?;
    // SAFETY: this is the buffer's only mapping, and no command uses the buffer.
    let mut pinned = unsafe { pinned.map().read().write().enq() }?;
    let (theirs, inputs) = pinned.split_at_mut(LEN);
    let (their_b, their_c) = inputs.split_at_mut(LEN);
    let mut plainly = || {
        their_b.copy_from_slice(&b_values);
        their_c.copy_from_slice(&c_values);
        let up = wall(|| by_hand.upload(their_b, their_c))?;
        by_hand.launch()?;
        plain.queue.finish()?;
        Ok(up + wall(|| by_hand.download(theirs))?)
    };
    let [mut a, mut b, mut c] = [LEN; 3].map(Buffer::zeroed);
    let mut by_kernite = || {
        b.write()?.copy_from_slice(&b_values);
        c.write()?.copy_from_slice(&c_values);
        let report = executor.execute(&mut OnBuffers { a: &mut a, b: &b, c: &c, s: SCALE }, LEN)?;
        Ok(report.total_time() - report.time(Stage::Kernel) + wall(|| Ok(a.read()?))?)
    };
    let times = medians(ROUNDS, [&mut plainly, &mut by_kernite])?;
    check_agreement("triad", a.read()?, theirs, 0.0)?;
    let [theirs, ours] = times.map(|time| BYTES as f64 / 1e9 / time.as_secs_f64());
    let name = "from Buffers, beside pinned memory, GB/s";
    outln!("{name:44}{theirs:11.2}{ours:11.2}{:8.2}", ours / theirs);
    Ok(())
}

/// What eight threads that move slices at once, and then `Buffer`s, add to the peak. The driver
/// and its compiler are loaded beforehand.
fn peak_memory(executor: &Executor) -> Result<()> {
    executor.compile::<OnSlices>()?;
    executor.compile::<OnBuffers>()?;
    let (mut outputs, [b, c]) = ([LEN; 8].map(random), [LEN; 2].map(random));
    // Writing 5 there starts the peak afresh.
    let Some(before) = std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_kib())
    else {
        outln!("skipped peak memory: the system does not tell");
        return Ok(());
    };
    std::thread::scope(|scope| {
        let threads = outputs.each_mut().map(|a| {
            let mut triad = OnSlices { a, b: &b, c: &c, s: SCALE };
            scope
                .spawn(move || (0..4).try_for_each(|_| executor.execute(&mut triad, LEN).map(drop)))
        });
        threads.into_iter().try_for_each(|thread| thread.join().expect("a call does not panic"))
    })?;
    let [mut a, mut b, c] = [std::mem::take(&mut outputs[0]), b, c].map(Buffer::from);
    for _ in 0..5 {
        b.write()?;
        executor.execute(&mut OnBuffers { a: &mut a, b: &b, c: &c, s: SCALE }, LEN)?;
        a.read()?;
    }
    let grown = peak_kib().map_or(0, |after| after - before) / 1024;
    outln!("peak host memory beyond {} MiB of data: {grown} MiB", (10 * BYTES / 3) >> 20);
    Ok(())
}

fn peak_kib() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim().trim_end_matches(" kB").parse().ok()
}

/// Blocking writes, a launch and a blocking read, with device memory that is made once.
struct ByHand {
    memory: [ocl::Buffer<f32>; 3],
    kernel: ocl::Kernel,
}

impl ByHand {
    fn new(plain: &Plain) -> Result<Self> {
        let new = || ocl::Buffer::builder().queue(plain.queue.clone()).len(LEN).build();
        let (memory, program) = ([new()?, new()?, new()?], plain.build(SOURCE, false)?);
        let mut builder = ocl::Kernel::builder();
        builder.program(&program).name("triad").queue(plain.queue.clone());
        builder.arg(&memory[0]).arg(&memory[1]).arg(&memory[2]).arg(SCALE);
        let kernel = builder.global_work_size(LEN).local_work_size(256).build()?;
        Ok(Self { memory: memory.clone(), kernel })
    }

    fn round(&self, a: &mut [f32], b: &[f32], c: &[f32]) -> Result<()> {
        self.upload(b, c)?;
        self.launch()?;
        self.download(a)
    }

    fn upload(&self, b: &[f32], c: &[f32]) -> Result<()> {
        self.memory[1].write(b).enq()?;
        Ok(self.memory[2].write(c).enq()?)
    }

    fn launch(&self) -> Result<()> {
        // SAFETY: each buffer has an element for each item.
        Ok(unsafe { self.kernel.enq() }?)
    }

    fn download(&self, a: &mut [f32]) -> Result<()> {
        Ok(self.memory[0].read(a).enq()?)
    }
}
