//! The `kernite` command: lists devices, and shows and compares saved profiles.

mod devices;
mod output;
mod page;
mod profiles;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// Lists the devices that kernite can use, and shows and compares the profiles that it saves.
///
/// To save a profile, run any kernite program with KERNITE_PROFILE=run.json.
#[derive(Parser)]
#[command(name = "kernite", version)]
enum Command {
    /// List each device with its limits, and say which is the default
    Devices,
    /// Print the merged table of some snapshots, and advice
    Show {
        /// Snapshots to merge
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Also write a page to look at, with the lines of any source files in the current folder
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Measure the memory bandwidth of those of the snapshots' devices that this machine has
        #[arg(long)]
        measure: bool,
    },
    /// Compare the median execution time of each kernel on each device, at like sizes
    ///
    /// The exit status is 1 for a regression, and 2 if the files cannot be compared.
    Diff {
        /// The snapshot to compare against
        old: PathBuf,
        /// The snapshot to judge
        new: PathBuf,
        /// Fail if a kernel is slower by more than this, as in 10%, and beyond noise, or has left its device
        #[arg(long, value_name = "PERCENT", value_parser = percent, allow_hyphen_values = true)]
        fail_above: Option<f64>,
    },
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("kernite: {error:#}");
        ExitCode::from(2)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Devices => devices::list(),
        Command::Show { files, html, measure } => profiles::show(&files, html.as_deref(), measure),
        Command::Diff { old, new, fail_above } => profiles::diff(&old, &new, fail_above),
    }
}

/// The sign is required, because `0.1` could mean either 10% or 0.1%.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let number = number.filter(|number| number.is_finite() && *number >= 0.0);
    number.ok_or("expected a percentage of zero or more with its sign, as in 10% or 2.5%")
}
