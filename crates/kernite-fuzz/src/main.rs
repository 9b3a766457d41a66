//! Compares every pass, variant and device with a reference, bit for bit, on random kernels.

mod bodies;
mod campaign;
mod case;
mod check;
mod number;
mod programs;
mod run;
mod shrink;
#[cfg(test)]
mod tests;

use campaign::Campaign;
use clap::{Parser, Subcommand};
use kernite::Device;
use std::io::Write;
use std::num::NonZeroU64;
use std::process::ExitCode;

/// Compares every pass, variant and device with a reference, on random kernels.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    cases: Cases,
    /// A device to run on, as KERNITE_DEVICE names it [default: all]
    #[arg(long, global = true, value_parser = |name: &str| Device::find(name))]
    device: Vec<Device>,
    /// Send only one case in so many to the devices behind drivers
    #[arg(long, global = true, default_value = "1")]
    driver_period: NonZeroU64,
    /// Report failures without shrinking them
    #[arg(long, global = true)]
    no_shrink: bool,
}

#[derive(Subcommand)]
enum Cases {
    /// Programs in the IR, against the interpreter
    Programs {
        /// The first seed
        seed: u32,
        /// How many
        count: u32,
    },
    /// The Rust bodies that were built in, against the body as written
    Bodies {
        /// Their seeds [default: all]
        seeds: Vec<u64>,
    },
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let Arguments { cases, device, driver_period, no_shrink } = Arguments::parse();
    let mut campaign = Campaign::new(if device.is_empty() { every_device() } else { device });
    (campaign.driver_period, campaign.shrinks) = (driver_period.get(), !no_shrink);
    campaign.on_failure = |report| eprintln!("{report}");
    // The bodies' own panics are expected, and any other is reported as a failure.
    std::panic::set_hook(Box::new(|_| ()));
    let findings = match cases {
        Cases::Programs { seed, count } => {
            campaign.programs(seed.into()..u64::from(seed) + u64::from(count))
        }
        Cases::Bodies { seeds } => {
            let wanted =
                bodies::BODIES.iter().filter(|body| seeds.is_empty() || seeds.contains(&body.seed));
            campaign.bodies(&Vec::from_iter(wanted))
        }
    };
    let mut out = std::io::stdout().lock();
    findings.tally.iter().try_for_each(|(form, count)| writeln!(out, "{count:>10}  {form}"))?;
    writeln!(out, "{} failures", findings.failures.len())?;
    Ok(ExitCode::from(u8::from(!findings.failures.is_empty())))
}

fn every_device() -> Vec<Device> {
    Device::all().into_iter().chain([Device::race_checker()]).collect()
}
