//! The types of half, num-complex and glam, against those crates on the host.

use crate::every_device;
use crate::support::on;
use glam::{DVec3, IVec2, IVec3, Mat3, Mat4, Quat, UVec2, UVec3, Vec2, Vec3, Vec4, vec3};
use half::{bf16, f16};
use kernite::prelude::*;
use num_complex::Complex;
use std::ops::{Add, Mul};

/// Both types have the same methods. Each bit pattern meets another, and each rounding boundary.
macro_rules! halves {
    ($($test:ident: $half:ident)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn all(bits: u16) -> [$half; 12] {
                let [a, b, next] = [bits, bits.wrapping_mul(40_503).swap_bytes(), bits + 1].map($half::from_bits);
                let tie = (a.to_f32() / 2.0 + f32::from(next) / 2.0).to_bits();
                let [below, at, above] = [tie - 1, tie, tie + 1].map(|it| $half::from_f32(f32::from_bits(it)));
                let order = u8::from(a < b) + 2 * u8::from(a >= b) + 4 * u8::from(a == -a);
                let mut total = $half::from(bits as i8) + $half::from(order);
                total -= b.max($half::ONE);
                [below, at, above, a + b, a - b, a * b, a / b, a % b, -a, total, a.min(b), [a, b, a].iter().sum()]
            }

            #[kernel(struct All)]
            fn each(item: WorkItem, results: &mut [[$half; 12]]) {
                results[item.global_id(0)] = all(item.global_id(0) as u16);
            }

            let bits = |it: $half| if it.is_nan() { u16::MAX } else { it.to_bits() };
            for device in crate::support::devices() {
                let mut results = vec![[$half::ZERO; 12]; 1 << 16];
                on(&device).execute(&mut All { results: &mut results }, 1 << 16).unwrap();
                for (input, found) in (0..=u16::MAX).zip(results) {
                    assert_eq!(found.map(bits), all(input).map(bits), "{input:#x} on {device}");
                }
            }
        }
    )*};
}

halves!(every_f16_agrees_to_the_bit: f16 every_bf16_agrees_to_the_bit: bf16);

/// A number in (-4, 4) that is not 0.
#[kernel]
fn sample(data: &[u32], at: usize) -> f32 {
    (data[at % 40].wrapping_add(at as u32).wrapping_mul(0x9E37_79B9) >> 12) as f32 / 131_072.0
        - 3.999_996
}

#[kernel]
fn point(data: &[u32], at: usize) -> Vec3 {
    vec3(sample(data, at), sample(data, at + 11), sample(data, at + 23))
}

/// Its bounds name only std's traits.
#[kernel]
fn euler<V: Copy + Add<Output = V> + Mul<f32, Output = V> + Mul<Output = V>>(y: V) -> V {
    y + y * y * 0.1
}

#[test]
fn complex_algebra_agrees_to_the_bit() {
    agree!(|i, data| -> [Complex<f32>; 10] {
        let [z, w] = [0, 5].map(|k| Complex::new(sample(data, i + k), sample(data, i + k + 1)));
        let mut total: Complex<f32> = z.norm_sqr().into();
        total *= w;
        total /= &z;
        total -= 1.0;
        total += Complex { im: 0.5, ..z };
        let all = [z, w, Complex::i()];
        [
            z - w,
            -z.conj(),
            z.inv(),
            2.0 * z + 1.0,
            1.0 - z / w.im,
            3.0 / z,
            total,
            euler(z),
            all.iter().sum(),
            all.into_iter().product(),
        ]
    });
}

#[test]
fn vectors_and_small_matrices_agree_to_the_bit() {
    agree!(|i, data| -> [Vec3; 14] {
        let (a, b) = (point(data, i), point(data, i + 7));
        let mut frame = Mat3::from_cols(a, b, a.cross(b));
        frame *= frame.transpose() * 0.5 - Mat3::from_diagonal(b);
        let mut flat = a.truncate().rotate(Vec2::from([b.y, 2.0])).perp() - Vec2::ONE;
        flat[i % 2] += flat.length() + flat.perp_dot(Vec2::Y);
        [
            a * b - b / 3.0 + 1.0 / a,
            a.normalize() * a.dot(b) + a.project_onto(b),
            a.lerp(b, 0.3).midpoint(b).clamp_length_max(2.0),
            a.min(b).abs() - a.max(Vec3::ZERO).floor() + a.clamp(-Vec3::ONE, Vec3::ONE).signum(),
            a.reflect(b.normalize()) + a.fract_gl().copysign(b),
            a.normalize().refract(b.normalize(), 1.3),
            flat.extend(a.distance(b)).with_y(a[i % 3]),
            Vec3::splat(a.max_element() + b.element_product()),
            (a * (i % 2) as f32).normalize_or_zero(),
            frame * b,
            frame.inverse().row(i % 3) * frame.determinant(),
            Mat3::from_quat(Quat::from_xyzw(0.5, 0.5, -0.5, 0.5)) * a,
            [a, b, euler(a)].iter().sum(),
            Vec3::from((
                u8::from(a == b).into(),
                u8::from(a.abs_diff_eq(b, 4.0)).into(),
                a.to_array()[2],
            )),
        ]
    });
}

#[test]
fn vectors_of_other_numbers_agree_to_the_bit() {
    agree!(|i, data| -> [UVec3; 4] {
        let cell = (point(data, i) * 50.0).as_ivec3();
        let flat = cell.truncate() * IVec2::new(3, -5) / 2;
        let wrapped =
            (flat.abs().as_uvec2() % UVec2::new(7, 11)).extend(cell.length_squared() as u32);
        let precise = (cell.as_dvec3().normalize().cross(DVec3::Z) * 1e9).abs();
        [
            wrapped,
            cell.cross(IVec3::X + cell.signum()).as_uvec3(),
            !(wrapped << 2_u32) & 255,
            precise.as_uvec3(),
        ]
    });
}

#[test]
fn types_in_simd_registers_and_functions_of_angles_agree_within_rounding() {
    #[kernel]
    fn all(axis: Vec3, turn: Quat, matrix: Mat4) -> [Vec4; 8] {
        let (v, z) = (axis.extend(1.0), Complex::new(axis.x, turn.w));
        let (spun, (size, angle)) =
            (Quat::from_axis_angle(axis, 0.7) * turn.inverse(), z.exp().to_polar());
        let w = Complex::from_polar(size, angle).ln() * Complex::cis(axis.y);
        [
            matrix.transform_point3(axis).extend(spun.normalize().dot(turn)),
            matrix.transpose() * v + matrix.row(1),
            (Mat4::from_translation(axis) * matrix * Mat4::from_scale(axis)).w_axis,
            (spun * axis).extend(v.dot(Vec4::new(v.w, v.z, v.y, v.x))),
            Mat4::from_axis_angle(axis, 2.0) * Mat4::from_rotation_y(0.3) * v,
            (Mat3::from_rotation_x(1.0) * Mat3::from_rotation_z(2.0) * axis).extend(w.re + w.im),
            Mat4::from_rotation_translation(Quat::from_rotation_z(1.0), axis)
                .project_point3(axis)
                .extend(0.0),
            v.normalize().lerp(Vec4::W, 0.25),
        ]
    }

    #[kernel(struct All)]
    fn each(item: WorkItem, matrix: Mat4, poses: &[Quat], results: &mut [[Vec4; 8]]) {
        let turn = poses[item.global_id(0)];
        results[item.global_id(0)] = all(turn.xyz().normalize(), turn, matrix);
    }

    let data = crate::words();
    let poses =
        Vec::from_iter((0..20).map(|i| Quat::from_vec4(point(&data, i).extend(1.0)).normalize()));
    let matrix = Mat4::from_rotation_translation(poses[3], Vec3::ONE);
    for device in every_device() {
        let mut results = [[Vec4::ZERO; 8]; 20];
        on(&device).execute(&mut All { matrix, poses: &poses, results: &mut results }, 20).unwrap();
        for (&turn, found) in poses.iter().zip(results) {
            let expected = all(turn.xyz().normalize(), turn, matrix);
            let are_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff_eq(b, 1e-4));
            assert!(are_near, "{found:?} is not {expected:?} on {device}");
        }
    }
}
