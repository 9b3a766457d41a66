//! Counts bytes with group memory and atomics, and sums them with `group_sum`.

use kernite::prelude::*;

const BINS: usize = 256;
const GROUP: usize = 64;
const ITEMS: usize = 256 * GROUP;

#[kernel(struct Histogram)]
fn histogram(item: WorkItem, bytes: &[u8], counts: &mut [u32; BINS], total: &mut u32) {
    // Each group counts on its own first, so that few atomics contend for the result.
    let (mut own, mut sum) = (item.local::<u32, BINS>(), 0);
    for &byte in bytes.iter().skip(item.global_id(0)).step_by(item.global_size(0)) {
        atomic::add(&mut own[usize::from(byte)], 1);
        sum += u32::from(byte);
    }
    let sum = item.group_sum(sum);
    for bin in (item.local_id(0)..BINS).step_by(item.group_size(0)) {
        atomic::add(&mut counts[bin], own[bin]);
    }
    if item.local_id(0) == 0 {
        atomic::add(total, sum);
    }
}

fn main() -> kernite::Result<()> {
    let mut bytes = vec![0; 1_000_003];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let (mut counts, mut total) = ([0; BINS], 0);
    let mut kernel = Histogram { bytes: &bytes, counts: &mut counts, total: &mut total };
    let report = Executor::new()?.execute(&mut kernel, NdRange::new(ITEMS).group(GROUP))?;

    let mut expected = [0; BINS];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    assert_eq!(counts, expected);
    assert_eq!(total, bytes.iter().copied().map(u32::from).sum::<u32>());
    println!("{report}");
    Ok(())
}
