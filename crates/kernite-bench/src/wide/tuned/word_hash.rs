//! The FNV-1a hash of each word of a text, whatever its letter case.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn hash(word: &[u8]) -> u32 {
    let mut hash = 0x811c_9dc5_u32;
    for &byte in word {
        let lower = match byte {
            b'A'..=b'Z' => byte + 32,
            _ => byte,
        };
        hash = (hash ^ lower as u32).wrapping_mul(0x0100_0193);
    }
    hash
}

#[derive(KernelArgs)]
pub struct WordHash {
    text: Buffer<u8>,
    starts: Buffer<u32>,
    hashes: Buffer<u32>,
}

#[kernel]
impl Kernel for WordHash {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.hashes[i] = hash(&self.text[self.starts[i] as usize..self.starts[i + 1] as usize]);
    }
}

impl Program for WordHash {
    type Output = u32;

    fn new(size: Size) -> Self {
        let words = size.count(500, 400_000, 16 << 20);
        let starts = offsets(1, words, 2..=30);
        let text = generate(2, starts[words] as usize, |_, random| random.u8(b'0'..=b'z'));
        Self { text, starts, hashes: Buffer::zeroed(words) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.hashes
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.hashes.len())
    }

    fn by_rayon(&self, hashes: &mut [u32]) {
        let text = &self.text[..];
        hashes.par_iter_mut().zip(self.starts[..].par_windows(2)).for_each(|(result, ends)| {
            *result = hash(&text[ends[0] as usize..ends[1] as usize]);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let words = self.hashes.len();
        peer.launch("word_hash", [words], [256], &[&self.hashes, &self.text, &self.starts, &words])
    }
}
