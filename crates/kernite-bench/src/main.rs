//! Measures kernite beside the code that people write by hand.
//!
//! `cargo run --release -p kernite-bench -- [SECTION...] [WORKLOAD...]` runs the named sections, or
//! all that this machine can. The sides of each comparison take turns in one process, warm, and
//! must agree on the result; each figure is a median.
//!
//! The sections `wide-cpu`, `wide-gpu` and `wide-cuda` take the names of programs, and of the sets `tuned` and
//! `aside`, in place of workloads.

mod build;
mod cpu;
mod cuda;
mod gpu;
mod idioms;
mod ispc;
mod latency;
mod measure;
mod mending;
mod output;
mod plain;
mod policy;
mod primitives;
mod recording;
mod scale;
mod selection;
mod transfers;
mod wide;
mod workloads;

use anyhow::{Result, ensure};
use output::outln;
use selection::is_chosen;

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[
    ("cpu", cpu::against_rayon),
    ("tiny", cpu::tiny_call),
    ("cores", cpu::over_cores),
    ("ispc", ispc::run),
    ("gpu", gpu::run),
    ("transfers", transfers::run),
    ("latency", latency::run),
    ("cuda", cuda::workloads),
    ("cuda-latency", cuda::latency),
    ("startup", cuda::startup),
    ("first-result", cuda::first_result),
    ("mending", mending::run),
    ("recording", recording::run),
    ("policy", policy::run),
    ("scale", scale::run),
    ("build", build::run),
    ("idioms-cpu", idioms::on_cpu),
    ("idioms-gpu", idioms::on_gpu),
    ("primitives-cpu", primitives::on_cpu),
    ("primitives-gpu", primitives::on_gpu),
    ("wide-cpu", wide::on_cpu),
    ("wide-gpu", wide::on_gpu),
    ("wide-cuda", wide::on_cuda),
];

fn main() -> Result<()> {
    let names = || SECTIONS.iter().map(|(name, _)| *name);
    for word in std::env::args().skip(1) {
        let known = names().chain(workloads::NAMES).chain(wide::words()).any(|name| name == word);
        ensure!(
            known,
            "`{word}` is no workload, program or set, and none of: {}",
            Vec::from_iter(names()).join(", ")
        );
    }
    let mut failed = Vec::new();
    for (name, run) in SECTIONS.iter().filter(|(name, _)| is_chosen(name, names())) {
        outln!("\n## {name}");
        if let Err(error) = run() {
            eprintln!("{error:?}");
            failed.push(*name);
        }
    }
    ensure!(failed.is_empty(), "these sections failed: {}", failed.join(", "));
    Ok(())
}
