//! Clocks, medians and checks of agreement.

use anyhow::{Result, ensure};
use kernite::{Device, Executor, Kernel, NdRange, Number, ProfileRegistry, Stage};
use std::time::{Duration, Instant};

/// One side of a comparison: does the work once, and gives the time that counts.
pub type Side<'a> = &'a mut dyn FnMut() -> Result<Duration>;

/// The median time of each side over `rounds` turns, after two that warm it.
pub fn medians<const N: usize>(rounds: usize, mut sides: [Side<'_>; N]) -> Result<[Duration; N]> {
    let mut times = [const { Vec::new() }; N];
    for round in 0..rounds + 2 {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.extend(Some(side()?).filter(|_| round >= 2));
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(rounds / 2).1))
}

/// Repeats `run`, which gives the time of its builds, for `least` longer than those. kernite builds
/// better code for a kernel that has run for as long as its build took.
pub fn warm(least: Duration, mut run: impl FnMut() -> Result<Duration>) -> Result<()> {
    let mut end = Instant::now() + least;
    while Instant::now() < end {
        // Once for the build itself, and once for the run that pays for the next.
        end += 2 * run()?;
    }
    Ok(())
}

/// Warms `kernel`, and gives the median of its kernel times.
pub fn kernel_time(
    executor: &Executor,
    kernel: &mut impl Kernel,
    range: NdRange,
) -> Result<Duration> {
    let mut run = |stage| Ok(executor.execute(kernel, range)?.time(stage));
    warm(Duration::from_millis(150), || run(Stage::Compile))?;
    Ok(medians(11, [&mut || run(Stage::Kernel)])?[0])
}

/// The time that `work` takes by the host's clock.
pub fn wall<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

/// An executor for `device` with a registry of its own.
pub fn on(device: Device) -> Executor {
    Executor::on(device).with_registry(ProfileRegistry::new())
}

/// In milliseconds.
pub fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

/// Fails unless the distance between two results is at most `tolerance` times the size of one.
pub fn check_agreement<T: Number>(
    name: &str,
    ours: &[T],
    theirs: &[T],
    tolerance: f64,
) -> Result<()> {
    let norm = |values: &mut dyn Iterator<Item = f64>| values.map(|x| x * x).sum::<f64>().sqrt();
    let error = norm(&mut ours.iter().zip(theirs).map(|(a, b)| a.cast::<f64>() - b.cast::<f64>()));
    let size = norm(&mut theirs.iter().map(|x| x.cast()));
    let agree = ours.len() == theirs.len() && size > 0.0 && error <= tolerance * size;
    ensure!(agree, "{name}: the sides disagree, by {:e} of the result", error / size);
    Ok(())
}
