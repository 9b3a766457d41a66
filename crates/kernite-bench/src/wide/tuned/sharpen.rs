//! A 3 by 3 filter on the colours of RGBA pixels, with coordinates clamped to the picture.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn filter(
    image: &[[u8; 4]],
    weights: &[f32],
    width: usize,
    height: usize,
    x: usize,
    y: usize,
) -> [u8; 4] {
    let mut sum = [0.0; 3];
    for dy in -1..=1 {
        for dx in -1..=1 {
            let column = (x as i32 + dx).clamp(0, width as i32 - 1) as usize;
            let row = (y as i32 + dy).clamp(0, height as i32 - 1) as usize;
            let pixel = image[row * width + column];
            let weight = weights[((dy + 1) * 3 + dx + 1) as usize];
            for channel in 0..3 {
                sum[channel] += weight * pixel[channel] as f32;
            }
        }
    }
    [sum[0] as u8, sum[1] as u8, sum[2] as u8, image[y * width + x][3]]
}

#[derive(KernelArgs)]
pub struct Sharpen {
    width: usize,
    height: usize,
    weights: Buffer<f32>,
    image: Buffer<[u8; 4]>,
    sharp: Buffer<[u8; 4]>,
}

#[kernel]
impl Kernel for Sharpen {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        self.sharp[y * self.width + x] =
            filter(&self.image[..], &self.weights[..], self.width, self.height, x, y);
    }
}

impl Program for Sharpen {
    type Output = [u8; 4];

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(1500, 500_000, 48 << 20);
        let weights = vec![-0.05, -0.2, -0.05, -0.2, 2.0, -0.2, -0.05, -0.2, -0.05].into();
        let image = generate(1, width * height, |_, random| random.u32(..).to_le_bytes());
        Self { width, height, weights, image, sharp: Buffer::zeroed(width * height) }
    }

    fn output(&mut self) -> &mut Buffer<[u8; 4]> {
        &mut self.sharp
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, [self.width, self.height])
    }

    fn by_rayon(&self, sharp: &mut [[u8; 4]]) {
        let (image, weights) = (&self.image[..], &self.weights[..]);
        sharp.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = filter(image, weights, self.width, self.height, x, y);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, weights, image, sharp } = self;
        peer.launch("sharpen", [*width, *height], [32, 8], &[sharp, image, weights, width, height])
    }
}
