//! The heat equation in the unit cube with cold walls, by explicit steps of a seven-point stencil.
//! All steps are passes of one submitted kernel, which alternates between the halves of a buffer.

use crate::support::devices;
use kernite::prelude::*;
use std::f64::consts::PI;

/// Intervals along each axis.
const CELLS: [usize; 3] = [20, 32, 26];

#[derive(KernelArgs)]
struct Diffuse {
    /// The time step over the square of each axis's spacing.
    rates: [f64; 3],
    field: Buffer<f64>,
}

#[kernel]
impl Kernel for Diffuse {
    fn run(&mut self, item: WorkItem) {
        // The range covers the interior; the field has a wall at both ends of each axis.
        let mut strides = [0; 3];
        let (mut at, mut volume) = (0, 1);
        for axis in 0..3 {
            strides[axis] = volume;
            at += (item.global_id(axis) + 1) * volume;
            volume *= item.global_size(axis) + 2;
        }
        let (from, to) = if item.pass() & 1 == 0 { (at, at + volume) } else { (at + volume, at) };
        let centre = self.field[from];
        let mut next = centre;
        for axis in 0..3 {
            let curvature =
                self.field[from - strides[axis]] - 2.0 * centre + self.field[from + strides[axis]];
            next += self.rates[axis] * curvature;
        }
        self.field[to] = next;
    }
}

#[test]
fn a_sine_mode_decays_at_its_analytic_rate() -> kernite::Result<()> {
    let (dt, steps) = (1e-4, 200);
    let waves = [1.0, 2.0, 1.0];
    let [nx, ny, nz] = CELLS.map(|cells| cells + 1);
    let wave = |axis: usize, i: usize| (PI * waves[axis] * i as f64 / CELLS[axis] as f64).sin();
    let mode: Vec<f64> = (0..nx * ny * nz)
        .map(|i| wave(0, i % nx) * wave(1, i / nx % ny) * wave(2, i / (nx * ny)))
        .collect();
    let rates = CELLS.map(|cells| dt * (cells * cells) as f64);

    // The mode is an eigenvector of the scheme (von Neumann), and close to the continuous solution.
    let loss: f64 = (0..3)
        .map(|a| 4.0 * rates[a] * (PI * waves[a] / (2 * CELLS[a]) as f64).sin().powi(2))
        .sum();
    let discrete = (1.0 - loss).powi(steps as i32);
    let continuous =
        (-PI * PI * waves.iter().map(|k| k * k).sum::<f64>() * dt * steps as f64).exp();

    let mut fields = Vec::new();
    for device in devices() {
        let kernel = Diffuse { rates, field: mode.repeat(2).into() };
        let range = NdRange::new(CELLS.map(|cells| cells - 1)).passes(steps);
        let (kernel, report) = Executor::on(device.clone()).submit(kernel, range).wait();
        report?;
        let field = kernel.field.into_vec()?;
        for (i, (u, start)) in field.iter().zip(&mode).enumerate() {
            assert!((u - discrete * start).abs() < 1e-12, "point {i} is {u} on {device}");
            assert!((u - continuous * start).abs() < 1e-3, "point {i} is {u} on {device}");
        }
        fields.push((device, field));
    }
    // The stencil only adds, subtracts and multiplies, so the devices agree exactly.
    for pair in fields.windows(2) {
        assert!(pair[0].1 == pair[1].1, "{} and {} differ", pair[0].0, pair[1].0);
    }
    Ok(())
}
