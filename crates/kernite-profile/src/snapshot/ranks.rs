//! The snapshot of a job of several processes. A device's name carries its rank: `rank 2: cpu`.

use super::advice::Piece;
use super::data::{KernelEntry, Snapshot};
use crate::Stage;
use crate::text::Time;
use std::collections::BTreeMap;
use std::time::Duration;

/// The slowest rank's time over the mean, from which the others are said to wait for it.
const IMBALANCE: f64 = 1.2;

/// Joins the snapshots of ranks 0, 1, 2... and keeps their rows apart.
pub fn of_ranks(mut ranks: Vec<Snapshot>) -> Snapshot {
    for (rank, snapshot) in ranks.iter_mut().enumerate() {
        for device in snapshot.kernels.iter_mut().flat_map(|kernel| &mut kernel.devices) {
            device.name = format!("rank {rank}: {}", device.name);
        }
    }
    Snapshot::merged(&ranks)
}

/// The rank in a device's name, if it has one, and the rest.
pub(super) fn split(device: &str) -> (Option<u32>, &str) {
    let parts = device.strip_prefix("rank ").and_then(|rest| rest.split_once(": "));
    parts.and_then(|(rank, name)| Some((Some(rank.parse().ok()?), name))).unwrap_or((None, device))
}

/// Advice for a kernel on which one rank spent much longer than the others, and at least `floor`.
pub(super) fn imbalance(kernel: &KernelEntry, floor: Duration) -> Option<Piece> {
    let mut times = BTreeMap::<u32, Duration>::new();
    for device in &kernel.devices {
        let time = device.figures.stages[Stage::Execution].sum();
        *times.entry(split(&device.name).0?).or_default() += time;
    }
    let (rank, &longest) = times.iter().max_by_key(|&(_, time)| time)?;
    let mean = times.values().sum::<Duration>() / times.len() as u32;
    let ratio = longest.div_duration_f64(mean);
    (ratio >= IMBALANCE && longest - mean >= floor).then(|| {
        let text = format!(
            "rank {rank} executes for {}, {ratio:.1} times the mean of {} ranks. Give it less of \
             the range.",
            Time(longest),
            times.len()
        );
        Piece { gain: (longest - mean).as_secs_f64(), text }
    })
}
