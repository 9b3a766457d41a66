//! `show` and `diff`, which read snapshots.

use crate::output::print;
use crate::page;
use anyhow::{Context, Result, ensure};
use kernite::{Device, Snapshot, SnapshotError};
use kernite_profile::{Comparison, MAX_SNAPSHOT_BYTES, Overview, WithAdvice, with_bandwidths};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub fn show(files: &[PathBuf], html: Option<&Path>, measure: bool) -> Result<ExitCode> {
    // One file is not merged, so that twin devices keep their own rows.
    let (first, others) = files.split_first().context("no file was named")?;
    let mut snapshot = load(first)?;
    for file in others {
        snapshot.merge(&load(file)?);
    }
    if measure {
        snapshot = with_bandwidths(snapshot, bandwidth)?;
    }
    if let Some(path) = html {
        let is_input = |file: &PathBuf| file.canonicalize().ok() == path.canonicalize().ok();
        let name = path.display();
        ensure!(
            !path.exists() || !files.iter().any(is_input),
            "{name}: the page would replace a snapshot"
        );
        let names = files.iter().map(|file| file.display().to_string());
        let page = page::render(&Vec::from_iter(names).join(", "), &Overview::of(&snapshot));
        fs::write(path, page).with_context(|| format!("cannot write {name}"))?;
    }
    print(WithAdvice(&snapshot))?;
    Ok(ExitCode::SUCCESS)
}

/// That of this machine's device of this name.
fn bandwidth(name: &str) -> kernite::Result<Option<f64>> {
    let Some(device) = Device::all().into_iter().find(|device| device.name() == name) else {
        eprintln!("kernite: this machine has no device {name:?} to measure");
        return Ok(None);
    };
    eprintln!("kernite: measuring {name:?} on this machine, which need not be where it ran");
    device.measure_bandwidth().map(Some)
}

pub fn diff(old: &Path, new: &Path, fail_above: Option<f64>) -> Result<ExitCode> {
    let comparison = Comparison::new(&load(old)?, &load(new)?);
    print(&comparison)?;
    let Some(percent) = fail_above else { return Ok(ExitCode::SUCCESS) };
    let regressions = comparison.regressions(percent);
    if regressions.is_empty() {
        ensure!(
            comparison.has_common_rows(),
            "the snapshots have no kernel in common to compare, at a like size"
        );
        return Ok(ExitCode::SUCCESS);
    }
    regressions.iter().for_each(|regression| eprintln!("kernite: {regression}"));
    Ok(ExitCode::FAILURE)
}

fn load(path: &Path) -> Result<Snapshot> {
    let read = || {
        // The limit holds for a pipe too, whose length is not known beforehand.
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_SNAPSHOT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_SNAPSHOT_BYTES, SnapshotError::TooLarge);
        let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let snapshot = Snapshot::from_json(&text)?;
        ensure!(!is_malformed, "the snapshot is not valid {}", encoding.name());
        Ok(snapshot)
    };
    read().with_context(|| path.display().to_string())
}
