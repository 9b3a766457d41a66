//! Renders the Mandelbrot set on every device, writes `mandelbrot.png` and prints the profiles.

use kernite::prelude::*;
use kernite::{ProfileRegistry, ViewMut};
use num_complex::Complex;
use std::iter;

const WIDTH: usize = 1920;
const HEIGHT: usize = 1280;
const LIMIT: usize = 256;
const RUNS: usize = 3;

#[kernel(struct Mandelbrot)]
fn mandelbrot(item: WorkItem, mut pixels: ViewMut<'_, [u8; 3], 2>) {
    let [y, x] = item.index();
    let c = Complex::new(3.3 * x as f32 / WIDTH as f32 - 2.3, 2.2 * y as f32 / HEIGHT as f32 - 1.1);
    let orbit = iter::successors(Some(Complex::new(0.0, 0.0)), |&z| Some(z * z + c));
    pixels[[y, x]] = colour(orbit.take(LIMIT).take_while(|z| z.norm_sqr() <= 4.0).count());
}

#[kernel]
fn colour(steps: usize) -> [u8; 3] {
    let glow = ((steps % LIMIT) as f32 / 64.0).min(1.0).sqrt();
    [(255.0 * glow * glow * glow) as u8, (240.0 * glow * glow) as u8, (200.0 * glow) as u8]
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut picture = None;
    for device in Device::all() {
        let (executor, mut pixels) = (Executor::on(device.clone()), vec![[0; 3]; WIDTH * HEIGHT]);
        let mut kernel =
            Mandelbrot { pixels: ViewMut::from(&mut pixels).reshape([HEIGHT, WIDTH])? };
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
