//! What Rust's `f32`s cost on a GPU that flushes subnormals and divides loosely. This GPU is told to.

use crate::measure::{kernel_time, ms, on};
use crate::output::outln;
use anyhow::Result;
use kernite::prelude::*;

const LEN: usize = 1 << 26;
const NAMES: [&str; 4] = ["triad", "9 taps", "Horner, 100 terms", "30 quotients and roots"];

#[kernel(struct Arithmetic)]
fn arithmetic<const KIND: usize>(
    item: WorkItem,
    x: &Buffer<f32>,
    y: &Buffer<f32>,
    out: &mut Buffer<f32>,
) {
    let i = item.global_id(0);
    out[i] = match KIND {
        0 => x[i] + 3.0 * y[i],
        1 => (0..9).fold(0.0, |sum, k| sum + y[k] * x[i + k]),
        2 => (0..100).fold(1.0, |sum, _| sum * x[i] + 0.5),
        _ => (0..30).fold(x[i], |root, _| (root / (y[i] + 1.0)).sqrt()),
    };
}

pub fn run() -> Result<()> {
    let flawed = |device: Device| Some([on(device.__with_flaws(true, true)?), on(device)]);
    let Some([mended, sound]) = Device::find("gpu").ok().and_then(flawed) else {
        outln!("skipped: there is no OpenCL GPU");
        return Ok(());
    };
    let mut random = fastrand::Rng::with_seed(1);
    let (numbers, zeroes) =
        ((0..LEN + 8).map(|_| 0.01 + random.f32()).collect(), Buffer::zeroed(LEN + 8));
    let sides = [(&sound, &numbers), (&mended, &numbers), (&mended, &zeroes)];
    outln!("{:24}{:>11}{:>11}{:>11}", "kernel", "sound, ms", "mended", "on zeroes");
    [row::<0>, row::<1>, row::<2>, row::<3>].iter().try_for_each(|row| row(sides))
}

fn row<const KIND: usize>(sides: [(&Executor, &Buffer<f32>); 3]) -> Result<()> {
    let [sound, mended, zeroes] = sides.map(|(executor, x)| {
        let out = &mut Buffer::zeroed(LEN);
        kernel_time(executor, &mut Arithmetic::<KIND> { x, y: x, out }, NdRange::new(LEN)).map(ms)
    });
    let sound = sound?;
    outln!("{:24}{sound:11.3}{:10.2}x{:10.2}x", NAMES[KIND], mended? / sound, zeroes? / sound);
    Ok(())
}
