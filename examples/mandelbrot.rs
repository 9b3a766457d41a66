//! Renders the Mandelbrot set on every device, writes `mandelbrot.png` and prints the profiles.

use kernite::ProfileRegistry;
use kernite::prelude::*;

const WIDTH: usize = 1920;
const HEIGHT: usize = 1280;
const LIMIT: u32 = 256;
const RUNS: usize = 3;

#[derive(KernelArgs)]
struct Mandelbrot<'a> {
    pixels: &'a mut [[u8; 3]],
}

#[kernel]
impl Kernel for Mandelbrot<'_> {
    fn run(&mut self, item: WorkItem) {
        let (column, row) = (item.global_id(0), item.global_id(1));
        let re = 3.3 * column as f32 / WIDTH as f32 - 2.3;
        let im = 2.2 * row as f32 / HEIGHT as f32 - 1.1;
        let (mut x, mut y, mut steps) = (0.0, 0.0, 0);
        while steps < LIMIT && x * x + y * y <= 4.0 {
            (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
            steps += 1;
        }
        self.pixels[row * WIDTH + column] = colour(steps);
    }
}

#[kernel]
fn colour(steps: u32) -> [u8; 3] {
    let glow = ((steps % LIMIT) as f32 / 64.0).min(1.0).sqrt();
    [(255.0 * glow * glow * glow) as u8, (240.0 * glow * glow) as u8, (200.0 * glow) as u8]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut picture = None;
    for device in Device::all() {
        let (executor, mut pixels) = (Executor::on(device.clone()), vec![[0; 3]; WIDTH * HEIGHT]);
        let mut kernel = Mandelbrot { pixels: &mut pixels };
        match (0..RUNS).try_for_each(|_| executor.execute(&mut kernel, [WIDTH, HEIGHT]).map(drop)) {
            Ok(()) => assert!(
                pixels == *picture.get_or_insert_with(|| pixels.clone()),
                "{device} differs"
            ),
            Err(error) => eprintln!("{error}"),
        }
    }
    let picture = picture.ok_or("no device could run the kernel")?;
    image::save_buffer(
        "mandelbrot.png",
        picture.as_flattened(),
        WIDTH as u32,
        HEIGHT as u32,
        image::ColorType::Rgb8,
    )?;
    println!(
        "wrote mandelbrot.png, which is the same on every device\n\n{}",
        ProfileRegistry::global()
    );
    Ok(())
}
