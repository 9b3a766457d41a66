//! Kernels that suit SIMD lanes badly, because their indices come from memory.

use super::workload::{Body, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

fn indices(len: usize, bound: u32) -> Buffer<u32> {
    let mut random = fastrand::Rng::with_seed(3);
    (0..len).map(|_| random.u32(..bound)).collect()
}

/// Looks each key up in a table that fits the cache.
#[derive(KernelArgs)]
pub struct Lookup {
    table: Buffer<f32>,
    keys: Buffer<u32>,
    out: Buffer<f32>,
}

#[kernel]
impl Body for Lookup {
    fn work(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.out[i] = self.table[self.keys[i] as usize];
    }
}

impl Workload for Lookup {
    const NAME: &str = "lookup";
    const CPU_SIZES: [usize; 2] = [1 << 26, 1 << 22];
    type Output = f32;

    fn new(len: usize) -> Self {
        Self {
            table: floats(1, 4096, 0.0, 1.0),
            keys: indices(len, 4096),
            out: Buffer::zeroed(len),
        }
    }

    fn range(&self) -> NdRange {
        self.out.len().into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.out
    }

    fn by_rayon(&self, out: &mut [f32]) -> Result<()> {
        let table = self.table.read()?;
        out.par_iter_mut()
            .zip(self.keys.read()?)
            .for_each(|(out, &key)| *out = table[key as usize]);
        Ok(())
    }
}

/// Inverts a random permutation.
#[derive(KernelArgs)]
pub struct Scatter {
    places: Buffer<u32>,
    out: Buffer<u32>,
}

#[kernel]
impl Body for Scatter {
    fn work(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.out[self.places[i] as usize] = i as u32;
    }
}

impl Workload for Scatter {
    const NAME: &str = "scatter";
    const CPU_SIZES: [usize; 2] = [1 << 24, 1 << 20];
    type Output = u32;

    fn new(len: usize) -> Self {
        let mut places = Vec::from_iter(0..len as u32);
        fastrand::Rng::with_seed(1).shuffle(&mut places);
        Self { places: places.into(), out: Buffer::zeroed(len) }
    }

    fn range(&self) -> NdRange {
        self.out.len().into()
    }

    fn output(&self) -> &Buffer<u32> {
        &self.out
    }

    #[allow(unsafe_code)]
    fn by_rayon(&self, out: &mut [u32]) -> Result<()> {
        // SAFETY: the slice is borrowed exclusively, and an `AtomicU32` is laid out as a `u32` is.
        let out = unsafe { &*(std::ptr::from_mut(out) as *const [AtomicU32]) };
        let places = self.places.read()?.par_iter().enumerate();
        places.for_each(|(i, &place)| out[place as usize].store(i as u32, Relaxed));
        Ok(())
    }
}

/// A matrix in CSR form, with 0 to 15 entries in a row, times a vector.
#[derive(KernelArgs)]
pub struct SparseProduct {
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

#[kernel]
fn row_product(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], row: usize) -> f32 {
    let mut sum = 0.0;
    for k in starts[row] as usize..starts[row + 1] as usize {
        sum += values[k] * x[columns[k] as usize];
    }
    sum
}

#[kernel]
impl Body for SparseProduct {
    fn work(&mut self, item: WorkItem) {
        let row = item.global_id(0);
        self.y[row] =
            row_product(&self.starts[..], &self.columns[..], &self.values[..], &self.x[..], row);
    }
}

impl Workload for SparseProduct {
    const NAME: &str = "sparse";
    const CPU_SIZES: [usize; 2] = [1 << 22, 1 << 18];
    type Output = f32;

    fn new(rows: usize) -> Self {
        const COLUMNS: u32 = 1 << 16;
        let (mut random, mut entries) = (fastrand::Rng::with_seed(1), 0);
        let mut starts = vec![0];
        for _ in 0..rows {
            entries += random.usize(..16);
            starts.push(entries as u32);
        }
        Self {
            starts: starts.into(),
            columns: indices(entries, COLUMNS),
            values: floats(1, entries, 0.0, 1.0),
            x: floats(2, COLUMNS as usize, 0.0, 1.0),
            y: Buffer::zeroed(rows),
        }
    }

    fn range(&self) -> NdRange {
        self.y.len().into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.y
    }

    fn by_rayon(&self, y: &mut [f32]) -> Result<()> {
        let (starts, columns) = (self.starts.read()?, self.columns.read()?);
        let (values, x) = (self.values.read()?, self.x.read()?);
        y.par_iter_mut()
            .enumerate()
            .for_each(|(row, y)| *y = row_product(starts, columns, values, x, row));
        Ok(())
    }
}
