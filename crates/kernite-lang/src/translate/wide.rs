//! 128-bit integers, as pairs of words, and the casts between all kinds of number.

use super::code::{Code, Term};
use super::state::{Flow, Translator};
use super::value::Value;
use crate::types::{Form, Type};
use kernite_ir::{Binary, Scalar, Unary};

/// The high and the low word, both unsigned.
type Words<'c> = [Term<'c>; 2];

impl Translator {
    /// `value as ty`
    pub fn convert(&mut self, value: Value, ty: &Type) -> Flow<Value> {
        if let Type::Open = ty {
            return Ok(value);
        }
        let value = self.pointee(value)?;
        let is_wide = matches!(value, Value::Record(Form::Wide, _));
        match ty {
            &Type::Scalar(ty) if is_wide => {
                let (words, is_signed) = words(&self.code, &value);
                Ok(if ty.is_float() { to_float(words, is_signed, ty) } else { words[1].cast(ty) }
                    .into())
            }
            &Type::Scalar(ty) => self.scalar(value).map(|it| self.code.term(it).cast(ty).into()),
            Type::Record(record) if matches!(record.form, Form::Char) => {
                let number = self.convert(value, &Type::Scalar(Scalar::U32))?;
                Ok(Value::record(Form::Char, [number]))
            }
            Type::Record(record) if matches!(record.form, Form::Wide) => {
                let is_signed = matches!(record.members[0].ty, Type::Scalar(Scalar::I64));
                if is_wide {
                    return Ok(join(words(&self.code, &value).0, is_signed));
                }
                let x = self.scalar(value).map(|it| self.code.term(it))?;
                Ok(join(
                    if x.ty().is_float() { from_float(x, is_signed) } else { extend(x) },
                    is_signed,
                ))
            }
            _ => Ok(value),
        }
    }

    /// `left op right`, where `left` has 128 bits.
    pub fn wide(&mut self, op: Binary, left: Value, right: Value) -> Flow<Value> {
        if let Binary::Shl | Binary::Shr = op {
            let count =
                self.convert(right, &Type::Scalar(Scalar::U64)).and_then(|it| self.scalar(it))?;
            let ((a, is_signed), count) = (words(&self.code, &left), self.code.term(count) & 127);
            let shifted = if op == Binary::Shl {
                shift_left(a, count)
            } else {
                shift_right(a, count, is_signed)
            };
            return Ok(join(shifted, is_signed));
        }
        let ((a, is_signed), (b, _)) = (words(&self.code, &left), words(&self.code, &right));
        let result = match op {
            Binary::Add => add(a, b),
            Binary::Sub => subtract(a, b),
            Binary::Mul => {
                [a[1].binary(Binary::MulHigh, b[1]) + a[0] * b[1] + a[1] * b[0], a[1] * b[1]]
            }
            Binary::Div | Binary::Rem => {
                let overflows = a[0].eq(1 << 63) & a[1].eq(0) & (b[0] & b[1]).eq(-1);
                super::operator::forbid_division(
                    op,
                    b[0] | b[1],
                    overflows & self.code.truth(is_signed),
                );
                divide(op, a, b, is_signed)
            }
            _ => [a[0].binary(op, b[0]), a[1].binary(op, b[1])],
        };
        Ok(join(result, is_signed))
    }

    /// The methods of 128-bit integers that no operator stands for.
    pub fn wide_method(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let (this, other) = (arguments[0].clone(), arguments.get(1).cloned());
        let op = match name {
            "wrapping_neg" => {
                return self.wide(Binary::Sub, constant(&self.code, &this, 0), this).map(Some);
            }
            "wrapping_add" => Binary::Add,
            "wrapping_sub" => Binary::Sub,
            "wrapping_mul" => Binary::Mul,
            "wrapping_shl" => Binary::Shl,
            "wrapping_shr" => Binary::Shr,
            "wrapping_div" | "wrapping_rem" if let Some(other) = &other => {
                let op = if name == "wrapping_div" { Binary::Div } else { Binary::Rem };
                let ((a, is_signed), (b, _)) = (words(&self.code, &this), words(&self.code, other));
                super::operator::forbid_zero_divisor(op, b[0] | b[1]);
                return Ok(Some(join(divide(op, a, b, is_signed), is_signed)));
            }
            _ => {
                let ([high, low], _) = words(&self.code, &this);
                let [after_high, after_low] =
                    [high, low].map(|word| (!word & (word - 1)).unary(Unary::CountOnes));
                let count = match name {
                    "count_ones" => high.unary(Unary::CountOnes) + low.unary(Unary::CountOnes),
                    "leading_zeros" => leading_zeros([high, low]),
                    "trailing_zeros" => low.eq(0).select(after_high + 64, after_low),
                    _ => return Ok(None),
                };
                return Ok(Some(count.cast(Scalar::U32).into()));
            }
        };
        other.map(|other| self.wide(op, this, other)).transpose()
    }
}

/// `number`, in the type of `like`.
pub(super) fn constant(code: &Code, like: &Value, number: i128) -> Value {
    let word = |bits: i128| code.constant(Scalar::U64, bits as u64);
    join([word(number >> 64), word(number)], words(code, like).1)
}

/// The words of `value`, and whether it is signed.
fn words<'c>(code: &'c Code, value: &Value) -> (Words<'c>, bool) {
    let Value::Record(Form::Wide, parts) = value else { unreachable!("rustc has typed it") };
    let [high, low] = [0, 1].map(|at| match parts[at] {
        Value::Scalar(word) => code.term(word),
        _ => unreachable!("a word is a scalar"),
    });
    ([high.unsigned(), low], high.ty().is_signed())
}

fn join([high, low]: Words<'_>, is_signed: bool) -> Value {
    let high = if is_signed { high.cast(Scalar::I64) } else { high };
    Value::record(Form::Wide, [high.into(), low.into()])
}

fn extend(x: Term<'_>) -> Words<'_> {
    let sign =
        if x.ty().is_signed() { (x.cast(Scalar::I64) >> 63).unsigned() } else { x.code.size(0) };
    [sign, x.cast(Scalar::U64)]
}

fn select<'c>(test: Term<'c>, a: Words<'c>, b: Words<'c>) -> Words<'c> {
    [test.select(a[0], b[0]), test.select(a[1], b[1])]
}

fn add<'c>(a: Words<'c>, b: Words<'c>) -> Words<'c> {
    [a[0] + b[0] + (a[1] + b[1]).lt(a[1]).cast(Scalar::U64), a[1] + b[1]]
}

fn subtract<'c>(a: Words<'c>, b: Words<'c>) -> Words<'c> {
    [a[0] - b[0] - a[1].lt(b[1]).cast(Scalar::U64), a[1] - b[1]]
}

fn negate_if<'c>(test: Term<'c>, a: Words<'c>) -> Words<'c> {
    select(test, subtract([test.code.size(0); 2], a), a)
}

fn is_negative(a: Words<'_>, is_signed: bool) -> Term<'_> {
    if is_signed { a[0].cast(Scalar::I64).lt(0) } else { a[0].code.truth(false) }
}

fn leading_zeros([high, low]: Words<'_>) -> Term<'_> {
    high.eq(0).select(low.unary(Unary::LeadingZeros) + 64, high.unary(Unary::LeadingZeros))
}

fn shift_left<'c>([high, low]: Words<'c>, count: Term<'c>) -> Words<'c> {
    let within = count & 63;
    let carried = (low >> 1) >> (within ^ 63);
    select(count.ge(64), [low << within, low.with(0)], [(high << within) | carried, low << within])
}

fn shift_right<'c>([high, low]: Words<'c>, count: Term<'c>, is_signed: bool) -> Words<'c> {
    let (within, ty) = (count & 63, if is_signed { Scalar::I64 } else { Scalar::U64 });
    let moved = (high.cast(ty) >> within.cast(ty)).unsigned();
    let carried = (high << 1) << (within ^ 63);
    select(count.ge(64), [extend(high.cast(ty))[0], moved], [moved, (low >> within) | carried])
}

/// Long division, a bit at a time from where the divisor first fits.
fn divide<'c>(op: Binary, a: Words<'c>, b: Words<'c>, is_signed: bool) -> Words<'c> {
    let signs = [a, b].map(|it| is_negative(it, is_signed));
    let (a, b, one) = (negate_if(signs[0], a), negate_if(signs[1], b), a[0].with(1));
    let places = leading_zeros(b).max(leading_zeros(a)) - leading_zeros(a);
    let divisor = shift_left(b, places & 127);
    let first = [one.with(0), one.with(0), a[0], a[1], divisor[0], divisor[1], places + 1];
    let round = |[q0, q1, r0, r1, d0, d1, left]: [Term<'c>; 7]| {
        let fits = r0.eq(d0).select(r1.ge(d1), r0.gt(d0));
        let [q0, q1] = shift_left([q0, q1], one);
        let [r0, r1] = select(fits, subtract([r0, r1], [d0, d1]), [r0, r1]);
        let [d0, d1] = shift_right([d0, d1], one, false);
        [q0, q1 | fits.cast(Scalar::U64), r0, r1, d0, d1, left - 1]
    };
    let [q0, q1, r0, r1, ..] = one.code.iterate(first, |[.., left]| left.ne(0), round);
    match op {
        Binary::Div => negate_if(signs[0] ^ signs[1], [q0, q1]),
        _ => negate_if(signs[0], [r0, r1]),
    }
}

/// The leading 64 bits round as the whole does, if the last is set when any after it is.
fn to_float(a: Words<'_>, is_signed: bool, ty: Scalar) -> Term<'_> {
    let sign = is_negative(a, is_signed);
    let size = negate_if(sign, a);
    let excess = size[0].with(64) - size[0].unary(Unary::LeadingZeros);
    let leading = shift_right(size, excess, false)[1];
    let is_inexact = shift_left([leading.with(0), leading], excess)[1].ne(size[1]);
    let rounded = (leading | is_inexact.cast(Scalar::U64)).cast(ty);
    let power = |exponent| (leading.with(1) << exponent).cast(ty);
    let size = rounded * power(excess >> 1) * power(excess - (excess >> 1));
    sign.select(-size, size)
}

fn from_float(x: Term<'_>, is_signed: bool) -> Words<'_> {
    const WORD: f64 = (1_u128 << 64) as f64;
    let size = if is_signed { x.unary(Unary::Abs) } else { x };
    let high = (size * WORD.recip()).unary(Unary::Trunc);
    let words = [high.cast(Scalar::U64), (size - high * WORD).cast(Scalar::U64)];
    let (all, is_below) = (words[0].with(-1), x.lt(0.0));
    if !is_signed {
        return select(is_below, [all.with(0); 2], select(high.ge(WORD), [all; 2], words));
    }
    let limit = select(is_below, [all << 63, all.with(0)], [all >> 1, all]);
    select(high.ge(WORD / 2.0), limit, negate_if(is_below, words))
}
