//! Vectors and quaternions with overloaded operators: rotations, and the circles through triangles.

use crate::support::devices;
use kernite::prelude::*;
use std::f32::consts::TAU;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[kernel]
impl Vec3 {
    const ZERO: Self = Self { x: 0.0, y: 0.0, z: 0.0 };

    fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn cross(self, other: Self) -> Self {
        let Self { x, y, z } = self;
        Self::new(y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x)
    }

    fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    fn normalized(self) -> Option<Self> {
        let length = self.length();
        if length > 0.0 { Some(self / length) } else { None }
    }
}

#[kernel]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[kernel]
impl AddAssign for Vec3 {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[kernel]
impl Neg for Vec3 {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

#[kernel]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

#[kernel]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

#[kernel]
impl Mul<Vec3> for f32 {
    type Output = Vec3;

    fn mul(self, vector: Vec3) -> Vec3 {
        vector * self
    }
}

#[kernel]
impl Div<f32> for Vec3 {
    type Output = Self;

    fn div(self, divisor: f32) -> Self {
        Self::new(self.x / divisor, self.y / divisor, self.z / divisor)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Quaternion {
    w: f32,
    v: Vec3,
}

#[kernel]
impl Quaternion {
    /// The turn by `angle` about `axis`, if the axis has a direction.
    fn rotation(axis: Vec3, angle: f32) -> Option<Self> {
        let (sin, cos) = (0.5 * angle).sin_cos();
        match axis.normalized() {
            Some(unit) => Some(Self { w: cos, v: sin * unit }),
            None => None,
        }
    }

    fn conjugate(self) -> Self {
        Self { v: -self.v, ..self }
    }
}

#[kernel]
impl Mul for Quaternion {
    type Output = Self;

    fn mul(self, Self { w, v }: Self) -> Self {
        Self { w: self.w * w - self.v.dot(v), v: self.w * v + w * self.v + self.v.cross(v) }
    }
}

/// Rotates a vector.
#[kernel]
impl Mul<Vec3> for Quaternion {
    type Output = Vec3;

    fn mul(self, v: Vec3) -> Vec3 {
        let Quaternion { v, .. } = self * Quaternion { w: 0.0, v } * self.conjugate();
        v
    }
}

#[derive(KernelArgs)]
struct Products<'a> {
    factors: &'a [[Quaternion; 3]],
    products: &'a mut [Quaternion],
}

#[kernel]
impl Kernel for Products<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let [p, q, r] = self.factors[i];
        self.products[i] = p * q * r;
    }
}

/// Turns each point about an axis through `pivot`; with no axis, leaves it alone.
#[derive(KernelArgs)]
struct Rotate<'a> {
    pivot: &'a Vec3,
    axis: Vec3,
    angle: f32,
    points: &'a mut [Vec3],
}

#[kernel]
impl Kernel for Rotate<'_> {
    fn run(&mut self, item: WorkItem) {
        if let Some(turn) = Quaternion::rotation(self.axis, self.angle) {
            let point = &mut self.points[item.global_id(0)];
            *point = turn * (*point - *self.pivot);
            *point += *self.pivot;
        }
    }
}

/// The centre and radius of the circle through three points, unless they are in line.
#[kernel]
fn circumcircle([a, b, c]: [Vec3; 3]) -> Option<(Vec3, f32)> {
    let (u, v) = (b - a, c - a);
    let normal = u.cross(v);
    let Some(unit) = normal.normalized() else {
        return None;
    };
    let offset = (u.dot(u) * v - v.dot(v) * u).cross(unit) / (2.0 * normal.length());
    Some((a + offset, offset.length()))
}

#[derive(KernelArgs)]
struct Circumscribe<'a> {
    triangles: &'a [[Vec3; 3]],
    centres: &'a mut [Vec3],
    radii: &'a mut [f32],
}

#[kernel]
impl Kernel for Circumscribe<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let Some((centre, radius)) = circumcircle(self.triangles[i]) else {
            (self.centres[i], self.radii[i]) = (Vec3::ZERO, f32::INFINITY);
            return;
        };
        self.centres[i] = centre;
        self.radii[i] = radius;
    }
}

fn assert_close(actual: Vec3, expected: Vec3, device: &Device) {
    assert!((actual - expected).length() < 1e-3, "{actual:?} is not {expected:?} on {device}");
}

/// `ii = jj = kk = ijk = -1`, and the order of the factors matters.
#[test]
fn hamiltons_relations_hold() -> kernite::Result<()> {
    let [one, minus_one] = [1.0, -1.0].map(|w| Quaternion { w, v: Vec3::ZERO });
    let [i, j, k] = [(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]
        .map(|(x, y, z)| Quaternion { w: 0.0, v: Vec3::new(x, y, z) });
    let factors = [[i, i, one], [j, one, j], [one, k, k], [i, j, k], [k, j, i], [i, j, one]];
    for device in devices() {
        let mut products = [i; 6];
        let mut kernel = Products { factors: &factors, products: &mut products };
        Executor::on(device.clone()).execute(&mut kernel, factors.len())?;
        assert_eq!(products, [minus_one, minus_one, minus_one, minus_one, one, k], "on {device}");
    }
    Ok(())
}

/// A third of a turn about the cube's diagonal takes x to y, y to z and z to x.
#[test]
fn a_third_of_a_turn_permutes_the_axes() -> kernite::Result<()> {
    let pivot = Vec3::new(1.0, -2.0, 0.5);
    let offsets: Vec<_> = (0..1009)
        .map(|i| Vec3::new((i % 7) as f32 - 3.0, (i % 11) as f32 - 5.0, (i % 13) as f32 - 6.0))
        .collect();
    let start: Vec<_> = offsets.iter().map(|&offset| pivot + offset).collect();
    for device in devices() {
        let executor = Executor::on(device.clone());
        let mut points = start.clone();
        let mut kernel =
            Rotate { pivot: &pivot, axis: Vec3::ZERO, angle: TAU / 3.0, points: &mut points };
        executor.execute(&mut kernel, start.len())?;
        assert!(*kernel.points == start, "turned about no axis on {device}");
        kernel.axis = Vec3::new(2.0, 2.0, 2.0);
        executor.execute(&mut kernel, start.len())?;
        for (&point, &Vec3 { x, y, z }) in points.iter().zip(&offsets) {
            assert_close(point, pivot + Vec3::new(z, x, y), &device);
        }
    }
    Ok(())
}

/// By Thales's theorem, the hypotenuse of a right triangle is a diameter of its circle.
#[test]
fn right_triangles_stand_on_a_diameter() -> kernite::Result<()> {
    // Perpendicular, and both of length 3.
    let (u, v) = (Vec3::new(1.0, 2.0, 2.0), Vec3::new(2.0, 1.0, -2.0));
    let legs = |i: usize| ((i % 10) as f32, (i / 10) as f32);
    let triangles: Vec<_> = (0..100)
        .map(|i| {
            let (corner, (s, t)) = (Vec3::new(i as f32, 1.0, -4.0), legs(i));
            [corner + s * u, corner, corner + t * v]
        })
        .collect();
    for device in devices() {
        let (mut centres, mut radii) = ([u; 100], [0.0; 100]);
        let mut kernel =
            Circumscribe { triangles: &triangles, centres: &mut centres, radii: &mut radii };
        Executor::on(device.clone()).execute(&mut kernel, triangles.len())?;
        for (i, &[a, _, c]) in triangles.iter().enumerate() {
            let (s, t) = legs(i);
            if s * t == 0.0 {
                assert_eq!((centres[i], radii[i]), (Vec3::ZERO, f32::INFINITY), "on {device}");
            } else {
                assert_close(centres[i], 0.5 * (a + c), &device);
                assert!((radii[i] - 1.5 * s.hypot(t)).abs() < 1e-3, "radius {i} on {device}");
            }
        }
    }
    Ok(())
}
