//! The methods of quaternions.

use crate::expansion::stand_in::twin;
use crate::library::native::assemble;
use glam::{Quat, Vec3, Vec4};
use kernite_macros::library;

#[library(QuatMethods)]
impl Quat {
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Quat {
        assemble((x, y, z, w))
    }

    fn from_vec4(vector: Vec4) -> Quat {
        assemble(vector)
    }

    fn from_axis_angle(axis: Vec3, angle: f32) -> Quat {
        let (sin, cos) = (angle * 0.5).sin_cos();
        Quat::from_vec4((axis * sin).extend(cos))
    }

    fn from_rotation_x(angle: f32) -> Quat {
        Quat::from_axis_angle(Vec3::X, angle)
    }

    fn from_rotation_y(angle: f32) -> Quat {
        Quat::from_axis_angle(Vec3::Y, angle)
    }

    fn from_rotation_z(angle: f32) -> Quat {
        Quat::from_axis_angle(Vec3::Z, angle)
    }

    fn xyz(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }

    fn conjugate(self) -> Quat {
        Quat::from_vec4((-self.xyz()).extend(self.w))
    }

    fn inverse(self) -> Quat {
        self.conjugate()
    }

    fn dot(self, other: Quat) -> f32 {
        self.xyz().dot(other.xyz()) + self.w * other.w
    }

    fn length_squared(self) -> f32 {
        self.dot(self)
    }

    fn length(self) -> f32 {
        self.length_squared().sqrt()
    }

    fn normalize(self) -> Quat {
        self / self.length()
    }

    fn mul_vec3(self, vector: Vec3) -> Vec3 {
        let (axis, w) = (self.xyz(), self.w);
        vector * (w * w - axis.dot(axis))
            + axis * (vector.dot(axis) * 2.0)
            + axis.cross(vector) * (w * 2.0)
    }

    fn mul_quat(self, other: Quat) -> Quat {
        let (a, b) = (self.xyz(), other.xyz());
        Quat::from_vec4((b * self.w + a * other.w + a.cross(b)).extend(self.w * other.w - a.dot(b)))
    }
}

#[library]
fn rotate(rotation: Quat, vector: Vec3) -> Vec3 {
    rotation.mul_vec3(vector)
}

#[library]
fn compose(a: Quat, b: Quat) -> Quat {
    a.mul_quat(b)
}

operators!(Quat, Vec3: Mul => twin!(rotate));
operators!(Quat, Quat: Mul => twin!(compose), MulAssign => twin!(compose).assigned());
