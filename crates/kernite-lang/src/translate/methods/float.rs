//! The methods of floats, each by the formula that std uses.

use crate::translate::code::Term;
use crate::translate::value::Value;
use kernite_ir::{Binary, Math, Scalar, Unary};

pub(super) fn method(name: &str, operands: &[Term<'_>]) -> Option<Value> {
    let result = match *operands {
        [x] if name == "sin_cos" => {
            return Some(Value::tuple(
                [Math::Sin, Math::Cos].map(|f| x.unary(Unary::Math(f)).into()),
            ));
        }
        [x] => operation(name).map(|op| x.unary(op)).or_else(|| of_one(name, x))?,
        [x, y] => of_two(name, x, y)?,
        [x, a, b] if name == "mul_add" => x.mul_add(a, b),
        [x, min, max] if name == "clamp" => {
            let ty = x.ty();
            x.code.forbid_with(!min.le(max), [min, max], move |bounds| {
                let [min, max] = bounds.map(|bits| show(ty, bits));
                format!("min > max, or either was NaN. min = {min}, max = {max}")
            });
            let raised = x.lt(min).select(min, x);
            raised.gt(max).select(max, raised)
        }
        _ => return None,
    };
    Some(result.into())
}

fn show(ty: Scalar, bits: u64) -> String {
    if ty == Scalar::F32 {
        format!("{:?}", ty.float(bits) as f32)
    } else {
        format!("{:?}", ty.float(bits))
    }
}

fn operation(name: &str) -> Option<Unary> {
    Some(Unary::Math(match name {
        "abs" => return Some(Unary::Abs),
        "sqrt" => return Some(Unary::Sqrt),
        "floor" => return Some(Unary::Floor),
        "ceil" => return Some(Unary::Ceil),
        "trunc" => return Some(Unary::Trunc),
        "round" => return Some(Unary::Round),
        "round_ties_even" => return Some(Unary::RoundEven),
        "exp" => Math::Exp,
        "exp2" => Math::Exp2,
        "exp_m1" => Math::ExpM1,
        "ln" => Math::Ln,
        "log2" => Math::Log2,
        "log10" => Math::Log10,
        "ln_1p" => Math::Ln1p,
        "cbrt" => Math::Cbrt,
        "sin" => Math::Sin,
        "cos" => Math::Cos,
        "tan" => Math::Tan,
        "asin" => Math::Asin,
        "acos" => Math::Acos,
        "atan" => Math::Atan,
        "sinh" => Math::Sinh,
        "cosh" => Math::Cosh,
        "tanh" => Math::Tanh,
        "asinh" => Math::Asinh,
        "acosh" => Math::Acosh,
        "atanh" => Math::Atanh,
        _ => return None,
    }))
}

fn of_one<'c>(name: &str, x: Term<'c>) -> Option<Term<'c>> {
    let by_type =
        |single: f32, double: f64| if x.ty() == Scalar::F32 { single.into() } else { double };
    let magnitude = || x.unary(Unary::Abs);
    Some(match name {
        "signum" => x.ne(x).select(x, x.with(1.0).binary(Binary::Copysign, x)),
        "recip" => x.with(1.0) / x,
        "fract" => x - x.unary(Unary::Trunc),
        "to_degrees" => x * by_type(1_f32.to_degrees(), 1_f64.to_degrees()),
        "to_radians" => x * by_type(1_f32.to_radians(), 1_f64.to_radians()),
        "is_nan" => x.ne(x),
        "is_finite" => magnitude().lt(f64::INFINITY),
        "is_infinite" => magnitude().eq(f64::INFINITY),
        "is_normal" => {
            magnitude().lt(f64::INFINITY)
                & magnitude().ge(by_type(f32::MIN_POSITIVE, f64::MIN_POSITIVE))
        }
        "is_sign_negative" => x.reinterpret(x.ty().signed()).lt(0),
        "is_sign_positive" => x.reinterpret(x.ty().signed()).ge(0),
        _ => return None,
    })
}

fn of_two<'c>(name: &str, x: Term<'c>, y: Term<'c>) -> Option<Term<'c>> {
    let ln = |x: Term<'c>| x.unary(Unary::Math(Math::Ln));
    Some(match name {
        "min" => x.min(y),
        "max" => x.max(y),
        "copysign" => x.binary(Binary::Copysign, y),
        "powf" => x.binary(Binary::Pow, y),
        "atan2" => x.binary(Binary::Atan2, y),
        "hypot" => x.binary(Binary::Hypot, y),
        "log" => ln(x) / ln(y),
        "rem_euclid" => (x % y).lt(0.0).select(x % y + y.unary(Unary::Abs), x % y),
        "div_euclid" => {
            let quotient = (x / y).unary(Unary::Trunc);
            (x % y).lt(0.0).select(y.gt(0.0).select(quotient - 1.0, quotient + 1.0), quotient)
        }
        // Square and multiply, as the host does; OpenCL's `pown` is several ulp away from that.
        "powi" => {
            let first = [x.with(1.0), x, y.lt(0).select(-y, y).unsigned()];
            let round = |[power, base, left]: [Term<'c>; 3]| {
                [(left & 1).ne(0).select(power * base, power), base * base, left >> 1]
            };
            let [power, ..] = x.code.iterate(first, |[.., left]| left.ne(0), round);
            y.lt(0).select(x.with(1.0) / power, power)
        }
        _ => return None,
    })
}
