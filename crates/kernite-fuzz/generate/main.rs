//! Writes random, well-typed kernels. `KERNITE_FUZZ_SEED` is the seed of the first body, and
//! `KERNITE_FUZZ_BODIES` their number; a body depends on its own seed alone. One seed in
//! `KERNITE_FUZZ_GROUP_PERIOD` makes a body that uses its group.

mod chains;
mod effects;
mod expression;
mod generator;
mod statement;

use generator::Generator;
use std::fmt::Write;
use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |name, default| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var(name).map_or(Ok(default), |text| text.trim().parse::<u64>())
    };
    let (first, count) = (number("KERNITE_FUZZ_SEED", 0)?, number("KERNITE_FUZZ_BODIES", 40)?);
    let period = number("KERNITE_FUZZ_GROUP_PERIOD", 5)?;
    let (mut text, mut bodies) = (String::new(), String::new());
    for seed in first..first + count {
        let source = kernel(seed, Generator::new(seed, seed.is_multiple_of(period)));
        writeln!(text, "mod body{seed} {{\nuse super::*;\n{source}}}")?;
        let functions = format!("translate: translate::<{seed}>, run: run::<{seed}>");
        writeln!(bodies, "Body {{ seed: {seed}, source: {source:?}, {functions} }},")?;
    }
    writeln!(text, "pub const BODIES: &[Body] = &[\n{bodies}];")?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bodies.rs"), text)?)
}

fn kernel(seed: u64, mut generator: Generator) -> String {
    let (generic, body) = (generator.generic_function(), generator.body());
    format!(
        "{generic}#[kernel]
fn body(item: WorkItem, i: usize, uniform: Uniform, seeds: [u64; 3], table: &[u32], own: &mut [u64], counters: &mut [u32]) -> u64 {{
let Uniform {{ omitted, number: u }} = uniform;
let (x, y, z) = (item.global_id(0), item.global_id(1), item.global_id(2));
{body}}}
#[kernel]
impl Kernel for Subject<{seed}> {{
fn run(&mut self, item: WorkItem) {{
let i = (item.global_id(2) * item.global_size(1) + item.global_id(1)) * item.global_size(0) + item.global_id(0);
let own = &mut self.own[OWN * i..OWN * i + OWN];
self.results[i] = body(item, i, self.uniform, self.seeds[i], &self.table, own, &mut self.counters);
}}
}}
"
    )
}
