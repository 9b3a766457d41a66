//! What the builder makes of differences.

use crate::{Binary, Builder, Expr, Id, Program, Scalar, Value, evaluate, fold};
use Binary::{Add, Mul, Sub};

#[test]
fn the_length_of_a_row_does_not_depend_on_its_number() {
    let mut b = Builder::new("test", Vec::new());
    let [i, width, height] = [0, 1, 2].map(|dim| b.id(Id::Global(dim)));
    let next = b.binary_with(Add, i, 1);
    let [start, end] = [i, next].map(|row| b.binary(Mul, row, width));
    assert_eq!(b.binary(Sub, end, start), width);

    let [start, end] = [start, end].map(|row| b.binary(Mul, row, height));
    let plane = b.binary(Sub, end, start);
    assert_eq!(b.program()[plane].expr, Expr::Binary(Mul, width, height));

    let (start, last) = (b.binary_with(Sub, i, 3), b.binary_with(Add, i, 3));
    let end = b.binary_with(Add, last, 1);
    assert_eq!(b.binary(Sub, end, start), b.constant(Scalar::U64, 7));
}

#[test]
fn folding_keeps_the_bits_of_wrapping_sums_and_products() {
    fn bits(program: &Program, ids: [u64; 3], value: Value) -> Option<u64> {
        match program[value].expr {
            Expr::Id(Id::Global(dim)) => Some(ids[usize::from(dim)]),
            expr => fold::constant(program, program[value].ty, expr, |a| bits(program, ids, a)),
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for ty in [Scalar::U8, Scalar::I16, Scalar::I32, Scalar::U64].repeat(500) {
        let (mut b, ids) = (Builder::new("test", Vec::new()), [(); 3].map(|()| random.u64(..)));
        let mut known = Vec::from_iter([1, 128, u64::MAX].map(|raw| (b.constant(ty, raw), raw)));
        for (dim, raw) in (0..).zip(ids) {
            let id = b.id(Id::Global(dim));
            known.push((b.cast(id, ty), raw));
        }
        for _ in 0..12 {
            let op = random.choice([Add, Sub, Sub, Mul]).unwrap();
            let [x, y] = [(); 2].map(|()| *random.choice(&known).unwrap());
            let value = b.binary(op, x.0, y.0);
            let wanted = evaluate::binary(op, ty, ty.wrap(x.1), ty.wrap(y.1));
            assert_eq!(bits(b.program(), ids, value), Some(wanted));
            known.push((value, wanted));
        }
    }
}
