//! Tiled `C += A * B`, generic over the float type and the tile size, for matrices of any shape.

use crate::support::devices;
use kernite::{Float, prelude::*};

#[derive(KernelArgs)]
struct Gemm<'a, T: Float, const TILE: usize> {
    rows: usize,
    inner: usize,
    columns: usize,
    /// Pads the tiles that overhang the matrices.
    zero: T,
    a: &'a [T],
    b: &'a [T],
    c: &'a mut [T],
}

#[kernel]
impl<T: Float, const TILE: usize> Kernel for Gemm<'_, T, TILE> {
    fn run(&mut self, item: WorkItem) {
        let (column, row) = (item.global_id(0), item.global_id(1));
        let (x, y) = (item.local_id(0), item.local_id(1));
        let mut a = item.local::<[T; TILE], TILE>();
        let mut b = item.local::<[T; TILE], TILE>();
        let mut sum = self.zero;
        for base in (0..self.inner).step_by(TILE) {
            a[y][x] = if row < self.rows && base + x < self.inner {
                self.a[row * self.inner + base + x]
            } else {
                self.zero
            };
            b[y][x] = if column < self.columns && base + y < self.inner {
                self.b[(base + y) * self.columns + column]
            } else {
                self.zero
            };
            item.barrier();
            for k in 0..TILE {
                sum += a[y][k] * b[k][x];
            }
            item.barrier();
        }
        if row < self.rows && column < self.columns {
            self.c[row * self.columns + column] += sum;
        }
    }
}

/// With `A[i][k] = i + k` and `B[k][j] = k - 2j`, the product follows from the sums of the first
/// integers and of their squares. Every partial sum is an integer below 2^24, so it is exact.
fn check<T: Float + From<f32>, const TILE: usize>() -> kernite::Result<()> {
    let (rows, inner, columns) = (70, 101, 45);
    let matrix = |rows: usize, columns: usize, entry: &dyn Fn(i32, i32) -> i32| -> Vec<T> {
        (0..rows * columns)
            .map(|at| T::from(entry((at / columns) as i32, (at % columns) as i32) as f32))
            .collect()
    };
    let a = matrix(rows, inner, &|i, k| i + k);
    let b = matrix(inner, columns, &|k, j| k - 2 * j);
    let n = inner as i32;
    let (sum, squares) = (n * (n - 1) / 2, n * (n - 1) * (2 * n - 1) / 6);
    let expected = matrix(rows, columns, &|i, j| 7 + squares + (i - 2 * j) * sum - 2 * i * j * n);
    for device in devices() {
        let mut c = matrix(rows, columns, &|_, _| 7);
        let mut kernel =
            Gemm::<T, TILE> { rows, inner, columns, zero: T::from(0.0), a: &a, b: &b, c: &mut c };
        let range = NdRange::new([columns.next_multiple_of(TILE), rows.next_multiple_of(TILE)])
            .group([TILE, TILE]);
        Executor::on(device.clone()).execute(&mut kernel, range)?;
        assert!(c == expected, "tiles of {TILE} on {device}");
    }
    Ok(())
}

#[test]
fn single_precision() -> kernite::Result<()> {
    check::<f32, 16>()?;
    check::<f32, 5>()
}

#[test]
fn double_precision() -> kernite::Result<()> {
    check::<f64, 8>()
}
