//! The methods of vectors.

use super::{Dimension, Signed, Vector};
use crate::library::native::{
    Any, assemble, components, disguise, each_component, fold_components,
};
use crate::{Float, Number};
use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec4};
use kernite_macros::library;

/// The lesser of the two, or else `b`, as with a NaN.
#[library]
fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[library]
fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

#[library(VectorMethods)]
impl<V: Vector> V {
    fn splat(value: V::Scalar) -> V {
        V::ORIGIN.map(|_| value)
    }

    fn from_array(array: V::Array) -> V {
        assemble(array)
    }

    fn to_array(&self) -> V::Array {
        components(*self)
    }

    fn map<F: Fn(V::Scalar) -> V::Scalar>(self, f: F) -> V {
        each_component(self, self, |component, _| f(component))
    }

    fn with_x(self, x: V::Scalar) -> V {
        let mut parts: [V::Scalar; 2] = components(self);
        parts[0] = x;
        assemble(parts)
    }

    fn with_y(self, y: V::Scalar) -> V {
        let mut parts: [V::Scalar; 2] = components(self);
        parts[1] = y;
        assemble(parts)
    }

    fn element_sum(self) -> V::Scalar {
        fold_components(self, |a: V::Scalar, b| a + b)
    }

    fn element_product(self) -> V::Scalar {
        fold_components(self, |a: V::Scalar, b| a * b)
    }

    fn min_element(self) -> V::Scalar {
        fold_components(self, lesser::<V::Scalar>)
    }

    fn max_element(self) -> V::Scalar {
        fold_components(self, greater::<V::Scalar>)
    }

    fn min(self, other: V) -> V {
        each_component(self, other, lesser::<V::Scalar>)
    }

    fn max(self, other: V) -> V {
        each_component(self, other, greater::<V::Scalar>)
    }

    fn clamp(self, min: V, max: V) -> V {
        self.max(min).min(max)
    }

    fn dot(self, other: V) -> V::Scalar {
        (self * other).element_sum()
    }

    fn length_squared(self) -> V::Scalar {
        self.dot(self)
    }
}

// The translator picks the method of a number by its own type, so `f32` stands for any here.
#[library(SignedVectorMethods)]
impl<V: Signed> V {
    fn abs(self) -> V {
        each_component(self, self, |component: Any, _| disguise(f32::abs(disguise(component))))
    }

    fn signum(self) -> V {
        each_component(self, self, |component: Any, _| disguise(f32::signum(disguise(component))))
    }

    fn distance_squared(self, other: V) -> V::Scalar {
        (self - other).length_squared()
    }
}

#[library(FloatVectorMethods)]
impl<V: Vector<Scalar = T>, T: Float> V {
    fn length(self) -> T {
        self.length_squared().sqrt()
    }

    fn length_recip(self) -> T {
        self.length().recip()
    }

    fn distance(self, other: V) -> T {
        (self - other).length()
    }

    fn normalize(self) -> V {
        self * self.length_recip()
    }

    fn try_normalize(self) -> Option<V> {
        let factor = self.length_recip();
        (factor.is_finite() & (factor > T::ZERO)).then_some(self * factor)
    }

    fn normalize_or(self, fallback: V) -> V {
        self.try_normalize().unwrap_or(fallback)
    }

    fn normalize_or_zero(self) -> V {
        self.normalize_or(V::ORIGIN)
    }

    fn clamp_length_max(self, max: T) -> V {
        if self.length_squared() > max * max { self / self.length() * max } else { self }
    }

    fn lerp(self, other: V, fraction: T) -> V {
        self * (T::ONE - fraction) + other * fraction
    }

    fn midpoint(self, other: V) -> V {
        (self + other) * (T::ONE / (T::ONE + T::ONE))
    }

    fn project_onto(self, other: V) -> V {
        other * (self.dot(other) / other.length_squared())
    }

    fn reject_from(self, other: V) -> V {
        self - self.project_onto(other)
    }

    fn reflect(self, normal: V) -> V {
        self - normal * ((T::ONE + T::ONE) * self.dot(normal))
    }

    fn refract(self, normal: V, ratio: T) -> V {
        let cosine = normal.dot(self);
        let square = T::ONE - ratio * ratio * (T::ONE - cosine * cosine);
        if square >= T::ZERO {
            self * ratio - normal * (ratio * cosine + square.sqrt())
        } else {
            V::ORIGIN
        }
    }

    fn floor(self) -> V {
        self.map(|component| component.floor())
    }

    fn ceil(self) -> V {
        self.map(|component| component.ceil())
    }

    fn trunc(self) -> V {
        self.map(|component| component.trunc())
    }

    fn fract(self) -> V {
        self - self.trunc()
    }

    fn fract_gl(self) -> V {
        self - self.floor()
    }

    fn recip(self) -> V {
        self.map(|component| component.recip())
    }

    fn exp(self) -> V {
        self.map(|component| component.exp())
    }

    fn powf(self, power: T) -> V {
        self.map(|component| component.powf(power))
    }

    fn copysign(self, signs: V) -> V {
        each_component(self, signs, |size: T, sign| size.copysign(sign))
    }

    fn is_finite(self) -> bool {
        components::<_, [T; 2]>(self).iter().all(|component| component.is_finite())
    }

    fn is_nan(self) -> bool {
        components::<_, [T; 2]>(self).iter().any(|component| component.is_nan())
    }

    fn abs_diff_eq(self, other: V, limit: T) -> bool {
        components::<_, [T; 2]>(self - other).iter().all(|gap| gap.abs() <= limit)
    }
}

#[library(Vector2Methods)]
impl<V: Dimension<2>> V {
    fn new(x: V::Scalar, y: V::Scalar) -> V {
        assemble((x, y))
    }

    fn extend(self, z: V::Scalar) -> V::Longer
    where
        V::Longer: Vector,
    {
        let (x, y): (Any, Any) = disguise(self);
        assemble((x, y, z))
    }

    fn perp(self) -> V {
        let (x, y): (f32, f32) = disguise(self);
        assemble((-y, x))
    }

    fn perp_dot(self, other: V) -> V::Scalar {
        let ((x, y), (u, v)): (Two<V>, Two<V>) = disguise((self, other));
        x * v - y * u
    }

    fn rotate(self, other: V) -> V {
        let ((x, y), (u, v)): (Two<V>, Two<V>) = disguise((self, other));
        assemble((x * u - y * v, y * u + x * v))
    }

    fn from_angle(angle: V::Scalar) -> V
    where
        V::Scalar: Float,
    {
        assemble((angle.cos(), angle.sin()))
    }
}

type Two<V> = (<V as Vector>::Scalar, <V as Vector>::Scalar);
type Three<V> = (<V as Vector>::Scalar, <V as Vector>::Scalar, <V as Vector>::Scalar);

#[library(Vector3Methods)]
impl<V: Dimension<3>> V {
    fn new(x: V::Scalar, y: V::Scalar, z: V::Scalar) -> V {
        assemble((x, y, z))
    }

    fn with_z(self, z: V::Scalar) -> V {
        let (x, y, _): Three<V> = disguise(self);
        assemble((x, y, z))
    }

    fn extend(self, w: V::Scalar) -> V::Longer
    where
        V::Longer: Vector,
    {
        let (x, y, z): Three<V> = disguise(self);
        assemble((x, y, z, w))
    }

    fn truncate(self) -> V::Shorter
    where
        V::Shorter: Vector,
    {
        let (x, y, _): Three<V> = disguise(self);
        assemble((x, y))
    }

    fn cross(self, other: V) -> V {
        let ((x, y, z), (u, v, w)): (Three<V>, Three<V>) = disguise((self, other));
        assemble((y * w - v * z, z * u - w * x, x * v - u * y))
    }
}

#[library(Vector4Methods)]
impl<V: Dimension<4>> V {
    fn new(x: V::Scalar, y: V::Scalar, z: V::Scalar, w: V::Scalar) -> V {
        assemble((x, y, z, w))
    }

    fn truncate(self) -> V::Shorter
    where
        V::Shorter: Vector,
    {
        let (x, y, z, ..): (Any, Any, Any, Any) = disguise(self);
        assemble((x, y, z))
    }
}

macro_rules! casts {
    ($($methods:ident $len:literal: $($name:ident $ty:ident $scalar:ident),*;)*) => {$(
        #[library($methods)]
        impl<V: Dimension<$len>> V {$(
            fn $name(self) -> $ty {
                assemble(components::<_, [V::Scalar; $len]>(self).map(|component| component.cast::<$scalar>()))
            }
        )*}
    )*};
}

casts! {
    Vector2Casts 2: as_vec2 Vec2 f32, as_dvec2 DVec2 f64, as_ivec2 IVec2 i32, as_uvec2 UVec2 u32;
    Vector3Casts 3: as_vec3 Vec3 f32, as_dvec3 DVec3 f64, as_ivec3 IVec3 i32, as_uvec3 UVec3 u32;
    Vector4Casts 4: as_vec4 Vec4 f32, as_dvec4 DVec4 f64, as_ivec4 IVec4 i32, as_uvec4 UVec4 u32;
}
