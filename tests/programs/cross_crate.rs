//! Pick's theorem and the shoelace formula, by kernels whose geometry comes from another crate.

use crate::support::devices;
use geometry::algebra::determinant as cross;
use geometry::{Point as Vertex, orientation as side};
use kernite::prelude::*;
use std::f32::consts::TAU;

mod edges {
    pub use geometry::lattice_steps as steps;
}

/// Positive inside a convex polygon whose vertices run anticlockwise, and zero on its boundary.
/// It shares its name with the function that it calls as `side`.
#[kernel]
fn orientation(polygon: &[Vertex], point: Vertex) -> i32 {
    let mut least = i32::MAX;
    for i in 0..polygon.len() {
        least = least.min(side(polygon[i], polygon[(i + 1) % polygon.len()], point));
    }
    least
}

/// Counts the lattice points inside the polygon.
#[derive(KernelArgs)]
struct Interior<'a> {
    polygon: &'a [Vertex],
    count: &'a mut [i32],
}

#[kernel]
impl Kernel for Interior<'_> {
    fn run(&mut self, item: WorkItem) {
        let point = Vertex::new(item.global_id(0) as i32, item.global_id(1) as i32);
        if orientation(self.polygon, point) > 0 {
            atomic::add(&mut self.count[0], 1);
        }
    }
}

/// Each edge's share of the boundary points and of twice the area.
#[derive(KernelArgs)]
struct Edges<'a> {
    polygon: &'a [Vertex],
    boundary: &'a mut [i32],
    twice_area: &'a mut [i64],
}

#[kernel]
impl Kernel for Edges<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let (a, b) = (self.polygon[i], self.polygon[(i + 1) % self.polygon.len()]);
        self.boundary[i] = edges::steps(a, b);
        self.twice_area[i] = cross([a.x as i64, a.y as i64], [b.x as i64, b.y as i64]);
    }
}

#[derive(KernelArgs)]
struct Shoelace<'a> {
    corners: &'a [[f32; 2]],
    areas: &'a mut [f32],
}

#[kernel]
impl Kernel for Shoelace<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let next = self.corners[(i + 1) % self.corners.len()];
        self.areas[i] = 0.5 * geometry::algebra::determinant::<f32>(self.corners[i], next);
    }
}

/// A lattice polygon's area is `interior + boundary / 2 - 1`.
#[test]
fn picks_theorem_holds() -> kernite::Result<()> {
    // A 300 by 200 rectangle with a right triangle cut from each corner.
    let polygon =
        [(40, 0), (230, 0), (300, 21), (300, 150), (275, 200), (13, 200), (0, 171), (0, 60)]
            .map(|(x, y)| Vertex::new(x, y));
    let expected = 2 * 300 * 200 - (40 * 60 + 70 * 21 + 25 * 50 + 13 * 29);
    for device in devices() {
        let executor = Executor::on(device.clone());
        let (mut count, mut boundary, mut twice_area) = ([0], [0; 8], [0; 8]);
        let mut interior = Interior { polygon: &polygon, count: &mut count };
        executor.execute(&mut interior, [301, 201])?;
        let mut edges =
            Edges { polygon: &polygon, boundary: &mut boundary, twice_area: &mut twice_area };
        executor.execute(&mut edges, polygon.len())?;
        assert_eq!(twice_area.iter().sum::<i64>(), i64::from(expected), "on {device}");
        assert_eq!(2 * count[0] + boundary.iter().sum::<i32>() - 2, expected, "on {device}");
    }
    Ok(())
}

/// The regular dodecagon in the unit circle has an area of exactly 3.
#[test]
fn the_generic_function_also_serves_floats() -> kernite::Result<()> {
    let angles: [f32; 12] = std::array::from_fn(|i| TAU * i as f32 / 12.0);
    let corners = angles.map(|angle| [angle.cos(), angle.sin()]);
    for device in devices() {
        let mut areas = [0.0; 12];
        let mut kernel = Shoelace { corners: &corners, areas: &mut areas };
        Executor::on(device.clone()).execute(&mut kernel, corners.len())?;
        let area: f32 = areas.iter().sum();
        assert!((area - 3.0).abs() < 1e-5, "the area is {area} on {device}");
    }
    Ok(())
}

#[test]
fn an_assertion_in_the_other_crate_names_its_own_file() {
    let polygon = [Vertex::new(0, 0), Vertex::new(40_000, 0), Vertex::new(0, 1)];
    for device in devices() {
        let mut kernel = Interior { polygon: &polygon, count: &mut [0] };
        let error = Executor::on(device.clone()).execute(&mut kernel, [1, 1]).unwrap_err();
        assert_eq!(error.kind(), kernite::ErrorKind::KernelFault, "on {device}");
        assert!(
            device == Device::sequential() || error.to_string().contains("lattice.rs"),
            "{error} on {device}"
        );
    }
}
