//! Conjugate gradients on the five-point Poisson matrix in CSR form. Matrix and vectors stay on the
//! device; only the dot products come back.

use crate::support::devices;
use kernite::prelude::*;

const GROUP: usize = 64;

#[derive(KernelArgs)]
struct Multiply<'a> {
    row_starts: &'a Buffer<u32>,
    columns: &'a Buffer<u32>,
    values: &'a Buffer<f64>,
    x: &'a Buffer<f64>,
    y: &'a mut Buffer<f64>,
}

#[kernel]
impl Kernel for Multiply<'_> {
    fn run(&mut self, item: WorkItem) {
        let row = item.global_id(0);
        let mut sum = 0.0;
        for k in self.row_starts[row] as usize..self.row_starts[row + 1] as usize {
            sum += self.values[k] * self.x[self.columns[k] as usize];
        }
        self.y[row] = sum;
    }
}

#[derive(KernelArgs)]
struct Dot<'a> {
    x: &'a Buffer<f64>,
    y: &'a Buffer<f64>,
    total: &'a mut [f64],
}

#[kernel]
impl Kernel for Dot<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let sum = item.group_sum(if i < self.x.len() { self.x[i] * self.y[i] } else { 0.0 });
        if item.local_id(0) == 0 {
            atomic::add(&mut self.total[0], sum);
        }
    }
}

/// `y = a * x + b * y`
#[derive(KernelArgs)]
struct Axpby<'a> {
    a: f64,
    x: &'a Buffer<f64>,
    b: f64,
    y: &'a mut Buffer<f64>,
}

#[kernel]
impl Kernel for Axpby<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.y[i] = self.a.mul_add(self.x[i], self.b * self.y[i]);
    }
}

struct Csr {
    row_starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f64>,
}

/// Minus the Laplacian on the `side` by `side` interior points of the unit square.
fn poisson(side: usize) -> Csr {
    let scale = ((side + 1) * (side + 1)) as f64;
    let (mut row_starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for y in 0..side {
        for x in 0..side {
            for (dx, dy, weight) in
                [(0, -1, -1.0), (-1, 0, -1.0), (0, 0, 4.0), (1, 0, -1.0), (0, 1, -1.0)]
            {
                let (x, y) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
                if x < side && y < side {
                    columns.push((y * side + x) as u32);
                    values.push(weight * scale);
                }
            }
            row_starts.push(columns.len() as u32);
        }
    }
    Csr { row_starts: row_starts.into(), columns: columns.into(), values: values.into() }
}

fn dot(executor: &Executor, x: &Buffer<f64>, y: &Buffer<f64>) -> kernite::Result<f64> {
    let mut total = [0.0];
    let range = NdRange::new(x.len().next_multiple_of(GROUP)).group(GROUP);
    executor.execute(&mut Dot { x, y, total: &mut total }, range)?;
    Ok(total[0])
}

fn solve(executor: &Executor, matrix: &Csr, b: &[f64]) -> kernite::Result<Vec<f64>> {
    let Csr { row_starts, columns, values } = matrix;
    let n = b.len();
    let (mut x, mut q) = (Buffer::zeroed(n), Buffer::zeroed(n));
    let (mut r, mut p) = (Buffer::from(b), Buffer::from(b));
    let mut rho = dot(executor, &r, &r)?;
    let goal = 1e-24 * rho;
    for _ in 0..n {
        executor.execute(&mut Multiply { row_starts, columns, values, x: &p, y: &mut q }, n)?;
        let alpha = rho / dot(executor, &p, &q)?;
        executor.execute(&mut Axpby { a: alpha, x: &p, b: 1.0, y: &mut x }, n)?;
        executor.execute(&mut Axpby { a: -alpha, x: &q, b: 1.0, y: &mut r }, n)?;
        let previous = std::mem::replace(&mut rho, dot(executor, &r, &r)?);
        if rho < goal {
            break;
        }
        executor.execute(&mut Axpby { a: 1.0, x: &r, b: rho / previous, y: &mut p }, n)?;
    }
    x.into_vec()
}

/// Second differences are exact on cubics, so the discrete solution is `(x - x^3)(y - y^2)` itself.
#[test]
fn recovers_a_polynomial_solution() -> kernite::Result<()> {
    let side = 45;
    let coordinate = |i: usize| (i + 1) as f64 / (side + 1) as f64;
    let (b, exact): (Vec<f64>, Vec<f64>) = (0..side * side)
        .map(|i| {
            let (x, y) = (coordinate(i % side), coordinate(i / side));
            let (f, g) = (x - x * x * x, y - y * y);
            (6.0 * x * g + 2.0 * f, f * g)
        })
        .unzip();
    // One matrix serves every device in turn.
    let matrix = poisson(side);
    for device in devices().into_iter().filter(|device| device.limits().atomics_64) {
        let solution = solve(&Executor::on(device.clone()), &matrix, &b)?;
        for (i, (u, exact)) in solution.iter().zip(&exact).enumerate() {
            assert!((u - exact).abs() < 1e-11, "unknown {i} is {u}, not {exact}, on {device}");
        }
    }
    Ok(())
}
