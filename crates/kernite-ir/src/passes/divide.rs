//! Divides integers by constants through multiplication, for a backend with no compiler behind it.
//!
//! With `m` the quotient `2^(n + s) / d` rounded up, `x * m >> (n + s)` is `x / d` for every `x` of
//! `n` bits if the rounding adds at most `2^s / d`. That always holds once `2^s >= d`.

use crate::rewrite::{Copier, Pass};
use crate::{Binary, Builder, Expr, Program, Scalar, Statement, Value};
use Binary::{Add, And, Div, Mul, MulHigh, Rem, Shr, Sub, Xor};

pub(crate) fn divide_by_constants(program: &Program) -> Program {
    Copier::new(program).run(&mut Divide)
}

struct Divide;

impl Pass for Divide {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let program = copy.source;
        let &Statement::Let(value) = statement else { return copy.statement(self, statement) };
        let ty = program[value].ty;
        if let Expr::Binary(op @ (Div | Rem), x, by) = program[value].expr
            && let Some(by) =
                program.constant(by).filter(|&by| ty.is_integer() && ty.integer(by) > 1)
        {
            let (x, b) = (copy.value(x), &mut copy.builder);
            let result = match op {
                Rem if by.is_power_of_two() && !ty.is_signed() => b.binary_with(And, x, by - 1),
                Rem => {
                    let quotient = quotient(b, x, by);
                    let multiple = b.binary_with(Mul, quotient, by);
                    b.binary(Sub, x, multiple)
                }
                _ => quotient(b, x, by),
            };
            copy.bind(value, result);
        } else {
            copy.statement(self, statement);
        }
    }
}

fn quotient(b: &mut Builder, x: Value, by: u64) -> Value {
    let ty = b.ty(x);
    if !ty.is_signed() {
        return unsigned_quotient(b, x, by, ty.bits());
    }
    let sign = b.binary_with(Shr, x, (ty.bits() - 1).into());
    let with_sign = |b: &mut Builder, x| {
        let flipped = b.binary(Xor, x, sign);
        b.binary(Sub, flipped, sign)
    };
    let magnitude = with_sign(b, x);
    let magnitude = b.cast(magnitude, ty.unsigned());
    let quotient = unsigned_quotient(b, magnitude, by, ty.bits() - 1);
    let quotient = b.cast(quotient, ty);
    with_sign(b, quotient)
}

/// `x` is at most `2^bits`.
fn unsigned_quotient(b: &mut Builder, x: Value, by: u64, bits: u32) -> Value {
    let (ty, log) = (b.ty(x), by.ilog2());
    if by.is_power_of_two() {
        return b.binary_with(Shr, x, log.into());
    }
    if ty.size() < 4 {
        let wide = b.cast(x, Scalar::U32);
        let quotient = unsigned_quotient(b, wide, by, bits);
        return b.cast(quotient, ty);
    }
    let (divisor, power) = (u128::from(by), 1u128 << (ty.bits() + log));
    let factor = power.div_ceil(divisor);
    let (excess, allowed) = (factor * divisor - power, power >> bits);
    if excess < allowed {
        let high = b.binary_with(MulHigh, x, factor as u64);
        return b.binary_with(Shr, high, log.into());
    }
    // The next factor has one bit too many, which is added apart.
    let factor = 2 * (power / divisor) + (2 * (power % divisor)).div_ceil(divisor);
    let high = b.binary_with(MulHigh, x, factor as u64);
    let rest = b.binary(Sub, x, high);
    let half = b.binary_with(Shr, rest, 1);
    let sum = b.binary(Add, half, high);
    b.binary_with(Shr, sum, log.into())
}
