//! Encodes bytes as Base64, three to four an item.

use crate::wide::prelude::*;

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[kernel]
#[inline]
fn encode(bytes: &[u8], text: &mut [u8]) {
    let bits = (bytes[0] as usize) << 16 | (bytes[1] as usize) << 8 | bytes[2] as usize;
    for k in 0..4 {
        text[k] = DIGITS[bits >> (18 - 6 * k) & 63];
    }
}

#[derive(KernelArgs)]
pub struct Base64 {
    bytes: Buffer<u8>,
    text: Buffer<u8>,
}

#[kernel]
impl Kernel for Base64 {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        encode(&self.bytes[3 * i..3 * i + 3], &mut self.text[4 * i..4 * i + 4]);
    }
}

impl Program for Base64 {
    type Output = u8;

    fn new(size: Size) -> Self {
        let triples = size.count(1000, 3 << 20, 64 << 20);
        Self {
            bytes: generate(1, 3 * triples, |_, random| random.u8(..)),
            text: Buffer::zeroed(4 * triples),
        }
    }

    fn output(&mut self) -> &mut Buffer<u8> {
        &mut self.text
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.bytes.len() / 3)
    }

    fn by_rayon(&self, text: &mut [u8]) {
        self.bytes[..]
            .par_chunks_exact(3)
            .zip(text.par_chunks_exact_mut(4))
            .for_each(|(bytes, text)| encode(bytes, text));
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let triples = self.bytes.len() / 3;
        peer.launch("base64", [triples], [256], &[&self.text, &self.bytes, &triples])
    }
}
