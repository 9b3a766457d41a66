//! The methods of integers, as they are in a release build.

use crate::translate::code::{Formula, Term};
use crate::translate::operator::{divide, division_overflows, forbid_zero_divisor};
use crate::translate::value::Value;
use kernite_ir::{Binary, Scalar, Unary};

/// A wrapped result, and whether it overflowed.
type Flagged<'c> = (Term<'c>, Term<'c>);

pub(super) fn method(name: &str, operands: &[Term<'_>]) -> Option<Value> {
    let (mode, operation) = name.split_once('_').unwrap_or(("", name));
    Some(match (mode, operands) {
        ("checked", _) => checked(operation, operands)?,
        ("wrapping", _) => overflowing(operation, operands)?.0.into(),
        ("overflowing", _) => overflowing(operation, operands)
            .map(|(x, flag)| Value::tuple([x.into(), flag.into()]))?,
        ("saturating", _) => saturating(operation, operands)?.into(),
        (_, &[x]) => of_one(name, x)?.into(),
        (_, &[x, y]) => of_two(name, x, y)?.into(),
        (_, &[x, min, max]) if name == "clamp" => {
            let ty = x.ty();
            x.code.forbid_with(min.gt(max), [min, max], move |bounds| {
                let [min, max] = bounds.map(|bits| ty.integer(bits));
                format!("min > max. min = {min}, max = {max}")
            });
            x.max(min).min(max).into()
        }
        _ => return None,
    })
}

fn overflowing<'c>(operation: &str, operands: &[Term<'c>]) -> Option<Flagged<'c>> {
    let x = *operands.first()?;
    let (ty, signed) = (x.ty(), x.ty().is_signed());
    Some(match (operation, operands.get(1).copied()) {
        ("neg", None) => (-x, if signed { x.eq(ty.range().0) } else { x.ne(0) }),
        ("abs", None) => (abs(x), x.eq(ty.range().0)),
        ("add", Some(y)) if signed => (x + y, (((x + y) ^ x) & ((x + y) ^ y)).lt(0)),
        ("add", Some(y)) => (x + y, (x + y).lt(x)),
        ("sub", Some(y)) if signed => (x - y, ((x ^ y) & ((x - y) ^ x)).lt(0)),
        ("sub", Some(y)) => (x - y, x.lt(y)),
        ("add_signed", Some(y)) => (x + y.cast(ty), (x + y.cast(ty)).lt(x) ^ y.lt(0)),
        ("add_unsigned", Some(y)) => (x + y.cast(ty), (x + y.cast(ty)).lt(x)),
        ("sub_unsigned", Some(y)) => (x - y.cast(ty), (x - y.cast(ty)).gt(x)),
        ("mul", Some(y)) => multiply(x, y),
        ("pow", Some(exponent)) => power(x, exponent),
        ("shl", Some(n)) => (x << n.cast(ty), n.ge(i128::from(ty.bits()))),
        ("shr", Some(n)) => (x >> n.cast(ty), n.ge(i128::from(ty.bits()))),
        ("div" | "rem" | "div_euclid" | "rem_euclid", Some(y)) => {
            forbid_zero_divisor(
                if operation.starts_with("div") { Binary::Div } else { Binary::Rem },
                y,
            );
            quotient(operation, x, y, division_overflows(x, y))
        }
        _ => return None,
    })
}

fn checked(operation: &str, operands: &[Term<'_>]) -> Option<Value> {
    let (value, wrong) = match (operation, operands) {
        ("div" | "rem" | "div_euclid" | "rem_euclid", &[x, y]) => {
            quotient(operation, x, y, y.eq(0) | division_overflows(x, y))
        }
        ("ilog2", &[x]) => (highest_bit(x), x.le(0)),
        ("next_power_of_two", &[x]) => (next_power_of_two(x), next_power_of_two(x).eq(0)),
        _ => overflowing(operation, operands)?,
    };
    Some(Value::option((!wrong).value, value.into()))
}

fn saturating<'c>(operation: &str, operands: &[Term<'c>]) -> Option<Term<'c>> {
    let x = *operands.first()?;
    let ((least, greatest), y) = (x.ty().range(), operands.get(1).copied().unwrap_or(x));
    let downwards = match operation {
        // These forms stay clear of wrapping, so interval analysis can follow them.
        "sub" if least == 0 => return Some(x.max(y) - y),
        "add" if least == 0 => return Some(x.min(!y) + y),
        "add" | "add_signed" => y.lt(0),
        "sub" => y.gt(0),
        "mul" => (x ^ y).lt(0),
        "pow" => x.lt(0) & (y & 1).ne(0),
        _ => x.code.truth(false),
    };
    let (value, overflowed) = overflowing(operation, operands)?;
    Some(overflowed.select(downwards.select(x.with(least), greatest), value))
}

fn of_one<'c>(name: &str, x: Term<'c>) -> Option<Term<'c>> {
    let ty = x.ty();
    let count = |op, x: Term<'c>| x.unary(op).cast(Scalar::U32);
    let forbid_logarithm =
        || x.code.forbid(x.le(0), "argument of integer logarithm must be positive");
    Some(match name {
        "abs" => abs(x),
        "unsigned_abs" => abs(x).unsigned(),
        "signum" => x.max(-1).min(1),
        "is_negative" => x.lt(0),
        "is_positive" => x.gt(0),
        "cast_signed" => x.cast(ty.signed()),
        "cast_unsigned" => x.unsigned(),
        "count_ones" => count(Unary::CountOnes, x),
        "count_zeros" => count(Unary::CountOnes, !x),
        "leading_zeros" => count(Unary::LeadingZeros, x),
        "leading_ones" => count(Unary::LeadingZeros, !x),
        "trailing_zeros" => count(Unary::CountOnes, !x & (x - 1)),
        "trailing_ones" => count(Unary::CountOnes, x & !(x + 1)),
        "to_le" | "from_le" => x,
        "swap_bytes" | "to_be" | "from_be" => reverse(x, 8),
        "reverse_bits" => reverse(x, 1),
        "is_power_of_two" => x.ne(0) & (x & (x - 1)).eq(0),
        "next_power_of_two" => next_power_of_two(x),
        "ilog2" => {
            forbid_logarithm();
            highest_bit(x)
        }
        "ilog10" => {
            forbid_logarithm();
            let powers = (1..).map(|n| 10_i128.pow(n)).take_while(|&power| power <= ty.range().1);
            powers.fold(x.code.constant(Scalar::U32, 0), |digits, power| {
                digits + x.ge(power).cast(Scalar::U32)
            })
        }
        "isqrt" => {
            x.code.forbid(x.lt(0), "argument of integer square root cannot be negative");
            square_root(x.unsigned()).cast(ty)
        }
        _ => return None,
    })
}

fn of_two<'c>(name: &str, x: Term<'c>, y: Term<'c>) -> Option<Term<'c>> {
    let ty = x.ty();
    let rotate = |left: Term<'c>| ((x.unsigned() << left) | (x.unsigned() >> -left)).cast(ty);
    Some(match name {
        "min" => x.min(y),
        "max" => x.max(y),
        "abs_diff" => (x.max(y) - x.min(y)).unsigned(),
        "pow" => power(x, y).0,
        "rotate_left" => rotate(y.cast(ty.unsigned())),
        "rotate_right" => rotate(-y.cast(ty.unsigned())),
        "midpoint" => {
            let floor = ((x ^ y) >> 1) + (x & y);
            floor + (floor.lt(0).cast(ty) & (x ^ y))
        }
        "div_euclid" | "rem_euclid" => {
            divide(if name == "div_euclid" { Binary::Div } else { Binary::Rem }, x, y);
            quotient(name, x, y, x.code.truth(false)).0
        }
        "div_ceil" => divide(Binary::Div, x, y) + (x % y).ne(0).cast(ty),
        "next_multiple_of" => divide(Binary::Rem, x, y).eq(0).select(x, x + (y - x % y)),
        "is_multiple_of" => y.eq(0).select(x, x % y.max(1)).eq(0),
        _ => return None,
    })
}

fn abs(x: Term<'_>) -> Term<'_> {
    x.max(-x)
}

fn multiply<'c>(x: Term<'c>, y: Term<'c>) -> Flagged<'c> {
    let (ty, low) = (x.ty(), x * y);
    let sign = if ty.is_signed() { low >> i128::from(ty.bits() - 1) } else { low.with(0) };
    (low, x.binary(Binary::MulHigh, y).ne(sign))
}

/// A loop of [`square_and_multiply`]. The length of group memory takes it written out.
fn power<'c>(x: Term<'c>, exponent: Term<'c>) -> Flagged<'c> {
    let first = [x.with(1), x, exponent, x.code.truth(false)];
    let [power, .., overflowed] =
        x.code.iterate(first, |[_, _, left, _]| left.ne(0), square_and_multiply);
    if exponent.bits().is_none() {
        let operands = [x.value, exponent.value];
        x.code.formulas.borrow_mut().extend([
            (power.value, Formula { operands, apply: |x, n| unrolled_power(x, n).0 }),
            (overflowed.value, Formula { operands, apply: |x, n| unrolled_power(x, n).1 }),
        ]);
    }
    (power, overflowed)
}

fn unrolled_power<'c>(x: Term<'c>, exponent: Term<'c>) -> Flagged<'c> {
    let first = [x.with(1), x, exponent, x.code.truth(false)];
    let [power, .., overflowed] =
        (0..exponent.ty().bits()).fold(first, |state, _| square_and_multiply(state));
    (power, overflowed)
}

/// One bit of an exponent. A square that overflows counts only if it is still going to be used.
fn square_and_multiply([power, base, left, overflowed]: [Term<'_>; 4]) -> [Term<'_>; 4] {
    let (odd, (product, too_large), (square, base_too_large)) =
        ((left & 1).ne(0), multiply(power, base), multiply(base, base));
    [
        odd.select(product, power),
        square,
        left >> 1,
        overflowed | (odd & too_large) | (left.gt(1) & base_too_large),
    ]
}

/// A division that, where it is `undefined`, is by one instead, which gives the wrapped result.
fn quotient<'c>(operation: &str, x: Term<'c>, y: Term<'c>, undefined: Term<'c>) -> Flagged<'c> {
    let y = undefined.select(y.with(1), y);
    let below = || (x % y).lt(0);
    let result = match operation {
        "div" => x / y,
        "rem" => x % y,
        "div_euclid" => below().select(y.gt(0).select(x / y - 1, x / y + 1), x / y),
        _ => below().select(x % y + abs(y), x % y),
    };
    (result, undefined)
}

fn highest_bit(x: Term<'_>) -> Term<'_> {
    let zeros = x.unary(Unary::LeadingZeros).cast(Scalar::U32);
    zeros.with(i128::from(x.ty().bits() - 1)) - zeros
}

/// Zero if it overflows.
fn next_power_of_two(x: Term<'_>) -> Term<'_> {
    x.le(1).select(x.with(1), (x.with(-1) >> (x - 1).unary(Unary::LeadingZeros)) + 1)
}

/// Reverses the order of the runs of `run` bits, by swapping ever larger neighbours.
fn reverse(x: Term<'_>, run: u32) -> Term<'_> {
    let widths = (0..).map(|doublings| run << doublings).take_while(|&width| width < x.ty().bits());
    let swapped = widths.fold(x.unsigned(), |bits, width| {
        let (even, width) = (i128::from(u64::MAX / ((1 << width) + 1)), i128::from(width));
        ((bits & even) << width) | ((bits >> width) & even)
    });
    swapped.cast(x.ty())
}

/// Digit by digit, which needs no float wider than the device has.
fn square_root(x: Term<'_>) -> Term<'_> {
    let first = [x.with(0), x, x.with(1 << (x.ty().bits() - 2))];
    let [root, ..] = x.code.iterate(
        first,
        |[.., bit]| bit.ne(0),
        |[root, left, bit]| {
            let fits = left.ge(root + bit);
            [
                fits.select((root >> 1) + bit, root >> 1),
                fits.select(left - (root + bit), left),
                bit >> 2,
            ]
        },
    );
    root
}
