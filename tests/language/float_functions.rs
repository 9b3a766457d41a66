//! The float functions of a CUDA device are the CPU's, also where the CPU hands an operand to Rust.

use crate::support::{cuda, on};
use kernite::Float;
use kernite::prelude::*;

const FUNCTIONS: usize = 24;

#[kernel(struct Functions)]
fn functions<T: Float>(item: WorkItem, operands: &[[T; 2]], results: &mut [[T; FUNCTIONS]]) {
    let [x, y] = operands[item.global_id(0)];
    results[item.global_id(0)] = [
        x % y,
        x.exp(),
        x.exp2(),
        x.exp_m1(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.ln_1p(),
        x.cbrt(),
        x.sin(),
        x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.asinh(),
        x.acosh(),
        x.atanh(),
        x.powf(y),
        x.atan2(y),
        x.hypot(y),
    ];
}

/// `bits` gives those of a float and `float` takes them, in the high end of a `u64`.
fn compare<T: Float>(bits: fn(T) -> u64, float: fn(u64) -> T) {
    let Some(device) = cuda() else { return };
    let edges = [
        0.0,
        0.5,
        1.0,
        2.0,
        3.0,
        88.7,
        103.0,
        1e22,
        3e38,
        1e-44,
        1e-320,
        1.7e308,
        f64::INFINITY,
        f64::NAN,
    ];
    let edges =
        Vec::from_iter(edges.into_iter().flat_map(|x| [x, -x]).map(kernite::Number::cast::<T>));
    let mut operands =
        Vec::from_iter(edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])));
    let cases = std::env::var("KERNITE_FLOAT_CASES").map_or(400, |cases| cases.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..cases {
        operands.push(
            [0; 2].map(|_| float(random.u64(..))).map(|x| if x.is_nan() { T::ONE } else { x }),
        );
        operands.push([220.0, 8.0].map(|span| kernite::Number::cast((random.f64() - 0.5) * span)));
    }
    let results = |device: &Device| {
        let mut results = vec![[T::ZERO; FUNCTIONS]; operands.len()];
        on(device)
            .execute(&mut Functions { operands: &operands, results: &mut results }, operands.len())
            .unwrap();
        results
    };
    for ((got, expected), operands) in
        results(&device).iter().zip(results(&Device::cpu())).zip(&operands)
    {
        for (function, (&got, expected)) in got.iter().zip(expected).enumerate() {
            let ulps = bits(got).abs_diff(bits(expected)) >> (64 - 8 * size_of::<T>());
            let is_near =
                ulps <= if function == 0 { 0 } else { 3 } || got.is_nan() && expected.is_nan();
            assert!(is_near, "function {function} of {operands:?} is {got:?}, not {expected:?}");
        }
    }
}

#[test]
fn of_f32() {
    compare::<f32>(|x| u64::from(x.to_bits()) << 32, |bits| f32::from_bits((bits >> 32) as u32));
}

#[test]
fn of_f64() {
    compare::<f64>(f64::to_bits, f64::from_bits);
}

/// It is the `f64` that is nearest to a multiple of pi/2, and some C libraries miss it.
#[test]
fn the_hardest_angle_is_reduced() {
    let Some(device) = cuda() else { return };
    let (operands, mut results) =
        (&[[6381956970095103.0 * 2_f64.powi(797); 2]], [[0.0; FUNCTIONS]]);
    on(&device).execute(&mut Functions { operands, results: &mut results }, 1).unwrap();
    assert_eq!(results[0][10], -4.687165924254628e-19);
}
