//! Every exact operation, on every type and on edge values, against [`evaluate`].

use super::*;
use kernite_ir::{Binary, Compare, Input, Unary, evaluate};

fn edges(ty: Scalar) -> Vec<u64> {
    let mut random = Random(ty as u64);
    let mut edges = if ty.is_float() {
        let small = [0.0, 0.3, 0.5, 1.0, 1.5, 2.5, 127.9, 256.0, 1e-40, 1e-310, 1e300, f64::NAN];
        let powers = [23, 31, 32, 51, 52, 63, 64, 2000].map(|power| 2f64.powi(power));
        let exact = small.into_iter().chain(powers);
        let exact = exact.map(|x| evaluate::cast(Scalar::F64, ty, x.to_bits()));
        let near = exact.flat_map(|bits| [bits, bits.saturating_sub(1)]);
        near.flat_map(|bits| [bits, bits | 1 << (ty.bits() - 1)]).collect()
    } else {
        let ties = [(1 << 24) + 1, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1, (1 << 52) - 1];
        let powers = [7, 8, 15, 31, 32, 52, 63].into_iter().flat_map(|n| [1 << n, (1 << n) - 1]);
        let plain = [0, 1, 2, 3, 7, 10, 33].into_iter().chain(ties).chain(powers);
        plain.flat_map(|bits: u64| [bits, bits.wrapping_neg()]).collect::<Vec<_>>()
    };
    edges.extend((0..6).map(|shift| random.next() >> (6 * shift)));
    edges.iter_mut().for_each(|bits| *bits = ty.wrap(*bits));
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// Checks `emit` on each row of `cases`: in lanes, as uniform values, and one item at a time.
fn check(
    what: &str,
    types: &[Scalar],
    cases: &[Vec<u64>],
    emit: impl Fn(&mut Builder, &[Value]) -> Value,
    expect: impl Fn(&[u64]) -> u64,
) {
    let (count, to) = (cases.len(), types[types.len() - 1]);
    for (dim, widths) in [(0, &[count][..]), (1, &[1, 17])] {
        let (mut b, memories) = begin(types);
        let case = id(&mut b, Id::Global(dim));
        let (&out, inputs) = memories.split_last().unwrap();
        let operands: Vec<_> = inputs.iter().map(|&memory| load(&mut b, memory, case)).collect();
        let result = emit(&mut b, &operands);
        let [x, y] = [0, 1].map(|dim| id(&mut b, Id::Global(dim)));
        let width = b.input(Input::GlobalSize(0));
        let row = b.binary(Binary::Mul, y, width);
        let index = b.binary(Binary::Add, row, x);
        b.store(Address { memory: out, index }, result);
        for (name, kernel) in kernels(b.finish()).iter().skip(dim.into()) {
            for &width in widths {
                let size = [width, if dim == 0 { 1 } else { count }, 1];
                let column = |i| cases.iter().map(|case: &Vec<u64>| case[i]).collect();
                let mut data: Data = (0..inputs.len()).map(column).collect();
                data.push(vec![0; size[0] * size[1]]);
                let results = run(kernel, size, [1; 3], &data).unwrap().pop().unwrap();
                for (got, case) in results.chunks(results.len() / count).zip(cases) {
                    let (got, expected) = (got[got.len() - 1], expect(case));
                    let alike = |test: fn(f64) -> bool| [got, expected].map(|x| test(to.float(x)));
                    let either_zero = what.starts_with("M") && alike(|x| x == 0.0) == [true; 2];
                    assert!(
                        got == expected
                            || to.is_float() && (alike(f64::is_nan) == [true; 2] || either_zero),
                        "{what} {types:?} of {case:x?} on {name}, {size:?}: \
                         {got:x}, not {expected:x}"
                    );
                }
            }
        }
    }
}

fn singles(ty: Scalar) -> Vec<Vec<u64>> {
    edges(ty).into_iter().map(|a| vec![a]).collect()
}

fn pairs(ty: Scalar) -> Vec<Vec<u64>> {
    let edges = edges(ty);
    edges.iter().flat_map(|&a| edges.iter().map(move |&b| vec![a, b])).collect()
}

fn all_types() -> impl Iterator<Item = Scalar> {
    NUMBERS.into_iter().chain([Scalar::Bool])
}

pub(super) fn unary_operations(ty: Scalar) -> &'static [Unary] {
    use Unary::*;
    match ty {
        Scalar::Bool => &[Not],
        _ if ty.is_float() => &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundEven],
        _ => &[Neg, Not, CountOnes, LeadingZeros],
    }
}

pub(super) fn binary_operations(ty: Scalar) -> &'static [Binary] {
    use Binary::*;
    match ty {
        Scalar::Bool => &[And, Or, Xor],
        _ if ty.is_float() => &[Add, Sub, Mul, Div, Rem, Min, Max, Copysign],
        _ => &[Add, Sub, Mul, Div, Rem, MulHigh, And, Or, Xor, Shl, Shr, Min, Max],
    }
}

fn is_defined(op: Binary, ty: Scalar, a: u64, b: u64) -> bool {
    let overflows = ty.integer(a) == ty.range().0 && ty.integer(b) == -1;
    ty.is_float() || !matches!(op, Binary::Div | Binary::Rem) || b != 0 && !overflows
}

#[test]
fn unary_operations_agree_with_evaluate() {
    for ty in all_types() {
        for &op in unary_operations(ty) {
            let expect = |case: &[u64]| evaluate::unary(op, ty, case[0]);
            check(&format!("{op:?}"), &[ty; 2], &singles(ty), |b, a| b.unary(op, a[0]), expect);
        }
    }
}

#[test]
fn binary_operations_agree_with_evaluate() {
    for ty in all_types() {
        for &op in binary_operations(ty) {
            let mut cases = pairs(ty);
            cases.retain(|case| is_defined(op, ty, case[0], case[1]));
            let expect = |case: &[u64]| evaluate::binary(op, ty, case[0], case[1]);
            check(&format!("{op:?}"), &[ty; 3], &cases, |b, a| b.binary(op, a[0], a[1]), expect);
        }
    }
}

#[test]
fn operations_with_a_constant_agree_with_evaluate() {
    let mut random = Random(1);
    for ty in NUMBERS {
        for &op in binary_operations(ty) {
            let two = evaluate::cast(Scalar::U8, ty, 2);
            for constant in (0..tries(3)).map(|_| random.pick(&edges(ty))).chain([two]) {
                let mut cases = singles(ty);
                cases.retain(|case| is_defined(op, ty, case[0], constant));
                let emit = |b: &mut Builder, a: &[Value]| b.binary_with(op, a[0], constant);
                let expect = |case: &[u64]| evaluate::binary(op, ty, case[0], constant);
                if !cases.is_empty() {
                    check(&format!("{op:?} {constant:x}"), &[ty; 2], &cases, emit, expect);
                }
            }
        }
    }
}

#[test]
fn a_constant_exponent_of_two_squares() {
    for ty in [Scalar::F32, Scalar::F64] {
        let two = evaluate::cast(Scalar::U8, ty, 2);
        let emit = |b: &mut Builder, a: &[Value]| b.binary_with(Binary::Pow, a[0], two);
        let mut cases = singles(ty);
        // The interpreter calls std, whose inexact powers need not be rounded correctly.
        cases.retain(|case| ty.float(case[0]).to_bits().trailing_zeros() > 40);
        check("Pow", &[ty; 2], &cases, emit, |c| evaluate::binary(Binary::Mul, ty, c[0], c[0]));
    }
}

#[test]
fn comparisons_and_selections_agree_with_evaluate() {
    for ty in all_types() {
        let ops = [Compare::Eq, Compare::Ne, Compare::Lt, Compare::Le];
        for &op in &ops[..if ty == Scalar::Bool { 2 } else { 4 }] {
            let (what, cases) = (format!("{op:?}"), pairs(ty));
            let holds = |case: &[u64]| evaluate::compare(op, ty, case[0], case[1]);
            let test = |b: &mut Builder, a: &[Value]| b.compare(op, a[0], a[1]);
            check(&what, &[ty, ty, Scalar::Bool], &cases, test, |case| holds(case).into());
            for to in [Scalar::I16, Scalar::F64] {
                let select = |b: &mut Builder, a: &[Value]| {
                    let (test, x, y) = (test(b, a), b.constant(to, 7), b.constant(to, 9));
                    b.select(test, x, y)
                };
                check(&what, &[ty, ty, to], &cases, select, |case| if holds(case) { 7 } else { 9 });
            }
        }
    }
}

#[test]
fn casts_agree_with_evaluate() {
    for from in all_types() {
        for to in NUMBERS {
            let expect = |case: &[u64]| evaluate::cast(from, to, case[0]);
            check("as", &[from, to], &singles(from), |b, a| b.cast(a[0], to), expect);
            if from.size() == to.size() && from.is_float() != to.is_float() {
                let emit = |b: &mut Builder, a: &[Value]| b.emit(to, Expr::Bitcast(a[0]));
                check("bitcast", &[from, to], &singles(from), emit, |case| to.wrap(case[0]));
            }
        }
    }
}

#[test]
fn mul_add_rounds_once() {
    for ty in [Scalar::F32, Scalar::F64] {
        let mut cases = pairs(ty);
        for case in &mut cases {
            let product = evaluate::binary(Binary::Mul, ty, case[0], case[1]);
            case.push(evaluate::unary(Unary::Neg, ty, product));
        }
        let emit = |b: &mut Builder, a: &[Value]| b.emit(ty, Expr::MulAdd(a[0], a[1], a[2]));
        check("fma", &[ty; 4], &cases, emit, |c| evaluate::mul_add(ty, c[0], c[1], c[2]));
    }
}

#[test]
fn only_fast_math_fuses() {
    let [x, y] = [1.0 + f32::EPSILON, 1.0 + 2.0 * f32::EPSILON];
    let lost = f32::EPSILON * f32::EPSILON;
    for (fast_math, expected) in [(false, [0.0; 3]), (true, [lost, lost, -lost])] {
        let (mut b, fields) = begin(&[Scalar::F32; 3]);
        let index = id(&mut b, Id::Global(0));
        let [factor, plus_y, minus_y] = [0, 1, 2].map(|field| load(&mut b, fields[field], index));
        let square = b.binary(Binary::Mul, factor, factor);
        let sums = [
            (Binary::Add, square, minus_y),
            (Binary::Sub, square, plus_y),
            (Binary::Sub, plus_y, square),
        ];
        for (memory, (op, left, right)) in fields.into_iter().zip(sums) {
            let sum = b.binary(op, left, right);
            b.store(Address { memory, index }, sum);
        }
        let columns =
            |numbers: [f32; 3]| numbers.map(|n| vec![u64::from(n.to_bits()); 20]).to_vec();
        for (name, kernel) in kernels(Program { fast_math, ..b.finish() }).iter().skip(1) {
            let got = run(kernel, [20, 1, 1], [1; 3], &columns([x, y, -y])).unwrap();
            assert_eq!(got, columns(expected), "{name}");
        }
    }
}
