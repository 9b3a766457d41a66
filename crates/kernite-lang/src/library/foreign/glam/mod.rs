//! The vectors, matrices and quaternions of `glam`.

mod matrix;
mod quaternion;
mod vector;

use crate::expansion::stand_in::{callable, twin};
use crate::expansion::{Described, Target};
use crate::library::consumers::summands;
use crate::library::native::{Any, assemble};
use crate::{Element, Number};
use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3,
    Vec4,
};
use kernite_macros::library;
use std::ops::{Add, Div, Mul, Sub};

/// The traits that hold the stubs.
pub mod in_scope {
    pub use super::matrix::{Mat3Methods as _, Mat4Methods as _};
    pub use super::quaternion::QuatMethods as _;
    pub use super::vector::{
        FloatVectorMethods as _, SignedVectorMethods as _, Vector2Casts as _, Vector2Methods as _,
        Vector3Casts as _, Vector3Methods as _, Vector4Casts as _, Vector4Methods as _,
        VectorMethods as _,
    };
}

/// A vector of any length.
pub trait Vector:
    Element
    + Described
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Mul<Self::Scalar, Output = Self>
    + Div<Self::Scalar, Output = Self>
{
    /// The type of its components.
    type Scalar: Number;
    /// An array of those.
    type Array;
    /// The vector with one component fewer, or `()`.
    type Shorter;
    /// The one with one more, or `()`.
    type Longer;
    /// `Self::ZERO`
    const ORIGIN: Self;
}

/// A vector of `N` components.
pub trait Dimension<const N: usize>: Vector {}

/// A vector whose components have signs.
pub trait Signed: Vector {}

#[library]
fn of_parts<V: Vector>(parts: Any) -> V {
    assemble(parts)
}

#[library]
fn to_array<V: Vector>(vector: V) -> V::Array {
    vector.to_array()
}

macro_rules! vectors {
    ($($scalar:ident: $two:ident $three:ident $four:ident, [$($whole:ident)*];)*) => {$(
        vectors!(@one $two { x, y }: $scalar, 2, (), $three, [$($whole)*]);
        vectors!(@one $three { x, y, z }: $scalar, 3, $two, $four, [$($whole)*]);
        vectors!(@one $four { x, y, z, w }: $scalar, 4, $three, (), [$($whole)*]);
    )*};
    (@one $ty:ident { $($field:ident),* }: $scalar:ident, $len:literal, $shorter:ty, $longer:ty, [$($whole:ident)*]) => {
        elements!($ty { $($field),* }: $scalar, derives Eq, |it| it.to_array(), $ty::new;);
        summands!($ty: $ty::ZERO, $ty::ONE;);

        impl Vector for $ty {
            type Scalar = $scalar;
            type Array = [$scalar; $len];
            type Shorter = $shorter;
            type Longer = $longer;
            const ORIGIN: Self = Self::ZERO;
        }

        impl Dimension<$len> for $ty {}

        operators!($ty, $ty: Add, Sub, Mul, Div, Rem, Neg, AddAssign, SubAssign, MulAssign, DivAssign, RemAssign $(, $whole)*);
        operators!($ty, $scalar: Add, Sub, Mul, Div, Rem, AddAssign, SubAssign, MulAssign, DivAssign, RemAssign);
        operators!($scalar, $ty: Add, Sub, Mul, Div, Rem);
        $(operators!(@one $whole: $ty, i32, operator::Marked);)*
        $(operators!(@one $whole: $ty, u32, operator::Marked);)*
        operators!(@one PartialEq: $ty, $ty, operator::Derived);
        operators!(@one Index: $ty, $ty, operator::Marked);
        operators!(@one IndexMut: $ty, $ty, operator::Marked);
        operators!(@one From: $ty, [$scalar; $len], operator::Marked, twin!(of_parts<$ty>));
        operators!(@one From: $ty, ($(vectors!(@type $field $scalar)),*), operator::Marked, twin!(of_parts<$ty>));
        operators!(@one From: [$scalar; $len], $ty, operator::Marked, twin!(to_array<$ty>));
    };
    (@type $field:ident $scalar:ident) => { $scalar };
}

vectors! {
    f32: Vec2 Vec3 Vec4, [];
    f64: DVec2 DVec3 DVec4, [];
    i32: IVec2 IVec3 IVec4, [BitAnd BitOr BitXor Not Shl Shr];
    u32: UVec2 UVec3 UVec4, [BitAnd BitOr BitXor Not Shl Shr];
}

macro_rules! signed {
    ($($ty:ident)*) => { $(impl Signed for $ty {})* };
}

signed!(Vec2 Vec3 Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4);

elements! {
    Quat { x, y, z, w }: f32, derives Eq, |it| it.to_array(), Quat::from_xyzw;
    Mat3 { x_axis, y_axis, z_axis }: Vec3, derives Eq, |it| [it.x_axis, it.y_axis, it.z_axis], Mat3::from_cols;
    Mat4 { x_axis, y_axis, z_axis, w_axis }: Vec4, derives Eq,
        |it| [it.x_axis, it.y_axis, it.z_axis, it.w_axis], Mat4::from_cols;
}

summands! {
    Mat3: Mat3::ZERO, Mat3::IDENTITY;
    Mat4: Mat4::ZERO, Mat4::IDENTITY;
}

macro_rules! linear {
    ($($ty:ident)*) => {$(
        operators!($ty, $ty: Add, Sub, Neg, AddAssign, SubAssign);
        operators!($ty, f32: Mul, Div, MulAssign, DivAssign);
        operators!(f32, $ty: Mul);
        operators!(@one PartialEq: $ty, $ty, operator::Derived);
    )*};
}

linear!(Quat Mat3 Mat4);

/// The functions such as `vec3`, which are not generic and so their own witnesses.
macro_rules! constructors {
    ($($function:ident($($part:ident),*) -> $ty:ident;)*) => {
        callable! {$(
            [] ($($part,)*) => $ty, [($($part),*) -> $ty]:
                glam::$function => Target::Constructor(<$ty as Described>::__nominal().into(), 0);
        )*}
    };
}

constructors! {
    vec2(f32, f32) -> Vec2; vec3(f32, f32, f32) -> Vec3; vec4(f32, f32, f32, f32) -> Vec4;
    dvec2(f64, f64) -> DVec2; dvec3(f64, f64, f64) -> DVec3;
    ivec2(i32, i32) -> IVec2; ivec3(i32, i32, i32) -> IVec3;
    uvec2(u32, u32) -> UVec2; uvec3(u32, u32, u32) -> UVec3;
    quat(f32, f32, f32, f32) -> Quat;
}
