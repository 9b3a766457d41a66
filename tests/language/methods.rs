//! The numeric methods that `arithmetic` and the random kernels leave out.

use crate::every_device;
use crate::support::{is_refused, on};
use kernite::prelude::*;
use kernite::{Float, Number};

macro_rules! integers {
    ($($name:ident: $signed:ident, $unsigned:ident;)*) => {$(
        #[test]
        fn $name() {
            agree!(|i, data| -> [[i64; 16]; 2] {
                let wide = (data[i] as u64) << (i % 3 * 16) | (data[i + 1] as u64) >> 30;
                let (x, y) = (if i == 3 { $signed::MIN } else { wide as $signed }, data[i + 2] as $signed >> (i % 9));
                let (u, v, n) = (x as $unsigned, y as $unsigned, i as u32 % 11);
                let signed = [
                    x.wrapping_div(y | 1), x.checked_neg().unwrap_or(1), x.checked_abs().unwrap_or(2), x.saturating_neg(),
                    x.checked_pow(n).unwrap_or(3), x.wrapping_pow(n), x.checked_shl(n * 7).unwrap_or(4), x.wrapping_shr(n * 7),
                    x.overflowing_mul(y).1 as $signed + 2 * x.overflowing_add(y).1 as $signed + 4 * x.overflowing_sub(y).1 as $signed,
                    x.checked_div_euclid(y).unwrap_or(5), x.wrapping_rem_euclid(-1), x.wrapping_add_unsigned(v).wrapping_sub_unsigned(u),
                    x.is_negative() as $signed - y.is_positive() as $signed, x.clamp(-5, 9), x.wrapping_abs().max(0).isqrt(),
                    $signed::from_be_bytes(x.to_le_bytes()) ^ x.to_be() ^ $signed::from_le_bytes(y.to_be_bytes()),
                ];
                let unsigned = [
                    x.unsigned_abs(), x.cast_unsigned().cast_signed() as $unsigned, u.wrapping_add_signed(y), u.saturating_add_signed(y),
                    u.checked_add_signed(y).unwrap_or(1), u.checked_neg().unwrap_or(2), u.checked_ilog2().unwrap_or(99) as $unsigned,
                    (u | 1).ilog2() as $unsigned, (u | 1).ilog10() as $unsigned, u.is_multiple_of(v) as $unsigned,
                    u.is_power_of_two() as $unsigned, u.checked_next_power_of_two().unwrap_or(3), u.count_zeros() as $unsigned,
                    u.leading_ones() as $unsigned, u.div_ceil(v | 1), u.checked_rem(v).unwrap_or($unsigned::default()),
                ];
                let mut rows = [[0; 16]; 2];
                for k in 0..16 {
                    (rows[0][k], rows[1][k]) = (signed[k] as i64, unsigned[k] as i64);
                }
                rows
            });
        }
    )*};
}

integers! {
    of_8_bits: i8, u8;
    of_32_bits: i32, u32;
    of_64_bits: i64, u64;
}

#[test]
fn float_methods_with_exact_results() {
    const ODD: [f32; 6] = [0.0, -0.0, f32::NAN, f32::INFINITY, 1e-40, -2.5];
    agree!(|i, data| -> [f32; 9] {
        let x = if i < ODD.len() { ODD[i] } else { data[i] as i32 as f32 / 1e3 };
        let classes = x.is_finite() as u8
            + 2 * x.is_infinite() as u8
            + 4 * x.is_normal() as u8
            + 8 * x.is_nan() as u8;
        let sign = x.is_sign_positive() || x.is_nan();
        [
            x.powi(i as i32 % 7 - 3),
            x.to_degrees(),
            x.to_radians(),
            x.rem_euclid(-1.5),
            x.div_euclid(-1.5),
            f32::from(classes),
            f32::from(sign),
            f32::from_bits(data[i] >> 2),
            f64::from(x).to_degrees().recip() as f32,
        ]
    });
}

const FUNCTIONS: usize = 24;

#[kernel]
fn transcendentals<T: Float>(x: T) -> [T; FUNCTIONS] {
    let (small, large) = (x / (x + T::ONE), x + 1.5.cast::<T>());
    [
        x.exp(),
        x.exp2(),
        x.exp_m1(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.ln_1p(),
        x.log(large),
        x.cbrt(),
        x.sin_cos().0,
        x.cos(),
        x.tan(),
        small.asin(),
        small.acos(),
        x.atan(),
        x.atan2(-large),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.asinh(),
        large.acosh(),
        (small / large).atanh(),
        x.powf(small),
        x.hypot(large),
    ]
}

#[derive(KernelArgs)]
struct Transcendentals<T: Float>(Vec<T>, Vec<[T; FUNCTIONS]>);

#[kernel]
impl<T: Float> Kernel for Transcendentals<T> {
    fn run(&mut self, item: WorkItem) {
        self.1[item.global_id(0)] = transcendentals(self.0[item.global_id(0)]);
    }
}

/// OpenCL's loosest bound among them is that of `pow`, 16 ulp.
fn check_transcendentals<T: Float>() {
    let inputs: Vec<T> = (1..200).map(|i| (0.001 * f64::from(i * i)).cast()).collect();
    for device in every_device() {
        let mut kernel = Transcendentals(inputs.clone(), vec![[T::ZERO; FUNCTIONS]; inputs.len()]);
        if is_refused(&device, on(&device).execute(&mut kernel, inputs.len())) {
            continue;
        }
        for (&x, results) in inputs.iter().zip(kernel.1) {
            for (function, (got, exact)) in results.into_iter().zip(transcendentals(x)).enumerate()
            {
                let bound = 16.cast::<T>() * T::EPSILON * exact.abs();
                assert!(
                    (got - exact).abs() <= bound,
                    "function {function} of {x} is {got}, not {exact}, on {device}"
                );
            }
        }
    }
}

#[test]
fn other_float_functions_are_within_opencls_bounds() {
    check_transcendentals::<f32>();
    check_transcendentals::<f64>();
}
