//! The median of the 3 by 3 grey pixels round each, by an insertion sort in a private array.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn median(image: &[u8], width: usize, height: usize, x: usize, y: usize) -> u8 {
    let mut window = [0; 9];
    for dy in 0..3 {
        for dx in 0..3 {
            let column = (x + dx).saturating_sub(1).min(width - 1);
            let row = (y + dy).saturating_sub(1).min(height - 1);
            window[dy * 3 + dx] = image[row * width + column];
        }
    }
    for i in 1..9 {
        let mut j = i;
        while j > 0 && window[j - 1] > window[j] {
            window.swap(j - 1, j);
            j -= 1;
        }
    }
    window[4]
}

#[derive(KernelArgs)]
pub struct Median {
    width: usize,
    height: usize,
    image: Buffer<u8>,
    smooth: Buffer<u8>,
}

#[kernel]
impl Kernel for Median {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        self.smooth[y * self.width + x] = median(&self.image[..], self.width, self.height, x, y);
    }
}

impl Program for Median {
    type Output = u8;

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(1500, 250_000, 24 << 20);
        let image = generate(1, width * height, |_, random| random.u8(..));
        Self { width, height, image, smooth: Buffer::zeroed(width * height) }
    }

    fn output(&mut self) -> &mut Buffer<u8> {
        &mut self.smooth
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, [self.width, self.height])
    }

    fn by_rayon(&self, smooth: &mut [u8]) {
        let image = &self.image[..];
        smooth.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = median(image, self.width, self.height, x, y);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, image, smooth } = self;
        peer.launch("median", [*width, *height], [32, 8], &[smooth, image, width, height])
    }
}
