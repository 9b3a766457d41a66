//! Every device gives the bits that the same expression gives on the host in a release build.

use crate::support::{devices, is_refused, on};
use kernite::prelude::*;
use std::fmt::Debug;

/// Equal bits, except that all NaNs are alike.
fn same<T: PartialEq + Debug>(a: T, b: T) -> bool {
    format!("{a:?}") == format!("{b:?}")
}

fn pairs<T: Copy>(values: &[T]) -> (Vec<T>, Vec<T>) {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip()
}

macro_rules! first {
    ($first:expr $(, $rest:expr)?) => {
        $first
    };
}

/// Compares each `{ expression }` on every device with the host's value. One that may overflow
/// spells out its value as `=> { ... }`, so that the file also passes with overflow checks on.
macro_rules! check {
    ($inputs:expr, |$a:ident, $b:ident: $t:ident| -> $r:ident,
     $({ $($e:tt)* } $(=> $host:block)?),+ $(,)?) => {{
        #[derive(KernelArgs)]
        struct Table<'a> {
            left: &'a [$t],
            right: &'a [$t],
            out: &'a mut [$r],
        }
        #[kernel]
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::neg_multiply)]
        impl Kernel for Table<'_> {
            fn run(&mut self, item: WorkItem) {
                let i = item.global_id(0);
                let $a = self.left[i];
                let $b = self.right[i];
                let mut row = 0;
                $(
                    row += 1;
                    self.out[(row - 1) * self.left.len() + i] = $($e)*;
                )+
            }
        }
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::neg_multiply)]
        let rows: &[(&str, fn($t, $t) -> $r)] =
            &[$((stringify!($($e)*), |$a, $b| first!($($host,)? $($e)*))),+];
        let overflows = cfg!(debug_assertions) && !concat!("" $($(, stringify!($host))?)+).is_empty();
        let (left, right): (Vec<$t>, Vec<$t>) = $inputs;
        for device in devices().iter().filter(|d| !(overflows && **d == Device::sequential())) {
            let mut out = vec![<$r>::default(); rows.len() * left.len()];
            let mut kernel = Table { left: &left, right: &right, out: &mut out };
            if is_refused(device, on(device).execute(&mut kernel, left.len())) {
                continue;
            }
            for ((text, host), row) in rows.iter().zip(out.chunks(left.len())) {
                for ((&a, &b), &got) in left.iter().zip(&right).zip(row) {
                    let want = host(a, b);
                    assert!(
                        (got == want && got != <$r>::default()) || same(got, want),
                        "{device}: `{text}` of {a:?} and {b:?} is {got:?}, not {want:?}"
                    );
                }
            }
        }
    }};
}

macro_rules! integer_tests {
    ($($name:ident: $t:ident),+) => {$(
        mod $name {
            use super::*;

            fn edges() -> (Vec<$t>, Vec<$t>) {
                let small = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 100, -1, -2, -7, -64];
                let large = [0xff80, 0x0100_0001, 0x8000_0001, 0x0020_0000_2000_0001_i64];
                let limits = [$t::MIN, $t::MIN + 1, $t::MAX / 2, $t::MAX / 2 + 1, $t::MAX - 1, $t::MAX];
                let values = small.iter().chain(&large).map(|&v| v as $t);
                pairs(&Vec::from_iter(values.chain(limits)))
            }

            #[test]
            fn operators_and_shifts_wrap() {
                check!(edges(), |a, b: $t| -> $t,
                    { a + b } => { a.wrapping_add(b) },
                    { a - b } => { a.wrapping_sub(b) },
                    { a * b } => { a.wrapping_mul(b) },
                    { (a + b) / 2 } => { a.wrapping_add(b) / 2 },
                    { (a * b) >> 3 } => { a.wrapping_mul(b) >> 3 },
                    { (a + b > a) as $t } => { (a.wrapping_add(b) > a) as $t },
                    { a << b } => { a.wrapping_shl(b as u32) },
                    { a >> b } => { a.wrapping_shr(b as u32) },
                );
            }

            #[test]
            fn division_comparisons_and_methods_match_the_host() {
                check!(edges(), |a, b: $t| -> $t,
                    { if b == 0 || (a == $t::MIN && b == !0) { 0 } else { a / b } },
                    { if b == 0 || (a == $t::MIN && b == !0) { 0 } else { a % b } },
                    { (a & b) ^ (!a | 5) }, { !a >> 1 }, { (a << 4) >> 4 },
                    { (a < b) as $t }, { (a >= b) as $t }, { a.min(b) }, { a.max(b) },
                    { a.wrapping_add(b) / 3 }, { a.wrapping_mul(b) }, { a.wrapping_neg() },
                    { a.saturating_add(b) }, { a.saturating_sub(b) }, { a.saturating_mul(b) },
                    { a.rotate_left(b as u32) }, { a.rotate_right(b as u32) },
                    { a.count_ones() as $t }, { a.leading_zeros() as $t }, { a.trailing_zeros() as $t },
                );
            }

            #[test]
            fn a_negation_wraps_before_it_is_widened_or_compared() {
                check!(edges(), |a, b: $t| -> i64,
                    { a.wrapping_neg() as i64 }, { a.wrapping_mul(!0) as i64 },
                    { (!a).wrapping_add(1) as i64 }, { (0 as $t).wrapping_sub(a) as i64 },
                    { (a as i64).wrapping_neg() as $t as i64 }, { (a as i64).wrapping_abs() as $t as i64 },
                    { (a as i16).wrapping_abs() as i64 }, { (a as i16).wrapping_neg().saturating_abs() as i64 },
                    { (0 as $t).saturating_sub(a) as i64 }, { (a.wrapping_neg() as f32) as i64 },
                    { (a.wrapping_neg() > b) as i64 }, { (a.wrapping_neg() == b.wrapping_sub(1)) as i64 },
                    { (a.wrapping_neg() >> 3) as i64 }, { (a.wrapping_neg() / 3) as i64 },
                );
            }

            #[test]
            fn casts_truncate_extend_and_round() {
                check!(edges(), |a, b: $t| -> u64,
                    { a as i8 as u64 }, { a as i16 as u64 }, { a as i32 as u64 }, { a as isize as u64 },
                    { a as u8 as u64 }, { a as u16 as u64 }, { a as u32 as u64 }, { a as usize as u64 },
                    { (a as f32).to_bits() as u64 }, { (a as f64).to_bits() },
                );
            }
        }
    )+};
}

integer_tests!(of_i8: i8, of_i16: i16, of_i32: i32, of_i64: i64, of_isize: isize);
integer_tests!(of_u8: u8, of_u16: u16, of_u32: u32, of_u64: u64, of_usize: usize);

macro_rules! float_tests {
    ($($name:ident: $t:ident),+) => {$(
        mod $name {
            use super::*;

            fn edges() -> (Vec<$t>, Vec<$t>) {
                let below_half = (0.5 as $t).next_down();
                let last_odd = 1.0 / $t::EPSILON + 1.0;
                let positive = [
                    0.0, 0.1, below_half, 0.5, 1.0, 1.0 + $t::EPSILON, 1.5, 2.0, 2.5, 3.0, 127.5,
                    255.5, 65536.0, last_odd, 2147483648.0, 4294967296.0, i64::MAX as $t,
                    u64::MAX as $t, 1e20, $t::MIN_POSITIVE, $t::MAX, $t::INFINITY,
                ];
                pairs(&Vec::from_iter(positive.iter().flat_map(|&v| [v, -v]).chain([$t::NAN])))
            }

            #[test]
            fn operators_match_the_host() {
                check!(edges(), |a, b: $t| -> $t,
                    { a + b }, { a - b }, { a * b }, { a / b }, { -a }, { a + 0.0 }, { a * 0.0 },
                    { a / 3.0 }, { a * 0.1 }, { (a + b) - b }, { a.sqrt() }, { a.abs() }, { a.copysign(b) },
                );
            }

            #[test]
            fn remainders_are_exact() {
                check!(edges(), |a, b: $t| -> $t, { a % b });
            }

            #[test]
            fn rounding_matches_the_host() {
                check!(edges(), |a, b: $t| -> $t, { a.round() }, { a.floor() }, { a.ceil() }, { a.trunc() });
            }

            #[test]
            fn min_and_max_pass_over_nan() {
                // Adding zero hides which zero was picked.
                check!(edges(), |a, b: $t| -> $t, { a.min(b) + 0.0 }, { a.max(b) + 0.0 });
            }

            #[test]
            fn comparisons_with_nan_are_false() {
                check!(edges(), |a, b: $t| -> u8,
                    { (a < b) as u8 }, { (a >= b) as u8 }, { (a == b) as u8 }, { (a != b) as u8 },
                    { if a <= b { 1 } else { 2 } },
                );
            }

            #[test]
            fn casts_saturate() {
                check!(edges(), |a, b: $t| -> u64,
                    { a as i8 as u64 }, { a as i16 as u64 }, { a as i32 as u64 }, { a as i64 as u64 },
                    { a as u8 as u64 }, { a as u16 as u64 }, { a as u32 as u64 }, { a as u64 },
                    { a as isize as u64 }, { a as usize as u64 },
                );
                check!(edges(), |a, b: $t| -> f64, { a as f32 as f64 }, { a as f64 * 0.1 });
            }

            #[test]
            fn only_mul_add_fuses() {
                // The square of `a` is `-b` plus a term that is lost when the product is rounded.
                let tiny = (0.5 as $t).powi($t::MANTISSA_DIGITS.div_ceil(2) as i32);
                let (a, b) = (1.0 + tiny, -(1.0 + 2.0 * tiny));
                assert_eq!((a * a + b, a.mul_add(a, b)), (0.0, tiny * tiny));
                check!((vec![a; 33], vec![b; 33]), |a, b: $t| -> $t,
                    { a * a + b }, { b + a * a }, { -b - a * a },
                );
                let (mut left, mut right) = edges();
                left.push(a);
                right.push(b);
                check!((left, right), |a, b: $t| -> $t, { a.mul_add(a, b) });
            }

            #[test]
            fn division_and_square_roots_are_correctly_rounded() {
                let mut state = 1_u64;
                let mut draw = || {
                    state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                    (state >> 8) as $t * 1e-12
                };
                let inputs = (0..100_000).map(|_| (draw(), draw())).unzip();
                check!(inputs, |a, b: $t| -> $t, { a / b }, { a.sqrt() }, { 1.0 / b.sqrt() });
            }
        }
    )+};
}

float_tests!(of_f32: f32, of_f64: f64);

#[test]
fn a_negation_in_nested_extremes_keeps_its_sign() {
    check!(pairs(&[0, 1, -1, 7, -9, 100, -100]), |a, b: i32| -> i32,
        { a.max(-b).max(3 - a) }, { (a + 1).min(-b).min(b + 5) }, { a.abs().max(b) },
        { (a * -1).max(b).max(b * b - 50) }, { (if a < -b { -b } else { a }).max(b - 7) },
        { (0..a & 3).fold(b - 200, |best, k| best.max(k - a).max(k - b)) },
    );
}

#[test]
fn a_widened_product_keeps_its_high_bits() {
    let values = [0, 1, -1, 100, 46_341, i32::MIN, i32::MAX];
    check!(pairs(&values), |a, b: i32| -> i64,
        { (a as i64) * 100 }, { a as i64 * b as i64 }, { i64::from(a) << 32 },
        { ((a as u32 as u64 * b as u32 as u64) >> 32) as i64 },
    );
}

#[test]
fn negating_the_least_integer_wraps() {
    check!(pairs(&[i8::MIN, -1, 0, i8::MAX]), |a, b: i8| -> i8, { -a / 2 } => { a.wrapping_neg() / 2 });
    check!(pairs(&[i32::MIN, -1, 0, i32::MAX]), |a, b: i32| -> bool, { -a < 0 } => { a.wrapping_neg() < 0 });
}

#[test]
fn names_that_opencl_reserves_are_ordinary_names() {
    #[derive(KernelArgs)]
    struct Reserved<'a> {
        global: &'a [i32],
        constant: i32,
        float: f32,
        kernel: &'a mut [i32],
    }
    #[kernel]
    impl Kernel for Reserved<'_> {
        fn run(&mut self, local: WorkItem) {
            let get_global_id = local.global_id(0);
            let int = self.global[get_global_id];
            let half = self.float / 2.0;
            let sqrt = half.sqrt();
            let mut private = self.constant;
            for switch in 0..3 {
                let uint4 = switch * int;
                private += uint4;
            }
            let r#struct = private.max(int);
            let größe = r#struct + sqrt as i32;
            self.kernel[get_global_id] = größe;
        }
    }
    for device in devices() {
        let mut out = [0; 3];
        on(&device)
            .execute(
                &mut Reserved { global: &[1, 2, 3], constant: 10, float: 32.0, kernel: &mut out },
                3,
            )
            .unwrap();
        assert_eq!(out, [17, 20, 23], "{device}");
    }
}
