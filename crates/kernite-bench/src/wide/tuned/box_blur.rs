//! The mean of a square round each pixel, with its bounds clamped to the picture.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn mean(image: &[f32], width: usize, height: usize, radius: usize, x: usize, y: usize) -> f32 {
    let (left, right) = (x.saturating_sub(radius), (x + radius + 1).min(width));
    let (top, bottom) = (y.saturating_sub(radius), (y + radius + 1).min(height));
    let mut sum = 0.0;
    for row in top..bottom {
        for column in left..right {
            sum += image[row * width + column];
        }
    }
    sum / ((right - left) * (bottom - top)) as f32
}

#[derive(KernelArgs)]
pub struct BoxBlur {
    width: usize,
    height: usize,
    radius: usize,
    image: Buffer<f32>,
    blurred: Buffer<f32>,
}

#[kernel]
impl Kernel for BoxBlur {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        self.blurred[y * self.width + x] =
            mean(&self.image[..], self.width, self.height, self.radius, x, y);
    }
}

impl Program for BoxBlur {
    type Output = f32;

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(1500, 600_000, 32 << 20);
        let (image, blurred) = (floats(1, width * height), Buffer::zeroed(width * height));
        Self { width, height, radius: 2, image, blurred }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.blurred
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, [self.width, self.height])
    }

    fn by_rayon(&self, blurred: &mut [f32]) {
        let image = &self.image[..];
        blurred.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = mean(image, self.width, self.height, self.radius, x, y);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, radius, image, blurred } = self;
        peer.launch(
            "box_blur",
            [*width, *height],
            [32, 8],
            &[blurred, image, width, height, radius],
        )
    }
}
