//! Operations on `f32`s that round nothing, done on their bits so that subnormals survive.

use super::bounds::Bound;
use crate::{Binary, Builder, Compare, Expr, Scalar, Unary, Value};

const SIGN: u64 = 1 << 31;
const MAGNITUDE: u64 = SIGN - 1;
const LEAST_NORMAL: u64 = f32::MIN_POSITIVE.to_bits() as u64;
/// The number of the least subnormals that make one.
const PER_ONE: f64 = (1_u128 << 100) as f64 * (1_u64 << 49) as f64;

/// `expr`, unless the device gets it right. `is_normal` tells that no operand is a subnormal `f32`.
pub(super) fn mend(b: &mut Builder, ty: Scalar, expr: Expr, is_normal: bool) -> Option<Value> {
    Some(match expr {
        Expr::Cast(a) if (b.ty(a), ty) == (Scalar::F64, Scalar::F32) => narrow(b, a),
        _ if is_normal => return None,
        Expr::Cast(a) if ty == Scalar::F64 => widen(b, a),
        Expr::Unary(Unary::Neg, a) => on_bits(b, Binary::Xor, a, SIGN),
        Expr::Unary(Unary::Abs, a) => on_bits(b, Binary::And, a, MAGNITUDE),
        Expr::Binary(Binary::Copysign, size, sign) => {
            let size = masked(b, size, MAGNITUDE);
            with_sign_of(b, size, sign)
        }
        Expr::Unary(op @ (Unary::Floor | Unary::Ceil), a) => {
            let (is_subnormal, normal) =
                (is_subnormal(b, a), on_bits(b, Binary::Or, a, LEAST_NORMAL));
            let lifted = b.select(is_subnormal, normal, a);
            b.unary(op, lifted)
        }
        // A subnormal lies on the same side of any normal number as zero does.
        Expr::Compare(_, x, y)
            if x == y || is_normal_constant(b, x) || is_normal_constant(b, y) =>
        {
            return None;
        }
        Expr::Compare(op, x, y) => compare(b, op, x, y),
        Expr::Binary(op @ (Binary::Min | Binary::Max), x, y) => {
            let [low, high] = if op == Binary::Min { [y, x] } else { [x, y] };
            let (is_beaten, is_nan) =
                (compare(b, Compare::Lt, low, high), b.compare(Compare::Ne, x, x));
            let takes_second = b.binary(Binary::Or, is_beaten, is_nan);
            let [x, y] = [x, y].map(|it| b.reinterpret(it, Scalar::U32));
            let chosen = b.select(takes_second, y, x);
            b.reinterpret(chosen, Scalar::F32)
        }
        _ => return None,
    })
}

fn is_normal_constant(b: &Builder, value: Value) -> bool {
    let is_zero = b.program().constant(value).is_some_and(|bits| bits & MAGNITUDE == 0);
    Bound::of_constant(b.program(), value).is_normal() && !is_zero
}

fn masked(b: &mut Builder, float: Value, mask: u64) -> Value {
    let bits = b.reinterpret(float, Scalar::U32);
    b.binary_with(Binary::And, bits, mask)
}

/// The bits of the size of `float`, which order sizes as the floats do.
pub(super) fn magnitude(b: &mut Builder, float: Value) -> Value {
    masked(b, float, MAGNITUDE)
}

fn on_bits(b: &mut Builder, op: Binary, float: Value, operand: u64) -> Value {
    let bits = b.reinterpret(float, Scalar::U32);
    let bits = b.binary_with(op, bits, operand);
    b.reinterpret(bits, Scalar::F32)
}

fn with_sign_of(b: &mut Builder, magnitude: Value, float: Value) -> Value {
    let sign = masked(b, float, SIGN);
    let bits = b.binary(Binary::Or, magnitude, sign);
    b.reinterpret(bits, Scalar::F32)
}

pub(super) fn is_subnormal(b: &mut Builder, float: Value) -> Value {
    let size = magnitude(b, float);
    let below = b.binary_with(Binary::Sub, size, 1);
    b.compare_with(Compare::Lt, below, LEAST_NORMAL - 1)
}

/// The device's own comparison is wrong only if it takes both for zero. Then their bits decide.
fn compare(b: &mut Builder, op: Compare, x: Value, y: Value) -> Value {
    let [first, second] = [x, y].map(|float| {
        let (size, sign) = (magnitude(b, float), b.reinterpret(float, Scalar::I32));
        let (size, sign) = (b.cast(size, Scalar::I32), b.binary_with(Binary::Shr, sign, 31));
        let flipped = b.binary(Binary::Xor, size, sign);
        b.binary(Binary::Sub, flipped, sign)
    });
    let (by_bits, by_device) = (b.compare(op, first, second), b.compare(op, x, y));
    let seem_equal = b.compare(Compare::Eq, x, y);
    b.select(seem_equal, by_bits, by_device)
}

fn widen(b: &mut Builder, float: Value) -> Value {
    let (size, unit) = (magnitude(b, float), b.float(Scalar::F64, 1.0 / PER_ONE));
    let units = b.cast(size, Scalar::F64);
    let (exact, one) =
        (b.binary(Binary::Mul, units, unit), b.constant(Scalar::U32, 1.0_f32.to_bits().into()));
    let sign = with_sign_of(b, one, float);
    let sign = b.cast(sign, Scalar::F64);
    let (exact, usual) = (b.binary(Binary::Mul, exact, sign), b.cast(float, Scalar::F64));
    let is_subnormal = is_subnormal(b, float);
    b.select(is_subnormal, exact, usual)
}

fn narrow(b: &mut Builder, double: Value) -> Value {
    let (size, usual) = (b.unary(Unary::Abs, double), b.cast(double, Scalar::F32));
    let [per_one, least] = [PER_ONE, f32::MIN_POSITIVE.into()].map(|it| b.float(Scalar::F64, it));
    let units = b.binary(Binary::Mul, size, per_one);
    let units = b.unary(Unary::RoundEven, units);
    let units = b.cast(units, Scalar::U32);
    let (exact, is_tiny) = (with_sign_of(b, units, usual), b.compare(Compare::Lt, size, least));
    b.select(is_tiny, exact, usual)
}
