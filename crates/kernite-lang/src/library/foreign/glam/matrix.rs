//! The methods of matrices, which are stored by columns.

use crate::expansion::stand_in::twin;
use crate::library::native::{assemble, fail};
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use kernite_macros::library;

#[library(Mat3Methods)]
impl Mat3 {
    fn from_cols(x_axis: Vec3, y_axis: Vec3, z_axis: Vec3) -> Mat3 {
        assemble((x_axis, y_axis, z_axis))
    }

    fn from_diagonal(diagonal: Vec3) -> Mat3 {
        let zero = Vec3::ZERO;
        Mat3::from_cols(zero.with_x(diagonal.x), zero.with_y(diagonal.y), zero.with_z(diagonal.z))
    }

    fn from_axis_angle(axis: Vec3, angle: f32) -> Mat3 {
        let (turn, cos) = (axis * angle.sin(), angle.cos());
        let (x, y, z) =
            (axis * axis.x * (1.0 - cos), axis * axis.y * (1.0 - cos), axis * axis.z * (1.0 - cos));
        Mat3::from_cols(
            x + Vec3::new(cos, turn.z, -turn.y),
            y + Vec3::new(-turn.z, cos, turn.x),
            z + Vec3::new(turn.y, -turn.x, cos),
        )
    }

    fn from_quat(rotation: Quat) -> Mat3 {
        let twice = rotation.xyz() + rotation.xyz();
        let (x, y, z, w) =
            (twice * rotation.x, twice * rotation.y, twice * rotation.z, twice * rotation.w);
        Mat3::from_cols(
            Vec3::new(1.0 - (y.y + z.z), x.y + w.z, x.z - w.y),
            Vec3::new(x.y - w.z, 1.0 - (x.x + z.z), y.z + w.x),
            Vec3::new(x.z + w.y, y.z - w.x, 1.0 - (x.x + y.y)),
        )
    }

    fn from_rotation_x(angle: f32) -> Mat3 {
        let (sin, cos) = angle.sin_cos();
        Mat3::from_cols(Vec3::X, Vec3::new(0.0, cos, sin), Vec3::new(0.0, -sin, cos))
    }

    fn from_rotation_y(angle: f32) -> Mat3 {
        let (sin, cos) = angle.sin_cos();
        Mat3::from_cols(Vec3::new(cos, 0.0, -sin), Vec3::Y, Vec3::new(sin, 0.0, cos))
    }

    fn from_rotation_z(angle: f32) -> Mat3 {
        let (sin, cos) = angle.sin_cos();
        Mat3::from_cols(Vec3::new(cos, sin, 0.0), Vec3::new(-sin, cos, 0.0), Vec3::Z)
    }

    fn col(&self, index: usize) -> Vec3 {
        *[self.x_axis, self.y_axis, self.z_axis]
            .get(index)
            .unwrap_or_else(|| fail("index out of bounds"))
    }

    fn row(&self, index: usize) -> Vec3 {
        self.transpose().col(index)
    }

    fn transpose(&self) -> Mat3 {
        let (x, y, z) = (self.x_axis, self.y_axis, self.z_axis);
        Mat3::from_cols(
            Vec3::new(x.x, y.x, z.x),
            Vec3::new(x.y, y.y, z.y),
            Vec3::new(x.z, y.z, z.z),
        )
    }

    fn determinant(&self) -> f32 {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }

    fn inverse(&self) -> Mat3 {
        let (x, y, z) = (self.x_axis, self.y_axis, self.z_axis);
        Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose() * self.determinant().recip()
    }

    fn mul_vec3(&self, vector: Vec3) -> Vec3 {
        self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z
    }
}

#[library(Mat4Methods)]
impl Mat4 {
    fn from_cols(x_axis: Vec4, y_axis: Vec4, z_axis: Vec4, w_axis: Vec4) -> Mat4 {
        assemble((x_axis, y_axis, z_axis, w_axis))
    }

    fn from_mat3(linear: Mat3) -> Mat4 {
        affine(linear, Vec3::ZERO)
    }

    fn from_translation(translation: Vec3) -> Mat4 {
        affine(Mat3::IDENTITY, translation)
    }

    fn from_scale(scale: Vec3) -> Mat4 {
        Mat4::from_mat3(Mat3::from_diagonal(scale))
    }

    fn from_axis_angle(axis: Vec3, angle: f32) -> Mat4 {
        Mat4::from_mat3(Mat3::from_axis_angle(axis, angle))
    }

    fn from_quat(rotation: Quat) -> Mat4 {
        Mat4::from_mat3(Mat3::from_quat(rotation))
    }

    fn from_rotation_translation(rotation: Quat, translation: Vec3) -> Mat4 {
        affine(Mat3::from_quat(rotation), translation)
    }

    fn from_rotation_x(angle: f32) -> Mat4 {
        Mat4::from_mat3(Mat3::from_rotation_x(angle))
    }

    fn from_rotation_y(angle: f32) -> Mat4 {
        Mat4::from_mat3(Mat3::from_rotation_y(angle))
    }

    fn from_rotation_z(angle: f32) -> Mat4 {
        Mat4::from_mat3(Mat3::from_rotation_z(angle))
    }

    fn col(&self, index: usize) -> Vec4 {
        let columns = [self.x_axis, self.y_axis, self.z_axis, self.w_axis];
        *columns.get(index).unwrap_or_else(|| fail("index out of bounds"))
    }

    fn row(&self, index: usize) -> Vec4 {
        self.transpose().col(index)
    }

    fn transpose(&self) -> Mat4 {
        let (x, y, z, w) = (self.x_axis, self.y_axis, self.z_axis, self.w_axis);
        Mat4::from_cols(
            Vec4::new(x.x, y.x, z.x, w.x),
            Vec4::new(x.y, y.y, z.y, w.y),
            Vec4::new(x.z, y.z, z.z, w.z),
            Vec4::new(x.w, y.w, z.w, w.w),
        )
    }

    fn mul_vec4(&self, vector: Vec4) -> Vec4 {
        self.x_axis * vector.x
            + self.y_axis * vector.y
            + self.z_axis * vector.z
            + self.w_axis * vector.w
    }

    fn transform_vector3(&self, vector: Vec3) -> Vec3 {
        (self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z).truncate()
    }

    fn transform_point3(&self, point: Vec3) -> Vec3 {
        self.transform_vector3(point) + self.w_axis.truncate()
    }

    fn project_point3(&self, point: Vec3) -> Vec3 {
        let image = self.mul_vec4(point.extend(1.0));
        image.truncate() / image.w
    }
}

#[library]
fn affine(linear: Mat3, translation: Vec3) -> Mat4 {
    let (x, y, z) = (linear.x_axis, linear.y_axis, linear.z_axis);
    Mat4::from_cols(x.extend(0.0), y.extend(0.0), z.extend(0.0), translation.extend(1.0))
}

#[library]
fn apply3(matrix: Mat3, vector: Vec3) -> Vec3 {
    matrix.mul_vec3(vector)
}

#[library]
fn apply4(matrix: Mat4, vector: Vec4) -> Vec4 {
    matrix.mul_vec4(vector)
}

#[library]
fn compose3(a: Mat3, b: Mat3) -> Mat3 {
    Mat3::from_cols(a * b.x_axis, a * b.y_axis, a * b.z_axis)
}

#[library]
fn compose4(a: Mat4, b: Mat4) -> Mat4 {
    Mat4::from_cols(a * b.x_axis, a * b.y_axis, a * b.z_axis, a * b.w_axis)
}

operators!(Mat3, Vec3: Mul => twin!(apply3));
operators!(Mat4, Vec4: Mul => twin!(apply4));
operators!(Mat3, Mat3: Mul => twin!(compose3), MulAssign => twin!(compose3).assigned());
operators!(Mat4, Mat4: Mul => twin!(compose4), MulAssign => twin!(compose4).assigned());
