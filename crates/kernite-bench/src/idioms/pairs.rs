//! The pairs. Each side makes one number of two rows, which start at the item's own position.
#![allow(clippy::needless_range_loop, reason = "those loops are what is measured")]

use super::{Data, ROW, check_equality};
use anyhow::Result;
use glam::Vec3;
use kernite::prelude::*;
use std::time::Duration;

type Pair = (&'static str, fn(&Data) -> Result<[Duration; 2]>);

macro_rules! pairs {
    ($($name:ident($x:ident, $y:ident) $plain:block $idiom:block)*) => {
        pub(super) const ALL: &[Pair] = &[$((stringify!($name), |data| {
            pairs!(@side Plain plain($x, $y) $plain);
            pairs!(@side Idiom idiom($x, $y) $idiom);
            let mut results = [(); 2].map(|()| Buffer::zeroed(data.items));
            let ([plain, idiom], x, y) = (&mut results, &data.x, &data.y);
            let times = data.time(Plain { len: ROW, x, y, results: plain }, Idiom { len: ROW, x, y, results: idiom })?;
            check_equality(stringify!($name), &results).map(|()| times)
        })),*];
    };
    (@side $kernel:ident $name:ident($x:ident, $y:ident) $body:block) => {
        #[kernel(struct $kernel)]
        fn $name(item: WorkItem, len: usize, x: &Buffer<f32>, y: &Buffer<f32>, results: &mut Buffer<f32>) {
            let i = item.global_id(0);
            let ($x, $y) = (&x[i..i + len], &y[i..i + len]);
            let result = $body;
            results[i] = result;
        }
    };
}

#[kernel]
fn integrate(samples: &[f32], f: impl Fn(f32) -> f32) -> f32 {
    samples.iter().map(|&sample| f(sample)).sum()
}

#[kernel]
enum Step {
    Rest,
    Push(f32),
    Damp { by: f32, floor: f32 },
}

#[kernel]
fn step(a: f32, b: f32) -> Step {
    match (a > 0.0, b > 0.0) {
        (true, _) => Step::Push(a),
        (_, true) => Step::Damp { by: 0.5, floor: b },
        _ => Step::Rest,
    }
}

pairs! {
    zip_map_sum(x, y) {
        let mut sum = 0.0;
        for k in 0..x.len() {
            sum += x[k] * y[k];
        }
        sum
    } {
        x.iter().zip(y).map(|(a, b)| a * b).sum()
    }

    filter_count(x, y) {
        let mut count = 0_usize;
        for k in 0..x.len() {
            if x[k] > y[0] {
                count += 1;
            }
        }
        count as f32
    } {
        x.iter().filter(|&&a| a > y[0]).count() as f32
    }

    windows_fold(x, _y) {
        let mut steepest = 0.0_f32;
        for k in 1..x.len() {
            steepest = steepest.max((x[k] - x[k - 1]).abs());
        }
        steepest
    } {
        x.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max)
    }

    chunks(x, _y) {
        let mut sum = 0.0;
        for k in 0..x.len() / 4 {
            sum += x[4 * k] * x[4 * k + 3] - x[4 * k + 1] * x[4 * k + 2];
        }
        sum
    } {
        x.chunks_exact(4).map(|m| m[0] * m[3] - m[1] * m[2]).sum()
    }

    min_by_key(x, y) {
        let (mut best, mut least) = (0, (x[0] - y[0]).abs().to_bits());
        for k in 1..x.len() {
            let distance = (x[k] - y[0]).abs().to_bits();
            if distance < least {
                (best, least) = (k, distance);
            }
        }
        best as f32
    } {
        (0..x.len()).min_by_key(|&k| (x[k] - y[0]).abs().to_bits()).unwrap() as f32
    }

    position(x, y) {
        let mut found = x.len();
        for k in 0..x.len() {
            if x[k] == y[0] {
                found = k;
                break;
            }
        }
        found as f32
    } {
        x.iter().position(|&a| a == y[0]).unwrap_or(x.len()) as f32
    }

    map_enumerate(x, _y) {
        let mut sum = 0.0;
        for k in 0..x.len() {
            sum += k as u32 as f32 * x[k].abs();
        }
        sum
    } {
        x.iter().map(|a| a.abs()).enumerate().map(|(k, a)| k as u32 as f32 * a).sum()
    }

    flat_map(x, y) {
        let mut sum = 0.0;
        for j in 0..x.len() / 16 {
            for k in 0..y.len() / 16 {
                sum += (x[j] - y[k]).abs();
            }
        }
        sum
    } {
        let (rows, columns) = (x.len() / 16, y.len() / 16);
        (0..rows).flat_map(|j| (0..columns).map(move |k| (x[j] - y[k]).abs())).sum()
    }

    closure(x, y) {
        let (a, b, mut sum) = (y[0], y[1], 0.0);
        for k in 0..x.len() {
            sum += (a * x[k] + b) * x[k];
        }
        sum
    } {
        let (a, b) = (y[0], y[1]);
        integrate(x, |t| (a * t + b) * t)
    }

    arrays(x, y) {
        let mut state = [1.0; 4];
        for j in 0..x.len() {
            let old = state;
            for k in 0..4 {
                state[k] = 0.5 * old[(k + 1) % 4] + x[j];
            }
        }
        state[0] + y[0]
    } {
        let advance = |old: [f32; 4], a| std::array::from_fn(|k| 0.5 * old[(k + 1) % 4] + a);
        x.iter().copied().fold([1.0; 4], advance)[0] + y[0]
    }

    enums(x, y) {
        let mut speed = 0.0_f32;
        for k in 0..x.len() {
            let (a, b) = (x[k], y[k]);
            if a > 0.0 {
                speed += a;
            } else if b > 0.0 {
                speed = (speed * 0.5).max(b);
            }
        }
        speed
    } {
        x.iter().zip(y).fold(0.0, |speed: f32, (&a, &b)| match step(a, b) {
            Step::Rest => speed,
            Step::Push(force) => speed + force,
            Step::Damp { by, floor } => (speed * by).max(floor),
        })
    }

    glam(x, y) {
        let (own, mut sum) = ([y[0], y[1], y[2]], [0.0; 3]);
        for k in 0..x.len() / 3 {
            let (dx, dy, dz) = (x[3 * k] - own[0], x[3 * k + 1] - own[1], x[3 * k + 2] - own[2]);
            let weight = 1.0 / (dx * dx + dy * dy + dz * dz + 1.0);
            sum = [sum[0] + dx * weight, sum[1] + dy * weight, sum[2] + dz * weight];
        }
        sum[0] + sum[1] + sum[2]
    } {
        let own = Vec3::new(y[0], y[1], y[2]);
        let offsets = x.chunks_exact(3).map(|p| Vec3::new(p[0], p[1], p[2]) - own);
        offsets.map(|d| d * (d.length_squared() + 1.0).recip()).sum::<Vec3>().element_sum()
    }
}
