//! The generated kernels, the functions that they call and the data that they run on.

pub use generated::BATCHES;
use kernite::Number;
use kernite::prelude::*;

/// The number of words that each item may store to.
pub const OWN: usize = 4;
const PRIMES: [u16; 6] = [2, 3, 251, 257, 32_749, 65_521];

/// A body as written: its id, a uniform number, its seeds, a table and its own words.
pub type Body = fn(usize, usize, [u64; 3], &[u32], &mut [u64]) -> u64;

/// One kernel.
pub struct Batch {
    /// Runs the body that the data names, in groups of the given size if there is one.
    pub run: fn(&Executor, &mut Data, Option<usize>) -> kernite::Result<()>,
    /// The seed of each body, and the body unless it uses its group.
    pub bodies: &'static [(u64, Option<Body>)],
}

pub struct Data {
    body: u64,
    pub uniform: usize,
    pub seeds: Vec<[u64; 3]>,
    pub table: Vec<u32>,
    pub own: Vec<u64>,
    pub results: Vec<u64>,
}

impl Data {
    /// The seeds are small, next to a power of two, or anything.
    pub fn new(body: u64, items: usize, uniform: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(body);
        let mut word = || match random.u8(..4) {
            0 => random.i64(-4..9) as u64,
            1 => (1_u64 << (8 * random.u32(1..=8) - 1)).wrapping_add_signed(random.i64(-2..2)),
            _ => random.u64(..) >> random.u32(..64),
        };
        let seeds = (0..items).map(|_| [word(), word(), word()]).collect();
        let (table, own) = (
            (0..items + 1).map(|_| word() as u32).collect(),
            (0..OWN * items).map(|_| word()).collect(),
        );
        Self { body, uniform, seeds, table, own, results: vec![0; items] }
    }

    pub fn of_item(&self, i: usize) -> (u64, &[u64]) {
        (self.results[i], &self.own[OWN * i..][..OWN])
    }
}

#[derive(KernelArgs)]
struct Case<'a, const ID: u64> {
    body: u64,
    uniform: usize,
    seeds: &'a [[u64; 3]],
    table: &'a [u32],
    own: &'a mut [u64],
    results: &'a mut [u64],
}

fn run<const ID: u64>(
    executor: &Executor,
    data: &mut Data,
    group: Option<usize>,
) -> kernite::Result<()>
where
    for<'a> Case<'a, ID>: Kernel,
{
    let Data { body, uniform, seeds, table, own, results } = data;
    let range = group.into_iter().fold(NdRange::new(seeds.len()), NdRange::group);
    executor
        .execute(
            &mut Case::<ID> { body: *body, uniform: *uniform, seeds, table, own, results },
            range,
        )
        .map(drop)
}

#[kernel]
fn mix(hash: u64, value: u64) -> u64 {
    hash.rotate_left(7).wrapping_add(value)
}

/// The bits of `x`, which are the same for every NaN.
#[kernel]
fn bits(x: f64) -> u64 {
    if x.is_nan() { 1 } else { x.to_bits() }
}

#[kernel]
fn pick<T: Number>(first: bool, (a, b): (T, T)) -> T {
    if first {
        return a;
    }
    b
}

/// Gives `value` to the group, and takes that of the item at `from`.
#[kernel]
fn exchange(item: WorkItem, tile: &mut [u64], value: u64, from: usize) -> u64 {
    tile[item.local_id(0)] = value;
    item.barrier();
    let taken = tile[from % tile.len()];
    item.barrier();
    taken
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use super::{Batch, Case, OWN, PRIMES, bits, exchange, mix, pick, run};
    use kernite::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
