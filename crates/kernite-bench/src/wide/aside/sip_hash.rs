//! The SipHash-2-4 of records of a few 64-bit words.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn mix(v: &mut [u64; 4], rounds: u32) {
    for _ in 0..rounds {
        v[0] = v[0].wrapping_add(v[1]);
        v[1] = v[1].rotate_left(13) ^ v[0];
        v[0] = v[0].rotate_left(32);
        v[2] = v[2].wrapping_add(v[3]);
        v[3] = v[3].rotate_left(16) ^ v[2];
        v[0] = v[0].wrapping_add(v[3]);
        v[3] = v[3].rotate_left(21) ^ v[0];
        v[2] = v[2].wrapping_add(v[1]);
        v[1] = v[1].rotate_left(17) ^ v[2];
        v[2] = v[2].rotate_left(32);
    }
}

#[kernel]
#[inline]
fn absorb(v: &mut [u64; 4], word: u64) {
    v[3] ^= word;
    mix(v, 2);
    v[0] ^= word;
}

#[kernel]
#[inline]
fn hash(key: &[u64], record: &[u64]) -> u64 {
    let mut v = [
        key[0] ^ 0x736f_6d65_7073_6575,
        key[1] ^ 0x646f_7261_6e64_6f6d,
        key[0] ^ 0x6c79_6765_6e65_7261,
        key[1] ^ 0x7465_6462_7974_6573,
    ];
    for &word in record {
        absorb(&mut v, word);
    }
    absorb(&mut v, (8 * record.len() as u64) << 56);
    v[2] ^= 0xff;
    mix(&mut v, 4);
    v[0] ^ v[1] ^ v[2] ^ v[3]
}

#[derive(KernelArgs)]
pub struct SipHash {
    words: usize,
    key: Buffer<u64>,
    records: Buffer<u64>,
    hashes: Buffer<u64>,
}

#[kernel]
impl Kernel for SipHash {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.hashes[i] = hash(&self.key[..], &self.records[i * self.words..(i + 1) * self.words]);
    }
}

impl Program for SipHash {
    type Output = u64;

    fn new(size: Size) -> Self {
        let (len, words) = (size.count(500, 500_000, 12 << 20), 5);
        let [key, records] = [(1, 2), (2, len * words)]
            .map(|(seed, len)| generate(seed, len, |_, random| random.u64(..)));
        Self { words, key, records, hashes: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u64> {
        &mut self.hashes
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.hashes.len())
    }

    fn by_rayon(&self, hashes: &mut [u64]) {
        let (key, records) = (&self.key[..], self.records[..].par_chunks(self.words));
        hashes.par_iter_mut().zip(records).for_each(|(result, record)| *result = hash(key, record));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { words, key, records, hashes } = self;
        peer.launch(
            "sip_hash",
            [hashes.len()],
            [256],
            &[hashes, records, key, &hashes.len(), words],
        )
    }
}
