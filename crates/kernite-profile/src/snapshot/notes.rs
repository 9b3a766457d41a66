//! The figures of a row that have no column, in words.

use super::data::DeviceEntry;
use crate::Totals;
use crate::figures::Figures;
use crate::sizes::Times;
use crate::text::{Bytes, Count, Time, printable};

/// The time of moving less than this is mostly latency, and gives no rate.
const RATED_BYTES: u64 = 256 << 10;
/// A rate of this many times the memory's is no error of measurement.
pub(super) const CACHED: f64 = 1.1;

pub(super) fn of(device: &DeviceEntry) -> Vec<String> {
    let DeviceEntry { figures, asides, .. } = device;
    let (traffic, reads, compiles) = (figures.traffic(), asides.buffer_reads, asides.compiles);
    let [fallbacks, runs] = [figures.fallbacks, figures.runs].map(Count);
    let notes = [
        (figures.fallbacks > 0).then(|| {
            format!(
                "fell back in {fallbacks} of {runs} runs{}",
                reason(figures).unwrap_or_default()
            )
        }),
        moved("uploaded", traffic.uploads),
        moved("downloaded", traffic.downloads),
        (compiles.count() > 0).then(|| format!("compiled ahead in {}", Time(compiles.time()))),
        (reads.count() > 0).then(|| {
            format!("Buffer reads fetched {} in {}", Bytes(reads.bytes()), Time(reads.time()))
        }),
    ];
    notes.into_iter().flatten().collect()
}

/// The end of a sentence about falling back.
pub(super) fn reason(figures: &Figures) -> Option<String> {
    let words = Vec::from_iter(figures.commonest_reason()?.split_whitespace());
    let others = if figures.reasons.len() > 1 { ", among other reasons," } else { "" };
    Some(format!("{others} from {}", printable(&words.join(" "))))
}

fn moved(verb: &str, totals: Totals) -> Option<String> {
    let bytes = Bytes(totals.bytes());
    let is_rated = totals.bytes().checked_div(totals.count())? >= RATED_BYTES;
    Some(match totals.bytes_per_second().filter(|_| is_rated) {
        Some(rate) => format!("{verb} {bytes} at {}/s", Bytes(rate as u64)),
        None => format!("{verb} {bytes} in {}", Time(totals.time())),
    })
}

/// The items of the runs of one size.
pub(super) fn items(times: &Times) -> String {
    let are_alike = u128::from(times.peak.items) * u128::from(times.runs()) == times.items.into();
    let unit = if times.mean_items() == 1 { "item" } else { "items" };
    format!("{}{} {unit}", if are_alike { "" } else { "~" }, Count(times.mean_items()))
}

/// How fast the kernel's best run of one size was, and how near that is to the device's limit.
pub(super) fn speed(device: &DeviceEntry, times: &Times) -> Option<String> {
    let items =
        (u128::from(times.peak.items) * 1_000_000_000).checked_div(times.peak.kernel_ns.into())?;
    let items = format!("{} items/s", Count(items.try_into().unwrap_or(u64::MAX)));
    let Some(bytes) = bytes_per_second(times) else { return Some(items) };
    let limit = device.bandwidth.zip(device.bandwidth_used(times)).map(|(limit, used)| {
        let cause = if used >= CACHED { ", thanks to a cache" } else { "" };
        format!(", {:.0}% of memory bandwidth ({}/s){cause}", used * 100.0, Bytes(limit.get()))
    });
    let limit = limit.unwrap_or_default();
    Some(format!("{items} and {}/s{limit}", Bytes(bytes as u64)))
}

pub(super) fn bytes_per_second(times: &Times) -> Option<f64> {
    let bytes = times.diagnosis.as_ref()?.bytes.filter(|&bytes| bytes >= RATED_BYTES)?;
    (times.peak.kernel_ns > 0).then(|| bytes as f64 * 1e9 / times.peak.kernel_ns as f64)
}
