//! A 3x3 median filter on RGBA bytes, with the edges clamped and alpha left as it is.

use crate::support::devices;
use kernite::prelude::*;

type Rgba = [u8; 4];

#[kernel]
fn median(mut values: [u8; 9]) -> u8 {
    'insert: for i in 1..values.len() {
        let value = values[i];
        for j in (0..i).rev() {
            if values[j] <= value {
                values[j + 1] = value;
                continue 'insert;
            }
            values[j + 1] = values[j];
        }
        values[0] = value;
    }
    values[4]
}

#[derive(KernelArgs)]
struct Median<'a> {
    input: &'a [Rgba],
    output: &'a mut [Rgba],
}

#[kernel]
impl Kernel for Median<'_> {
    fn run(&mut self, item: WorkItem) {
        let (x, y) = (item.global_id(0), item.global_id(1));
        let (width, height) = (item.global_size(0), item.global_size(1));
        let columns = [x.saturating_sub(1), x, (x + 1).min(width - 1)];
        let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
        let mut windows = [[0u8; 9]; 3];
        for tap in 0..9 {
            let pixel = self.input[rows[tap / 3] * width + columns[tap % 3]];
            for channel in 0..3 {
                windows[channel][tap] = pixel[channel];
            }
        }
        let at = y * width + x;
        self.output[at] =
            [median(windows[0]), median(windows[1]), median(windows[2]), self.input[at][3]];
    }
}

fn by_sorting(image: &[Rgba], width: isize, height: isize) -> Vec<Rgba> {
    let pixel = |x: isize, y: isize| {
        image[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
    };
    (0..width * height)
        .map(|at| {
            let (x, y) = (at % width, at / width);
            std::array::from_fn(|channel| {
                let mut window: Vec<u8> =
                    (0..9).map(|t| pixel(x + t % 3 - 1, y + t / 3 - 1)[channel]).collect();
                window.sort();
                if channel == 3 { pixel(x, y)[3] } else { window[4] }
            })
        })
        .collect()
}

#[test]
fn agrees_with_sorting_by_std() -> kernite::Result<()> {
    for (width, height) in [(211, 97), (1, 13), (13, 1), (1, 1)] {
        let noise = |i: u64| ((i * i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        let input: Vec<Rgba> = (0..width * height).map(|i| noise(i as u64).to_le_bytes()).collect();
        let expected = by_sorting(&input, width as isize, height as isize);
        for device in devices() {
            let mut output = vec![[0; 4]; input.len()];
            Executor::on(device.clone())
                .execute(&mut Median { input: &input, output: &mut output }, [width, height])?;
            assert!(output == expected, "{width}x{height} on {device}");
        }
    }
    Ok(())
}
