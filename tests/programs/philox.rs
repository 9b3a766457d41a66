//! The Philox4x32-10 counter-based generator (Salmon, Moraes, Dror and Shaw, SC11).

use crate::support::devices;
use kernite::prelude::*;

const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const WEYL: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

#[kernel]
fn mul_hi_lo(a: u32, b: u32) -> (u32, u32) {
    let product = a as u64 * b as u64;
    ((product >> 32) as u32, product as u32)
}

#[kernel]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (hi0, lo0) = mul_hi_lo(MULTIPLIERS[0], counter[0]);
        let (hi1, lo1) = mul_hi_lo(MULTIPLIERS[1], counter[2]);
        counter = [hi1 ^ counter[1] ^ key[0], lo1, hi0 ^ counter[3] ^ key[1], lo0];
        key = [key[0].wrapping_add(WEYL[0]), key[1].wrapping_add(WEYL[1])];
    }
    counter
}

#[derive(KernelArgs)]
struct Scramble<'a> {
    keys: &'a [[u32; 2]],
    counters: &'a mut [[u32; 4]],
}

#[kernel]
impl Kernel for Scramble<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.counters[i] = philox(self.counters[i], self.keys[i]);
    }
}

#[derive(KernelArgs)]
struct Stream {
    key: [u32; 2],
    blocks: Vec<[u32; 4]>,
}

#[kernel]
impl Kernel for Stream {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.blocks[i] = philox([i as u32, 0, 0, 0], self.key);
    }
}

/// The three "philox4x32 10" lines of Random123's `tests/kat_vectors`.
#[test]
fn known_answers() -> kernite::Result<()> {
    let keys = [[0; 2], [u32::MAX; 2], [0xa4093822, 0x299f31d0]];
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    for device in devices() {
        let mut counters =
            [[0; 4], [u32::MAX; 4], [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344]];
        Executor::on(device.clone())
            .execute(&mut Scramble { keys: &keys, counters: &mut counters }, 3)?;
        assert_eq!(counters, expected, "on {device}");
    }
    Ok(())
}

/// C++26, [rand.predef]: the 10000th value of a default `philox4x32` (seed 20111115) is 1955073260.
#[test]
fn ten_thousandth_value_of_the_default_stream() -> kernite::Result<()> {
    for device in devices() {
        let mut stream = Stream { key: [20111115, 0], blocks: vec![[0; 4]; 2500] };
        Executor::on(device.clone()).execute(&mut stream, 2500)?;
        assert_eq!(stream.blocks.as_flattened()[9999], 1955073260, "on {device}");
    }
    Ok(())
}
