//! What the generated bodies call, and the kernel that holds their data.

use kernite::Number;
use kernite::prelude::*;
use std::ops::AddAssign;

/// The number of words that each item may store to.
pub const OWN: usize = 4;
pub const PRIMES: [u16; 6] = [2, 3, 251, 257, 32_749, 65_521];

/// What all items of a call see alike.
#[repr(C)]
#[derive(Clone, Copy, Element)]
pub struct Uniform {
    /// A bit for each statement to skip, which lets a body shrink without being compiled again.
    pub omitted: u64,
    pub number: usize,
}

/// The fields of the kernel whose body has the seed `SEED`.
#[derive(KernelArgs)]
pub struct Subject<const SEED: u64> {
    pub uniform: Uniform,
    pub seeds: std::sync::Arc<[[u64; 3]]>,
    pub table: std::sync::Arc<[u32]>,
    pub own: Vec<u64>,
    pub counters: Vec<u32>,
    pub results: Vec<u64>,
}

#[repr(C)]
#[derive(Clone, Copy, Element)]
pub struct Record {
    pub count: u8,
    pub total: u64,
    pub pair: [i16; 2],
}

#[kernel]
impl Record {
    pub fn new(seed: u64) -> Self {
        Self { pair: [seed as i16, 3], total: seed, count: 1 }
    }

    /// Gives the old total.
    pub fn absorb(&mut self, value: u64) -> u64 {
        self.count = self.count.wrapping_add(1);
        let total = mix(self.total, value);
        std::mem::replace(&mut self.total, total)
    }

    pub fn digest(self, salt: u64) -> u64 {
        mix(
            mix(self.total, salt),
            (self.count as i16 ^ self.pair[0]).wrapping_sub(self.pair[1]) as u64,
        )
    }

    pub fn half(&mut self, second: bool) -> &mut i16 {
        &mut self.pair[second as usize]
    }
}

#[kernel]
impl AddAssign<u64> for Record {
    fn add_assign(&mut self, value: u64) {
        self.absorb(value);
    }
}

#[kernel]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Token {
    End,
    Word(u64),
    Pair { low: u8, high: [i16; 2] },
}

#[kernel]
impl Token {
    pub fn of(word: u64) -> Self {
        match word % 3 {
            0 => Self::End,
            1 => Self::Word(word / 3),
            _ => Self::Pair { low: word as u8, high: [word as i16, 1] },
        }
    }

    pub fn then(self, next: Self) -> Self {
        match (self, next) {
            (Self::End, only) | (only, Self::End) => only,
            (Self::Word(a), Self::Word(b)) => Self::of(mix(a, b)),
            _ => Self::Word(self.digest() ^ next.digest()),
        }
    }

    pub fn digest(&self) -> u64 {
        match self {
            Self::End => 1,
            Self::Word(word) => *word,
            Self::Pair { low, high } => mix(u64::from(*low), high[usize::from(low % 2)] as u64),
        }
    }
}

#[kernel]
pub fn widen(count: usize) -> u64 {
    count as u64
}

#[kernel]
pub fn twice<T: Number>(mut f: impl FnMut(u8) -> T) -> T {
    f(1) + f(2)
}

#[kernel]
pub fn keep(omitted: u64, part: u32) -> bool {
    omitted >> part & 1 == 0
}

#[kernel]
pub fn mix(hash: u64, value: u64) -> u64 {
    hash.rotate_left(7).wrapping_add(value)
}

/// `value`. The clock remembers in which order its ticks came.
#[kernel]
pub fn tick<T: Copy>(value: T, tag: u64, clock: &mut u64) -> T {
    *clock = mix(*clock, tag);
    value
}

/// The bits of `x`, which are the same for every NaN.
#[kernel]
pub fn bits(x: f64) -> u64 {
    if x.is_nan() { 1 } else { x.to_bits() }
}

#[kernel]
pub fn pick<T: Number>(first: bool, (a, b): (T, T)) -> T {
    if first {
        return a;
    }
    b
}

/// Gives `value` to the group, and takes that of the item at `from`.
#[kernel]
pub fn exchange(item: WorkItem, tile: &mut [u64], value: u64, from: usize) -> u64 {
    tile[item.local_id(1) * item.group_size(0) + item.local_id(0)] = value;
    item.barrier();
    let taken = tile[from % tile.len()];
    item.barrier();
    taken
}
