//! What iterators, closures, enums and `glam` cost beside the index loops that they replace.

mod pairs;

use crate::measure::{geometric_mean, medians, ms, on, warm};
use crate::output::outln;
use anyhow::{Result, ensure};
use kernite::{Buffer, Device, Executor, Kernel, Stage};
use std::time::Duration;

/// The numbers that each item reads.
const ROW: usize = 256;
const WARMING: Duration = Duration::from_millis(300);

/// The inputs of every pair, which hold whole numbers so that the sides agree to the bit.
struct Data {
    executor: Executor,
    items: usize,
    rounds: usize,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

pub fn on_cpu() -> Result<()> {
    report(&Data::new(Device::cpu(), 1 << 16, 31))
}

pub fn on_gpu() -> Result<()> {
    report(&Data::new(Device::find("gpu")?, 1 << 22, 31))
}

fn report(data: &Data) -> Result<()> {
    outln!("| Pair | Index loop, ms | Idiom, ms | Idiom over loop |\n| --- | --- | --- | --- |");
    let mut ratios = Vec::new();
    for (name, compare) in pairs::ALL {
        let [plain, idiom] = compare(data)?.map(ms);
        outln!("| {name} | {plain:.3} | {idiom:.3} | {:.2} |", idiom / plain);
        ratios.push(idiom / plain);
    }
    outln!("\nGeometric mean: {:.2}", geometric_mean(&ratios));
    Ok(())
}

impl Data {
    fn new(device: Device, items: usize, rounds: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let [x, y] = [(); 2].map(|()| (0..items + ROW).map(|_| f32::from(random.i8(..))).collect());
        Self { executor: on(device), items, rounds, x, y }
    }

    /// The kernel times of two sides, once both are warm.
    fn time(&self, mut plain: impl Kernel, mut idiom: impl Kernel) -> Result<[Duration; 2]> {
        self.warm(&mut plain)?;
        self.warm(&mut idiom)?;
        medians(self.rounds, [&mut || self.run(&mut plain), &mut || self.run(&mut idiom)])
    }

    fn warm(&self, kernel: &mut impl Kernel) -> Result<()> {
        let least = if self.rounds > 1 { WARMING } else { Duration::ZERO };
        warm(least, || Ok(self.executor.execute(kernel, self.items)?.time(Stage::Compile)))
    }

    fn run(&self, kernel: &mut impl Kernel) -> Result<Duration> {
        Ok(self.executor.execute(kernel, self.items)?.time(Stage::Kernel))
    }
}

fn check_equality(name: &str, [plain, idiom]: &[Buffer<f32>; 2]) -> Result<()> {
    let (plain, idiom) = (plain.read()?, idiom.read()?);
    ensure!(plain == idiom && plain.iter().any(|&it| it != 0.0), "{name}: the sides disagree");
    Ok(())
}

#[test]
fn the_sides_of_every_pair_agree() {
    let data = Data::new(Device::cpu(), 100, 1);
    pairs::ALL.iter().for_each(|(_, compare)| _ = compare(&data).unwrap());
}
