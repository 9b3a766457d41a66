//! Encrypts with the ChaCha20 block function, one block of 16 words an item.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn quarter_round(x: &mut [u32; 16], a: usize, b: usize, c: usize, d: usize) {
    x[a] = x[a].wrapping_add(x[b]);
    x[d] = (x[d] ^ x[a]).rotate_left(16);
    x[c] = x[c].wrapping_add(x[d]);
    x[b] = (x[b] ^ x[c]).rotate_left(12);
    x[a] = x[a].wrapping_add(x[b]);
    x[d] = (x[d] ^ x[a]).rotate_left(8);
    x[c] = x[c].wrapping_add(x[d]);
    x[b] = (x[b] ^ x[c]).rotate_left(7);
}

#[kernel]
#[inline]
fn key_stream(state: &[u32], block: usize) -> [u32; 16] {
    let mut start = [0; 16];
    start.copy_from_slice(state);
    start[12] = block as u32;
    let mut x = start;
    for _ in 0..10 {
        quarter_round(&mut x, 0, 4, 8, 12);
        quarter_round(&mut x, 1, 5, 9, 13);
        quarter_round(&mut x, 2, 6, 10, 14);
        quarter_round(&mut x, 3, 7, 11, 15);
        quarter_round(&mut x, 0, 5, 10, 15);
        quarter_round(&mut x, 1, 6, 11, 12);
        quarter_round(&mut x, 2, 7, 8, 13);
        quarter_round(&mut x, 3, 4, 9, 14);
    }
    for i in 0..16 {
        x[i] = x[i].wrapping_add(start[i]);
    }
    x
}

#[derive(KernelArgs)]
pub struct ChaCha {
    /// The constants, key, counter and nonce.
    state: Buffer<u32>,
    plain: Buffer<u32>,
    cipher: Buffer<u32>,
}

#[kernel]
impl Kernel for ChaCha {
    fn run(&mut self, item: WorkItem) {
        let block = item.global_id(0);
        let stream = key_stream(&self.state[..], block);
        for (i, word) in stream.iter().enumerate() {
            self.cipher[block * 16 + i] = self.plain[block * 16 + i] ^ word;
        }
    }
}

impl Program for ChaCha {
    type Output = u32;

    fn new(size: Size) -> Self {
        let len = 16 * size.count(100, 100_000, 3 << 20);
        let [state, plain] =
            [(1, 16), (2, len)].map(|(seed, len)| generate(seed, len, |_, random| random.u32(..)));
        Self { state, plain, cipher: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.cipher
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.plain.len() / 16)
    }

    fn by_rayon(&self, cipher: &mut [u32]) {
        let state = &self.state[..];
        let blocks = cipher.par_chunks_exact_mut(16).zip(self.plain[..].par_chunks_exact(16));
        blocks.enumerate().for_each(|(block, (cipher, plain))| {
            for ((cipher, plain), word) in
                cipher.iter_mut().zip(plain).zip(key_stream(state, block))
            {
                *cipher = plain ^ word;
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let blocks = self.plain.len() / 16;
        peer.launch("chacha", [blocks], [256], &[&self.cipher, &self.plain, &self.state, &blocks])
    }
}
