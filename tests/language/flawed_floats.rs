//! On a device that is told to flush, and is trusted with no quotient, `f32`s keep Rust's bits.

use crate::support::{on, opencl};
use kernite::prelude::*;

const RESULTS: usize = 20;

#[kernel(struct Operations)]
fn operations(item: WorkItem, operands: &[[f32; 3]], results: &mut [[f32; RESULTS]]) {
    let ([a, b, c], own) = (operands[item.global_id(0)], &mut results[item.global_id(0)]);
    // Each store ends a stretch, so no operation is saved by the test of another.
    own[0] = a + b;
    own[1] = a - b;
    own[2] = a * b;
    own[3] = a / b;
    own[4] = a % b;
    own[5] = a.sqrt();
    own[6] = a.mul_add(b, c);
    own[7] = a * b + c;
    own[8] = (-a).copysign(b);
    own[9] = a.abs();
    own[10] = a.floor() + 2.0 * b.ceil() + 4.0 * c.round();
    own[11] =
        (u8::from(a < b) + 2 * u8::from(a <= c) + 4 * u8::from(b == c) + 8 * u8::from(a > 0.0))
            .into();
    // Which of two zeroes is the less is not specified.
    own[12] = if a == b { 1.0 } else { a.min(b) };
    own[13] = if a == c { 1.0 } else { a.max(c) };
    own[14] = a + 0.0;
    own[15] = a * 1e-30 * 3.0 + 1e-42;
    own[16] = (a - b) * (a + c) - c * c;
    own[17] = (0..item.global_id(0) % 9).fold(0.0, |sum, _| sum * a + b);
    own[18] = (0..item.global_id(0) % 5).fold(c, |sum, k| (k as f32).mul_add(a, sum) * 0.75);
    let (mut left, mut rounds) = (a.abs().min(1e-20), 0);
    while left > 0.0 {
        (left, rounds) = (left * 0.125, rounds + 1);
    }
    own[19] = rounds as f32;
}

#[kernel(struct Casts)]
fn casts(item: WorkItem, operands: &[[f32; 3]], results: &mut [[f32; RESULTS]]) {
    let [a, b, _] = operands[item.global_id(0)];
    results[item.global_id(0)][0] = (f64::from(a) * f64::from(b)) as f32;
}

/// Numbers of any size, but most where some operation underflows, and some that nearly cancel.
fn operands(random: &mut fastrand::Rng) -> [f32; 3] {
    let mut number = || {
        let biased = match random.u8(..8) {
            0 => {
                return random
                    .choice([0.0, -0.0, 1.0, f32::INFINITY, f32::NAN, f32::MIN_POSITIVE, -f32::MAX])
                    .unwrap();
            }
            1 => 0,
            2 => random.u32(..30),
            3 => random.u32(45..95),
            4 | 5 => random.u32(120..135),
            _ => random.u32(..255),
        };
        let fraction = random.u32(..1 << 23) >> random.choice([0, 0, 0, 12, 21]).unwrap();
        f32::from_bits(random.u32(..2) << 31 | biased << 23 | fraction)
    };
    let [a, b, c] = [number(), number(), number()];
    let near = |x: f32| f32::from_bits(x.to_bits() ^ (c.to_bits() & 3));
    [[a, b, c], [a, b, c], [a, near(a), near(-a)], [a, b, near(-a * b)]][random.usize(..4)]
}

fn compare(devices: &[Device], run: impl Fn(&Executor, &[[f32; 3]], &mut [[f32; RESULTS]])) {
    let cases = std::env::var("KERNITE_FLOAT_CASES").map_or(40_000, |cases| cases.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(5);
    let operands = Vec::from_iter((0..cases).map(|_| operands(&mut random)));
    let results = |device: &Device| {
        let mut results = vec![[0.0; RESULTS]; cases];
        run(&on(device), &operands, &mut results);
        results
    };
    let expected = results(&Device::cpu());
    for (number, device) in devices.iter().enumerate() {
        for ((got, expected), operands) in results(device).iter().zip(&expected).zip(&operands) {
            let differs = |&at: &usize| {
                got[at].to_bits() != expected[at].to_bits()
                    && !(got[at].is_nan() && expected[at].is_nan())
            };
            let wrong =
                Vec::from_iter((0..RESULTS).filter(differs).map(|at| (at, got[at], expected[at])));
            assert!(wrong.is_empty(), "{wrong:?} of {operands:?} on device {number}");
        }
    }
}

#[test]
fn every_operation_is_mended() {
    let Some(device) = opencl() else { return };
    let flaws = [(true, true), (true, false), (false, true)];
    let devices = flaws.map(|(flushes, is_loose)| device.__with_flaws(flushes, is_loose).unwrap());
    compare(&devices, |executor, operands, results| {
        executor.execute(&mut Operations { operands, results }, operands.len()).unwrap();
    });
}

#[test]
fn casts_to_and_from_f64_are_mended() {
    let Some(device) = opencl().filter(|device| device.limits().f64) else { return };
    compare(&[device.__with_flaws(true, true).unwrap()], |executor, operands, results| {
        executor.execute(&mut Casts { operands, results }, operands.len()).unwrap();
    });
}

#[test]
fn the_device_does_flush_what_is_not_mended() {
    #[kernel(struct Halve, relaxed_math)]
    fn halve(_: WorkItem, x: &mut f32) {
        *x *= 0.5;
    }
    let Some(device) =
        opencl().filter(|it| it.__lowering().is_some_and(|it| it.for_pocl || it.has_ptx))
    else {
        return;
    };
    let mut x = f32::MIN_POSITIVE;
    on(&device).execute(&mut Halve { x: &mut x }, 1).unwrap();
    assert_eq!(x.to_bits(), 0);
}
