//! Quotients, remainders and square roots of `f32`s, correctly rounded.
//!
//! One step of Newton's method brings the device's result within a unit in the last place, and the
//! residuals, which `fma` gives exactly, choose between it and its neighbour. Operands for which a
//! residual could underflow go to software.

use super::Flaws;
use super::bits::{is_subnormal, magnitude};
use crate::{Binary, Builder, Compare, Expr, Scalar::*, Soft, Unary, Value};
use std::ops::RangeInclusive;

/// The exponents of a dividend or a square whose residuals are normal.
const EXACT_RESIDUALS: RangeInclusive<i32> = -77..=125;
/// Those of a number whose reciprocal and neighbours are.
const ORDINARY: RangeInclusive<i32> = -100..=100;

/// The quotient or root `expr`, unless the device gets it right.
pub(super) fn mend(b: &mut Builder, flaws: Flaws, expr: Expr) -> Option<Value> {
    let (usual, is_right) = match expr {
        _ if !flaws.flushes && !flaws.is_loose => return None,
        // Intel's `fmod` is wrong on subnormals even where it keeps them.
        Expr::Binary(Binary::Rem, x, y) => {
            let (is_tiny, is_ordinary) = (is_subnormal(b, x), is_within(b, y, ORDINARY));
            let is_normal = b.unary(Unary::Not, is_tiny);
            (b.binary(Binary::Rem, x, y), b.binary(Binary::And, is_normal, is_ordinary))
        }
        Expr::Binary(_, x, y) if flaws.is_loose => loose_quotient(b, x, y),
        Expr::Binary(_, x, y) => {
            let quotient = b.binary(Binary::Div, x, y);
            let (is_normal, is_zero) =
                (is_within(b, quotient, -125..=127), are_zero(b, [x, quotient]));
            (quotient, b.binary(Binary::Or, is_normal, is_zero))
        }
        Expr::Unary(_, x) if flaws.is_loose => loose_root(b, x),
        Expr::Unary(_, x) => {
            let is_subnormal = is_subnormal(b, x);
            (b.unary(Unary::Sqrt, x), b.unary(Unary::Not, is_subnormal))
        }
        _ => unreachable!("{expr:?} is no quotient or root"),
    };
    let done = b.begin_block();
    b.jump_with_if(is_right, done, &[usual]);
    let exact = b.emit(F32, Expr::Soft(Soft::of(expr)?));
    b.jump(done, vec![exact]);
    Some(b.end_block().map_or(usual, |results| results[0]))
}

/// The quotient, and whether it is right.
fn loose_quotient(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let (one, negated) = (b.float(F32, 1.0), b.unary(Unary::Neg, y));
    let residual = |b: &mut Builder, quotient| b.emit(F32, Expr::MulAdd(negated, quotient, x));
    let reciprocal = b.binary(Binary::Div, one, y);
    let rough = b.binary(Binary::Mul, x, reciprocal);
    let error = residual(b, rough);
    let near = b.emit(F32, Expr::MulAdd(error, reciprocal, rough));
    // The true quotient is larger in size if the residual has the dividend's sign.
    let error = residual(b, near);
    let signs = [error, x].map(|float| b.reinterpret(float, I32));
    let differ = b.binary(Binary::Xor, signs[0], signs[1]);
    let step = b.binary_with(Binary::Shr, differ, 31);
    let step = b.binary_with(Binary::Or, step, 1);
    let other = neighbour(b, near, step);
    let errors = [residual(b, other), error].map(|error| b.unary(Unary::Abs, error));
    let is_nearer = b.compare(Compare::Lt, errors[0], errors[1]);
    let (nearest, is_zero) = (b.select(is_nearer, other, near), are_zero(b, [x]));

    let fits = [is_within(b, x, EXACT_RESIDUALS), is_within(b, rough, ORDINARY)];
    let fits = b.binary(Binary::And, fits[0], fits[1]);
    let (fits, is_ordinary) = (b.binary(Binary::Or, fits, is_zero), is_within(b, y, ORDINARY));
    (b.select(is_zero, rough, nearest), b.binary(Binary::And, fits, is_ordinary))
}

/// The root, and whether it is right. A root `r` is the nearest if `r⁻ r < x <= r r⁺`.
fn loose_root(b: &mut Builder, x: Value) -> (Value, Value) {
    let residual = |b: &mut Builder, first, second| {
        let negated = b.unary(Unary::Neg, first);
        b.emit(F32, Expr::MulAdd(negated, second, x))
    };
    let (rough, [zero, half]) = (b.unary(Unary::Sqrt, x), [0.0, 0.5].map(|it| b.float(F32, it)));
    let (error, slope) = (residual(b, rough, rough), b.binary(Binary::Div, half, rough));
    let near = b.emit(F32, Expr::MulAdd(error, slope, rough));
    let [below, above] = [u64::MAX, 1].map(|step| {
        let step = b.constant(I32, step);
        neighbour(b, near, step)
    });
    let [under, over] = [below, above].map(|other| residual(b, other, near));
    let (is_high, is_low) =
        (b.compare(Compare::Le, under, zero), b.compare(Compare::Lt, zero, over));
    let nearest = b.select(is_high, below, near);
    let (nearest, is_zero) = (b.select(is_low, above, nearest), are_zero(b, [x]));
    // A negative square gives a NaN all the way, whose neighbours no comparison chooses.
    let fits = is_within(b, x, EXACT_RESIDUALS);
    (b.select(is_zero, x, nearest), b.binary(Binary::Or, fits, is_zero))
}

fn neighbour(b: &mut Builder, float: Value, step: Value) -> Value {
    let bits = b.reinterpret(float, I32);
    let bits = b.binary(Binary::Add, bits, step);
    b.reinterpret(bits, F32)
}

fn is_within(b: &mut Builder, float: Value, exponents: RangeInclusive<i32>) -> Value {
    let [low, end] = [*exponents.start(), exponents.end() + 1].map(|it| ((it + 127) as u64) << 23);
    let size = magnitude(b, float);
    let above = b.binary_with(Binary::Sub, size, low);
    b.compare_with(Compare::Lt, above, end - low)
}

fn are_zero<const N: usize>(b: &mut Builder, floats: [Value; N]) -> Value {
    let (sizes, none) = (floats.map(|float| magnitude(b, float)), b.constant(U32, 0));
    let any = sizes.into_iter().fold(none, |any, size| b.binary(Binary::Or, any, size));
    b.compare_with(Compare::Eq, any, 0)
}
