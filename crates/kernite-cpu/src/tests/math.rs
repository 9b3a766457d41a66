//! The transcendental functions keep within OpenCL's bounds.

use super::*;
use kernite_ir::{Math, Unary, evaluate};

fn arguments(ty: Scalar) -> Vec<u64> {
    let mut random = Random(7);
    let specials = [0.0, 1.0, 8.0, 1e3, 88.7, 103.9, 709.7, 745.0, 1e-44, 5e-324, f64::INFINITY];
    let mut numbers: Vec<f64> = specials.into_iter().flat_map(|x| [x, -x]).collect();
    for _ in 0..tries(2000) {
        let mut centred = || random.next() as i64 as f64 / i64::MAX as f64;
        let quadrant = (centred() * 6e4).round() * std::f64::consts::FRAC_PI_2;
        numbers.extend([1.0 + centred() / 2.0, centred() * 4.0, centred() * 110.0, quadrant]);
        numbers.extend([centred() * 800.0, centred() * 2e5, centred() * 2e9]);
    }
    let typed = numbers.iter().map(|x| evaluate::cast(Scalar::F64, ty, x.to_bits()));
    typed.chain((0..tries(6000)).map(|_| ty.wrap(random.next()))).collect()
}

/// The error in units of the last place. For an `f64`, `exact` is itself rounded.
fn error(ty: Scalar, got: f64, exact: f64) -> f64 {
    let (rounded, ulp) = match ty {
        Scalar::F32 => {
            let size = exact.abs() as f32;
            (f64::from(exact as f32), f64::from(size.next_up() - size))
        }
        _ => (exact, exact.abs().next_up() - exact.abs()),
    };
    match got.to_bits() == rounded.to_bits() || got.is_nan() && exact.is_nan() {
        true => 0.0,
        false if exact == 0.0 && got.is_sign_negative() != exact.is_sign_negative() => f64::NAN,
        false => (got - exact).abs() / ulp,
    }
}

#[test]
fn functions_keep_within_their_ulp_bounds() {
    use Math::*;
    let bounds = [(Exp, 3), (Exp2, 3), (Ln, 3), (Log2, 3), (Log10, 3), (Sin, 4), (Cos, 4)];
    for (function, bound) in bounds.into_iter().chain([(Tanh, 5), (Atan, 5)]) {
        for ty in [Scalar::F32, Scalar::F64] {
            let (mut b, memories) = begin(&[ty]);
            let index = id(&mut b, Id::Global(0));
            let x = load(&mut b, memories[0], index);
            let y = b.unary(Unary::Math(function), x);
            b.store(Address { memory: memories[0], index }, y);
            let data = vec![arguments(ty)];
            for (name, kernel) in kernels(b.finish()) {
                let results = run(&kernel, [data[0].len(), 1, 1], [1; 3], &data).unwrap();
                let mut worst = 0f64;
                for (&x, &got) in data[0].iter().zip(&results[0]) {
                    let (x, got) = (ty.float(x), ty.float(got));
                    let exact = evaluate::unary(Unary::Math(function), Scalar::F64, x.to_bits());
                    let error = error(ty, got, f64::from_bits(exact));
                    assert!(error <= bound.into(), "{function:?}({x:e}) {ty:?} on {name}: {error}");
                    worst = worst.max(error);
                }
                println!("{function:?} {ty:?} on {name}: {worst:.2} ulp");
            }
        }
    }
}
