//! The stencil `[1, 2, 1]` on a ring, several steps to a pass. Each group copies its tile to group
//! memory with a halo as wide as the number of steps; the passes alternate between two buffers.

use crate::support::devices;
use kernite::prelude::*;

const CELLS: usize = 192;
const LANES: usize = 32;

/// Takes `steps` steps in place; each one leaves a further cell at both ends stale.
#[kernel]
fn smooth(item: WorkItem, tile: &mut [u64], scratch: &mut [u64], steps: usize) {
    let (lane, lanes) = (item.local_id(0), item.group_size(0));
    for step in 1..=steps {
        let (first, end) = (step + lane, tile.len() - step);
        for i in (first..end).step_by(lanes) {
            scratch[i] = tile[i - 1] + 2 * tile[i] + tile[i + 1];
        }
        item.barrier();
        for i in (first..end).step_by(lanes) {
            tile[i] = scratch[i];
        }
        item.barrier();
    }
}

#[derive(KernelArgs)]
struct Smooth<'a> {
    /// Steps to a pass.
    halo: usize,
    even: &'a mut Buffer<u64>,
    odd: &'a mut Buffer<u64>,
}

#[kernel]
impl Kernel for Smooth<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut tile = item.local_slice::<u64>(item.group_size(0) + 2 * self.halo);
        let mut scratch = item.local_slice::<u64>(item.group_size(0) + 2 * self.halo);
        let (from, to) = if item.pass() & 1 == 0 {
            (&self.even[..], &mut self.odd[..])
        } else {
            (&self.odd[..], &mut self.even[..])
        };
        let (lane, lanes) = (item.local_id(0), item.group_size(0));
        let origin = item.group_id(0) * lanes + from.len() - self.halo;
        for i in (lane..tile.len()).step_by(lanes) {
            tile[i] = from[(origin + i) % from.len()];
        }
        item.barrier();
        smooth(item, &mut tile, &mut scratch, self.halo);
        to[item.global_id(0)] = tile[self.halo + lane];
    }
}

/// Adds up one value for each item of the group, whose size is a power of two.
#[kernel]
fn tree_sum(item: WorkItem, values: &mut [u64]) -> u64 {
    let lane = item.local_id(0);
    let mut half = values.len() / 2;
    item.barrier();
    while half > 0 {
        if lane < half {
            values[lane] += values[lane + half];
        }
        item.barrier();
        half /= 2;
    }
    values[0]
}

#[derive(KernelArgs)]
struct Mass<'a> {
    ring: &'a Buffer<u64>,
    by_group: &'a mut [u64],
}

#[kernel]
impl Kernel for Mass<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut values = item.local::<u64, LANES>();
        values[item.local_id(0)] = self.ring[item.global_id(0)];
        let sum = tree_sum(item, &mut values[..]);
        if item.local_id(0) == LANES - 1 {
            self.by_group[item.group_id(0)] = sum;
        }
    }
}

/// After `n` steps a single 1 has spread into row `2n` of Pascal's triangle, whose sum is `4^n`.
#[test]
fn an_impulse_spreads_into_binomial_coefficients() -> kernite::Result<()> {
    // The impulse starts near the seam of the ring, so that it spreads across it.
    let (steps, source) = (30, 7);
    let (mut expected, mut binomial) = (vec![0; CELLS], 1u128);
    for k in 0..=2 * steps {
        expected[(CELLS + source + k - steps) % CELLS] = binomial as u64;
        binomial = binomial * (2 * steps - k) as u128 / (k + 1) as u128;
    }
    for device in devices() {
        let executor = Executor::on(device.clone());
        for (lanes, halo) in [(64, 1), (48, 2), (16, 6), (3, 10), (8, 30)] {
            let mut even: Buffer<u64> = (0..CELLS).map(|i| u64::from(i == source)).collect();
            let mut odd = Buffer::zeroed(CELLS);
            let range = NdRange::new(CELLS).group(lanes).passes(steps / halo);
            executor.execute(&mut Smooth { halo, even: &mut even, odd: &mut odd }, range)?;
            let ring = if range.pass_count() & 1 == 0 { &even } else { &odd };

            let mut by_group = [0; CELLS / LANES];
            executor.execute(
                &mut Mass { ring, by_group: &mut by_group },
                NdRange::new(CELLS).group(LANES),
            )?;
            assert_eq!(ring.read()?, expected, "a halo of {halo} on {device}");
            assert_eq!(by_group.iter().sum::<u64>(), 1 << (2 * steps), "on {device}");
        }
    }
    Ok(())
}
