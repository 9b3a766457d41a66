//! Writes random, well-typed kernels. `KERNITE_FUZZ_SEED` is the seed of the first body, and
//! `KERNITE_FUZZ_BODIES` their number; a body depends on its own seed alone.
//!
//! One seed in `KERNITE_FUZZ_GROUP_PERIOD` makes a body that uses its group. That has a kernel to
//! itself, since how barriers are written depends on the whole kernel.

mod expression;
mod statement;

use std::fmt::Write;
use std::{env, fs, path::Path};

/// Many bodies share a kernel, which keeps the drivers' compile time down.
const BODIES_IN_A_KERNEL: usize = 12;

const PARAMETERS: &str = "i: usize, u: usize, seeds: [u64; 3], table: &[u32], own: &mut [u64]";
const ARGUMENTS: &str =
    "i, self.uniform, self.seeds[i], self.table, &mut self.own[OWN * i..OWN * i + OWN]";

/// The state of the generator within one body.
struct Generator {
    random: fastrand::Rng,
    /// The variables in scope: name, type, and whether it is `mut`.
    variables: Vec<(String, &'static str, bool)>,
    /// The labels of the open loops.
    loops: Vec<String>,
    names: usize,
    /// Whether this body may fault.
    risky: bool,
    /// Whether this body uses its group, and so leaves nothing early.
    grouped: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |name, default| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(Ok(default), |text| text.trim().parse::<u64>())
    };
    let (first, count) = (number("KERNITE_FUZZ_SEED", 0)?, number("KERNITE_FUZZ_BODIES", 100)?);
    let period = number("KERNITE_FUZZ_GROUP_PERIOD", 25)?;
    let (grouped, plain): (Vec<_>, Vec<_>) =
        (first..first + count).partition(|seed| seed.is_multiple_of(period));
    let (mut text, mut batches) = (String::new(), String::new());
    for &seed in &plain {
        writeln!(
            text,
            "#[kernel]\nfn body{seed}({PARAMETERS}) -> u64 {{\n{}}}",
            Generator::new(seed, false).body()
        )?;
    }
    for seeds in plain.chunks(BODIES_IN_A_KERNEL) {
        let arms: String =
            seeds.iter().map(|seed| format!("{seed} => body{seed}({ARGUMENTS}),\n")).collect();
        let written: String =
            seeds.iter().map(|seed| format!("({seed}, Some(body{seed})), ")).collect();
        text += &kernel(seeds[0], &format!("match self.body {{\n{arms}_ => 0 }}"));
        writeln!(batches, "Batch {{ run: run::<{}>, bodies: &[{written}] }},", seeds[0])?;
    }
    for seed in grouped {
        let body = Generator::new(seed, true).body();
        writeln!(
            text,
            "#[kernel]\nfn body{seed}(item: WorkItem, {PARAMETERS}) -> u64 {{\n{body}}}"
        )?;
        text += &kernel(seed, &format!("body{seed}(item, {ARGUMENTS})"));
        writeln!(batches, "Batch {{ run: run::<{seed}>, bodies: &[({seed}, None)] }},")?;
    }
    writeln!(text, "pub const BATCHES: &[Batch] = &[\n{batches}];")?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.rs"), text)?)
}

fn kernel(id: u64, result: &str) -> String {
    format!(
        "#[kernel]\nimpl Kernel for Case<'_, {id}> {{
    fn run(&mut self, item: WorkItem) {{
        let i = item.global_id(0);
        self.results[i] = {result};
    }}\n}}\n"
    )
}

impl Generator {
    fn new(seed: u64, grouped: bool) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let variables = ["i", "u"].map(|name| (name.into(), "usize", false)).into();
        Self { risky: random.u8(..4) == 0, random, variables, loops: Vec::new(), names: 0, grouped }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }
}
