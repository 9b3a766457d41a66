//! Rust's `as`, on vectors.

use super::lowering::Lowering;
use super::values::lane_type;
use crate::machine::Lanewise::{Add, And, Max, Min, Or, Sub, Xor};
use crate::machine::{General, Op, Reg, Rounding};
use kernite_ir::Scalar::{F32, F64, I32, I64, U32, U64};
use kernite_ir::formulas::bits;
use kernite_ir::{Compare, Expr, Scalar, Value};

/// The bits of 2^52, from which on an `f64` has an integer in the low bits of its mantissa.
pub(super) const TWO_TO_52: u64 = ((1u64 << 52) as f64).to_bits();
const TWO_TO_31: f64 = (1u64 << 31) as f64;

impl Lowering<'_> {
    pub(super) fn cast(&mut self, value: Value, mut a: Value) -> Vec<Reg> {
        if let Expr::Widen(narrow) = self.program[a].expr
            && self.ty(a).is_signed()
        {
            a = narrow;
        }
        let (from, to, a) = (self.ty(a), self.ty(value), self.vectors(a));
        match (from.is_float(), to.is_float()) {
            (true, true) => self.convert(from, to, &a),
            (false, true) => self.integer_to_float(from, to, &a),
            (true, false) if to.size() == 8 => self.float_to_wide(value, from, &a),
            (true, false) => self.float_to_narrow(from, to, &a),
            (false, false) => {
                let raw = self.resize(from, to, &a);
                self.map(&raw, |this, raw| this.wrap(to, raw))
            }
        }
    }

    /// Applies [`Op::Convert`] to all lanes, splitting or joining vectors as it must.
    pub(super) fn convert(&mut self, from: Scalar, to: Scalar, a: &[Reg]) -> Vec<Reg> {
        let mut parts = a.to_vec();
        if from.size() < to.size() {
            parts = a.iter().flat_map(|&a| [a, self.code.pure(Op::HighHalf, &[a])]).collect();
        }
        if from != to {
            parts = self.map(&parts, |this, a| this.code.pure(Op::Convert(from, to), &[a]));
        }
        if from.size() > to.size() {
            parts = parts.chunks(2).map(|pair| self.code.pure(Op::Join, pair)).collect();
        }
        parts
    }

    /// Extends or truncates the bits in the lanes of one type to the lanes of another.
    pub(super) fn resize(&mut self, from: Scalar, to: Scalar, a: &[Reg]) -> Vec<Reg> {
        match (from.size() == 8, to.size() == 8) {
            (false, true) => self.convert(if from.is_signed() { I32 } else { U32 }, I64, a),
            (true, false) => self.convert(I64, I32, a),
            _ => a.to_vec(),
        }
    }

    pub(super) fn round(&mut self, rounding: Rounding, ty: Scalar, a: &[Reg]) -> Vec<Reg> {
        self.map(a, |this, a| this.code.pure(Op::Round(rounding, ty), &[a]))
    }

    /// Converts 64-bit integers from zero to below 2^52.
    pub(super) fn small_to_f64(&mut self, a: &[Reg]) -> Vec<Reg> {
        let biased = self.lanewise_by(Or, U64, a, TWO_TO_52);
        self.lanewise_by(Sub, F64, &biased, TWO_TO_52)
    }

    /// Each way rounds once, in its last step.
    pub(super) fn integer_to_float(&mut self, from: Scalar, to: Scalar, a: &[Reg]) -> Vec<Reg> {
        match (from, to) {
            (U32, F32) => self.map(a, |this, a| {
                let halves = [this.shift_right(U32, a, 16), this.wrap(Scalar::U16, a)];
                let [high, low] = halves.map(|half| this.code.pure(Op::Convert(I32, F32), &[half]));
                let scale = this.code.splat(F32, bits(F32, 65536.0));
                this.code.pure(Op::MulAdd(F32), &[high, scale, low])
            }),
            (U32, _) => {
                let wide = self.resize(U32, U64, a);
                self.small_to_f64(&wide)
            }
            (I64 | U64, F32) => {
                let odd = self.map(a, |this, a| this.round_to_odd(from, a));
                let exact = self.integer_to_float(from, F64, &odd);
                self.convert(F64, F32, &exact)
            }
            (I64 | U64, _) => self.map(a, |this, a| {
                // The halves go into the mantissas of 2^84 and 2^52, which are then taken off.
                let flip = if from.is_signed() { 1 << 31 } else { 0 };
                let high_bias = ((1u128 << 84) as f64).to_bits() | flip;
                let both_biases = f64::from_bits(high_bias) + f64::from_bits(TWO_TO_52);
                let high = this.shift_right(U64, a, 32);
                let high = this.code.lanewise_by(Xor, U64, high, high_bias);
                let high = this.code.lanewise_by(Sub, F64, high, both_biases.to_bits());
                let low = this.code.lanewise_by(And, U64, a, u32::MAX.into());
                let low = this.code.lanewise_by(Or, U64, low, TWO_TO_52);
                this.code.lanewise(Add, F64, high, low)
            }),
            _ => self.convert(I32, to, a),
        }
    }

    /// Makes a 64-bit integer exact as an `f64`, without changing the `f32` nearest to it.
    fn round_to_odd(&mut self, ty: Scalar, a: Reg) -> Reg {
        const LOST: u64 = (1 << 11) - 1;
        let lost = self.code.lanewise_by(And, U64, a, LOST);
        let sticky = self.code.lanewise_by(Add, U64, lost, LOST);
        let odd = self.code.lanewise(Or, U64, a, sticky);
        let odd = self.code.lanewise_by(And, U64, odd, !LOST);
        let centred = self.code.lanewise_by(Add, U64, a, u64::from(ty.is_signed()) << 52);
        let (high, zero) = (self.shift_right(U64, centred, 53), self.code.splat(U64, 0));
        self.pick(Compare::Eq, U64, [high, zero, a, odd])
    }

    /// Replaces NaN by zero, and what lies below the range of `to` by its least value.
    fn raise_into_range(&mut self, from: Scalar, to: Scalar, a: &[Reg]) -> Vec<Reg> {
        let zero = self.code.splat(from, 0);
        let numbers = match to.is_signed() {
            true => self.map(a, |this, a| this.pick(Compare::Eq, from, [a, a, a, zero])),
            false => a.to_vec(),
        };
        self.lanewise_by(Max, from, &numbers, bits(from, to.range().0 as f64))
    }

    fn float_to_narrow(&mut self, from: Scalar, to: Scalar, a: &[Reg]) -> Vec<Reg> {
        let (raised, greatest) = (self.raise_into_range(from, to, a), to.range().1);
        if from == F32 && to.size() == 4 {
            // The greatest value is no `f32`, so it cannot be the bound of a clamp.
            let limit = self.code.splat(F32, bits(F32, greatest as f64 + 1.0));
            let greatest = self.code.splat(to, greatest as u64);
            return self.map(&raised, |this, a| {
                let mut whole = this.code.pure(Op::Convert(F32, I32), &[a]);
                if to == U32 {
                    let half = this.code.splat(F32, bits(F32, TWO_TO_31));
                    let upper = this.code.lanewise(Sub, F32, a, half);
                    let upper = this.code.pure(Op::Convert(F32, I32), &[upper]);
                    let upper = this.code.lanewise_by(Xor, U32, upper, 1 << 31);
                    whole = this.pick(Compare::Lt, F32, [a, half, whole, upper]);
                }
                this.pick(Compare::Lt, F32, [a, limit, whole, greatest])
            });
        }
        let clamped = self.lanewise_by(Min, from, &raised, bits(from, greatest as f64));
        if to != U32 {
            return self.convert(from, I32, &clamped);
        }
        let whole = self.round(Rounding::Zero, F64, &clamped);
        let biased = self.lanewise_by(Add, F64, &whole, TWO_TO_52);
        self.resize(U64, lane_type(to), &biased)
    }

    fn float_to_wide(&mut self, value: Value, from: Scalar, a: &[Reg]) -> Vec<Reg> {
        const LIMIT: f64 = (1u64 << 51) as f64;
        const BIAS: u64 = (3.0 * LIMIT).to_bits();
        let raised = self.raise_into_range(from, self.ty(value), a);
        let wide = self.convert(from, F64, &raised);
        let whole = self.round(Rounding::Zero, F64, &wide);
        let biased = self.lanewise_by(Add, F64, &whole, BIAS);
        let result = self.lanewise_by(Sub, I64, &biased, BIAS);
        let magnitude = self.map(&raised, |this, a| this.abs(from, a));
        let small = self.compare_with(Compare::Lt, from, &magnitude, bits(from, LIMIT));
        let large = self.code.general_by(General::Xor, small, self.all_lanes());
        self.except(large, value, result)
    }
}
