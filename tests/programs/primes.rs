//! Counts the primes below 100,000, by trial division and by a sieve.

use crate::support::devices;
use kernite::prelude::*;

const LIMIT: usize = 100_000;
/// OEIS A006880.
const PRIMES_BELOW_LIMIT: u32 = 9_592;

#[kernel]
fn is_prime(n: u32) -> bool {
    match n {
        0..=1 => false,
        2..=3 => true,
        _ => {
            if n & 1 == 0 {
                return false;
            }
            for divisor in (3..=n.isqrt()).step_by(2) {
                if n % divisor == 0 {
                    return false;
                }
            }
            true
        }
    }
}

#[derive(KernelArgs)]
struct TrialDivision<'a> {
    limit: usize,
    count: &'a mut [u32],
}

#[kernel]
impl Kernel for TrialDivision<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut found = 0;
        for n in (item.global_id(0)..self.limit).step_by(item.global_size(0)) {
            found += is_prime(n as u32) as u32;
        }
        let found = item.group_sum(found);
        if item.local_id(0) == 0 {
            atomic::add(&mut self.count[0], found);
        }
    }
}

/// Dimension 1 picks a factor; the items along dimension 0 share out its multiples.
#[derive(KernelArgs)]
struct Sieve<'a> {
    limit: usize,
    composite: &'a mut [u32],
}

#[kernel]
impl Kernel for Sieve<'_> {
    fn run(&mut self, item: WorkItem) {
        let p = item.global_id(1);
        if !is_prime(p as u32) {
            return;
        }
        let first = p * (p + item.global_id(0));
        for multiple in (first..self.limit).step_by(p * item.global_size(0)) {
            atomic::or(&mut self.composite[multiple / 32], 1 << (multiple % 32));
        }
    }
}

#[test]
fn by_trial_division() -> kernite::Result<()> {
    for device in devices() {
        let mut count = [0];
        let mut kernel = TrialDivision { limit: LIMIT, count: &mut count };
        Executor::on(device.clone()).execute(&mut kernel, NdRange::new(8192).group(64))?;
        assert_eq!(count[0], PRIMES_BELOW_LIMIT, "on {device}");
    }
    Ok(())
}

#[test]
fn by_sieve() -> kernite::Result<()> {
    for device in devices() {
        let mut composite = vec![0; LIMIT / 32];
        composite[0] = 0b11; // 0 and 1 are not prime
        let mut kernel = Sieve { limit: LIMIT, composite: &mut composite };
        Executor::on(device.clone()).execute(&mut kernel, [61, LIMIT.isqrt() + 1])?;
        let count: u32 = composite.iter().map(|word| word.count_zeros()).sum();
        assert_eq!(count, PRIMES_BELOW_LIMIT, "on {device}");
    }
    Ok(())
}
