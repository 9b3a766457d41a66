//! Turns an RGBA picture about its centre, with bilinear sampling and transparent corners.

use crate::wide::prelude::*;

#[kernel]
#[inline]
fn sample(
    image: &[[u8; 4]],
    width: usize,
    height: usize,
    turn: [f32; 2],
    x: usize,
    y: usize,
) -> [u8; 4] {
    let (centre_x, centre_y) = (width as f32 / 2.0, height as f32 / 2.0);
    let (dx, dy) = (x as f32 - centre_x, y as f32 - centre_y);
    let u = centre_x + turn[0] * dx + turn[1] * dy;
    let v = centre_y - turn[1] * dx + turn[0] * dy;
    let mut pixel = [0; 4];
    if u >= 0.0 && v >= 0.0 && u < (width - 1) as f32 && v < (height - 1) as f32 {
        let (column, row) = (u as usize, v as usize);
        let (s, t, i) = (u - column as f32, v - row as f32, row * width + column);
        for (c, channel) in pixel.iter_mut().enumerate() {
            let top = image[i][c] as f32 * (1.0 - s) + image[i + 1][c] as f32 * s;
            let bottom =
                image[i + width][c] as f32 * (1.0 - s) + image[i + width + 1][c] as f32 * s;
            *channel = (top * (1.0 - t) + bottom * t + 0.5) as u8;
        }
    }
    pixel
}

#[derive(KernelArgs)]
pub struct Rotate {
    width: usize,
    height: usize,
    /// The cosine and sine of the angle.
    turn: [f32; 2],
    image: Buffer<[u8; 4]>,
    turned: Buffer<[u8; 4]>,
}

#[kernel]
impl Kernel for Rotate {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        self.turned[y * self.width + x] =
            sample(&self.image[..], self.width, self.height, self.turn, x, y);
    }
}

impl Program for Rotate {
    type Output = [u8; 4];

    fn new(size: Size) -> Self {
        let [width, height] = size.rectangle(1500, 800_000, 64 << 20);
        let image = generate(1, width * height, |_, random| random.u32(..).to_le_bytes());
        Self { width, height, turn: [0.96, 0.28], image, turned: Buffer::zeroed(width * height) }
    }

    fn output(&mut self) -> &mut Buffer<[u8; 4]> {
        &mut self.turned
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, [self.width, self.height])
    }

    fn by_rayon(&self, turned: &mut [[u8; 4]]) {
        let image = &self.image[..];
        turned.par_chunks_mut(self.width).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = sample(image, self.width, self.height, self.turn, x, y);
            }
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { width, height, turn: [cos, sin], image, turned } = self;
        peer.launch("turn", [*width, *height], [16, 16], &[turned, image, width, height, cos, sin])
    }
}
