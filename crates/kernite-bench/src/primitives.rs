//! The primitives on resident data, at a usual size and at ten times that; on `cpu`, beside rayon.

use crate::measure::{medians, ms, on, wall};
use crate::output::outln;
use anyhow::{Result, ensure};
use kernite::prelude::*;
use kernite::{Primitives, Reduction, Stage, View, ViewMut};
use rayon::prelude::*;
use std::cell::RefCell;
use std::hint::black_box;
use std::time::Duration;

/// Its kernel makes the data anew, on the device.
#[derive(KernelArgs)]
struct Data {
    keys: Buffer<u32>,
    places: Buffer<u32>,
    floats: Buffer<f32>,
    sums: Buffer<f32>,
    keep: Buffer<bool>,
}

#[kernel]
impl Kernel for Data {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let key = kernite::Rng::new(1, i as u64).next_u32();
        (self.keys[i], self.places[i]) = (key, i as u32);
        (self.floats[i], self.keep[i]) = ((key >> 24) as f32 / 256.0, key & 64 == 0);
    }
}

#[derive(KernelArgs)]
struct Squares<'a>(&'a Buffer<f32>);

#[kernel]
impl Reduction for Squares<'_> {
    type Value = f32;
    const IDENTITY: f32 = 0.0;

    fn value(&mut self, item: WorkItem) -> f32 {
        self.0[item.global_id(0)].powi(2)
    }

    fn combine(left: f32, right: f32) -> f32 {
        left + right
    }
}

struct Row {
    name: &'static str,
    /// Whether it is measured on a quarter of the items.
    is_sort: bool,
    ours: fn(&Executor, &mut Data) -> kernite::Result<()>,
    rayon: fn(&mut Data) -> Result<Duration>,
}

const ROWS: [Row; 7] = [
    Row {
        name: "sum, f32",
        is_sort: false,
        ours: |on, data| on.sum(&data.floats).map(drop),
        rayon: |data| wall(|| Ok(black_box(data.floats.read()?.par_iter().sum::<f32>()))),
    },
    Row {
        name: "reduce, squares of f32",
        is_sort: false,
        ours: |on, data| on.reduce(&mut Squares(&data.floats), data.floats.len()).map(drop),
        rayon: |data| {
            wall(|| Ok(black_box(data.floats.read()?.par_iter().map(|x| x * x).sum::<f32>())))
        },
    },
    Row {
        name: "prefix_sum, u32",
        is_sort: false,
        ours: |on, data| on.prefix_sum(&data.keys, &mut data.places),
        rayon: |data| wall(|| prefix_sum(&data.keys, &mut data.places, u32::wrapping_add)),
    },
    Row {
        name: "prefix_sum, f32",
        is_sort: false,
        ours: |on, data| on.prefix_sum(&data.floats, &mut data.sums),
        rayon: |data| wall(|| prefix_sum(&data.floats, &mut data.sums, |a, b| a + b)),
    },
    Row {
        name: "select, half of u32",
        is_sort: false,
        ours: |on, data| on.select(&data.keys, &data.keep, &mut data.places).map(drop),
        rayon: |data| {
            let kept = data.keys.read()?.par_iter().zip(data.keep.read()?).filter(|pair| *pair.1);
            wall(|| Ok(black_box(kept.map(|pair| *pair.0).collect::<Vec<_>>())))
        },
    },
    Row {
        name: "sort, u32",
        is_sort: true,
        ours: |on, data| on.sort(&mut data.keys),
        rayon: |data| wall(|| Ok(data.keys.write().map(|keys| keys.par_sort_unstable())?)),
    },
    Row {
        name: "sort_by_key, u32 and u32",
        is_sort: true,
        ours: |on, data| on.sort_by_key(&mut data.keys, &mut data.places),
        rayon: |data| {
            let mut pairs: Vec<_> = data
                .keys
                .read()?
                .par_iter()
                .copied()
                .zip(data.places.read()?.par_iter().copied())
                .collect();
            wall(|| {
                pairs.par_sort_by_key(|pair| pair.0);
                Ok(())
            })
        },
    },
];

/// Two passes over chunks, as one would write it by hand.
fn prefix_sum<T: Element + Default>(
    input: &Buffer<T>,
    output: &mut Buffer<T>,
    add: impl Fn(T, T) -> T + Sync,
) -> Result<()> {
    let (input, output) = (input.read()?, output.write()?);
    let chunk = input.len().div_ceil(4 * rayon::current_num_threads());
    let total = |chunk: &[T]| chunk.iter().copied().fold(T::default(), &add);
    let mut starts: Vec<T> = input.par_chunks(chunk).map(total).collect();
    starts.iter_mut().fold(T::default(), |sum, start| add(sum, std::mem::replace(start, sum)));
    let chunks = output.par_chunks_mut(chunk).zip(input.par_chunks(chunk));
    chunks.zip(starts).for_each(|((output, input), mut sum)| {
        output.iter_mut().zip(input).for_each(|(y, &x)| (*y, sum) = (sum, add(sum, x)));
    });
    Ok(())
}

pub fn on_cpu() -> Result<()> {
    report(&Device::cpu(), 1 << 26)
}

pub fn on_gpu() -> Result<()> {
    report(&Device::find("gpu")?, 1 << 28)
}

fn report(device: &Device, items: usize) -> Result<()> {
    let (executor, is_cpu) = (on(device.clone()), *device == Device::cpu());
    outln!("| Call | Items | ms | Ten times as many | rayon |\n| --- | --- | --- | --- | --- |");
    for row in &ROWS {
        let len = if row.is_sort { items / 4 } else { items };
        let [usual, rayon] = time(&executor, row, len, is_cpu)?.map(ms);
        let [tenfold, _] = time(&executor, row, 10 * len, false)?.map(ms);
        let rayon = if is_cpu { format!("{rayon:.2}") } else { String::new() };
        outln!("| {} | 2^{} | {usual:.3} | {tenfold:.2} | {rayon} |", row.name, len.ilog2());
    }
    let [flat, view] = stencils(&executor, items.isqrt() / 2)?.map(ms);
    outln!("\nA stencil takes {flat:.3} ms with flat indices, and {view:.3} on views");
    Ok(())
}

/// Our time, and rayon's if it is wanted.
fn time(executor: &Executor, row: &Row, len: usize, with_rayon: bool) -> Result<[Duration; 2]> {
    let ([keys, places], [floats, sums]) =
        ([len; 2].map(Buffer::zeroed), [len; 2].map(Buffer::zeroed));
    let data = RefCell::new(Data { keys, places, floats, sums, keep: Buffer::zeroed(len) });
    let fresh = || {
        let mut data = data.borrow_mut();
        executor.execute(&mut *data, len).map(|_| data)
    };
    let mut rayon = || if with_rayon { (row.rayon)(&mut *fresh()?) } else { Ok(Duration::ZERO) };
    let mut ours = || {
        let mut data = fresh()?;
        wall(|| Ok((row.ours)(executor, &mut data)?))
    };
    let [rayon, ours] = medians(7, [&mut rayon, &mut ours])?;
    if row.is_sort {
        let last = View::from(&data.borrow().keys).slice(len - 1024..)?.to_vec()?;
        ensure!(
            last.is_sorted() && last[0] > u32::MAX / 2,
            "{}: the keys are not sorted",
            row.name
        );
    }
    Ok([ours, rayon])
}

#[kernel(struct Flat)]
fn flat(item: WorkItem, width: usize, from: &Buffer<f32>, to: &mut Buffer<f32>) {
    let (x, y) = (item.global_id(0), item.global_id(1));
    to[y * width + x] = from[y * width + x] - from[y.saturating_sub(1) * width + x];
}

#[kernel(struct Shaped)]
fn shaped(item: WorkItem, from: View<'_, f32, 2>, mut to: ViewMut<'_, f32, 2>) {
    let [y, x] = item.index();
    to[[y, x]] = from[[y, x]] - from[[y.saturating_sub(1), x]];
}

/// The kernel times of [`flat`] and [`shaped`].
fn stencils(executor: &Executor, side: usize) -> Result<[Duration; 2]> {
    let from = Buffer::from_iter((0..side * side).map(|i| (i % 1021) as f32));
    let [mut a, mut b] = [side * side; 2].map(Buffer::zeroed);
    let mut flat = Flat { width: side, from: &from, to: &mut a };
    let (from, to) =
        (View::from(&from).reshape([side; 2])?, ViewMut::from(&mut b).reshape([side; 2])?);
    let mut shaped = Shaped { from, to };
    let mut flat = || Ok(executor.execute(&mut flat, [side; 2])?.time(Stage::Kernel));
    let mut shaped = || Ok(executor.execute(&mut shaped, [side; 2])?.time(Stage::Kernel));
    let times = medians(101, [&mut flat, &mut shaped])?;
    ensure!(a.read()? == b.read()?, "the stencils disagree");
    Ok(times)
}

#[test]
fn every_row_runs() {
    report(&Device::cpu(), 1 << 15).unwrap();
}
