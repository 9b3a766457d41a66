//! Blurs a PNG or JPEG photograph and prints where the time went: `blur IN OUT`.

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgba32FImage};
use kernite::prelude::*;
use kernite::{View, ViewMut};
use std::error::Error;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use zune_jpeg::{JpegDecoder, zune_core::options::DecoderOptions};

const JPEG_END: [u8; 2] = [0xff, 0xd9];
const RADIUS: usize = 9;
const SIGMA: f32 = 3.0;

/// Red, green and blue, each multiplied by alpha so that hidden colours do not bleed; then alpha.
type Pixel = [f32; 4];

/// A Gaussian blur along one axis; the edges of the picture are repeated.
#[kernel(struct Blur)]
fn blur_along<const AXIS: usize>(
    item: WorkItem,
    weights: [f32; 2 * RADIUS + 1],
    from: View<'_, Pixel, 2>,
    mut to: ViewMut<'_, Pixel, 2>,
) {
    let here = item.index();
    to[here] = weights.iter().enumerate().fold([0.0; 4], |sum, (tap, weight)| {
        let mut at = here;
        at[AXIS] = (here[AXIS] + tap).saturating_sub(RADIUS).min(from.shape()[AXIS] - 1);
        std::array::from_fn(|channel| sum[channel] + weight * from[at][channel])
    });
}

fn blur(executor: &Executor, picture: &mut Rgba32FImage) -> kernite::Result<()> {
    let bell: [f32; _] =
        std::array::from_fn(|tap| (-0.5 * (tap.abs_diff(RADIUS) as f32 / SIGMA).powi(2)).exp());
    let weights = bell.map(|height| height / bell.iter().sum::<f32>());
    let shape = [picture.height() as usize, picture.width() as usize];

    let mut pixels: Buffer<Pixel> =
        picture.pixels().map(|&image::Rgba([r, g, b, a])| [r * a, g * a, b * a, a]).collect();
    let mut spare = Buffer::zeroed(pixels.len());
    let (mut whole, mut across) =
        (ViewMut::from(&mut pixels).reshape(shape)?, ViewMut::from(&mut spare).reshape(shape)?);
    let range = whole.range();
    executor
        .execute(&mut Blur::<1> { weights, from: whole.view(), to: (&mut across).into() }, range)?;
    executor
        .execute(&mut Blur::<0> { weights, from: across.view(), to: (&mut whole).into() }, range)?;
    for (pixel, &[r, g, b, a]) in picture.pixels_mut().zip(pixels.read()?) {
        pixel.0 = if a > 0.0 { [r / a, g / a, b / a, a] } else { [0.0; 4] };
    }
    Ok(())
}

/// The picture, the right way up.
fn open(path: &Path) -> Result<DynamicImage, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    // `image` would quietly make up the rest of a JPEG that was cut short.
    if reader.format() == Some(ImageFormat::Jpeg) && !bytes.ends_with(&JPEG_END) {
        let strict = DecoderOptions::new_safe().set_strict_mode(true);
        let strict = strict.set_max_width(usize::MAX).set_max_height(usize::MAX);
        JpegDecoder::new_with_options(Cursor::new(&bytes), strict).decode()?;
    }
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

fn run() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [input, output] = &paths[..] else {
        return Err("usage: blur IN OUT, each a PNG or JPEG file".into());
    };
    let about = |path: &Path, error: &dyn Error| {
        format!("{}: {}", path.display(), error.to_string().trim())
    };
    let format = ImageFormat::from_path(output).ok().filter(ImageFormat::writing_enabled);
    let format = format
        .ok_or_else(|| format!("{}: the name must end in .png, .jpg or .jpeg", output.display()))?;
    let original = open(input).map_err(|error| about(input, &*error))?;

    let (executor, mut picture) = (Executor::new()?, original.to_rgba32f());
    blur(&executor, &mut picture)?;

    let (picture, colour) = (DynamicImage::from(picture), original.color());
    let deep = colour.bytes_per_pixel() > colour.channel_count();
    let picture: DynamicImage = match (format, colour.has_alpha(), deep) {
        (ImageFormat::Png, true, true) => picture.to_rgba16().into(),
        (ImageFormat::Png, true, false) => picture.to_rgba8().into(),
        (ImageFormat::Png, false, true) => picture.to_rgb16().into(),
        _ => picture.to_rgb8().into(),
    };
    picture.save_with_format(output, format).map_err(|error| about(output, &error))?;
    println!("{}", executor.registry());
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("blur: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
