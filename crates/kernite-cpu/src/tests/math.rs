//! The float functions keep within OpenCL's bounds, and give the same bits in every form of code.

use super::*;
use crate::testing::forms;
use Scalar::{F32, F64};
use kernite_ir::{Binary, Math, Unary};
use std::f64::consts::{FRAC_PI_2, LN_2};

#[derive(Clone, Copy, Debug)]
enum Function {
    One(Math),
    Two(Binary),
}

impl Function {
    /// OpenCL's, in units of the last place.
    fn bound(self) -> f64 {
        use Math::*;
        match self {
            Self::One(Cbrt | Ln1p) => 2.0,
            Self::One(Exp | Exp2 | ExpM1 | Ln | Log2 | Log10) => 3.0,
            Self::One(Sin | Cos | Asin | Acos | Sinh | Cosh | Asinh | Acosh) => 4.0,
            Self::One(Tan | Atan | Tanh | Atanh) => 5.0,
            Self::Two(Binary::Hypot) => 4.0,
            Self::Two(Binary::Atan2) => 6.0,
            // Not OpenCL's 16: a formula for powers that goes wrong does so gradually.
            Self::Two(Binary::Pow) => 2.0,
            Self::Two(_) => 0.0,
        }
    }

    /// What std gives for an `f64`, except where its formulas overflow or cancel.
    fn reference(self, [x, y]: [f64; 2]) -> f64 {
        use Math::*;
        match self {
            Self::One(Asinh) if x.abs() > 1e9 => (x.abs().ln() + LN_2).copysign(x),
            Self::One(Acosh) if x > 1e9 => x.ln() + LN_2,
            Self::One(Acosh) if x > 1.0 => (x - 1.0 + x.mul_add(x, -1.0).sqrt()).ln_1p(),
            Self::One(Atanh) => x.abs().atanh().copysign(x),
            Self::One(f) => F64.float(evaluate::unary(Unary::Math(f), F64, x.to_bits())),
            Self::Two(op) => F64.float(evaluate::binary(op, F64, x.to_bits(), y.to_bits())),
        }
    }

    /// The result of each case, on which all instruction sets and widths of gang must agree. There
    /// are none on a host without machine code.
    fn results(self, ty: Scalar, cases: &[[f64; 2]]) -> Vec<f64> {
        let (mut b, memories) = begin(&[ty; 2]);
        let index = id(&mut b, Id::Global(0));
        let [x, y] = [0, 1].map(|field| load(&mut b, memories[field], index));
        let result = match self {
            Self::One(function) => b.unary(Unary::Math(function), x),
            Self::Two(op) => b.binary(op, x, y),
        };
        b.store(Address { memory: memories[0], index }, result);
        let program = Arc::new(b.finish());
        let data = [0, 1].map(|i| cases.iter().map(|case| bits(ty, case[i])).collect()).to_vec();
        let launch = launch(&program, [cases.len(), 1, 1], [1; 3], &data);
        let bytes = |column: &Vec<u64>| {
            column.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.size())).collect()
        };
        let fields: Vec<_> = data.iter().map(bytes).collect();
        let forms = forms(&program, &launch);
        let floats = |output: &[u8]| -> Vec<f64> {
            output.chunks(ty.size()).map(|bytes| ty.float(ty.read(bytes))).collect()
        };
        let same = |(a, b): (f64, f64)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        let mut outputs = forms.iter().map(|form| (form, form.run(&fields).fields.swap_remove(0)));
        let Some((_, first)) = outputs.next() else { return Vec::new() };
        for (form, output) in outputs.filter(|(_, output)| *output != first) {
            let mut pairs = floats(&output).into_iter().zip(floats(&first));
            assert!(pairs.all(same), "{self:?} {ty:?} differs in {form}");
        }
        floats(&first)
    }

    fn check_errors(self, ty: Scalar, cases: &[[f64; 2]]) {
        let mut worst = 0f64;
        for (case, got) in cases.iter().zip(self.results(ty, cases)) {
            let case = case.map(|x| rounded(ty, x));
            let error = error(ty, got, self.reference(case));
            assert!(error <= self.bound(), "{self:?} {ty:?} of {case:?} is {got:e}: {error} ulp");
            worst = worst.max(error);
        }
        println!("{self:?} {ty:?}: {worst:.2} ulp in {} cases", cases.len());
    }

    /// Checks pairs of operands and a result.
    fn check_exact(self, ty: Scalar, cases: impl Iterator<Item = ([f64; 2], f64)>) {
        let (cases, expected): (Vec<_>, Vec<_>) = cases.unzip();
        for ((case, expected), got) in cases.iter().zip(expected).zip(self.results(ty, &cases)) {
            assert_eq!(got, rounded(ty, expected), "{self:?} {ty:?} of {case:?}");
        }
    }
}

fn bits(ty: Scalar, x: f64) -> u64 {
    evaluate::cast(F64, ty, x.to_bits())
}

fn rounded(ty: Scalar, x: f64) -> f64 {
    ty.float(bits(ty, x))
}

/// The error in units of the last place. For an `f64`, `exact` is itself rounded.
fn error(ty: Scalar, got: f64, exact: f64) -> f64 {
    let ulp = match ty {
        F32 => {
            let size = (exact.abs() as f32).min(f32::MAX.next_down());
            f64::from(size.next_up() - size)
        }
        _ => {
            let size = exact.abs().min(f64::MAX.next_down());
            size.next_up() - size
        }
    };
    match got.to_bits() == rounded(ty, exact).to_bits() || got.is_nan() && exact.is_nan() {
        true => 0.0,
        false if got.is_sign_negative() != exact.is_sign_negative() => f64::NAN,
        false => (got - exact).abs() / ulp,
    }
}

/// The edges of domains, of ranges and of the formulas' cases, with their neighbours.
fn specials(ty: Scalar) -> Vec<f64> {
    let plain = [0.0, 0.5, 1.0, 2.0, 3.0, 1e3, 8388609.0, 4503599627370497.0, f64::INFINITY];
    let overflows = [88.7, 89.4, 103.9, 709.7, 710.4, 745.0, 2e19, 1e154];
    let tiny = [1e-20, 1e-160, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE];
    let edges = plain.into_iter().chain(overflows).chain(tiny).map(|x| bits(ty, x));
    let near = edges.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]);
    // Above infinity lies a signalling NaN, of which not all libraries make the same.
    let quiet = near.map(|bits| ty.float(bits)).map(|x| if x.is_nan() { f64::NAN } else { x });
    quiet.flat_map(|x| [x, -x]).collect()
}

impl Random {
    /// Between -1 and 1.
    fn centred(&mut self) -> f64 {
        self.next() as i64 as f64 / i64::MAX as f64
    }

    /// Any number, with each exponent as likely as another.
    fn float(&mut self, ty: Scalar) -> f64 {
        Some(ty.float(ty.wrap(self.next()))).filter(|x| !x.is_nan()).unwrap_or(0.0)
    }

    fn small(&mut self) -> f64 {
        self.centred() * 0.5f64.powi(self.below(60) as i32)
    }
}

fn arguments(ty: Scalar) -> Vec<[f64; 2]> {
    let (mut random, mut numbers) = (Random(7), specials(ty));
    for _ in 0..tries(400) {
        let quadrant = (random.centred() * 6e4).round() * FRAC_PI_2;
        numbers.extend([quadrant, random.small(), 1.0 + random.small(), random.small() - 1.0]);
        numbers.extend([1.0, 1.0, 2.0, 4.0, 110.0, 800.0, 2e5, 2e9].map(|x| x * random.centred()));
        numbers.extend([(); 3].map(|()| random.float(ty)));
    }
    numbers.into_iter().map(|x| [x, 0.0]).collect()
}

fn pairs(ty: Scalar) -> Vec<[f64; 2]> {
    let (mut random, specials) = (Random(8), specials(ty));
    let mut pairs: Vec<_> =
        specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y])).collect();
    for _ in 0..tries(600) {
        let [x, y] = [(); 2].map(|()| rounded(ty, random.centred() * 4.0));
        let any = random.float(ty);
        pairs.extend([[x, y], [x, random.small()], [any, any * y], [any, random.float(ty)]]);
        // Whole exponents, and quotients that are nearly whole.
        pairs.extend([[x, (y * 10.0).round()], [y * (1.0 / random.small()).round(), y]]);
        // Powers all over the range magnify any error in the logarithm.
        let range = if ty == F32 { 105.0 } else { 750.0 };
        for base in [any.abs(), 1.0 + random.small(), 1.4 + x / 50.0, 0.7 + x / 100.0] {
            pairs.push([base, random.centred() * range / rounded(ty, base).ln()]);
        }
    }
    pairs
}

#[test]
fn functions_keep_within_their_ulp_bounds() {
    for ty in [F32, F64] {
        let cases = arguments(ty);
        for function in Math::ALL {
            Function::One(function).check_errors(ty, &cases);
        }
    }
}

#[test]
fn functions_of_two_floats_keep_within_their_ulp_bounds() {
    for ty in [F32, F64] {
        let cases = pairs(ty);
        for op in [Binary::Pow, Binary::Atan2, Binary::Hypot, Binary::Rem] {
            Function::Two(op).check_errors(ty, &cases);
        }
    }
}

#[test]
fn results_that_people_count_on_are_exact() {
    for (ty, digits, twos, tens) in
        [(F32, 24, -149..128, -37..39), (F64, 53, -1074..1024, -307..309)]
    {
        let twos = twos.map(|n| (2f64.powi(n / 2) * 2f64.powi(n - n / 2), f64::from(n)));
        let tens = tens.map(|n| (format!("1e{n}").parse().unwrap(), f64::from(n)));
        Function::One(Math::Log2).check_exact(ty, twos.clone().map(|(x, n)| ([x, 0.0], n)));
        Function::One(Math::Log10).check_exact(ty, tens.map(|(x, n)| ([x, 0.0], n)));
        Function::One(Math::Exp2).check_exact(ty, twos.clone().map(|(x, n)| ([n, 0.0], x)));

        let integers = || (-255..=255).map(f64::from);
        Function::One(Math::Cbrt).check_exact(ty, integers().map(|x| ([x * x * x, 0.0], x)));
        let triangles = integers().map(|x| ([3.0 * x, 4.0 * x], 5.0 * x.abs()));
        Function::Two(Binary::Hypot).check_exact(ty, triangles);

        let powers = integers().flat_map(|x| (0..digits).map(move |n| ([x, n.into()], x.powi(n))));
        let powers = powers.filter(|(_, power)| power.abs() < 2f64.powi(digits));
        let roots = integers().map(|x| ([x * x, 0.5], x.abs()));
        let any = arguments(ty).into_iter().map(|[x, _]| x).filter(|x| !x.is_nan());
        let trivial = any.flat_map(|x| [([x, 1.0], x), ([x, 0.0], 1.0), ([1.0, x], 1.0)]);
        let all = powers.chain(roots).chain(trivial).chain(twos.map(|(x, n)| ([2.0, n], x)));
        Function::Two(Binary::Pow).check_exact(ty, all);
    }
}
